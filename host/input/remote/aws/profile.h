/* The AWS variables, and the profile that they choose from ~/.aws/credentials and ~/.aws/config. */
#ifndef HC_INPUT_REMOTE_AWS_PROFILE_H
#define HC_INPUT_REMOTE_AWS_PROFILE_H

#include "base/text/text.h"

typedef struct {
    const char *name;
    bool is_missing;     /* a variable names it, and neither file has it */
    hc_names settings;   /* a name, then its value; the first of a name counts */
    size_t config_start; /* where the config file's settings follow those of the credentials file */
} hc_aws_profile;

/* NULL if it is unset or empty. */
const char *hc_variable(const char *name);
/* A usage error if a setting, which may be NULL, is unfit for a header. A file saved on Windows leaves a CR in each. */
hc_status hc_aws_check_word(const char *name, const char *value, hc_error *error);

/* Free the profile even after a failure. */
hc_status hc_aws_profile_read(hc_aws_profile *profile, hc_error *error);
/* NULL if it is unset or empty. What is set for S3 alone has "s3." before its name. */
const char *hc_aws_profile_setting(const hc_aws_profile *profile, const char *name);
/* The same, from only one of the two files. */
const char *hc_aws_file_setting(const hc_aws_profile *profile, bool in_config, const char *name);
void hc_aws_profile_free(hc_aws_profile *profile);

#endif
