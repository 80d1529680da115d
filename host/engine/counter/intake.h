/* What an hc_counter holds, and how IDs get into it. A hash is a chain of ten multiplies, so IDs that come one at a
 * time wait in a queue until there are enough to fill the CPU's vectors. */
#ifndef HC_ENGINE_COUNTER_INTAKE_H
#define HC_ENGINE_COUNTER_INTAKE_H

#include "engine/aggregate/sketches.h"

typedef struct {
    hc_cell cell;
    uint64_t queue[]; /* 64-bit integer IDs, which the cell does not know of yet */
} hc_counter_body;

/* A host may keep millions, so the settings are packed, and the first ID brings the body. */
struct hc_counter {
    hc_counter_body *body;
    uint16_t queued;
    uint16_t queue_capacity;
    uint32_t seed;
    uint8_t kind;
    uint8_t precision;
    uint8_t profile;
    uint8_t id_rule;
    uint8_t text_as;
    uint8_t isa;
    bool refuses_rounded;
};

static inline hc_shape hc_counter_shape(const hc_counter *counter)
{
    return (hc_shape){
        .kind = counter->kind, .precision = counter->precision, .profile = counter->profile, .seed = counter->seed};
}

static inline hc_identifier hc_counter_identifier(const hc_counter *counter)
{
    return (hc_identifier){.rule = counter->id_rule,
                           .profile = counter->profile,
                           .text_as = counter->text_as,
                           .register_bits = counter->kind == HC_KIND_HLL ? counter->precision : 0,
                           .isa = counter->isa,
                           .refuses_rounded = counter->refuses_rounded};
}

hc_status hc_counter_need_body(hc_counter *counter, hc_error *error);

/* Moves the queue's IDs into the cell. */
hc_status hc_counter_flush(hc_counter *counter, hc_error *error);
/* Adds the IDs in the queue of `other`, which stays as it is. */
hc_status hc_counter_add_queue(hc_counter *counter, const hc_counter *other, hc_error *error);

/* Two moves that overlap, for the usual sizes: a call to memcpy would cost as much as hashing the text. */
HC_ALWAYS_INLINE void hc_copy_text(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size >= 8 && size <= 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size > 16 && size <= 48) {
        memcpy(to, from, 16);
        memcpy(to + size / 2 - 8, from + size / 2 - 8, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size > 48) {
        memcpy(to, from, size);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

/* Points the texts at copies, which have the padding that the identity rules read. */
hc_status hc_pad_texts(hc_view *texts, size_t count, hc_buffer *copies, hc_error *error);

#endif
