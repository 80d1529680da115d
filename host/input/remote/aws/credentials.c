#include "input/remote/aws/credentials.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/json.h"

enum {
    /* Keys are renewed this long before they expire, or at half their life if that is shorter. */
    RENEWAL_MARGIN_SECONDS = 300,
    LONGEST_OUTPUT = 64 << 10
};

struct hc_aws_credentials {
    const hc_aws_profile *profile;
    hc_libcrypto crypto;
    bool are_from_profile;
    const char *process;     /* or NULL */
    const char *unsupported; /* the setting by which the profile would get its keys, or NULL */

    pthread_mutex_t mutex; /* guards the rest */
    hc_aws_key key;
    hc_buffer texts[3]; /* of a process's key */
    uint64_t generation;
    time_t renewal; /* or 0 for never */
};

static hc_status check_key(const hc_aws_key *key, const char *const names[3], hc_error *error)
{
    HC_TRY(hc_aws_check_word(names[0], key->key_id, error));
    HC_TRY(hc_aws_check_word(names[1], key->secret_key, error));
    HC_TRY(hc_aws_check_word(names[2], key->session_token, error));
    if (!key->key_id != !key->secret_key)
        return hc_fail(error, HC_BAD_USAGE, "set both %s and %s, or neither", names[0], names[1]);
    return HC_OK;
}

/* RFC 3339. */
static bool parse_time(const char *text, time_t *seconds)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (rest)
        rest += strspn(rest, ".0123456789");
    if (rest && *rest)
        rest = strptime(rest, "%z", &parts);
    long offset = parts.tm_gmtoff;
    *seconds = timegm(&parts) - offset;
    return rest && !*rest;
}

static hc_status read_expiration(hc_aws_credentials *self, hc_json expiration, hc_error *error)
{
    self->renewal = 0;
    if (hc_json_kind_of(expiration) != HC_JSON_STRING)
        return HC_OK;
    char text[64];
    snprintf(text, sizeof text, "%.*s", (int)expiration.text.size - 2, expiration.text.data + 1);
    time_t end;
    time_t now = time(NULL);
    if (!parse_time(text, &end))
        return hc_fail(error, HC_IO_FAILED, "its Expiration is not a time like 2026-01-31T12:00:00Z");
    if (end < now)
        return hc_fail(error, HC_IO_FAILED, "its keys expired at %s, by this machine's clock", hc_show_name(text).text);
    self->renewal = end - HC_MIN((end - now) / 2, RENEWAL_MARGIN_SECONDS);
    return HC_OK;
}

/* No message quotes the output, which holds secrets. */
static hc_status read_output(hc_aws_credentials *self, hc_view output, hc_error *error)
{
    static const char *const names[] = {"AccessKeyId", "SecretAccessKey", "SessionToken"};
    hc_json root;
    int64_t version;
    if (hc_json_parse(output, &root, error) != HC_OK || !hc_json_integer(hc_json_member(root, "Version"), &version) ||
        version != 1)
        return hc_fail(error, HC_IO_FAILED, "its output is not a JSON object with \"Version\": 1");
    const char *texts[HC_LENGTH(names)];
    for (size_t i = 0; i < HC_LENGTH(names); i++) {
        hc_json value = hc_json_member(root, names[i]);
        self->texts[i].size = 0;
        if (hc_json_kind_of(value) == HC_JSON_STRING)
            HC_TRY(hc_json_append_text(value, &self->texts[i], error));
        texts[i] = self->texts[i].size ? (const char *)self->texts[i].data : NULL;
    }
    self->key = (hc_aws_key){texts[0], texts[1], texts[2]};
    if (!self->key.key_id || !self->key.secret_key)
        return hc_fail(error, HC_IO_FAILED, "its output lacks %s or %s", names[0], names[1]);
    HC_TRY(check_key(&self->key, names, error));
    return read_expiration(self, hc_json_member(root, "Expiration"), error);
}

static hc_status capture_output(const char *command, hc_buffer *output, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(output, LONGEST_OUTPUT, error));
    FILE *pipe = popen(command, "re"); /* NOLINT(cert-env33-c): the setting is a command line of the user's own */
    if (!pipe)
        return hc_fail_errno(error, "sh", "start");
    output->size = fread(output->data, 1, LONGEST_OUTPUT, pipe);
    return pclose(pipe) == 0 ? HC_OK : hc_fail(error, HC_IO_FAILED, "it failed");
}

static hc_status run_process(hc_aws_credentials *self, hc_error *error)
{
    hc_buffer output = {0};
    hc_status status = capture_output(self->process, &output, error);
    if (status == HC_OK)
        status = read_output(self, hc_buffer_view(&output), error);
    hc_buffer_free(&output);
    self->generation++;
    if (status != HC_OK) {
        self->renewal = 1;
        hc_error_prepend(error, "the credential_process of profile '%s': ", hc_show_name(self->profile->name).text);
    }
    return status;
}

