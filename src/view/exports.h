// Pictures, and the formats of other tools.
#ifndef PFZ_VIEW_EXPORTS_H
#define PFZ_VIEW_EXPORTS_H

#include "view/view.h"

// These two colour by change where there is a base.
pfz_view_writer pfz_view_flamegraph;
pfz_view_writer pfz_view_html;
pfz_view_writer pfz_html_data; // the JSON inside that page

// These two formats have no place for a base.
pfz_view_writer pfz_view_pprof; // binary
pfz_view_writer pfz_view_speedscope;

// What the writers above share.

// Whether the weights shown for `event` are something other than its sample counts.
static inline bool pfz_export_weighted(const struct pfz_view_input *in,
				       const struct pfz_event *event)
{
	return event->weighted && !pfz_shown(in)->by_samples;
}

// "count", "nanoseconds" or "bytes".
const char *pfz_export_unit(const struct pfz_view_input *in, const struct pfz_event *event);

// A format that spells every stack out can be far larger than the tree that a bundle holds.
#define PFZ_MAX_EXPORTED_FRAMES (64U << 20)
bool pfz_export_fits(const struct pfz_view_input *in, struct pfz_error *err);

#endif
