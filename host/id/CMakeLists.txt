target_sources(headcount_objects PRIVATE
    canonical.c counters.c digits.c form.c label.c number_text.c text.c tuples.c
    blocks/numbers.c blocks/text_block_avx2.c blocks/text_block_avx512.c blocks/text_block_portable.c
    foreign/fingerprint.c foreign/foreign.c foreign/murmur.c)
hc_use_packages(libxxhash)
