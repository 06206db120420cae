#include "import/text.h"

#include <ctype.h>
#include <inttypes.h>

#include "profile/classify.h"

#define LINES_PER_REPORT 16384
#define MAX_PROMPT 200
#define MAX_PROMPT_WORDS 3
#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_login_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '-' || c == '.';
}

// fish ends its prompt with a folder and ">", but so does "run<int>" end a name.
static bool ends_prompt(struct span word)
{
	if (span_ends(word, ">"))
		return !span_find(word, "<");
	return is_one_of(span_end(word)[-1], "$#%");
}

// Removes a prompt such as "ann@box:~/src$ ", "[ann@box src]# " or "ann@mac src % ".
static bool take_login(struct span *text, struct span *user, struct span *host)
{
	struct span line = { text->at, PFZ_MIN(text->len, MAX_PROMPT) }, before, after;
	if (span_starts(line, "(") && span_split(line, ") ", &before, &after))
		line = after; // the name of an environment
	span_take(&line, "[");
	*user = (struct span){ line.at, span_leading(line, is_login_byte) };
	line = span_after(line, user->len);
	if (!user->len || !span_take(&line, "@"))
		return false;
	*host = (struct span){ line.at, span_leading(line, is_login_byte) };
	for (int i = 0; host->len && i < MAX_PROMPT_WORDS; i++) {
		struct span word = span_take_word(&line);
		if (!word.len || span_find(word, ";"))
			break;
		if (ends_prompt(word)) {
			*text = span_between(line.at, span_end(*text));
			return true;
		}
	}
	return false;
}

// Removes a prompt that has no login in it.
static bool take_sign(struct span *line)
{
	static const char *const signs[] = { "$", "%", ">", "\xe2\x9d\xaf", "\xe2\x9e\x9c", NULL };
	struct span word, rest;
	// A folded stack can be one very long word.
	if (span_split(*line, ";", &word, &rest) && !span_find(word, " ") && !span_find(word, "\t"))
		return false;
	word = span_take_word(line);
	if (span_among(word, signs))
		return true;
	if (span_is(word, "PS"))
		word = span_take_word(line);
	bool drive = word.len > 3 && span_starts(span_after(word, 1), ":\\");
	bool shell = span_starts(word, "bash-") || span_starts(word, "sh-") ||
		     span_starts(word, "~") || span_starts(word, "/");
	return !span_find(word, ";") && ((drive && span_find(word, ">")) ||
					 (shell && (span_ends(word, "$") || span_ends(word, "#"))));
}

// A command often ends in a number, and would pass for a folded stack. But a number alone is no
// command: it is the count of a function with an odd name. `into` may be NULL.
static bool is_prompt(struct span line, struct pfz_profile *into)
{
	struct span user, host;
	double count;
	if (!line.len || is_blank(line.at[0]))
		return false;
	bool login = take_login(&line, &user, &host);
	if ((!login && !take_sign(&line)) || span_real(line, &count))
		return false;
	if (login && into) {
		pfz_profile_private_word(into, user.at, user.len);
		pfz_profile_private_word(into, host.at, host.len);
	}
	return true;
}

static bool is_colour_byte(char c)
{
	return is_digit(c) || c == ';' || c == '?';
}

// Web pages and mail leave no-break spaces, and terminals their codes. Returns the new length.
static size_t undo_styling(char *text, size_t len)
{
	size_t kept = 0;
	for (struct span rest = { text, len }; rest.len;) {
		if (span_take(&rest, "\033[")) {
			rest = span_after(rest, span_leading(rest, is_colour_byte));
			rest = span_after(rest, rest.len && isalpha((unsigned char)rest.at[0]));
		} else if (span_take(&rest, NO_BREAK_SPACE)) {
			text[kept++] = ' ';
		} else {
			text[kept++] = rest.at[0];
			rest = span_after(rest, 1);
		}
	}
	return kept;
}

static struct span current_line(const struct pfz_lines *lines)
{
	struct span line = { lines->text, lines->len };
	if (span_find(line, NO_BREAK_SPACE) || span_find(line, "\033["))
		line.len = undo_styling(lines->text, lines->len);
	span_take(&line, "\r"); // readline leaves this before a command's output
	span_take(&line,
		  "^C"); // a terminal echoes this before the output that follows an interrupt
	span_drop(&line, "\x1a"); // the end-of-file mark of DOS
	line.len -= span_trailing(line, is_blank);
	return line;
}

void pfz_text_skip_lines(struct pfz_text_input *in, uint64_t first, uint64_t count)
{
	uint64_t *earliest = in->started ? &in->first_skipped : &in->first_ignored;
	if (count && (!*earliest || first < *earliest))
		*earliest = first;
	in->skipped += in->started ? count : 0;
	if (!count)
		return;
	if (!in->run_start || first != in->run_end + 1)
		in->run_start = first;
	in->run_end = first + count - 1;
}

