target_sources(headcount_objects PRIVATE canonical.c counters.c digits.c form.c label.c text.c)
hc_use_packages(libxxhash)
