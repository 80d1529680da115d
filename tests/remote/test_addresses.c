/* The parts of remote input that are only text. Nothing here opens a connection. */
#include <stdlib.h>

#include "check_main.h"
#include "input/listing.h"
#include "input/remote/key_glob.h"
#include "input/remote/s3.h"

static const char *const names[][2] = {
    {"https://example.com/a.csv", "https://example.com/a.csv"},
    {"https://example.com:8443/a@1.0/b.csv", "https://example.com:8443/a@1.0/b.csv"},
    {"https://[::1]:8443/a@b.csv", "https://[::1]:8443/a@b.csv"},
    {"https://example.com/a.csv?signature=secret#secret", "https://example.com/a.csv"},
    {"https://example.com?secret=a@b", "https://example.com"},
    {"https://me:secret@example.com/a.csv", "https://example.com/a.csv"},
    {"https://secret@example.com/a.csv", "https://example.com/a.csv"},
    {"https://me:sec@ret@example.com/a.csv", "https://example.com/a.csv"},
    {"https://me:sec/r?e#t@example.com/a.csv", "https://example.com/a.csv"},
    {"https://me:/secret@example.com/a.csv", "https://example.com/a.csv"},
    {"S3://key:sec/ret@bucket/part-?.csv", "S3://bucket/part-?.csv"},
    {"abfss://box@example.com/a?sig=secret", "abfss://example.com/a"},
    {"local/what?.csv", "local/what?.csv"},
};

START_TEST(a_name_holds_no_secret)
{
    hc_error error;
    char *name;
    ASSERT_OK(hc_input_name(names[_i][0], &name, &error));
    ck_assert_str_eq(name, names[_i][1]);
    free(name);
}
END_TEST

static const struct {
    const char *region;
    const char *endpoint;
    const char *input;
    const char *url;
} objects[] = {
    {"eu-west-1", NULL, "s3://logs/a/b.csv", "https://logs.s3.eu-west-1.amazonaws.com/a/b.csv"},
    {"eu-west-1", NULL, "s3://logs.example/b.csv", "https://s3.eu-west-1.amazonaws.com/logs.example/b.csv"},
    {"us-east-1", NULL, "s3://Old_Logs/b.csv", "https://s3.us-east-1.amazonaws.com/Old_Logs/b.csv"},
    {"cn-north-1", NULL, "s3://logs/b.csv", "https://logs.s3.cn-north-1.amazonaws.com.cn/b.csv"},
    {"auto", "https://example.com/", "s3://logs/d=1/a b+%~\xc3\xa9",
     "https://example.com/logs/d%3D1/a%20b%2B%25~%C3%A9"},
    {"auto", "http://example.com:9000", "s3://logs//a/../b", "http://example.com:9000/logs//a/../b"},
};

START_TEST(an_object_has_the_address_that_its_store_expects)
{
    hc_error error;
    hc_s3_settings settings = {.region = objects[_i].region, .endpoint = objects[_i].endpoint};
    hc_s3_bucket bucket;
    const char *key;
    hc_buffer url = {0};
    ASSERT_OK(hc_s3_parse(objects[_i].input, &settings, &bucket, &key, &error));
    ASSERT_OK(hc_s3_object_url(&bucket, key, &url, &error));
    ck_assert_str_eq((const char *)url.data, objects[_i].url);
    hc_buffer_free(&url);
}
END_TEST

START_TEST(a_server_cannot_name_a_region_that_changes_the_domain)
{
    hc_s3_bucket bucket = {.region = "us-east-1"};
    ck_assert(!hc_s3_move_bucket(&bucket, "example.com/"));
    ck_assert(!hc_s3_move_bucket(&bucket, ""));
    ck_assert(!hc_s3_move_bucket(&bucket, "us-east-1"));
    ck_assert(hc_s3_move_bucket(&bucket, "eu-north-1"));
    ck_assert_str_eq(bucket.region, "eu-north-1");
}
END_TEST

static const struct {
    const char *glob;
    const char *path;
    bool reaches;
} globs[] = {
    {"", "a/b.csv", true},           {"", "_temporary/b.csv", false},
    {"", "a/.b.csv.crc", false},     {"*.csv", "b.csv", true},
    {"*.csv", "a/b.csv", false},     {"*.csv", "a/", false},
    {"*.csv", "a.csv/part-0", true}, {"*/b.csv", "a/", true},
    {"*/b.csv", "a", false},         {"**/b.csv", "b.csv", true},
    {"**/b.csv", "a/a/b.csv", true}, {"**/b.csv", "_a/b.csv", false},
    {"*/_b", "a/_b", true},          {"_*", "_b", true},
    {"a[12]/?", "a2/b", true},
};

START_TEST(a_glob_reaches_keys_as_it_would_files)
{
    ck_assert_int_eq(hc_glob_reaches(globs[_i].glob, globs[_i].path), globs[_i].reaches);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_name_holds_no_secret, 0, HC_LENGTH(names));
    tcase_add_loop_test(tests, an_object_has_the_address_that_its_store_expects, 0, HC_LENGTH(objects));
    tcase_add_test(tests, a_server_cannot_name_a_region_that_changes_the_domain);
    tcase_add_loop_test(tests, a_glob_reaches_keys_as_it_would_files, 0, HC_LENGTH(globs));
}
