/* Globs, matched against a bucket's keys as they would be against a tree of folders. */
#ifndef HC_INPUT_REMOTE_KEY_GLOB_H
#define HC_INPUT_REMOTE_KEY_GLOB_H

#include <stdbool.h>

/* Whether the glob means the file at `path`, by naming it or a folder above it. If the path ends in a slash: whether
 * it can mean anything in that folder. The empty glob means every file that is not hidden. */
bool hc_glob_reaches(const char *glob, const char *path);

#endif
