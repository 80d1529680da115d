/* Each class of byte becomes a 64-bit mask, and a prefix XOR of the quotes gives the quoted stretches (Langdale and
 * Lemire, "Parsing gigabytes of JSON per second", 2019). That alone would take the quote of 12" for an opening one, so
 * each opening quote is checked against its place, and a stray one is taken out of the mask. */
#include "input/csv/index.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

enum {
    BLOCK = 64,
    PREFETCH_DISTANCE = 2048
};

/* All that differs between instruction sets. */
typedef uint64_t match_function(const uint8_t *block, uint8_t byte);
typedef uint64_t prefix_xor_function(uint64_t bits);
typedef uint32_t lowest_function(uint64_t bits); /* any number for 0 */

/* What a block needs to know of the bytes before it. Each is 0 or 1, but for `inside`. */
typedef struct {
    uint64_t inside;      /* all ones within quotes */
    uint64_t field_start; /* a separator, then perhaps spaces */
    uint64_t closing;     /* a closing quote */
    uint64_t closed;      /* a closing quote, then spaces */
    uint64_t escape;      /* an escape that is not itself escaped */
    uint64_t escapes_seen;
    uint64_t spoiled_seen;
} quote_carry;

typedef struct {
    uint32_t *field_ends;
    uint32_t *row_end;
    uint32_t fields;
    uint64_t after_line_end;
} index_writer;

HC_ALWAYS_INLINE uint64_t live_bytes(size_t left)
{
    return left >= BLOCK ? UINT64_MAX : (UINT64_C(1) << left) - 1;
}

/* Writes several entries whether they exist or not: that is cheaper than a mispredicted branch. */
HC_ALWAYS_INLINE void write_block(index_writer *writer, uint32_t offset, uint64_t separators, uint64_t line_ends,
                                  lowest_function *lowest)
{
    uint64_t empty_lines = line_ends & (line_ends << 1 | writer->after_line_end);
    writer->after_line_end = line_ends >> 63;
    separators ^= empty_lines;
    line_ends ^= empty_lines;

    uint32_t *row_end = writer->row_end;
    writer->row_end += __builtin_popcountll(line_ends);
    do {
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++) {
            *row_end++ = writer->fields + (uint32_t)__builtin_popcountll(separators & (line_ends ^ (line_ends - 1)));
            line_ends &= line_ends - 1;
        }
    } while (line_ends);

    uint32_t *field_end = writer->field_ends + writer->fields;
    writer->fields += (uint32_t)__builtin_popcountll(separators);
    do {
#pragma GCC unroll 6
        for (int i = 0; i < 6; i++) {
            *field_end++ = offset + lowest(separators);
            separators &= separators - 1;
        }
    } while (separators);
}

HC_ALWAYS_INLINE uint64_t find_escaped(uint64_t escapes, quote_carry *carry)
{
    uint64_t escaped = carry->escape;
    carry->escapes_seen |= escapes;
    carry->escape = 0;
    for (escapes &= ~escaped; escapes;) {
        uint64_t first = escapes & -escapes;
        escaped |= first << 1;
        carry->escape = first >> 63;
        escapes &= ~(first | first << 1);
    }
    return escaped;
}

/* Moves each mark past the run of spaces that it starts. One that leaves the block comes out in `overflow`. */
HC_ALWAYS_INLINE uint64_t past_spaces(uint64_t marks, uint64_t spaces, uint64_t *overflow)
{
    uint64_t sum = spaces + marks;
    *overflow = sum < spaces;
    return sum & ~spaces;
}

HC_ALWAYS_INLINE uint64_t find_quoted(uint64_t quotes, uint64_t separators, uint64_t spaces, uint64_t live,
                                      quote_carry *carry, prefix_xor_function *prefix_xor)
{
    uint64_t field_starts = past_spaces(separators << 1 | carry->field_start, spaces, &carry->field_start);
    carry->field_start |= separators >> 63;

    uint64_t inside = prefix_xor(quotes) ^ carry->inside;
    uint64_t after_closing;
    for (;;) {
        after_closing = (quotes & ~inside) << 1 | carry->closing;
        uint64_t strays = quotes & inside & ~(field_starts | after_closing);
        if (__builtin_expect(!strays, 1))
            break;
        /* Only the first is certain: it has turned everything after it inside out. */
        uint64_t first = strays & -strays;
        quotes ^= first;
        inside ^= -first;
    }
    uint64_t doubled = after_closing & quotes;
    uint64_t followers = past_spaces(after_closing | carry->closed, spaces, &carry->closed);
    carry->spoiled_seen |= followers & ~(separators | doubled) & live;
    carry->escapes_seen |= doubled;
    carry->closing = (quotes & ~inside) >> 63;
    carry->inside = -(inside >> 63);
    return inside;
}

/* For a place with no quote and no escape before it. */
static bool is_field_start(const hc_csv_dialect *dialect, const uint8_t *text, size_t at)
{
    while (at && dialect->classes[text[at - 1]] == HC_CSV_SPACE)
        at--;
    return !at || dialect->classes[text[at - 1]] != HC_CSV_TEXT;
}

