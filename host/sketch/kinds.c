/* The kinds of sketch: their sizes, their states and their estimators. */
#include "sketch/estimators.h"
#include "sketch/family.h"

/* The error of `linear` grows with the count, so a size is chosen for a count of up to this. */
#define PLANNED_COUNT 1e8

enum {
    MOST_IN_SMALL_SET = 1 << 15
};

static double kmv_error(double size, double count)
{
    if (count < size)
        return 0;
    return size > 2 ? sqrt((count - size + 1) / (count * (size - 2))) : INFINITY;
}

static const hc_kind_entry kinds[HC_KIND_COUNT] = {
    [HC_KIND_HLL] = {{"hll", 4, 18, 14}, &hc_max_ranks, hc_hll_estimate, hc_hll_error, NULL},
    [HC_KIND_ULL] = {{"ull", 4, 18, 14}, &hc_ull_registers, hc_ull_estimate, hc_ull_error, NULL},
    [HC_KIND_KMV] = {{"kmv", 0, 24, 14}, NULL, NULL, kmv_error, NULL},
    [HC_KIND_LINEAR] = {{"linear", 4, 32, 24}, &hc_slot_bitmap, hc_linear_estimate, hc_linear_error, NULL},
    [HC_KIND_PCSA] = {{"pcsa", 4, 18, 14}, &hc_rank_bitmaps, hc_pcsa_estimate, hc_pcsa_error, NULL},
    [HC_KIND_LOGLOG] = {{"loglog", 4, 18, 14}, &hc_max_ranks, hc_loglog_estimate, hc_loglog_error, NULL},
    [HC_KIND_SUPERLOGLOG] =
        {{"superloglog", 4, 18, 14}, &hc_max_ranks, hc_superloglog_estimate, hc_superloglog_error, NULL},
    [HC_KIND_EXACT] = {{"exact", 0, 0, 0}, NULL, NULL, NULL, NULL},
    [HC_KIND_PACKED] = {{"packed", 4, 18, 14}, &hc_rank_bitmaps, hc_packed_estimate, hc_packed_error, &hc_packed_code},
};

const hc_kind_entry *hc_kind_entry_of(hc_kind kind)
{
    return &kinds[kind];
}

const hc_kind_facts *hc_kind_facts_of(hc_kind kind)
{
    return &kinds[kind].facts;
}

uint64_t hc_kind_full_size(hc_kind kind, unsigned precision)
{
    if (kinds[kind].array)
        return ((uint64_t)kinds[kind].array->bits_encoded << precision) / 8;
    return kind == HC_KIND_KMV ? sizeof(uint64_t) << precision : 0;
}

/* As many hashes as would fill the array: a byte for a register, a bit for a slot, half a byte for a packed bitmap. */
size_t hc_small_set_limit(hc_kind kind, unsigned precision)
{
    size_t limit = ((size_t)1 << precision) / (kind == HC_KIND_LINEAR ? 64 : kind == HC_KIND_PACKED ? 16 : 8);
    return HC_MIN(limit, MOST_IN_SMALL_SET);
}

double hc_kind_relative_error(hc_kind kind, unsigned precision, double count)
{
    if (kind == HC_KIND_EXACT || (kinds[kind].array && count <= (double)hc_small_set_limit(kind, precision)))
        return 0;
    return kinds[kind].relative_error(ldexp(1, (int)precision), count);
}

static double planned_error(hc_kind kind, unsigned precision)
{
    if (kind == HC_KIND_LINEAR)
        return hc_linear_can_hold(ldexp(1, (int)precision), PLANNED_COUNT)
                   ? hc_kind_relative_error(kind, precision, PLANNED_COUNT)
                   : INFINITY;
    /* The error of `superloglog` rises and falls with each doubling of the count. */
    double worst = 0;
    for (int step = 0; step < 32; step++)
        worst = fmax(worst, hc_kind_relative_error(kind, precision, exp2(40 + step / 32.0)));
    return worst;
}

hc_status hc_precision_for_error(hc_kind kind, double wanted, unsigned *precision, hc_error *error)
{
    const hc_kind_facts *facts = hc_kind_facts_of(kind);
    for (*precision = facts->least_precision; *precision <= facts->most_precision; ++*precision)
        if (planned_error(kind, *precision) <= wanted)
            return HC_OK;
    return hc_fail(error, HC_BAD_USAGE,
                   "no %s sketch has an error of %g%%: the largest, -p %u, has %.2g%%\n"
                   "  Ask for a larger --error, or use --sketch exact",
                   facts->name, 100 * wanted, facts->most_precision, 100 * planned_error(kind, facts->most_precision));
}
