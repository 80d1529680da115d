/* From a path on a disk to the files that it means.
 *
 * A tree is walked level by level. The folders of one level are read side by side, since the time goes into system
 * calls, and then one thread judges their entries in order. glob() has no ** and cannot pass over folders, so patterns
 * are followed here, one part at a time. */
#include "input/listing/steps.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory/arena.h"
#include "base/parallel.h"

enum {
    FOLDERS_PER_TASK = 4,
    VERSION_SIZE = 32,
    DIRECTORY_BUFFER_SIZE = 32 << 10
};

/* What is kept of a stat, since there may be millions. */
typedef struct {
    mode_t mode;
    uint64_t size;
    dev_t device;
    ino_t inode;
    char version[VERSION_SIZE];
} file_facts;

typedef struct entry {
    struct entry *next;
    file_facts facts; /* of what a link leads to; of a folder, perhaps only the mode */
    int failure;      /* the errno of its stat */
    bool is_link;
    bool matches;
    char name[];
} entry;

typedef struct folder {
    struct folder *parent;
    const char *path;    /* empty for the current folder, if a glob starts there */
    const char *pattern; /* for what lies below; all of it is wanted if this is empty */
    bool is_below_link;

    /* What reading it has shown. */
    struct stat facts;
    hc_log_kind log;
    entry *entries;
    size_t entry_count;
    int failure;
} folder;

typedef struct {
    hc_search *search;
    hc_arena *arenas; /* one for each thread */
    hc_buffer level;  /* pointers to the folders that are being read */
    hc_buffer next_level;
    hc_buffer path;
} walk;

/* A pattern, as the part for a folder's own entries and the rest, for what lies in them. */
typedef struct {
    char name[NAME_MAX + 1];
    const char *rest;
    bool is_fixed;
} step;

static bool starts_with_any_depth(const char *pattern)
{
    return strncmp(pattern, "**", 2) == 0 && (!pattern[2] || pattern[2] == '/');
}

static const char *after_first_part(const char *pattern)
{
    pattern += strcspn(pattern, "/");
    return pattern + strspn(pattern, "/");
}

static step first_step(const char *pattern)
{
    if (!*pattern || starts_with_any_depth(pattern))
        return (step){"*", pattern, false};
    size_t size = strcspn(pattern, "/");
    step first = {.rest = after_first_part(pattern), .is_fixed = strcspn(pattern, HC_GLOB_CHARACTERS) >= size};
    snprintf(first.name, sizeof first.name, "%.*s", (int)size, pattern);
    return first;
}

static const char *path_of(const folder *place)
{
    return *place->path ? place->path : ".";
}

static bool has_log(const char *path, hc_log_kind kind)
{
    char log_path[PATH_MAX];
    bool fits = snprintf(log_path, sizeof log_path, "%s/%s", path, hc_table_formats[kind].log_name) < PATH_MAX;
    DIR *log = fits ? opendir(log_path) : NULL;
    if (!log)
        return false;
    const struct dirent *found;
    do
        found = readdir(log);
    while (found && fnmatch(hc_table_formats[kind].entry_pattern, found->d_name, 0) != 0);
    closedir(log);
    return found != NULL;
}

hc_log_kind hc_disk_find_log(const char *path)
{
    hc_log_kind kind = 0;
    while (kind < HC_LOG_KINDS && !has_log(path, kind))
        kind++;
    return kind;
}