HC_ALWAYS_INLINE void index_text(const hc_csv_dialect *dialect, hc_view text, hc_csv_index *index,
                                 match_function *match, prefix_xor_function *prefix_xor, lowest_function *lowest)
{
    const uint8_t delimiter = dialect->delimiter ? dialect->delimiter : '\n';
    const uint8_t escape = dialect->escape;
    index_writer writer = {index->field_ends, index->row_ends, 0, 1};
    size_t at = 0;

    /* Until the first quote, there is less to do. */
    for (size_t end = escape ? 0 : text.size - text.size % BLOCK; at < end; at += BLOCK) {
        const uint8_t *block = text.data + at;
        __builtin_prefetch(block + PREFETCH_DISTANCE);
        if (match(block, '"'))
            break;
        uint64_t line_ends = match(block, '\n') | match(block, '\r');
        write_block(&writer, (uint32_t)at, line_ends | match(block, delimiter), line_ends, lowest);
    }

    quote_carry carry = {.field_start = is_field_start(dialect, text.data, at)};
    for (; at < text.size; at += BLOCK) {
        const uint8_t *block = text.data + at;
        __builtin_prefetch(block + PREFETCH_DISTANCE);
        uint64_t live = live_bytes(text.size - at);
        uint64_t plain = escape ? live & ~find_escaped(match(block, escape) & live, &carry) : live;
        uint64_t line_ends = (match(block, '\n') | match(block, '\r')) & plain;
        uint64_t separators = line_ends | (match(block, delimiter) & plain);
        uint64_t spaces = match(block, ' ') & plain & ~separators;
        uint64_t outside = ~find_quoted(match(block, '"') & plain, separators, spaces, live, &carry, prefix_xor);
        write_block(&writer, (uint32_t)at, separators & outside, line_ends & outside, lowest);
    }
    index->rows = (size_t)(writer.row_end - index->row_ends);
    index->has_escapes = carry.escapes_seen != 0;
    index->has_spoiled_field = carry.spoiled_seen != 0;
}

HC_ALWAYS_INLINE uint64_t count_lines(hc_view text, uint64_t after_cr, match_function *match)
{
    uint64_t lines = 0;
    for (size_t at = 0; at < text.size; at += BLOCK) {
        uint64_t returns = match(text.data + at, '\r');
        uint64_t lone_feeds = match(text.data + at, '\n') & ~(returns << 1 | after_cr);
        lines += (uint64_t)__builtin_popcountll((returns | lone_feeds) & live_bytes(text.size - at));
        after_cr = returns >> 63;
    }
    return lines;
}

static inline uint64_t match_portable(const uint8_t *block, uint8_t byte)
{
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7fU;
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < BLOCK; at += 8) {
        uint64_t difference = hc_load_le64(block + at) ^ (0x0101010101010101U * byte);
        uint64_t top_bit_of_zeros = ~(((difference & low_bits) + low_bits) | difference | low_bits);
        mask |= (top_bit_of_zeros * 0x0002040810204081U) >> 56 << at;
    }
    return mask;
}

static inline uint64_t prefix_xor_portable(uint64_t bits)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

static inline uint32_t lowest_portable(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
}

#ifdef HC_X86
HC_TARGET_AVX2 static inline uint64_t match_avx2(const uint8_t *block, uint8_t byte)
{
    __m256i wanted = _mm256_set1_epi8((char)byte);
    uint32_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), wanted));
    uint32_t high =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), wanted));
    return (uint64_t)high << 32 | low;
}

HC_TARGET_AVX512 static inline uint64_t match_avx512(const uint8_t *block, uint8_t byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8((char)byte));
}

HC_TARGET_AVX2 static inline uint64_t prefix_xor_clmul(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

HC_TARGET_AVX2 static inline uint32_t lowest_bmi(uint64_t bits)
{
    return (uint32_t)_tzcnt_u64(bits);
}

HC_TARGET_AVX2 static void index_text_avx2(const hc_csv_dialect *dialect, hc_view text, hc_csv_index *index)
{
    index_text(dialect, text, index, match_avx2, prefix_xor_clmul, lowest_bmi);
}

HC_TARGET_AVX512 static void index_text_avx512(const hc_csv_dialect *dialect, hc_view text, hc_csv_index *index)
{
    index_text(dialect, text, index, match_avx512, prefix_xor_clmul, lowest_bmi);
}

HC_TARGET_AVX2 static uint64_t count_lines_avx2(hc_view text, bool after_cr)
{
    return count_lines(text, after_cr, match_avx2);
}
#endif

void hc_csv_index_text(hc_isa isa, const hc_csv_dialect *dialect, hc_view text, hc_csv_index *index)
{
#ifdef HC_X86
    if (isa != HC_ISA_PORTABLE) {
        (isa == HC_ISA_AVX512 ? index_text_avx512 : index_text_avx2)(dialect, text, index);
        return;
    }
#endif
    (void)isa;
    index_text(dialect, text, index, match_portable, prefix_xor_portable, lowest_portable);
}

uint64_t hc_csv_count_lines(hc_isa isa, hc_view text, bool after_cr)
{
#ifdef HC_X86
    if (isa != HC_ISA_PORTABLE)
        return count_lines_avx2(text, after_cr);
#endif
    (void)isa;
    return count_lines(text, after_cr, match_portable);
}
