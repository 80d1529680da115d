/* What every libFuzzer target defines. */
#ifndef HC_TESTS_FUZZER_H
#define HC_TESTS_FUZZER_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