/* A key, its secret and its token come from one file, never from two. */
static hc_status use_stored_key(hc_aws_credentials *self, bool in_config, hc_error *error)
{
    static const char *const names[] = {"aws_access_key_id", "aws_secret_access_key", "aws_session_token"};
    const char *key_id = hc_aws_file_setting(self->profile, in_config, names[0]);
    if (!key_id)
        return HC_OK;
    const char *old_token = hc_aws_file_setting(self->profile, in_config, "aws_security_token");
    self->key = (hc_aws_key){key_id, hc_aws_file_setting(self->profile, in_config, names[1]),
                             old_token ? old_token : hc_aws_file_setting(self->profile, in_config, names[2])};
    return check_key(&self->key, names, error);
}

static bool needs_service(hc_aws_credentials *self, const char *setting)
{
    self->unsupported = hc_aws_profile_setting(self->profile, setting) ? setting : NULL;
    return self->unsupported;
}

/* In botocore's order, so that a profile means the same identity to both. Where a service comes first, the keys behind
 * it are not taken in its place: they may be another account's. */
static hc_status use_profile(hc_aws_credentials *self, hc_error *error)
{
    const hc_aws_profile *profile = self->profile;
    self->are_from_profile = true;
    if (profile->is_missing)
        return hc_fail(error, HC_BAD_USAGE,
                       "AWS_PROFILE is '%s', which is in neither ~/.aws/credentials nor ~/.aws/config",
                       hc_show_name(profile->name).text);
    if (needs_service(self, "role_arn"))
        return HC_OK;
    if (!needs_service(self, "sso_account_id") && hc_variable("AWS_WEB_IDENTITY_TOKEN_FILE"))
        self->unsupported = "AWS_WEB_IDENTITY_TOKEN_FILE";
    if (!self->unsupported)
        HC_TRY(use_stored_key(self, false, error));
    if (self->key.key_id)
        return HC_OK;
    /* A process beside single sign-on is there for programs like this one, and gives the same identity. */
    self->process = hc_aws_profile_setting(profile, "credential_process");
    if (self->process) {
        self->unsupported = NULL;
        return run_process(self, error);
    }
    return self->unsupported || needs_service(self, "login_session") ? HC_OK : use_stored_key(self, true, error);
}

hc_status hc_aws_credentials_create(const hc_aws_profile *profile, hc_aws_credentials **credentials, hc_error *error)
{
    const char *const names[] = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
                                 hc_variable("AWS_SECURITY_TOKEN") ? "AWS_SECURITY_TOKEN" : "AWS_SESSION_TOKEN"};
    hc_aws_credentials *self = HC_TRY_ALLOC(*credentials = malloc(sizeof *self), error);
    *self = (hc_aws_credentials){.profile = profile,
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .key = {hc_variable(names[0]), hc_variable(names[1]), hc_variable(names[2])}};
    HC_TRY(check_key(&self->key, names, error));
    if (!self->key.key_id)
        HC_TRY(use_profile(self, error));
    return self->key.key_id ? hc_libcrypto_open(&self->crypto, error) : HC_OK;
}

void hc_aws_credentials_destroy(hc_aws_credentials *credentials)
{
    for (size_t i = 0; credentials && i < HC_LENGTH(credentials->texts); i++)
        hc_buffer_free(&credentials->texts[i]);
    free(credentials);
}

hc_status hc_aws_credentials_sign(hc_aws_credentials *credentials, const hc_aws_request *request, hc_names *headers,
                                  uint64_t *generation, hc_error *error)
{
    if (credentials->crypto.EVP_Digest && strcmp(request->method, "PUT") == 0)
        HC_TRY(hc_aws_add_checksum(&credentials->crypto, request->payload, headers, error));
    pthread_mutex_lock(&credentials->mutex);
    bool is_due = credentials->renewal && request->time >= credentials->renewal;
    hc_status status = is_due ? run_process(credentials, error) : HC_OK;
    if (status == HC_OK && credentials->key.key_id)
        status = hc_aws_sign(&credentials->crypto, &credentials->key, request, headers, error);
    *generation = credentials->generation;
    pthread_mutex_unlock(&credentials->mutex);
    return status;
}

bool hc_aws_credentials_expire(hc_aws_credentials *credentials, uint64_t generation)
{
    if (!credentials->process)
        return false;
    pthread_mutex_lock(&credentials->mutex);
    if (generation == credentials->generation)
        credentials->renewal = 1;
    pthread_mutex_unlock(&credentials->mutex);
    return true;
}

void hc_aws_credentials_advise(const hc_aws_credentials *credentials, hc_error *error)
{
    hc_shown profile = hc_show_name(credentials->profile->name);
    if (credentials->unsupported)
        hc_error_append(error,
                        "\n  Profile '%s' gets its keys by %s, which headcount does not do. Use another profile, with:"
                        "\n  credential_process = aws configure export-credentials --profile %s",
                        profile.text, credentials->unsupported, profile.text);
    else if (!credentials->process && !credentials->key.key_id)
        hc_error_append(error,
                        "\n  AWS_ACCESS_KEY_ID is not set, and profile '%s' has no keys. To take a machine's role: "
                        "eval \"$(aws configure export-credentials --format env)\"",
                        profile.text);
    else if (credentials->are_from_profile)
        hc_error_append(error, "\n  Check the keys of profile '%s', and what they allow", profile.text);
    else
        hc_error_append(
            error, "\n  Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, and what they allow");
}
