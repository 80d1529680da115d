/* Decompression of whole pages. */
#ifndef HC_PARQUET_CODEC_H
#define HC_PARQUET_CODEC_H

#include "base/buffer.h"
#include "base/isa.h"
#include "input/parquet/metadata/format.h"

/* One thread's decompressors, each made on first use. All zeros is none. */
typedef struct {
    hc_isa isa;
    struct ZSTD_DCtx_s *zstd;
    struct libdeflate_decompressor *deflate;
} hc_pq_codecs;

void hc_pq_codecs_free(hc_pq_codecs *codecs);
/* "unknown" for HC_PQ_CODEC_COUNT. */
const char *hc_pq_codec_name(hc_pq_codec codec);

/* Fails unless `stored` expands to exactly `size` bytes. They lie in `memory`, or in `stored` if no copy is needed. */
hc_status hc_pq_decompress(hc_pq_codecs *codecs, hc_pq_codec codec, hc_view stored, size_t size, hc_buffer *memory,
                           hc_view *bytes, hc_error *error);
/* The same, into the caller's memory, which for Snappy needs HC_PQ_SNAPPY_SLACK more. */
hc_status hc_pq_decompress_into(hc_pq_codecs *codecs, hc_pq_codec codec, hc_view stored, uint8_t *out, size_t size,
                                hc_error *error);

#endif
