// The weight of each line.
#ifndef PFZ_VIEW_LINES_H
#define PFZ_VIEW_LINES_H

#include "query/histogram.h"
#include "view/view.h"

// One source location in one function. Its texts are visible already (base/escape.h).
struct pfz_hot_line {
	const char *function;
	const char *file;     // or ""
	const char *location; // "util.c:12", "util.c#2:12", "libfoo.so+0x1a2b" or "?"
	uint32_t file_number, line;
};

struct pfz_hot_lines {
	struct pfz_histogram histogram;
	struct pfz_hot_line *of_label;
	struct pfz_arena texts;
};

#define AUTO_HOT_LINES AUTO(pfz_hot_lines_fini)

// `lines` starts zeroed, and is safe to release whatever happens.
bool pfz_hot_lines_build(struct pfz_hot_lines *lines, const struct pfz_side *sides,
			 size_t side_count, struct pfz_error *err);
void pfz_hot_lines_fini(struct pfz_hot_lines *lines);

pfz_view_writer pfz_view_lines, pfz_view_source;

#endif
