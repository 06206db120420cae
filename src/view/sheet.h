// Rows of data, as JSON or as CSV. docs/reference/queries.md gives the layouts.
#ifndef PFZ_VIEW_SHEET_H
#define PFZ_VIEW_SHEET_H

#include "base/json.h"
#include "query/significance.h"
#include "view/view.h"

// Each value comes with its key. A writer starts with one extra row, whose values are ignored and
// whose keys name the columns. So CSV has its heading even if there are no rows.
struct pfz_sheet {
	struct pfz_buf *out;
	struct pfz_json json;
	bool is_json;
	bool heading;		// this row only declares the columns
	const char *prefix;	// of the keys that follow, or NULL
	size_t cells;		// in this row so far
	struct pfz_intern keys; // of the columns, with their prefixes
};

// In JSON, starts with what the view is of. Every sheet must be ended, which releases it.
struct pfz_sheet pfz_sheet_begin(const struct pfz_view_input *in, struct pfz_buf *out);
void pfz_sheet_end_row(struct pfz_sheet *sheet);
bool pfz_sheet_end(struct pfz_sheet *sheet, struct pfz_error *err);

// NULL is null in JSON, and empty in CSV.
void pfz_sheet_text(struct pfz_sheet *sheet, const char *key, const char *text);
void pfz_sheet_number(struct pfz_sheet *sheet, const char *key, uint64_t number);
void pfz_sheet_flag(struct pfz_sheet *sheet, const char *key, bool flag);
void pfz_sheet_percent(struct pfz_sheet *sheet, const char *key, double percent);
// PREFIXweight, PREFIXsamples and PREFIXpercent.
void pfz_sheet_share(struct pfz_sheet *sheet, const char *prefix, struct pfz_tally part,
		     struct pfz_tally whole);
// The shares "total_" and "self_". With a base, also its own, and how each changed.
void pfz_sheet_weights(struct pfz_sheet *sheet, const struct pfz_view_input *in,
		       const struct pfz_comparison *comparison, const struct pfz_tally *total,
		       const struct pfz_tally *self);

#endif
