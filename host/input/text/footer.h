/* The lines below a table: --skip-footer. */
#ifndef HC_INPUT_TEXT_FOOTER_H
#define HC_INPUT_TEXT_FOOTER_H

#include "input/text/streams/stream.h"

/* Where a plain file's last `lines` lines start. Blank ones do not count, here and below. */
hc_status hc_find_footer(hc_source *source, uint64_t lines, uint64_t *start, hc_error *error);
/* Leaves the last `lines` lines out. `taken` is what has been read from the stream, and comes again. */
hc_status hc_footer_stream_wrap(hc_stream **stream, hc_view taken, uint64_t lines, hc_error *error);

/* Takes the last line off `text`; empty if there is none. */
hc_view hc_take_last_line(hc_view *text);
/* For a bad row that starts the `last_lines` lines above those that are skipped already. */
void hc_advise_of_footer(uint64_t skipped_lines, size_t last_lines, hc_error *error);

#endif
