// What a reader of one input format provides. A new format is a file, a row, a fixture and a
// fuzzer.
#ifndef PFZ_IMPORT_READER_H
#define PFZ_IMPORT_READER_H

#include <pfz/input.h>

#include "base/source.h"
#include "profile/profile.h"

// Whether the input, which starts with `head` once any compression is undone, is in this format.
typedef bool pfz_sniffer(struct cursor head);

// Adds all of `source` to `into`, which is new. The caller then checks the profile for faults and
// for having no samples, and puts the source's name before any error.
typedef bool pfz_reader(struct pfz_source *source, const struct pfz_read_options *options,
			struct pfz_profile *into, struct pfz_error *err);

// Fails for damage that would make the totals wrong.
static inline bool pfz_damaged(struct pfz_error *err, const char *problem)
{
	pfz_error_set(err, PFZ_CORRUPT, "%s", problem);
	return pfz_hint(err, "save the profiler's output again, whole and unedited");
}

// Tells whoever is watching how much of `source` has been read.
static inline void pfz_report_progress(const struct pfz_source *source,
				       const struct pfz_read_options *options)
{
	if (options->progress)
		options->progress(options->progress_context, pfz_source_progress(source),
				  source->size);
}

#endif
