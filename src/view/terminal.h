// Text for people. On a terminal it fits the width and may have colour; anywhere else it is plain,
// and nothing is cut. All text that comes in is visible already (base/escape.h).
#ifndef PFZ_VIEW_TERMINAL_H
#define PFZ_VIEW_TERMINAL_H

#include "view/view.h"

enum pfz_ink {
	PFZ_INK_PLAIN,
	PFZ_INK_BOLD,
	PFZ_INK_FAINT,
	PFZ_INK_WORSE,
	PFZ_INK_BETTER,
	PFZ_INK_CAUTION,
	PFZ_INK_BAR,
};

// The columns that a terminal gives to `text`.
size_t pfz_text_width(const char *text);
// Text between these two has the ink.
void pfz_ink_on(struct pfz_buf *out, const struct pfz_view_options *options, enum pfz_ink ink);
void pfz_ink_off(struct pfz_buf *out, const struct pfz_view_options *options, enum pfz_ink ink);
// Appends `text`; on a terminal without its middle, if it is wider than `room`. Returns the width.
size_t pfz_put_fitted(struct pfz_buf *out, const struct pfz_view_options *options, const char *text,
		      size_t room);
// What is left of a terminal's line after `used` columns, but always enough for a bit of a name.
size_t pfz_room_after(const struct pfz_view_options *options, size_t used);
// A whole paragraph: `label` in a margin of `indent` columns, then `text`, wrapped on a terminal.
void pfz_put_paragraph(struct pfz_buf *out, const struct pfz_view_options *options,
		       enum pfz_ink ink, const char *label, size_t indent, const char *text);
// A bar of `width` columns, solid for `self` percent and light up to `total`.
void pfz_put_bar(struct pfz_buf *out, const struct pfz_view_options *options, double total,
		 double self, size_t width);

#endif
