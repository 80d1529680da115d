/* The parts of remote input that are only text. Nothing here opens a connection. */
#include <stdio.h>
#include <stdlib.h>

#include "helpers/check_main.h"
#include "input/listing/listing.h"
#include "input/remote/s3.h"
#include "input/search.h"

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
    {"us-iso-east-1", NULL, "s3://logs/b", "https://logs.s3.us-iso-east-1.c2s.ic.gov/b"},
    {"us-isob-east-1", NULL, "s3://logs/b", "https://logs.s3.us-isob-east-1.sc2s.sgov.gov/b"},
    {"eusc-de-east-1", NULL, "s3://logs/b", "https://logs.s3.eusc-de-east-1.amazonaws.eu/b"},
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

static const struct {
    const char *profile;
    const char *variable; /* is set to true */
    const char *url;
} configured[] = {
    {"s3 =\n  addressing_style = path", NULL, "https://s3.us-east-1.amazonaws.com/logs/b"},
    {"endpoint_url = https://example.com\ns3 =\n  addressing_style = virtual", NULL, "https://logs.example.com/b"},
    {"endpoint_url = http://127.0.0.1:9\ns3 =\n  addressing_style = virtual", NULL, "http://127.0.0.1:9/logs/b"},
    {"use_fips_endpoint = true", NULL, "https://logs.s3-fips.us-east-1.amazonaws.com/b"},
    {"use_dualstack_endpoint = True", "AWS_USE_FIPS_ENDPOINT",
     "https://logs.s3-fips.dualstack.us-east-1.amazonaws.com/b"},
    {"endpoint_url = https://example.com", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
     "https://logs.s3.us-east-1.amazonaws.com/b"},
};

START_TEST(the_settings_for_addresses_are_obeyed)
{
    FILE *config = tmpfile();
    fprintf(config, "[default]\n%s\n", configured[_i].profile);
    fflush(config);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(config));
    clearenv();
    setenv("AWS_CONFIG_FILE", path, true);
    if (configured[_i].variable)
        setenv(configured[_i].variable, "true", true);
    hc_error error;
    hc_s3_settings settings;
    hc_s3_bucket bucket;
    const char *key;
    hc_buffer url = {0};
    ASSERT_OK(hc_s3_read_settings(&settings, &error));
    ASSERT_OK(hc_s3_parse("s3://logs/b", &settings, &bucket, &key, &error));
    ASSERT_OK(hc_s3_object_url(&bucket, key, &url, &error));
    ck_assert_str_eq((const char *)url.data, configured[_i].url);
    hc_buffer_free(&url);
    hc_s3_settings_free(&settings);
    fclose(config);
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

/* From "Signature Calculations for the Authorization Header" in Amazon S3's API reference. */
static const struct {
    const char *method;
    const char *path;
    const char *payload;
    const char *headers[2];
    const char *signature;
} examples[] = {
    {"GET", "test.txt", "", {"range:bytes=0-9"}, "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"},
    {"GET", "?lifecycle=", "", {NULL}, "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"},
    {"GET", "?max-keys=2&prefix=J", "", {NULL}, "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"},
    {"PUT",
     "test%24file.text",
     "Welcome to Amazon S3.",
     {"x-amz-storage-class:REDUCED_REDUNDANCY", "date:Fri, 24 May 2013 00:00:00 GMT"},
     "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd"},
};

START_TEST(a_signature_is_that_of_the_published_example)
{
    hc_error error;
    hc_libcrypto crypto;
    ASSERT_OK(hc_libcrypto_open(&crypto, &error));
    char url[128];
    snprintf(url, sizeof url, "https://examplebucket.s3.amazonaws.com/%s", examples[_i].path);
    hc_aws_key key = {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", NULL};
    hc_aws_request request = {examples[_i].method, url, "us-east-1", hc_view_of(examples[_i].payload), 1369353600};
    hc_names headers = {0};
    for (size_t i = 0; i < HC_LENGTH(examples[_i].headers) && examples[_i].headers[i]; i++)
        ASSERT_OK(hc_names_add(&headers, hc_view_of(examples[_i].headers[i]), &error));
    ASSERT_OK(hc_aws_sign(&crypto, &key, &request, &headers, &error));
    ck_assert_str_eq(strrchr(headers.items[headers.count - 1], '=') + 1, examples[_i].signature);
    hc_names_free(&headers);
}
END_TEST

static const struct {
    const char *config;
    const char *endpoint;
} configs[] = {
    {"[default]\nendpoint_url = http://all.example\n", "http://all.example"},
    {"[profile other]\nendpoint_url = http://other.example\n", NULL},
    {"[services mine]\nsts =\n  endpoint_url = http://sts.example\ns3 =\n  endpoint_url = http://s3.example\n"
     "[profile default]\nendpoint_url = http://all.example\nservices = mine\n",
     "http://s3.example"},
};

START_TEST(a_profile_names_the_endpoint)
{
    char path[] = "/tmp/headcount-config-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    fputs(configs[_i].config, file);
    fclose(file);
    clearenv();
    setenv("AWS_CONFIG_FILE", path, true);
    hc_error error;
    hc_s3_settings settings;
    ASSERT_OK(hc_s3_read_settings(&settings, &error));
    remove(path);
    ck_assert_pstr_eq(settings.endpoint, configs[_i].endpoint);
    hc_s3_settings_free(&settings);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_name_holds_no_secret, 0, HC_LENGTH(names));
    tcase_add_loop_test(tests, an_object_has_the_address_that_its_store_expects, 0, HC_LENGTH(objects));
    tcase_add_loop_test(tests, the_settings_for_addresses_are_obeyed, 0, HC_LENGTH(configured));
    tcase_add_test(tests, a_server_cannot_name_a_region_that_changes_the_domain);
    tcase_add_loop_test(tests, a_glob_reaches_keys_as_it_would_files, 0, HC_LENGTH(globs));
    tcase_add_loop_test(tests, a_signature_is_that_of_the_published_example, 0, HC_LENGTH(examples));
    tcase_add_loop_test(tests, a_profile_names_the_endpoint, 0, HC_LENGTH(configs));
}
