// What the fuzzers of unwind tables share.
#ifndef PFZ_TESTS_UNWINDING_H
#define PFZ_TESTS_UNWINDING_H

#include "unwind/unwind.h"

// Steps out of a frame by `row`, and by the rule that it reduces to, over `stack`.
void fuzz_step(const struct pfz_arch *arch, const struct pfz_row *row, struct cursor stack);

#endif
