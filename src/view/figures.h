// The figures of a side or of a comparison, as people read them.
#ifndef PFZ_VIEW_FIGURES_H
#define PFZ_VIEW_FIGURES_H

#include "query/numbers.h"
#include "query/significance.h"
#include "view/terminal.h"

#define PFZ_NOISE_MARK '~'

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