bool pfz_text_skip(struct pfz_text_input *in)
{
	pfz_text_skip_lines(in, in->lines.number, 1);
	return true;
}

bool pfz_text_refuse(struct pfz_text_input *in, uint64_t number, struct pfz_error *err)
{
	in->refused = in->run_start && in->run_end + 1 == number ? in->run_start : number;
	pfz_error_set(err, PFZ_CORRUPT,
		      "this line was not understood, and may hold a part of the profile");
	return pfz_hint(
		err,
		"delete the line if the profiler did not write it, or else save the profiler's output again, whole and unedited");
}

bool pfz_text_has_fraction(struct span line, const char *unit)
{
	for (size_t i = 1; i + 1 < line.len; i++) {
		if (!is_one_of(line.at[i], ".,") || !is_digit(line.at[i - 1]))
			continue;
		struct span rest = span_after(line, i + 1);
		size_t digits = span_leading(rest, is_digit);
		if (digits > 1 && span_starts(span_after(rest, digits), unit))
			return true;
	}
	return false;
}

// Only its shape says that a line is a prompt. So one is passed over in silence only if it lies
// outside the data, and has no number at its end that could be a count.
static void skip_prompt(struct pfz_text_input *in)
{
	if (is_digit(span_end(in->line)[-1]))
		pfz_text_skip(in);
	else if (in->started && !in->prompts++)
		in->first_prompt = in->lines.number;
}

static bool report_skipped(const struct pfz_text_input *in, const char *what, struct pfz_error *err)
{
	if (!in->started && in->first_ignored) {
		pfz_error_set(err, PFZ_CORRUPT,
			      "line %" PRIu64 ": this is not %s, and no samples follow",
			      in->first_ignored, what);
		return pfz_hint(err, "check the file, or name its format with --from");
	}
	in->profile->about.figures[PFZ_FIGURE_SKIPPED_LINES] += in->skipped;
	const char *name = in->lines.source->name;
	if (in->first_ignored)
		pfz_profile_warn(in->profile,
				 "%s: skipped the text above the data, from line %" PRIu64, name,
				 in->first_ignored);
	if (in->skipped)
		pfz_profile_warn(
			in->profile,
			"%s: skipped %" PRIu64 " line%s that could not be read (%s %" PRIu64 ")",
			name, in->skipped, in->skipped == 1 ? "" : "s",
			in->skipped == 1 ? "line" : "the first is line", in->first_skipped);
	return true;
}

static void release_input(struct pfz_text_input *in)
{
	pfz_lines_fini(&in->lines);
}

bool pfz_text_read(struct pfz_source *source, const struct pfz_read_options *options,
		   struct pfz_profile *into, const char *what, pfz_line_reader *read_line,
		   void *state, struct pfz_error *err)
{
	AUTO(release_input)
	struct pfz_text_input in = { .profile = into, .lines.source = source };
	while (pfz_lines_next(&in.lines, err)) {
		in.line = current_line(&in.lines);
		if (is_prompt(in.line, into)) {
			skip_prompt(&in);
			continue;
		}
		if (in.prompts && in.line.len) {
			pfz_text_skip_lines(&in, in.first_prompt, in.prompts);
			in.prompts = 0;
		}
		if (!read_line(&in, state, err) || !pfz_profile_check(into, err))
			return pfz_within(err, "line %" PRIu64,
					  in.refused ? in.refused : in.lines.number);
		if (in.lines.number % LINES_PER_REPORT == 0)
			pfz_report_progress(source, options);
	}
	return !in.lines.failed && report_skipped(&in, what, err);
}

bool pfz_text_is_prose(struct span text)
{
	struct span rest = text;
	if (text.len <= PFZ_MAX_THREAD_NAME || span_find(text, ";"))
		return false;
	for (size_t i = 0; i < text.len; i++)
		if (is_one_of(text.at[i], "([<_"))
			return false;
	span_take_word(&rest);
	span_take_word(&rest);
	return rest.len && pfz_classify(text) == PFZ_NAME_OTHER;
}

bool pfz_text_is_comment(struct span line)
{
	return span_starts(line, "#") || span_starts(line, "// ");
}

struct pfz_census pfz_text_census(struct cursor head, bool (*test)(struct span line))
{
	struct pfz_census census = { 0 };
	struct pfz_error ignored;
	AUTO_SOURCE struct pfz_source source = { 0 };
	AUTO_LINES struct pfz_lines lines = { .source = &source };
	pfz_source_from_memory(&source, head.base, head.len, "");
	while (pfz_lines_next(&lines, &ignored)) {
		struct span line = current_line(&lines);
		if (!line.len || is_prompt(line, NULL))
			continue;
		if (!memchr(line.at, '\0', line.len) && test(line))
			census.passed++;
		else
			census.failed++;
	}
	return census;
}
