/* Each class of byte becomes a 64-bit mask, and a prefix XOR of the quotes gives the quoted stretches (Langdale and
 * Lemire, "Parsing gigabytes of JSON per second", 2019). That alone would take the quote of 12" for an opening one, so
 * each opening quote is checked against its place, and a stray one is taken out of the mask.
 *
 * Depositing the pattern's bits onto a block's separators tells which of them must be line ends, and which are wanted.
 * So one comparison checks the field count of every row in the block, and unwanted fields cost nothing.
 *
 * Bytes past the end of the text are read like any others: they bear only on bits above their own. */
#include "input/csv/rows/index.h"

enum {
    BLOCK = HC_MASK_BYTES,
    PREFETCH_DISTANCE = 2048
};

/* All that differs between instruction sets. */
typedef uint64_t line_ends_function(const uint8_t *block);
typedef bool holds_function(const uint8_t *block, uint8_t byte);
typedef uint64_t prefix_xor_function(uint64_t bits);
typedef uint64_t deposit_function(uint64_t bits, uint64_t places);
typedef uint32_t lowest_function(uint64_t bits); /* any number for 0 */

typedef struct {
    hc_match_function *match;
    line_ends_function *line_ends;
    holds_function *holds;
    prefix_xor_function *prefix_xor;
    deposit_function *deposit;
    lowest_function *lowest;
} primitives;

typedef struct {
    uint64_t quotes;
    uint64_t separators; /* in quotes or not */
    uint64_t inside;     /* from each opening quote to the byte before its closing one */
    uint64_t spoiled;    /* text after a closing quote */
} block_masks;

/* What a block needs to know of the bytes before it. Each is 0 or 1, but for `inside`. */
typedef struct {
    uint64_t inside; /* all ones within quotes */
    uint64_t separator;
    uint64_t closing; /* a closing quote */
    uint64_t closed;  /* a closing quote, then spaces */
    uint64_t escape;  /* an escape that is not itself escaped */
    bool escapes_seen;
} quote_carry;

typedef struct {
    const hc_csv_pattern *next;
    uint32_t *mark;
    uint64_t after_line_end;
    size_t fault; /* its offset */
} index_writer;

/* Marks are written whether they exist or not: that is cheaper than a mispredicted branch. The stores are volatile
 * only to keep GCC from gathering them into a vector, which is slower. */
HC_ALWAYS_INLINE void write_marks(uint32_t *mark, size_t offset, uint64_t wanted, lowest_function *lowest)
{
    volatile uint32_t *next = mark;
    do {
#pragma GCC unroll 3
        for (int i = 0; i < 3; i++) {
            *next++ = (uint32_t)offset + lowest(wanted);
            wanted &= wanted - 1;
        }
    } while (__builtin_expect(wanted != 0, 0));
}

/* False at a fault, once the marks before it are written. */
HC_ALWAYS_INLINE bool write_block(index_writer *writer, size_t offset, uint64_t separators, uint64_t line_ends,
                                  uint64_t faults, primitives cpu)
{
    uint64_t empty_lines = line_ends & (line_ends << 1 | writer->after_line_end);
    writer->after_line_end = line_ends >> 63;
    separators ^= empty_lines;
    line_ends ^= empty_lines;

    faults |= cpu.deposit(writer->next->row_ends, separators) ^ line_ends;
    uint64_t wanted = cpu.deposit(writer->next->wanted, separators);
    if (__builtin_expect(faults != 0, 0)) {
        wanted &= ~faults & (faults - 1);
        write_marks(writer->mark, offset, wanted, cpu.lowest);
        writer->mark += __builtin_popcountll(wanted);
        writer->fault = offset + cpu.lowest(faults);
        return false;
    }
    writer->next = writer->next->first + __builtin_popcountll(separators);
    write_marks(writer->mark, offset, wanted, cpu.lowest);
    writer->mark += __builtin_popcountll(wanted);
    return true;
}

HC_ALWAYS_INLINE uint64_t find_escaped(uint64_t escapes, quote_carry *carry)
{
    uint64_t escaped = carry->escape;
    carry->escapes_seen |= escapes != 0;
    carry->escape = 0;
    for (escapes &= ~escaped; escapes;) {
        uint64_t first = escapes & -escapes;
        escaped |= first << 1;
        carry->escape = first >> 63;
        escapes &= ~(first | first << 1);
    }
    return escaped;
}

