// The text on a frame.
#ifndef PFZ_VIEW_SVG_LABEL_H
#define PFZ_VIEW_SVG_LABEL_H

#include "base/buf.h"

// Appends, as XML, what says most about `name` in that many columns.
void pfz_svg_label(struct pfz_buf *out, const char *name, size_t columns);

#endif
