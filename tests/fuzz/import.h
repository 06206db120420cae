// What the targets for other profilers' formats share.
#ifndef PFZ_TESTS_FUZZ_IMPORT_H
#define PFZ_TESTS_FUZZ_IMPORT_H

#include "import/formats.h"

// Sniffs and reads `data`, and aborts if the result breaks a promise.
void fuzz_import(const char *format, pfz_sniffer *sniff, const uint8_t *data, size_t size);

#endif
