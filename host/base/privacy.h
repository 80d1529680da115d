/* Who may read a file, so that what is made from it can be kept as private. */
#ifndef HC_BASE_PRIVACY_H
#define HC_BASE_PRIVACY_H

#include <stdbool.h>
#include <sys/types.h>

typedef enum {
    HC_EVERYONE,
    HC_ONE_GROUP,
    HC_ONLY_OWNER
} hc_audience_kind;

/* All zeros is everyone. */
typedef struct {
    hc_audience_kind kind;
    gid_t group;
} hc_audience;

/* A file that everyone may read is still private in a folder that they may not enter. That folder, its shelter, does
 * the same for a new file within it, so only a new file outside it needs a stricter mode. All zeros is no limit. */
typedef struct {
    hc_audience anywhere;
    hc_audience outside_shelter;
    dev_t shelter_device;
    ino_t shelter_inode;
} hc_privacy;

void hc_privacy_join(hc_privacy *privacy, const hc_privacy *other);
/* Joins that of a local file, or of standard input for "-". The folders that it shares with `previous`, which may be
 * NULL, have been looked at already. */
void hc_privacy_add_file(hc_privacy *privacy, const char *path, const char *previous);
/* For a file at `path`, which need not exist yet. */
hc_audience hc_audience_at(const hc_privacy *privacy, const char *path);

/* The permission bits that a file may have. */
mode_t hc_audience_mode(hc_audience audience);
/* Takes from an open file or folder what others than the audience may do. False, with errno, if it cannot. */
bool hc_audience_enforce(hc_audience audience, int descriptor);
/* The same by its path, which may name nothing. */
bool hc_restrict_file(const char *path, hc_audience audience);

#endif
