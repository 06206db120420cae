// What each fuzz_NAME.c defines, for libFuzzer and for replay.c.
#ifndef PFZ_TESTS_FUZZ_H
#define PFZ_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
// Optional.
int LLVMFuzzerInitialize(int *argc, char ***argv);

#endif
