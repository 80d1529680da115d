/* Borrowed bytes, and reads that name their byte order. */
#ifndef HC_BASE_VIEW_H
#define HC_BASE_VIEW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "pages are hashed in place, which needs a little-endian CPU");

#define HC_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define HC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HC_MAX(a, b) ((a) > (b) ? (a) : (b))

/* 2^64 over the golden ratio. The top bits of a product with it are spread evenly, even for consecutive numbers. */
#define HC_SPREAD UINT64_C(0x9e3779b97f4a7c15)

/* Readable bytes past the end of every buffer and of every view that a source lends, for whole-vector loads. */
enum {
    HC_PADDING = 64
};

typedef struct {
    const uint8_t *data;
    size_t size;
} hc_view;

static inline hc_view hc_view_of(const char *text)
{
    return (hc_view){(const uint8_t *)text, strlen(text)};
}

static inline hc_view hc_view_from(hc_view view, size_t offset)
{
    return (hc_view){view.data + offset, view.size - offset};
}

static inline int hc_view_compare(hc_view a, hc_view b)
{
    size_t common = HC_MIN(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool hc_view_equals(hc_view a, hc_view b)
{
    return a.size == b.size && hc_view_compare(a, b) == 0;
}

static inline bool hc_view_starts_with(hc_view view, hc_view prefix)
{
    return view.size >= prefix.size && hc_view_equals((hc_view){view.data, prefix.size}, prefix);
}

static inline bool hc_view_ends_with(hc_view view, hc_view ending)
{
    return view.size >= ending.size && hc_view_equals(hc_view_from(view, view.size - ending.size), ending);
}

static inline bool hc_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* With its closing slash. It is empty if the path has no slash. */
static inline hc_view hc_folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (hc_view){(const uint8_t *)path, slash ? (size_t)(slash + 1 - path) : 0};
}

static inline hc_view hc_without_last_slashes(hc_view path)
{
    while (path.size && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

/* For qsort and bsearch. */
#define HC_DEFINE_ORDER(name, type)                                                           \
    static inline int name(const void *a, const void *b)                                      \
    {                                                                                         \
        return (*(const type *)a > *(const type *)b) - (*(const type *)a < *(const type *)b); \
    }
HC_DEFINE_ORDER(hc_order_of_uint32, uint32_t)
HC_DEFINE_ORDER(hc_order_of_uint64, uint64_t)
HC_DEFINE_ORDER(hc_order_of_int64, int64_t)
HC_DEFINE_ORDER(hc_order_of_double, double)

/* The middle step of a counting sort. Returns the sum of the sizes. */
static inline size_t hc_sizes_to_starts(size_t *sizes, size_t count)
{
    size_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = sizes[i];
        sizes[i] = sum;
        sum += size;
    }
    return sum;
}

static inline uint16_t hc_load_le16(const void *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t hc_load_le32(const void *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t hc_load_le64(const void *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t hc_load_be32(const void *at)
{
    return __builtin_bswap32(hc_load_le32(at));
}

static inline uint64_t hc_load_be64(const void *at)
{
    return __builtin_bswap64(hc_load_le64(at));
}

#endif
