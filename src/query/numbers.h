// Numbers and amounts as people read them.
#ifndef PFZ_QUERY_NUMBERS_H
#define PFZ_QUERY_NUMBERS_H

#include "base/buf.h"
#include "profile/profile.h"

// `value` with `decimals` places, at most 4, whatever the locale. It is much faster than printf().
void pfz_put_decimal(struct pfz_buf *out, double value, unsigned decimals);
// "12.5%"
void pfz_put_percent(struct pfz_buf *out, double percent, unsigned decimals);
// "1 sample", "1,234 samples"
void pfz_put_counted(struct pfz_buf *out, uint64_t count, const char *noun);
// "once", "1,234 times"
void pfz_put_times(struct pfz_buf *out, uint64_t count);
// Rounds a positive value to two significant digits, for a figure that is only roughly known.
double pfz_two_digits(double value);
// "1.25 s", "3.00 MB" or "1234567"
void pfz_put_weight(struct pfz_buf *out, double weight, enum pfz_unit unit);

#endif
