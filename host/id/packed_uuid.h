/* A UUID in two words, for sets in memory. The digits are in no standard order, and no file stores them so. */
#ifndef HC_ID_PACKED_UUID_H
#define HC_ID_PACKED_UUID_H

#include "id/blocks/text_block.h"
#include "id/canonical.h"
#include "id/text.h"

/* Its 32 hexadecimal digits, numbered from the left. Each byte holds two that lie eight apart, so that whole words of
 * text are packed by one shift:
 *
 *     byte        0      1     ...    7
 *     words[0]  8 | 0   9 | 1  ...  15 | 7       (high four bits | low four bits)
 *     words[1] 24 | 16 25 | 17 ...  31 | 23 */
typedef struct {
    uint64_t words[2];
} hc_packed_uuid;

static inline uint64_t hc_spell_hex_digits(uint64_t digits)
{
    uint64_t letters = (digits + HC_EACH_BYTE(6)) >> 4 & HC_EACH_BYTE(1);
    return digits + HC_EACH_BYTE('0') + letters * ('a' - '0' - 10);
}

typedef uint64_t hc_two_words __attribute__((vector_size(16)));

/* Any character passes as some digit, which is then spelled back: one that differs sets bits in `faults`. */
static inline hc_two_words hc_take_hex_digits(hc_two_words text, uint8_t folded_bit, hc_two_words *faults)
{
    typedef int8_t characters __attribute__((vector_size(sizeof text)));
    characters letters = (characters)text > '9';
    characters digits = (((characters)text & 15) + (letters & 9)) & 15;
    characters spelled = digits + '0' + ((digits > 9) & ('a' - '0' - 10));
    *faults |= (hc_two_words)(spelled ^ ((characters)text | (letters & (int8_t)folded_bit)));
    return (hc_two_words)digits;
}

/* Whether the value's form is a UUID in lower case. */
static inline bool hc_pack_uuid(hc_id_rule rule, hc_type type, const uint8_t *value, hc_packed_uuid *packed)
{
    uint8_t spelled[HC_UUID_LENGTH];
    hc_view text = hc_bytes_of_value(type, value);
    if (type.meaning == HC_MEANS_UUID) {
        hc_spell_uuid(value, spelled);
        text = (hc_view){spelled, sizeof spelled};
    } else if (type.meaning != HC_MEANS_ITSELF || text.size != HC_UUID_LENGTH) {
        return false;
    }
    const uint8_t *at = text.data;
    hc_two_words low = {hc_load_le64(at), hc_load_le32(at + 19) | (uint64_t)hc_load_le32(at + 24) << 32};
    hc_two_words high = {hc_load_le32(at + 9) | (uint64_t)hc_load_le32(at + 14) << 32, hc_load_le64(at + 28)};
    hc_two_words faults = {(at[8] ^ '-') | (at[13] ^ '-') | (at[18] ^ '-') | (at[23] ^ '-'), 0};
    uint8_t folded_bit = rule == HC_ID_AUTO ? 'a' - 'A' : 0;
    low = hc_take_hex_digits(low, folded_bit, &faults);
    high = hc_take_hex_digits(high, folded_bit, &faults);
    *packed = (hc_packed_uuid){{low[0] | high[0] << 4, low[1] | high[1] << 4}};
    return !(faults[0] | faults[1]);
}

typedef struct {
    uint8_t bytes[1 + HC_UUID_LENGTH];
} hc_uuid_form;

static inline hc_view hc_form_of_packed_uuid(hc_packed_uuid packed, hc_uuid_form *form)
{
    static const uint8_t places[] = {0, 4, 9, 14, 19, 24, 28, 32}; /* of each four digits */
    memset(form->bytes, '-', sizeof form->bytes);
    form->bytes[0] = HC_TAG_TEXT;
    for (size_t i = 0; i < HC_LENGTH(places); i++) {
        uint32_t four =
            (uint32_t)(hc_spell_hex_digits(packed.words[i / 4] >> i / 2 % 2 * 4 & HC_EACH_BYTE(15)) >> i % 2 * 32);
        memcpy(form->bytes + 1 + places[i], &four, sizeof four);
    }
    return (hc_view){form->bytes, sizeof form->bytes};
}

#endif
