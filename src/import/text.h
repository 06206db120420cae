// What the readers of text have in common: lines, progress, damage, and what surrounds the data.
#ifndef PFZ_IMPORT_TEXT_H
#define PFZ_IMPORT_TEXT_H

#include "base/lines.h"
#include "base/span.h"
#include "import/reader.h"

struct pfz_text_input {
	struct pfz_profile *profile;
	struct span line; // the current one, without blanks at its end
	bool started;	  // the reader has met data; until then, other text is no damage

	struct pfz_lines lines;
	uint64_t skipped, first_skipped, first_ignored;
	uint64_t prompts, first_prompt; // since the last line of data
};

// Reads `in->line`, which is no shell prompt. An error gets the line's number put before it.
typedef bool pfz_line_reader(struct pfz_text_input *in, void *state, struct pfz_error *err);

// Hands each line to `read_line`, then reports those that were skipped. `what` names the format in
// the error for an input that has text but no data.
bool pfz_text_read(struct pfz_source *source, const struct pfz_read_options *options,
		   struct pfz_profile *into, const char *what, pfz_line_reader *read_line,
		   void *state, struct pfz_error *err);

// Counts the current line as unreadable. Returns true, so that it can end a pfz_line_reader.
bool pfz_text_skip(struct pfz_text_input *in);

// The same for `count` earlier lines, from the one numbered `first`.
void pfz_text_skip_lines(struct pfz_text_input *in, uint64_t first, uint64_t count);

bool pfz_text_is_comment(struct span line);

struct pfz_census {
	size_t passed, failed;
};

// Tries `test` on each line of `head` that is neither blank nor a shell prompt.
struct pfz_census pfz_text_census(struct cursor head, bool (*test)(struct span line));

#endif
