// Numbers as people read them.
#ifndef PFZ_VIEW_FIGURES_H
#define PFZ_VIEW_FIGURES_H

#include "query/significance.h"
#include "view/terminal.h"

#define PFZ_NOISE_MARK '~'

// `value` with `decimals` places, at most 4, whatever the locale. It is much faster than printf().
void pfz_put_decimal(struct pfz_buf *out, double value, unsigned decimals);
// "12.5%"
void pfz_put_percent(struct pfz_buf *out, double percent, unsigned decimals);
// "1 sample", "1,234 samples"
void pfz_put_counted(struct pfz_buf *out, uint64_t count, const char *noun);
// "1.25 s", "3.00 MB" or "1234567"
void pfz_put_weight(struct pfz_buf *out, double weight, enum pfz_unit unit);
// The time that `weight` stands for, on a side that has times.
void pfz_put_time(struct pfz_buf *out, const struct pfz_side *side, uint64_t weight);
// The unit of the weights that a view shows.
enum pfz_unit pfz_view_unit(const struct pfz_view_input *in);

// One side of a comparison: a share or, in an absolute one, a weight.
void pfz_put_compared(struct pfz_buf *out, const struct pfz_view_input *in, double value);
// "+2.5", and the noise mark unless the change is significant.
void pfz_put_change(struct pfz_buf *out, const struct pfz_view_input *in, struct pfz_change change);
enum pfz_ink pfz_change_ink(struct pfz_change change);
// The lines under a comparison: what its figures are, and whether any change is `significant`.
void pfz_put_legend(struct pfz_buf *out, const struct pfz_view_input *in, bool significant);

#endif
