#include "input/remote/s3.h"

#include <stdio.h>
#include <strings.h>

#include "input/remote/url.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define BUCKET_CHARACTERS HOST_CHARACTERS "._ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_made_of(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

static bool is_region(const char *text)
{
    return *text && strlen(text) < HC_REGION_SIZE && is_made_of(text, HOST_CHARACTERS "_ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

/* The first of two variables and two settings of the profile that is there. */
static hc_status read_word(const hc_s3_settings *settings, const char *const names[4], const char **value,
                           hc_error *error)
{
    for (size_t i = 0; i < 4 && !*value; i++) {
        *value = i < 2 ? hc_variable(names[i]) : hc_aws_profile_setting(&settings->profile, names[i]);
        HC_TRY(hc_aws_check_word(names[i], *value, error));
    }
    return HC_OK;
}

/* `*choice` is the value's index among the `words`, which end in NULL; or 0 if it is not set. */
static hc_status read_choice(const char *name, const char *value, const char *const *words, unsigned *choice,
                             hc_error *error)
{
    for (*choice = 0; words[*choice]; ++*choice)
        if (!value || strcasecmp(value, words[*choice]) == 0)
            return HC_OK;
    return hc_fail(error, HC_BAD_USAGE, "the AWS setting %s cannot be '%s': it takes %s", name,
                   hc_show_name(value).text, words[2] ? "auto, path or virtual" : words[1]);
}

/* The variable wins over the profile's setting, whose name is the variable's without AWS_. */
static hc_status read_switch(const hc_s3_settings *settings, const char *variable, const char *word_for_on, bool *is_on,
                             hc_error *error)
{
    const char *value = hc_variable(variable);
    if (!value)
        value = hc_aws_profile_setting(&settings->profile, variable + strlen("AWS_"));
    unsigned choice;
    HC_TRY(read_choice(variable, value, (const char *const[]){"false", word_for_on, NULL}, &choice, error));
    *is_on = choice;
    return HC_OK;
}

static hc_status read_addressing(hc_s3_settings *settings, hc_error *error)
{
    static const char *const endpoints[] = {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "s3.endpoint_url",
                                            "endpoint_url"};
    static const char *const styles[] = {"auto", "path", "virtual", NULL};
    bool ignores_endpoints;
    HC_TRY(read_switch(settings, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true", &ignores_endpoints, error));
    if (!ignores_endpoints)
        HC_TRY(read_word(settings, endpoints, &settings->endpoint, error));
    HC_TRY(read_switch(settings, "AWS_USE_FIPS_ENDPOINT", "true", &settings->uses_fips, error));
    HC_TRY(read_switch(settings, "AWS_USE_DUALSTACK_ENDPOINT", "true", &settings->uses_dual_stack, error));
    if (settings->endpoint && settings->uses_fips)
        return hc_fail(error, HC_BAD_USAGE,
                       "AWS_USE_FIPS_ENDPOINT, or the profile's use_fips_endpoint, cannot go with an endpoint URL\n"
                       "  Unset one of the two");
    unsigned style;
    HC_TRY(read_choice("addressing_style", hc_aws_profile_setting(&settings->profile, "s3.addressing_style"), styles,
                       &style, error));
    settings->addressing = style;
    return HC_OK;
}

hc_status hc_s3_read_settings(hc_s3_settings *settings, hc_error *error)
{
    static const char *const regions[] = {"AWS_REGION", "AWS_DEFAULT_REGION", "s3.region", "region"};
    *settings = (hc_s3_settings){.ca_bundle = hc_variable("AWS_CA_BUNDLE")};
    HC_TRY(hc_aws_profile_read(&settings->profile, error));
    HC_TRY(read_addressing(settings, error));
    HC_TRY(read_switch(settings, "AWS_REQUEST_PAYER", "requester", &settings->pays_for_requests, error));
    HC_TRY(read_word(settings, regions, &settings->region, error));
    if (!settings->ca_bundle)
        settings->ca_bundle = hc_aws_profile_setting(&settings->profile, "ca_bundle");
    if (!settings->region)
        settings->region = "us-east-1";
    if (settings->endpoint && !hc_url_is_http(settings->endpoint))
        return hc_fail(error, HC_BAD_USAGE,
                       "the S3 endpoint, in AWS_ENDPOINT_URL or the profile, must start with https:// or http://");
    if (!is_region(settings->region))
        return hc_fail(error, HC_BAD_USAGE, "'%s' is not the name of an AWS region",
                       hc_show_name(settings->region).text);
    return hc_aws_credentials_create(&settings->profile, &settings->credentials, error);
}

void hc_s3_settings_free(hc_s3_settings *settings)
{
    hc_aws_credentials_destroy(settings->credentials);
    hc_aws_profile_free(&settings->profile);
}

hc_status hc_s3_parse(const char *url, const hc_s3_settings *settings, hc_s3_bucket *bucket, const char **key,
                      hc_error *error)
{
    const char *name = url + strlen("s3://");
    size_t size = strcspn(name, "/");
    if (size == 0 || size >= HC_BUCKET_SIZE || strspn(name, BUCKET_CHARACTERS) != size)
        return hc_fail(error, HC_BAD_USAGE,
                       "s3:// must be followed by the name of one bucket\n"
                       "  Keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, a host in AWS_ENDPOINT_URL");
    *bucket = (hc_s3_bucket){.settings = settings};
    memcpy(bucket->name, name, size);
    hc_s3_move_bucket(bucket, settings->region);
    *key = name + size + (name[size] == '/');
    return HC_OK;
}

bool hc_s3_move_bucket(hc_s3_bucket *bucket, const char *region)
{
    if (!is_region(region) || strcmp(region, bucket->region) == 0)
        return false;
    snprintf(bucket->region, sizeof bucket->region, "%s", region);
    return true;
}

/* Each of AWS's partitions has its own. */
static const char *domain_of(const char *region)
{
    static const char *const domains[][2] = {{"cn-", "amazonaws.com.cn"},    {"us-iso-", "c2s.ic.gov"},
                                             {"us-isob-", "sc2s.sgov.gov"},  {"us-isof-", "csp.hci.ic.gov"},
                                             {"eu-isoe-", "cloud.adc-e.uk"}, {"eusc-", "amazonaws.eu"}};
    for (size_t i = 0; i < HC_LENGTH(domains); i++)
        if (hc_starts_with(region, domains[i][0]))
            return domains[i][1];
    return "amazonaws.com";
}

/* AWS wants the bucket in the host's name, and other stores in the path. No certificate covers a bucket's name that has
 * dots, and no name can go before an IP address. */
static bool goes_in_host(const hc_s3_bucket *bucket, const char *host)
{
    hc_s3_addressing addressing = bucket->settings->addressing;
    bool is_address = host && (*host == '[' || strchr(":/", host[strspn(host, "0123456789.")]));
    return is_made_of(bucket->name, HOST_CHARACTERS) && !is_address &&
           (addressing == HC_ADDRESSING_AUTO ? !host : addressing == HC_ADDRESSING_VIRTUAL);
}

/* Ends in a slash. */
static hc_status start_url(const hc_s3_bucket *bucket, hc_buffer *url, hc_error *error)
{
    const hc_s3_settings *settings = bucket->settings;
    const char *endpoint = settings->endpoint ? settings->endpoint : "https://";
    const char *host = strstr(endpoint, "://") + strlen("://");
    bool is_in_host = goes_in_host(bucket, settings->endpoint ? host : NULL);
    url->size = 0;
    HC_TRY(hc_buffer_print(url, error, "%.*s%s%s%s", (int)(host - endpoint), endpoint, is_in_host ? bucket->name : "",
                           is_in_host ? "." : "", host));
    if (!settings->endpoint)
        HC_TRY(hc_buffer_print(url, error, "s3%s%s.%s.%s", settings->uses_fips ? "-fips" : "",
                               settings->uses_dual_stack ? ".dualstack" : "", bucket->region,
                               domain_of(bucket->region)));
    url->size -= url->data[url->size - 1] == '/';
    return hc_buffer_print(url, error, "/%s%s", is_in_host ? "" : bucket->name, is_in_host ? "" : "/");
}

hc_status hc_s3_object_url(const hc_s3_bucket *bucket, const char *key, hc_buffer *url, hc_error *error)
{
    HC_TRY(start_url(bucket, url, error));
    return hc_url_append(url, key, HC_KEEP_IN_PATH, error);
}

hc_status hc_s3_listing_url(const hc_s3_bucket *bucket, const char *prefix, const char *token, const char *start_after,
                            hc_buffer *url, hc_error *error)
{
    const char *const query[][2] = {{"continuation-token", token},
                                    {"encoding-type", "url"},
                                    {"list-type", "2"},
                                    {"prefix", *prefix ? prefix : NULL},
                                    {"start-after", start_after}};
    HC_TRY(start_url(bucket, url, error));
    char separator = '?';
    for (size_t i = 0; i < HC_LENGTH(query); i++) {
        if (!query[i][1])
            continue;
        HC_TRY(hc_buffer_print(url, error, "%c%s=", separator, query[i][0]));
        HC_TRY(hc_url_append(url, query[i][1], HC_KEEP_IN_QUERY, error));
        separator = '&';
    }
    return HC_OK;
}
