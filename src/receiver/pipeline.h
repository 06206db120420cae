// What a query does to every profile: its options, compiled, and what they have met so far.
#ifndef PFZ_RECEIVER_PIPELINE_H
#define PFZ_RECEIVER_PIPELINE_H

#include <pfz/view.h>

#include "query/categories.h"
#include "query/select.h"
#include "receiver/naming.h"
#include "rules/pseudonyms.h"
#include "rules/rules.h"

struct pfz_pipeline {
	struct pfz_query_options options;
	struct pfz_matcher matcher;
	struct pfz_regex *process;
	struct pfz_rules rules;
	size_t typed_rules; // the first so many came from options, and not from files
	struct pfz_pseudonyms pseudonyms;
	VEC(struct pfz_rename) renames;
	struct pfz_categories categories;

	struct pfz_namer *namer;     // once a profile has come
	struct pfz_intern programs;  // that `process` was tried on
	bool picks_numbered_threads; // `process` matched a thread by its number
	struct pfz_intern warnings;
	struct pfz_buf debug_advice; // the last warning, if it is not empty
};

// `pipeline` starts zeroed, and is safe to release whatever happens.
bool pfz_pipeline_compile(struct pfz_pipeline *pipeline, const struct pfz_query_options *options,
			  struct pfz_error *err);
void pfz_pipeline_fini(struct pfz_pipeline *pipeline);
// A warning that is there already is not repeated.
PFZ_PRINTF(2, 3) void pfz_pipeline_warn(struct pfz_pipeline *pipeline, const char *fmt, ...);
// Takes on the warnings of `profile`.
void pfz_pipeline_warn_all(struct pfz_pipeline *pipeline, const struct pfz_profile *profile);
// Appends which names the pattern for programs and threads could match.
void pfz_pipeline_list_programs(const struct pfz_pipeline *pipeline, struct pfz_buf *out);

#endif
