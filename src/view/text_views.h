// The views that are text or data, and the pieces that they share.
#ifndef PFZ_VIEW_TEXT_VIEWS_H
#define PFZ_VIEW_TEXT_VIEWS_H

#include "base/json.h"
#include "query/findings/findings.h"
#include "query/histogram.h"
#include "view/view.h"

#define PFZ_MARGIN 10 // for the labels of the summary and of the information

pfz_view_writer pfz_view_summary, pfz_view_findings, pfz_view_info, pfz_view_count;
pfz_view_writer pfz_view_hist, pfz_view_tree, pfz_view_categories, pfz_view_listing;
pfz_view_writer pfz_view_folded, pfz_view_script, pfz_view_graph, pfz_view_sql;
pfz_view_writer pfz_view_inverted_tree, pfz_view_bundles, pfz_view_outliers;

// Past this, perf script's text has a record for each stack, and not for each sample.
#define PFZ_MAX_SINGLE_SAMPLES 100000

static inline bool pfz_script_has_each_sample(const struct pfz_view_input *in)
{
	return pfz_shown_event(in)->samples <= PFZ_MAX_SINGLE_SAMPLES;
}

// Finds out before writing whether every stack can be spelled out, once or for `each_sample`.
bool pfz_stacks_fit(const struct pfz_buf *out, const struct pfz_calltree *tree, bool each_sample,
		    struct pfz_error *err);

// The lines that start a text view when there is a matcher.
void pfz_put_match_counts(struct pfz_buf *out, const struct pfz_view_input *in);

pfz_findings pfz_view_find_all(const struct pfz_view_input *in);
// The numbered list for people. It stops before a finding that would end past `most_lines`.
void pfz_put_findings(struct pfz_buf *out, const struct pfz_view_input *in,
		      const pfz_findings *findings, size_t most_lines);
// The member "findings" of a JSON object.
void pfz_json_findings(struct pfz_json *json, const struct pfz_view_input *in);

// A view's input without its idle threads, if the view is a table for people; or else as it is.
struct pfz_busy_input {
	struct pfz_view_input in;
	double idle_percent; // what was set aside
	struct pfz_profile *made[PFZ_SIDES];
};

#define AUTO_BUSY_INPUT AUTO(pfz_busy_input_fini)

// `busy` starts zeroed, and is safe to release whatever happens.
bool pfz_set_idle_aside(struct pfz_busy_input *busy, const struct pfz_view_input *in,
			struct pfz_error *err);
void pfz_busy_input_fini(struct pfz_busy_input *busy);

// Sorts `histogram` and writes its top rows, in the format that the options ask for.
bool pfz_put_histogram(struct pfz_buf *out, const struct pfz_busy_input *busy,
		       struct pfz_histogram *histogram, enum pfz_order order,
		       struct pfz_error *err);
// Its two halves, for text. The comparison means nothing without a base.
struct pfz_comparison pfz_sort_bins(const struct pfz_view_input *in,
				    struct pfz_histogram *histogram, enum pfz_order order);
void pfz_put_bins(struct pfz_buf *out, const struct pfz_view_input *in,
		  const struct pfz_histogram *histogram, const struct pfz_comparison *comparison,
		  const char *heading);
// Frames by `by`, and with --threads each stack under its thread.
struct pfz_labeling pfz_view_labeling(const struct pfz_view_input *in);
// Lines for the functions that grew by more than `points`, beyond noise.
bool pfz_put_regressions(struct pfz_buf *out, const struct pfz_view_input *in, double points,
			 struct pfz_error *err);

// "nanoseconds", "bytes", "count", or "samples" where those are the weight.
const char *pfz_unit_word(const struct pfz_event *event, bool by_samples);
// "4,812 samples of cpu-clock (1.20 s)"
void pfz_put_event(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id);
// Paragraphs on the sender's notes, and on the profile's quality.
void pfz_put_notes(struct pfz_buf *out, const struct pfz_view_input *in);
void pfz_put_quality(struct pfz_buf *out, const struct pfz_view_input *in,
		     const struct pfz_quality *quality);
// A paragraph of `text` under `label`, unless it is empty. It leaves `text` empty.
void pfz_put_field(struct pfz_buf *out, const struct pfz_view_input *in, const char *label,
		   struct pfz_buf *text);

#endif