/* Asks the system only what the entry's `type`, which may be DT_UNKNOWN, leaves open. */
static void examine(int directory, const char *name, unsigned char type, entry *child)
{
    struct stat facts = {.st_mode = S_IFDIR};
    if (type != DT_DIR && fstatat(directory, name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
        child->failure = errno;
    child->is_link = !child->failure && S_ISLNK(facts.st_mode);
    if (child->is_link && fstatat(directory, name, &facts, 0) != 0)
        child->failure = errno;
    child->facts = (file_facts){facts.st_mode, S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0, facts.st_dev,
                                facts.st_ino, ""};
    if (S_ISREG(facts.st_mode))
        snprintf(child->facts.version, VERSION_SIZE, "%jd.%09ld", (intmax_t)facts.st_mtim.tv_sec,
                 facts.st_mtim.tv_nsec);
}

static hc_status add_entry(hc_arena *arena, folder *place, const char *name, entry **child, hc_error *error)
{
    HC_TRY(hc_arena_alloc(NULL, arena, sizeof **child + strlen(name) + 1, (void **)child, error));
    memcpy((*child)->name, name, strlen(name));
    (*child)->next = place->entries;
    place->entries = *child;
    place->entry_count++;
    return HC_OK;
}

static hc_status take_entry(hc_arena *arena, folder *place, int directory, const char *pattern,
                            const struct dirent64 *found, hc_error *error)
{
    const char *name = found->d_name;
    for (hc_log_kind kind = 0; kind < place->log; kind++)
        if (strcmp(name, hc_table_formats[kind].log_name) == 0 && has_log(path_of(place), kind))
            place->log = kind;
    bool may_match = hc_name_matches(pattern, name, true);
    bool may_tell = *name == '_' || strchr(name, '=');
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || (!may_match && !may_tell))
        return HC_OK;
    entry *child;
    HC_TRY(add_entry(arena, place, name, &child, error));
    child->facts.mode = S_IFREG;
    if (may_match || found->d_type != DT_REG)
        examine(directory, name, found->d_type, child);
    child->matches = may_match && (*name != '_' || hc_name_matches(pattern, name, S_ISDIR(child->facts.mode)));
    return HC_OK;
}

static hc_status read_entries(hc_arena *arena, folder *place, int directory, const step *first, hc_error *error)
{
    if (first->is_fixed) {
        entry *child;
        HC_TRY(add_entry(arena, place, first->name, &child, error));
        examine(directory, first->name, DT_UNKNOWN, child);
        child->matches = true;
        place->log = hc_disk_find_log(path_of(place));
        return HC_OK;
    }
    _Alignas(struct dirent64) char records[DIRECTORY_BUFFER_SIZE];
    ssize_t size;
    while ((size = getdents64(directory, records, sizeof records)) > 0)
        for (char *at = records; at < records + size; at += ((struct dirent64 *)at)->d_reclen)
            HC_TRY(take_entry(arena, place, directory, first->name, (struct dirent64 *)at, error));
    place->failure = size < 0 ? errno : 0;
    return HC_OK;
}

/* A merge sort of the first `count` entries of `*rest`, which moves past them. With the names in order, the paths of an
 * even tree need no more sorting. */
static entry *sort_entries(entry **rest, size_t count)
{
    entry *first = *rest;
    if (count == 1) {
        *rest = first->next;
        first->next = NULL;
        return first;
    }
    entry *halves[2];
    halves[0] = sort_entries(rest, count / 2);
    halves[1] = sort_entries(rest, count - count / 2);
    entry **end = &first;
    while (halves[0] && halves[1]) {
        entry **least = &halves[strcmp(halves[0]->name, halves[1]->name) > 0];
        *end = *least;
        end = &(*least)->next;
        *least = *end;
    }
    *end = halves[0] ? halves[0] : halves[1];
    return first;
}

static hc_status read_folder(hc_arena *arena, folder *place, hc_error *error)
{
    step first = first_step(place->pattern);
    int directory = open(path_of(place), (first.is_fixed ? O_PATH : O_RDONLY) | O_DIRECTORY | O_CLOEXEC);
    place->failure = directory < 0 || fstat(directory, &place->facts) != 0 ? errno : 0;
    hc_status status = place->failure ? HC_OK : read_entries(arena, place, directory, &first, error);
    if (directory >= 0)
        close(directory);
    if (place->entry_count)
        place->entries = sort_entries(&place->entries, place->entry_count);
    return status;
}

static hc_status read_some_folders(void *context, size_t task, size_t thread, hc_error *error)
{
    walk *self = context;
    folder **folders = (folder **)self->level.data;
    size_t end = hc_task_end(self->level.size / sizeof(folder *), FOLDERS_PER_TASK, task);
    /* The threads' arenas lie side by side, and would share a cache line. */
    hc_arena arena = self->arenas[thread];
    hc_status status = HC_OK;
    for (size_t i = task * FOLDERS_PER_TASK; i < end && status == HC_OK; i++)
        status = read_folder(&arena, folders[i], error);
    self->arenas[thread] = arena;
    return status;
}

static hc_status add_file(hc_listing *listing, const char *path, const entry *found, hc_listed_file **file,
                          hc_error *error)
{
    HC_TRY(hc_listing_add(listing, path, S_ISREG(found->facts.mode) ? found->facts.version : NULL, file, error));
    (*file)->size = found->facts.size;
    (*file)->device = found->facts.device;
    (*file)->inode = found->facts.inode;
    (*file)->is_link = found->is_link;
    return HC_OK;
}

/* A ** may stand for no folder at all, so its folder is also searched with the pattern's rest. */
static hc_status enqueue(walk *self, folder wanted, hc_error *error)
{
    while (starts_with_any_depth(wanted.pattern) && !*after_first_part(wanted.pattern))
        wanted.pattern = "";
    folder *place;
    size_t path_size = strlen(wanted.path) + 1;
    HC_TRY(hc_arena_take(NULL, self->arenas, sizeof *place + path_size, (void **)&place, error));
    *place = wanted;
    place->path = memcpy(place + 1, wanted.path, path_size);
    place->log = HC_LOG_KINDS;
    HC_TRY(hc_buffer_append(&self->next_level, (const void *)&place, sizeof(folder *), error));
    if (!starts_with_any_depth(wanted.pattern))
        return HC_OK;
    wanted.pattern = after_first_part(wanted.pattern);
    return enqueue(self, wanted, error);
}

static hc_status enqueue_if_wanted(walk *self, folder child, hc_error *error)
{
    bool wanted;
    HC_TRY(hc_search_wants_folder(self->search, child.path, &wanted, error));
    return wanted ? enqueue(self, child, error) : HC_OK;
}

/* What has vanished meanwhile is no error, but a broken link is one. */
static hc_status fail_unless_gone(const char *path, int failure, const char *action, hc_error *error)
{
    if (hc_is_absent(path))
        return HC_OK;
    errno = failure;
    return hc_fail_errno(error, path, action);
}

static hc_status visit_entry(walk *self, folder *place, const entry *child, const char *rest, hc_error *error)
{
    size_t size = strlen(place->path);
    self->path.size = 0;
    HC_TRY(hc_buffer_append(&self->path, place->path, size, error));
    HC_TRY(hc_buffer_append(&self->path, "/", size && place->path[size - 1] != '/', error));
    HC_TRY(hc_buffer_append(&self->path, child->name, strlen(child->name) + 1, error));
    const char *path = (const char *)self->path.data;
    if (child->failure)
        return hc_search_excludes(self->search, path) ? HC_OK : fail_unless_gone(path, child->failure, "open", error);
    if (S_ISDIR(child->facts.mode))
        return enqueue_if_wanted(self, (folder){place, path, rest, place->is_below_link || child->is_link}, error);
    bool is_regular = S_ISREG(child->facts.mode);
    if (*rest || (is_regular && !hc_search_wants_file(self->search, path, child->facts.size)))
        return HC_OK;
    if (!is_regular && !hc_search_excludes(self->search, path))
        return hc_fail(error, HC_BAD_INPUT, "%s: not a regular file\n  A pipe is read only when it is named itself",
                       hc_show_name(path).text);
    hc_listed_file *file;
    HC_TRY(add_file(self->search->listing, path, child, &file, error));
    file->found = true;
    file->is_below_link = place->is_below_link;
    return HC_OK;
}

/* A pattern's fixed parts, such as .., may lead anywhere: only a walk that could be endless needs this guard. */
static bool is_its_own_ancestor(const folder *place)
{
    for (const folder *above = place->parent; above; above = above->parent)
        if ((!*above->pattern || starts_with_any_depth(above->pattern)) && above->facts.st_dev == place->facts.st_dev &&
            above->facts.st_ino == place->facts.st_ino)
            return true;
    return false;
}

static hc_status visit_folder(walk *self, folder *place, hc_error *error)
{
    if (place->failure)
        return fail_unless_gone(path_of(place), place->failure, "list the folder", error);
    if (is_its_own_ancestor(place))
        return HC_OK;
    bool is_table;
    HC_TRY(hc_search_meet_log(self->search, path_of(place), place->log, !*place->pattern, &is_table, error));
    step first = first_step(place->pattern);
    for (const entry *child = place->entries; child && !is_table; child = child->next) {
        HC_TRY(hc_search_meet_name(self->search, hc_view_of(place->path), hc_view_of(child->name),
                                   S_ISDIR(child->facts.mode), error));
        if (child->matches)
            HC_TRY(visit_entry(self, place, child, first.rest, error));
    }
    return HC_OK;
}

static hc_status walk_levels(walk *self, size_t threads, const char *root, const char *pattern, hc_error *error)
{
    HC_TRY(enqueue_if_wanted(self, (folder){.path = root, .pattern = pattern}, error));
    while (self->next_level.size) {
        hc_buffer done = self->level;
        self->level = self->next_level;
        self->next_level = done;
        self->next_level.size = 0;
        size_t count = self->level.size / sizeof(folder *);
        HC_TRY(hc_parallel_for(threads, hc_task_count(count, FOLDERS_PER_TASK), read_some_folders, self, error));
        for (size_t i = 0; i < count; i++)
            HC_TRY(visit_folder(self, ((folder **)self->level.data)[i], error));
    }
    return HC_OK;
}

/* The first `fixed` bytes of the input name a folder, and the rest is a pattern. */
static hc_status search_tree(hc_search *search, const char *input, size_t fixed, hc_error *error)
{
    size_t threads = HC_MAX(search->options->threads, 1);
    walk self = {.search = search, .arenas = calloc(threads, sizeof(hc_arena))};
    search->root = strndup(input, fixed);
    search->saw_roots_logs = true;
    hc_status status = self.arenas && search->root ? walk_levels(&self, threads, search->root, input + fixed, error)
                                                   : hc_fail_no_memory(error);
    for (size_t i = 0; self.arenas && i < threads; i++)
        hc_arena_free(NULL, &self.arenas[i]);
    free(self.arenas);
    hc_buffer_free(&self.level);
    hc_buffer_free(&self.next_level);
    hc_buffer_free(&self.path);
    return status;
}

/* The shell expands a glob into names, which should be read no more than if it had been quoted. */
static hc_status add_named_file(hc_search *search, const char *path, const entry *named, hc_error *error)
{
    const char *slash = strrchr(path, '/');
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%.*s", slash ? (int)(slash - path) : 0, path);
    bool wanted;
    HC_TRY(hc_search_wants_folder(search, parent, &wanted, error));
    hc_listed_file *file;
    return wanted ? add_file(search->listing, path, named, &file, error) : HC_OK;
}

/* For an input such as a.zip/day=1/a.csv, of which only a start is on the disk. */
static hc_status add_archive_above(hc_search *search, const char *input, hc_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", input);
    entry archive = {.failure = ENOTDIR};
    for (char *slash; archive.failure && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        archive.failure = 0;
        examine(AT_FDCWD, path, DT_UNKNOWN, &archive);
    }
    search->member_glob = input + strlen(path) + strspn(input + strlen(path), "/");
    return add_named_file(search, path, &archive, error);
}

hc_status hc_disk_list(hc_search *search, const char *input, hc_error *error)
{
    hc_listed_file *file;
    if (strcmp(input, "-") == 0)
        return hc_listing_add(search->listing, input, NULL, &file, error);
    entry named = {0};
    examine(AT_FDCWD, input, DT_UNKNOWN, &named);
    if (!named.failure)
        return S_ISDIR(named.facts.mode) ? search_tree(search, input, strlen(input), error)
                                         : add_named_file(search, input, &named, error);
    if (named.failure == ENOTDIR)
        return add_archive_above(search, input, error);
    errno = named.failure;
    size_t fixed = strcspn(input, HC_GLOB_CHARACTERS);
    if (!input[fixed])
        return hc_fail_errno(error, input, "open");
    while (fixed && input[fixed - 1] != '/')
        fixed--;
    return search_tree(search, input, fixed, error);
}
