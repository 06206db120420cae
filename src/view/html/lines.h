// The report's lines.
#ifndef PFZ_VIEW_HTML_LINES_H
#define PFZ_VIEW_HTML_LINES_H

#include "view/view.h"

// Appends the member "passages" that lines.js reads, if the profile has places.
bool pfz_html_lines(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err);

#endif