/* Whether nothing but spaces lies between a separator, or the start, and `at`. */
HC_ALWAYS_INLINE bool follows_separator(const hc_csv_dialect *dialect, const uint8_t *text, size_t at)
{
    while (at && dialect->classes[text[at - 1]] == HC_CSV_SPACE)
        at--;
    if (!at--)
        return true;
    bool found = dialect->classes[text[at]] == HC_CSV_DELIMITER || dialect->classes[text[at]] == HC_CSV_LINE_END;
    bool escaped = false;
    while (found && at && dialect->classes[text[--at]] == HC_CSV_ESCAPE)
        escaped = !escaped;
    return found && !escaped;
}

/* Whether all quotes stand right at the borders of fields. */
HC_ALWAYS_INLINE bool are_quotes_plain(const block_masks *masks, const quote_carry *carry)
{
    uint64_t after_separator = masks->separators << 1 | carry->separator;
    uint64_t after_closing = (masks->quotes & ~masks->inside) << 1 | carry->closing;
    return !((masks->quotes & masks->inside & ~after_separator) | (after_closing & ~masks->separators) | carry->closed);
}

/* Sorts out doubled and stray quotes, and spaces around quotes. Adding a mark to a run of spaces carries it past. */
HC_ALWAYS_INLINE void resolve_quotes(block_masks *masks, uint64_t spaces, bool at_field_start, quote_carry *carry)
{
    uint64_t field_starts = (spaces + (masks->separators << 1 | at_field_start)) & ~spaces;
    uint64_t after_closing;
    for (;;) {
        after_closing = (masks->quotes & ~masks->inside) << 1 | carry->closing;
        uint64_t strays = masks->quotes & masks->inside & ~(field_starts | after_closing);
        if (!strays)
            break;
        /* Only the first is certain: it has turned everything after it inside out. */
        uint64_t first = strays & -strays;
        masks->quotes ^= first;
        masks->inside ^= -first;
    }
    uint64_t doubled = after_closing & masks->quotes;
    uint64_t followers = spaces + (after_closing | carry->closed);
    carry->closed = followers < spaces;
    carry->escapes_seen |= doubled != 0;
    masks->spoiled = followers & ~(spaces | masks->separators | doubled);
}

/* Until the first quote, there is less to do. Returns where it stopped. */
HC_ALWAYS_INLINE size_t index_unquoted(uint8_t delimiter, uint8_t quote, hc_view text, index_writer *writer,
                                       primitives cpu)
{
#pragma GCC unroll 2
    for (size_t at = 0; at < text.size; at += BLOCK) {
        const uint8_t *block = text.data + at;
        __builtin_prefetch(block + PREFETCH_DISTANCE);
        if (cpu.holds(block, quote))
            return at;
        uint64_t line_ends = cpu.line_ends(block);
        if (!write_block(writer, at, line_ends | cpu.match(block, delimiter), line_ends, 0, cpu))
            break;
    }
    return text.size;
}

HC_ALWAYS_INLINE void index_text(const hc_csv_dialect *dialect, const hc_csv_pattern *pattern, hc_view text,
                                 hc_csv_index *index, primitives cpu)
{
    const uint8_t delimiter = dialect->delimiter ? dialect->delimiter : '\n';
    const uint8_t escape = dialect->escape;
    const uint8_t quote = dialect->quote;
    index_writer writer = {pattern, index->marks, .after_line_end = 1, .fault = SIZE_MAX};
    size_t at = escape ? 0 : index_unquoted(delimiter, quote, text, &writer, cpu);

    quote_carry carry = {0};
    uint64_t quoted_line_ends = 0;
    for (; at < text.size; at += BLOCK) {
        const uint8_t *block = text.data + at;
        __builtin_prefetch(block + PREFETCH_DISTANCE);
        uint64_t line_ends = cpu.line_ends(block);
        block_masks masks = {.quotes = quote ? cpu.match(block, quote) : 0,
                             .separators = line_ends | cpu.match(block, delimiter)};
        if (__builtin_expect(escape, 0)) {
            uint64_t escaped = find_escaped(cpu.match(block, escape), &carry);
            masks.quotes &= ~escaped;
            masks.separators &= ~escaped;
        }
        masks.inside = cpu.prefix_xor(masks.quotes) ^ carry.inside;
        if (__builtin_expect(!are_quotes_plain(&masks, &carry), 0))
            resolve_quotes(&masks, delimiter == ' ' ? 0 : cpu.match(block, ' '),
                           masks.quotes && follows_separator(dialect, text.data, at), &carry);
        carry.separator = masks.separators >> 63;
        carry.closing = (masks.quotes & ~masks.inside) >> 63;
        carry.inside = -(masks.inside >> 63);
        quoted_line_ends |= line_ends & masks.inside;
        uint64_t separators = masks.separators & ~masks.inside;
        if (!write_block(&writer, at, separators, line_ends & separators, masks.spoiled, cpu))
            break;
    }
    while (writer.mark > index->marks && writer.mark[-1] >= text.size)
        writer.mark--;
    index->mark_count = (size_t)(writer.mark - index->marks);
    index->stopped = writer.fault < text.size;
    index->has_escapes = carry.escapes_seen;
    index->has_quoted_line_end = quoted_line_ends != 0;
}

