// What a table calls a frame or a thread. Things with one label are one row, so a labeling is also
// a way of grouping. Labels are visible text (base/escape.h).
#ifndef PFZ_QUERY_LABELS_H
#define PFZ_QUERY_LABELS_H

#include <pfz/view.h>

#include "base/buf.h"
#include "profile/profile.h"

// Appends the label of a frame, or of a thread.
typedef void pfz_labeler(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id);

// Which of a stack's frames count.
enum pfz_extent {
	PFZ_EXTENT_ALL,
	PFZ_EXTENT_INVERTED, // all, innermost first
	PFZ_EXTENT_ROOT,
	PFZ_EXTENT_LEAF,
};

struct pfz_labeling {
	pfz_labeler *thread; // stands above a stack's frames, unless it is empty; or NULL
	pfz_labeler *frame;  // NULL leaves the frames out
	enum pfz_extent extent;
};

pfz_labeler pfz_label_function, pfz_label_module;
// "program", and "program/thread". Both are empty for a stack from folded text.
pfz_labeler pfz_label_program, pfz_label_thread;

// A labeling under which every stack with frames has a label.
struct pfz_labeling pfz_labeling_by(enum pfz_grouping grouping);
// "function", "module", "thread" or "program".
const char *pfz_grouping_word(enum pfz_grouping grouping);

#endif
