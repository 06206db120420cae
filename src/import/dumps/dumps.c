// Finding the dumps in a text, and accounting for the lines around them.
#include "import/dumps/dumps.h"

#include <inttypes.h>

#include "import/formats.h"

#define MAX_PREFIX 200
#define LOG_HEAD 40 // a log line shows its time or level within this many bytes

static const struct pfz_dialect *const dialects[] = { &pfz_java_dumps, &pfz_go_dumps,
						      &pfz_python_dumps, &pfz_native_dumps };
#define NO_DIALECT PFZ_COUNT(dialects)

struct reader {
	struct pfz_dumps dumps;
	const struct pfz_dialect *dialect; // or NULL
	void *state;
	struct pfz_buf prefix; // what a log has put before each line of the dump
	uint64_t last_line;
};

bool pfz_dump_starts_with_any(struct span text, const char *const *words)
{
	while (*words && !span_starts(text, *words))
		words++;
	return *words;
}

bool pfz_dump_holds_any(struct span text, const char *const *words)
{
	while (*words && !span_find(text, *words))
		words++;
	return *words;
}

// The index of the dialect whose dump the line opens, or NO_DIALECT.
static size_t opened_by(struct span text)
{
	size_t index = 0;
	while (index < NO_DIALECT && !dialects[index]->opens(text))
		index++;
	return index;
}

// The JVM and Go print a dump to their own output when they get SIGQUIT, and so into a log such as
// journald's. This gives the log's prefix if the line starts such a dump, or else nothing.
static struct span prefix_of(struct span line)
{
	static const char *const starts[] = { " Full thread dump ", " goroutine " };
	for (size_t i = 0; i < PFZ_COUNT(starts); i++) {
		const char *start = span_find(line, starts[i]);
		if (start && start - line.at < MAX_PREFIX &&
		    opened_by(span_between(start + 1, span_end(line))) != NO_DIALECT)
			return span_between(line.at, start);
	}
	return span_of("");
}

static bool opens_dump(struct span line)
{
	return opened_by(span_trim(line)) != NO_DIALECT || prefix_of(span_trim(line)).len;
}

bool pfz_thread_dump_sniff(struct cursor head)
{
	return pfz_text_census(head, opens_dump).passed > 0;
}

// Removes a prefix that differs from `model` in its numbers at most.
static struct span without_prefix(struct span line, struct span model)
{
	struct span rest = line;
	while (model.len) {
		size_t digits = span_leading(model, is_digit),
		       theirs = span_leading(rest, is_digit);
		if (digits ? !theirs : !rest.len || *rest.at != *model.at)
			return line;
		model = span_after(model, digits ? digits : 1);
		rest = span_after(rest, digits ? theirs : 1);
	}
	if (rest.at != line.at)
		span_take(&rest, " #011"); // syslog's spelling of a tab
	return rest;
}

static bool has_time(struct span text)
{
	for (size_t i = 1; i + 4 < text.len; i++)
		if (text.at[i] == ':' && text.at[i + 3] == ':' && is_digit(text.at[i - 1]) &&
		    is_digit(text.at[i + 2]) && is_digit(text.at[i + 4]))
			return true;
	return false;
}

// A line of a log, or what a script or a web page puts between two dumps.
static bool is_noise(struct span text)
{
	static const char *const levels[] = { "TRACE", "DEBUG", "INFO",	  "WARN",
					      "ERROR", "FATAL", "level=", NULL };
	static const char *const starts[] = { "```", "---", "===", NULL };
	struct span head = { text.at, PFZ_MIN(text.len, LOG_HEAD) };
	return has_time(head) || pfz_dump_holds_any(head, levels) ||
	       pfz_dump_starts_with_any(text, starts);
}

static bool finish_dialect(struct reader *reader)
{
	bool whole = !reader->dialect || reader->dialect->finish(&reader->dumps, reader->state);
	pfz_dump_end(&reader->dumps);
	free(reader->state);
	reader->state = NULL;
	reader->dialect = NULL;
	return whole;
}

static void reader_fini(struct reader *reader)
{
	finish_dialect(reader);
	pfz_dumps_fini(&reader->dumps);
	pfz_buf_fini(&reader->prefix);
}

static uint64_t last_line_of(const struct reader *reader)
{
	return reader->dumps.broken_line ? reader->dumps.broken_line : reader->last_line;
}

static bool refuse_incomplete(struct pfz_error *err)
{
	return pfz_damaged(err, "the thread dump that ends here is incomplete");
}

static bool account_for(struct pfz_text_input *in, struct span text, struct pfz_error *err)
{
	// A log in JSON may quote a whole stack trace in one line.
	if (!text.len || span_starts(text, "{\""))
		return true;
	for (size_t i = 0; i < PFZ_COUNT(dialects); i++)
		if (dialects[i]->precedes(text))
			return true;
	for (size_t i = 0; i < PFZ_COUNT(dialects); i++)
		if (dialects[i]->resembles(text))
			return pfz_text_refuse(in, in->lines.number, err);
	return is_noise(text) || pfz_text_skip(in);
}

static struct pfz_dump_line line_of(const struct reader *reader, struct span whole)
{
	struct span text = without_prefix(whole, span_of_buf(&reader->prefix));
	return (struct pfz_dump_line){ span_trim(text), span_leading(text, is_blank),
				       reader->last_line };
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct reader *reader = state;
	reader->last_line = in->lines.number;
	struct pfz_dump_line line = line_of(reader, in->line);
	enum pfz_dump_verdict verdict =
		reader->dialect ? reader->dialect->read(&reader->dumps, reader->state, line)
				: PFZ_DUMP_FOREIGN;
	if (verdict == PFZ_DUMP_FOREIGN) {
		struct span prefix = prefix_of(in->line);
		if (span_trim(prefix).len) {
			pfz_buf_cut(&reader->prefix, 0);
			pfz_buf_add(&reader->prefix, prefix.at, prefix.len);
			line = line_of(reader, in->line);
		}
		size_t index = opened_by(line.text);
		if (index == NO_DIALECT)
			return account_for(in, line.text, err);
		const struct pfz_dialect *dialect = dialects[index];
		if (!finish_dialect(reader))
			return refuse_incomplete(err);
		reader->dialect = dialect;
		reader->state = pfz_array(1, dialect->state_size);
		in->started = true;
		verdict = dialect->read(&reader->dumps, reader->state, line);
	}
	if (reader->dumps.threads.len > PFZ_MAX_NODES || reader->dumps.frames.len > PFZ_MAX_NODES)
		return pfz_fail(err, PFZ_LIMIT,
				"the dumps are past the limit of %u threads or frames",
				PFZ_MAX_NODES);
	return verdict == PFZ_DUMP_READ || pfz_text_refuse(in, last_line_of(reader), err);
}

bool pfz_thread_dump_read(struct pfz_source *source, const struct pfz_read_options *options,
			  struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(reader_fini) struct reader reader = { .dumps = { into, options } };
	if (!pfz_text_read(source, options, into, "a thread dump", read_line, &reader, err))
		return false;
	if (!finish_dialect(&reader)) {
		refuse_incomplete(err);
		return pfz_within(err, "line %" PRIu64, last_line_of(&reader));
	}
	pfz_dumps_count(&reader.dumps);
	return true;
}
