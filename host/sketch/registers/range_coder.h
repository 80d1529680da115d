/* A binary range coder, in integers, so that its bytes are the same on every machine.
 *
 * The bytes are the digits of a fraction. Each answer narrows an interval around it in proportion to the answer's
 * chance. The code ends with the fewest bytes that keep the fraction inside whatever follows them, so it needs no
 * length. */
#ifndef HC_SKETCH_REGISTERS_RANGE_CODER_H
#define HC_SKETCH_REGISTERS_RANGE_CODER_H

#include "base/cursor.h"

enum {
    HC_CHANCE_BITS = 16, /* the chance of a yes is from 1 to 2^16 - 1 */
    HC_MOST_BYTES_PER_ANSWER = HC_CHANCE_BITS / 8,
    HC_CODER_WINDOW = 8 /* the bytes of the fraction that are at work */
};

/* The interval, within the window. */
typedef struct {
    uint64_t low;
    uint64_t range;
} hc_interval;

#define HC_WHOLE_INTERVAL ((hc_interval){0, UINT64_MAX})

static inline uint64_t hc_range_of_yes(hc_interval interval, uint32_t chance)
{
    return (interval.range >> HC_CHANCE_BITS) * chance;
}

/* Without a branch: the answers of a good code cannot be predicted. */
static inline void hc_narrow(hc_interval *interval, uint64_t range_of_yes, bool is_yes)
{
    uint64_t if_no = (uint64_t)is_yes - 1;
    interval->low += range_of_yes & if_no;
    interval->range = range_of_yes + ((interval->range - 2 * range_of_yes) & if_no);
}

/* Whether the window must move on by four bytes. */
static inline bool hc_is_narrow(hc_interval interval)
{
    return interval.range >> 32 == 0;
}

/* The last bytes are the top `size` of low + `rounding`. */
typedef struct {
    size_t size;
    uint64_t rounding;
} hc_code_end;

static inline hc_code_end hc_end_within(hc_interval interval)
{
    for (size_t size = 1;; size++) {
        uint64_t unit = UINT64_C(1) << (64 - 8 * size);
        uint64_t rounding = (0 - interval.low) & (unit - 1);
        if (rounding + unit <= interval.range)
            return (hc_code_end){size, rounding};
    }
}

typedef struct {
    hc_interval interval;
    uint64_t previous_low; /* `low` when the window last moved; it has carried if it is less now */
    uint8_t *next;
} hc_range_encoder;

static inline void hc_encoder_emit(hc_range_encoder *coder, size_t size)
{
    /* The fraction is below 1, so a carry stops before the first byte. */
    if (coder->interval.low < coder->previous_low)
        for (uint8_t *digit = coder->next - 1; ++*digit == 0;)
            digit--;
    uint64_t digits = __builtin_bswap64(coder->interval.low);
    memcpy(coder->next, &digits, sizeof digits);
    coder->next += size;
}

/* There must be room for HC_MOST_BYTES_PER_ANSWER for each, and for the window. */
static inline void hc_encode_answer(hc_range_encoder *coder, uint32_t chance, bool is_yes)
{
    hc_narrow(&coder->interval, hc_range_of_yes(coder->interval, chance), is_yes);
    if (!hc_is_narrow(coder->interval))
        return;
    hc_encoder_emit(coder, 4);
    coder->interval = (hc_interval){coder->interval.low << 32, coder->interval.range << 32};
    coder->previous_low = coder->interval.low;
}

static inline void hc_encoder_finish(hc_range_encoder *coder)
{
    hc_code_end end = hc_end_within(coder->interval);
    coder->interval.low += end.rounding;
    hc_encoder_emit(coder, end.size);
}

typedef struct {
    hc_interval interval;
    uint64_t above_low; /* the fraction's window less `low` */
    hc_view bytes;
    size_t read; /* may pass their end, beyond which they count as zeros */
} hc_range_decoder;

static inline void hc_decoder_read(hc_range_decoder *coder, size_t size)
{
    for (size_t end = coder->read + size; coder->read < end; coder->read++)
        coder->above_low =
            coder->above_low << 8 | (coder->read < coder->bytes.size ? coder->bytes.data[coder->read] : 0);
}

/* False if no code starts so. */
static inline bool hc_decoder_start(hc_range_decoder *coder, hc_view bytes)
{
    *coder = (hc_range_decoder){.interval = HC_WHOLE_INTERVAL, .bytes = bytes};
    hc_decoder_read(coder, HC_CODER_WINDOW);
    return coder->above_low < coder->interval.range;
}

static inline bool hc_decode_answer(hc_range_decoder *coder, uint32_t chance)
{
    uint64_t range_of_yes = hc_range_of_yes(coder->interval, chance);
    bool is_yes = coder->above_low < range_of_yes;
    coder->above_low -= range_of_yes & ((uint64_t)is_yes - 1);
    hc_narrow(&coder->interval, range_of_yes, is_yes);
    if (hc_is_narrow(coder->interval)) {
        coder->interval = (hc_interval){coder->interval.low << 32, coder->interval.range << 32};
        hc_decoder_read(coder, 4);
    }
    return is_yes;
}

/* Gives the code's size, which may be more than there is. False unless it ends as the encoder would have ended it. */
static inline bool hc_decoder_finish(const hc_range_decoder *coder, size_t *size)
{
    hc_code_end end = hc_end_within(coder->interval);
    *size = coder->read - HC_CODER_WINDOW + end.size;
    return (coder->above_low - end.rounding) >> (64 - 8 * end.size) == 0;
}

#endif
