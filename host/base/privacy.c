#include "base/privacy.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* With such a list, the group's bits are only an upper limit for the users and groups that it names. */
#define ACCESS_LIST "system.posix_acl_access"

static hc_audience narrower(hc_audience a, hc_audience b)
{
    if (a.kind == HC_ONE_GROUP && b.kind == HC_ONE_GROUP && a.group != b.group)
        return (hc_audience){HC_ONLY_OWNER, 0};
    return a.kind > b.kind ? a : b;
}

static hc_audience audience_of(const char *path, const struct stat *facts)
{
    bool is_folder = S_ISDIR(facts->st_mode);
    bool lets_group = facts->st_mode & (is_folder ? S_IXGRP : S_IRGRP);
    if (lets_group && facts->st_mode & (is_folder ? S_IXOTH : S_IROTH))
        return (hc_audience){HC_EVERYONE, 0};
    if (lets_group && getxattr(path, ACCESS_LIST, NULL, 0) <= 0)
        return (hc_audience){HC_ONE_GROUP, facts->st_gid};
    return (hc_audience){HC_ONLY_OWNER, 0};
}

static bool has_shelter(const hc_privacy *privacy)
{
    return privacy->outside_shelter.kind != HC_EVERYONE;
}

void hc_privacy_join(hc_privacy *privacy, const hc_privacy *other)
{
    privacy->anywhere = narrower(privacy->anywhere, other->anywhere);
    if (!has_shelter(other))
        return;
    if (!has_shelter(privacy)) {
        privacy->shelter_device = other->shelter_device;
        privacy->shelter_inode = other->shelter_inode;
    }
    privacy->outside_shelter = narrower(privacy->outside_shelter, other->outside_shelter);
    if (privacy->shelter_device != other->shelter_device || privacy->shelter_inode != other->shelter_inode)
        privacy->anywhere = narrower(privacy->anywhere, privacy->outside_shelter);
}

static hc_privacy privacy_of(const char *path, const struct stat *facts)
{
    hc_audience audience = audience_of(path, facts);
    if (S_ISDIR(facts->st_mode))
        return (hc_privacy){{0}, audience, facts->st_dev, facts->st_ino};
    return (hc_privacy){.anywhere = S_ISREG(facts->st_mode) ? audience : (hc_audience){0}};
}

/* Cuts a real path to that of its folder. False at the root, which everyone may enter. */
static bool go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    return slash && slash != path;
}

static void add_with_all_folders(hc_privacy *privacy, const char *path)
{
    char real[PATH_MAX];
    struct stat facts;
    hc_privacy whole = {0};
    for (bool goes_on = realpath(path, real); goes_on && stat(real, &facts) == 0; goes_on = go_up(real)) {
        hc_privacy next = privacy_of(real, &facts);
        /* The innermost closed folder is the shelter, since those above it are above all that it holds. */
        if (has_shelter(&whole))
            whole.outside_shelter = narrower(whole.outside_shelter, next.outside_shelter);
        else
            hc_privacy_join(&whole, &next);
    }
    hc_privacy_join(privacy, &whole);
}

/* Looks at each name of the path that ends after its first `known` bytes. False if one leads elsewhere. */
static bool add_new_names(hc_privacy *privacy, const char *path, size_t known)
{
    char start[PATH_MAX];
    for (size_t end = known; path[end];) {
        end += strcspn(path + end + 1, "/") + 1;
        snprintf(start, sizeof start, "%.*s", (int)end, path);
        struct stat facts;
        if (lstat(start, &facts) != 0 || S_ISLNK(facts.st_mode))
            return false;
        hc_privacy next = privacy_of(start, &facts);
        hc_privacy_join(privacy, &next);
    }
    return true;
}

void hc_privacy_add_file(hc_privacy *privacy, const char *path, const char *previous)
{
    size_t known = 0;
    while (previous && path[known] && path[known] == previous[known])
        known++;
    while (known && path[known - 1] != '/')
        known--;
    if (strcmp(path, "-") == 0)
        add_with_all_folders(privacy, "/dev/stdin");
    else if (!known || !add_new_names(privacy, path, known))
        add_with_all_folders(privacy, path);
}

static bool lies_in_shelter(const hc_privacy *privacy, const char *path)
{
    char copy[PATH_MAX];
    char real[PATH_MAX];
    struct stat facts;
    snprintf(copy, sizeof copy, "%s", path);
    for (bool goes_on = realpath(path, real) || realpath(dirname(copy), real); goes_on; goes_on = go_up(real))
        if (stat(real, &facts) == 0 && facts.st_dev == privacy->shelter_device &&
            facts.st_ino == privacy->shelter_inode)
            return true;
    return false;
}

hc_audience hc_audience_at(const hc_privacy *privacy, const char *path)
{
    if (!has_shelter(privacy) || lies_in_shelter(privacy, path))
        return privacy->anywhere;
    return narrower(privacy->anywhere, privacy->outside_shelter);
}

mode_t hc_audience_mode(hc_audience audience)
{
    return S_IRWXU | (audience.kind != HC_ONLY_OWNER ? S_IRWXG : 0) | (audience.kind == HC_EVERYONE ? S_IRWXO : 0);
}

bool hc_audience_enforce(hc_audience audience, int descriptor)
{
    struct stat facts;
    if (audience.kind == HC_EVERYONE)
        return true;
    if (fstat(descriptor, &facts) != 0)
        return false;
    if (audience.kind == HC_ONE_GROUP && facts.st_mode & S_IRWXG &&
        (fgetxattr(descriptor, ACCESS_LIST, NULL, 0) > 0 ||
         (facts.st_gid != audience.group && fchown(descriptor, (uid_t)-1, audience.group) != 0)))
        audience.kind = HC_ONLY_OWNER;
    mode_t surplus = facts.st_mode & ACCESSPERMS & ~hc_audience_mode(audience);
    return !surplus || fchmod(descriptor, facts.st_mode & ALLPERMS & ~surplus) == 0;
}

bool hc_restrict_file(const char *path, hc_audience audience)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT;
    bool is_restricted = hc_audience_enforce(audience, descriptor);
    close(descriptor);
    return is_restricted;
}
