// What a query does to every profile: its options, compiled, and what they have met so far.
#ifndef PFZ_RECEIVER_PIPELINE_H
#define PFZ_RECEIVER_PIPELINE_H

#include <pfz/view.h>

#include "query/categories.h"
#include "query/select.h"
#include "rules/pseudonyms.h"
#include "rules/rules.h"

// Giving unnamed code its names from the receiver's debug files.
//
// The debug files that have been looked for. Each is read once, however many profiles need it.
struct pfz_namer;

// It looks under `debug_dirs` (ended by NULL, or NULL) and in the system's debug folder.
struct pfz_namer *pfz_namer_new(const char *const *debug_dirs, struct pfz_error *err);
void pfz_namer_free(struct pfz_namer *namer);
// Replaces `*profile` with one in which "libfoo.so+0x1a2b0" is named wherever there is a file with
// the module's build-id. On failure `*profile` is unchanged.
bool pfz_name_from_debug_files(struct pfz_namer *namer, struct pfz_profile **profile,
			       struct pfz_error *err);
// Replaces `out` with advice on the files that are still needed, if any: one line, or `in_full`
// the commands that fetch them.
void pfz_namer_advise(const struct pfz_namer *namer, bool in_full, struct pfz_buf *out);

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
