// What the readers of text have in common.
//
// A reader accounts for every line. It understands the line, or knows it as noise, or hands it to
// one of two functions: pfz_text_skip() if the result cannot depend on the line, and
// pfz_text_refuse() if it could.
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
	uint64_t run_start, run_end;	// the first and last of the latest run of skipped lines
	uint64_t refused;		// the line that an error names, or 0 for the current one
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

// Fails because the line numbered `number` was not understood, and may hold a part of the profile.
// If the lines just above it were skipped, the error names the first of them.
bool pfz_text_refuse(struct pfz_text_input *in, uint64_t number, struct pfz_error *err);

// Whether `line` holds a number with a fraction, directly followed by `unit`.
bool pfz_text_has_fraction(struct span line, const char *unit);

bool pfz_text_is_comment(struct span line);

// Whether `text` is three or more plain words, which are too long for a thread's name.
bool pfz_text_is_prose(struct span text);

struct pfz_census {
	size_t passed, failed;
};

// Tries `test` on each line of `head` that is neither blank nor a shell prompt.
struct pfz_census pfz_text_census(struct cursor head, bool (*test)(struct span line));

#endif