static inline uint64_t line_ends_portable(const uint8_t *block)
{
    return hc_match_portable(block, '\n') | hc_match_portable(block, '\r');
}

static inline bool holds_portable(const uint8_t *block, uint8_t byte)
{
    return hc_match_portable(block, byte) != 0;
}

static inline uint64_t prefix_xor_portable(uint64_t bits)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

static inline uint64_t deposit_portable(uint64_t bits, uint64_t places)
{
    uint64_t deposited = 0;
    for (; places; places &= places - 1, bits >>= 1)
        deposited |= places & -places & -(bits & 1);
    return deposited;
}

static inline uint32_t lowest_portable(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
}

#ifdef HC_X86
/* Only LF and CR find themselves in this table, at their low four bits. */
HC_TARGET_AVX2 static inline uint64_t line_ends_avx2(const uint8_t *block)
{
    __m256i table = _mm256_broadcastsi128_si256(_mm_setr_epi8(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, '\n', 0, 0, '\r', 0, 0));
    return hc_compare_halves(block, _mm256_shuffle_epi8(table, hc_load_half(block, 0)),
                             _mm256_shuffle_epi8(table, hc_load_half(block, 1)));
}

HC_TARGET_AVX2 static inline bool holds_avx2(const uint8_t *block, uint8_t byte)
{
    __m256i wanted = _mm256_set1_epi8((char)byte);
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(hc_load_half(block, 0), wanted) |
                                _mm256_cmpeq_epi8(hc_load_half(block, 1), wanted)) != 0;
}

HC_TARGET_AVX512 static inline uint64_t line_ends_avx512(const uint8_t *block)
{
    return _kor_mask64(hc_match_avx512(block, '\n'), hc_match_avx512(block, '\r'));
}

HC_TARGET_AVX512 static inline bool holds_avx512(const uint8_t *block, uint8_t byte)
{
    return hc_match_avx512(block, byte) != 0;
}

HC_TARGET_AVX2 static inline uint64_t prefix_xor_clmul(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

HC_TARGET_AVX2 static inline uint32_t lowest_bmi(uint64_t bits)
{
    return (uint32_t)_tzcnt_u64(bits);
}

HC_TARGET_AVX2 static inline uint64_t deposit_bmi(uint64_t bits, uint64_t places)
{
    return _pdep_u64(bits, places);
}

HC_TARGET_AVX2 static void index_text_avx2(const hc_csv_dialect *dialect, const hc_csv_pattern *pattern, hc_view text,
                                           hc_csv_index *index)
{
    /* Zen and Zen 2 run PDEP in microcode. */
    if (__builtin_cpu_is("amdfam17h"))
        index_text(
            dialect, pattern, text, index,
            (primitives){hc_match_avx2, line_ends_avx2, holds_avx2, prefix_xor_clmul, deposit_portable, lowest_bmi});
    else
        index_text(dialect, pattern, text, index,
                   (primitives){hc_match_avx2, line_ends_avx2, holds_avx2, prefix_xor_clmul, deposit_bmi, lowest_bmi});
}

HC_TARGET_AVX512 static void index_text_avx512(const hc_csv_dialect *dialect, const hc_csv_pattern *pattern,
                                               hc_view text, hc_csv_index *index)
{
    index_text(
        dialect, pattern, text, index,
        (primitives){hc_match_avx512, line_ends_avx512, holds_avx512, prefix_xor_clmul, deposit_bmi, lowest_bmi});
}

#endif

void hc_csv_index_text(hc_isa isa, const hc_csv_dialect *dialect, const hc_csv_pattern *pattern, hc_view text,
                       hc_csv_index *index)
{
#ifdef HC_X86
    if (isa != HC_ISA_PORTABLE) {
        (isa == HC_ISA_AVX512 ? index_text_avx512 : index_text_avx2)(dialect, pattern, text, index);
        return;
    }
#endif
    (void)isa;
    index_text(dialect, pattern, text, index,
               (primitives){hc_match_portable, line_ends_portable, holds_portable, prefix_xor_portable,
                            deposit_portable, lowest_portable});
}
