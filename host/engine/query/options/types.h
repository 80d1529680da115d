/* How the values of options are read, and written again for a store's record. */
#ifndef HC_ENGINE_QUERY_OPTIONS_TYPES_H
#define HC_ENGINE_QUERY_OPTIONS_TYPES_H

#include "engine/query/options/table.h"

/* The field of each is a bool, */
extern const hc_option_type hc_switch_option;
/* a uint64_t, */
extern const hc_option_type hc_number_option, hc_size_option, hc_choice_option, hc_kind_option, hc_isa_option;
/* a double, */
extern const hc_option_type hc_percentage_option, hc_base_option;
/* a char, */
extern const hc_option_type hc_character_option, hc_decimal_mark_option;
/* an hc_names with at most one item, */
extern const hc_option_type hc_text_option, hc_zone_option;
/* an hc_names with an item for each time that it is set, or for each part between commas, */
extern const hc_option_type hc_texts_option, hc_tuples_option, hc_time_format_option, hc_list_option, hc_keys_option;
/* the account, */
extern const hc_option_type hc_temp_dir_option;
/* or the whole hc_options, of which these set two fields. */
extern const hc_option_type hc_shard_option, hc_quote_option;

#endif
