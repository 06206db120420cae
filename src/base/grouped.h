// Numbers for people to read.
#ifndef PFZ_BASE_GROUPED_H
#define PFZ_BASE_GROUPED_H

#include "base/buf.h"

// Appends `value` with commas: 1,234,567.
void pfz_buf_grouped(struct pfz_buf *buf, uint64_t value);

#endif
