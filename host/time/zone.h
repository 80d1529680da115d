/* Time zones, from the system's tzdata (RFC 9636). A zone never changes once it is loaded, so threads may share it. */
#ifndef HC_TIME_ZONE_H
#define HC_TIME_ZONE_H

#include "base/error.h"

enum {
    HC_ZONE_NAME_SIZE = 64 /* with its NUL */
};

/* NULL is UTC. */
typedef struct hc_zone hc_zone;

/* Whether it has the form of an offset or of an IANA name. Only such a name is ever part of a path. */
bool hc_is_zone_name(hc_view name);
/* The empty text for each name of UTC; otherwise the name itself. */
const char *hc_zone_identity(const char *name);

/* The empty name is UTC. */
hc_status hc_zone_load(const char *name, hc_zone **zone, hc_error *error);
hc_status hc_zone_parse(hc_view tzif, hc_zone **zone, hc_error *error);
void hc_zone_destroy(hc_zone *zone);

/* Seconds east of UTC at an instant. */
int32_t hc_zone_offset(const hc_zone *zone, int64_t seconds);
/* The instant of a local time. One that occurs twice, or never, has the offset from before the change. */
int64_t hc_zone_instant(const hc_zone *zone, int64_t local);
/* Whether a clock that has reached a local time is ever set back to before it. */
bool hc_zone_falls_back_over(const hc_zone *zone, int64_t local);
/* From this instant on, all offsets and changes are whole quarters of an hour. */
int64_t hc_zone_regular_since(const hc_zone *zone);

#endif
