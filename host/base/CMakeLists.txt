target_sources(headcount_objects PRIVATE
    buffer.c error.c isa.c key_order.c machine.c parallel.c privacy.c replace_file.c
    table.c table_filling.c table_reading.c
    memory/account.c memory/arena.c memory/budget.c memory/pool.c memory/spool.c memory/states.c
    text/hex.c text/json.c text/json_tokens.c text/regex.c text/text.c)
hc_open_at_run_time(pcre2-8)
