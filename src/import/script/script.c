// The text of `perf script`: a head line for each sample, then its call chain from the leaf out.
#include <float.h>

#include "import/formats.h"
#include "import/imported.h"
#include "import/perf_text.h"
#include "import/script/chain.h"
#include "import/script/deferred.h"
#include "import/script/line.h"
#include "import/text.h"
#include "import/vetting.h"

#define MAX_OTHERS_PER_LINE 8 // source lines and registers outnumber the frames
#define MIN_BARE_ADDRESS 3
#define TAB_WIDTH 8
#define EXACT_COLUMNS 17 // perf prints a tab, then an address in 16 columns
#define SOURCE_INDENT 2	 // of the lines that -F +srcline adds
#define CHAIN_COLUMNS 20 // an address in a chain ends here or later once its tab is expanded

enum layout {
	LAYOUT_UNSEEN,
	LAYOUT_VAGUE, // heads have too few fields to be told from other text, or none
	LAYOUT_CERTAIN,
};

enum part {
	PART_WHOLE,  // of a sample
	PART_KERNEL, // its user frames come later
	PART_USER,   // those frames
};

struct script {
	struct pfz_tasks tasks;
	struct pfz_script_chain chain;
	struct pfz_deferred deferred;
	enum layout layout;
	bool tabbed, without_tid;
	double earliest, latest;

	bool open;	     // a sample has begun
	bool ignored;	     // what has begun is some other record
	bool closed;	     // a blank line has followed it
	struct pfz_buf head; // its line, where nothing has yet shown that to be a head
	struct pfz_buf code; // the place in its head, which counts only where no chain follows
	uint64_t head_line, first_line; // of `head`; of the sample
	enum part part;
	uint64_t cookie;
	bool in_arguments;	// the next line may be more of them
	bool has_tid, has_time; // the head's fields
	struct pfz_stack sample;
	struct pfz_buf thread, event; // the next sample tends to share them
	uint32_t pid;
	bool weighted;
	bool named; // `sample` has their ids
};

static void script_fini(struct script *script)
{
	pfz_tasks_fini(&script->tasks);
	pfz_script_chain_fini(&script->chain);
	pfz_deferred_fini(&script->deferred);
	struct pfz_buf *texts[] = { &script->head, &script->code, &script->thread, &script->event };
	for (size_t i = 0; i < PFZ_COUNT(texts); i++)
		pfz_buf_fini(texts[i]);
}

static bool has_module(struct span place)
{
	struct span inside;
	return span_drop_group(&place, &inside) && inside.len;
}

static bool is_script_line(struct span line)
{
	struct span address, place;
	struct pfz_script_head head;
	if (span_starts(line, "\t") && pfz_script_split_frame(line, &address, &place))
		return address.len >= MIN_BARE_ADDRESS;
	pfz_script_parse_head(line, true, &head);
	if (head.code.len && pfz_script_split_frame(head.code, &address, &place))
		return head.certain || place.len;
	return (head.has_time && head.has_tid) ||
	       (pfz_script_split_frame(line, &address, &place) && address.len >= MIN_BARE_ADDRESS &&
		has_module(place) && (span_find(place, " (/") || span_find(place, " ([")));
}

static bool is_header_rule(struct span line)
{
	return span_is(line, "# ========");
}

bool pfz_perf_script_sniff(struct cursor head)
{
	struct pfz_census lines = pfz_text_census(head, is_script_line);
	size_t others = lines.failed - pfz_text_census(head, pfz_text_is_comment).passed;
	if (!lines.passed)
		return !others &&
		       pfz_text_census(head, is_header_rule).passed; // a header, and no samples
	return others <= MAX_OTHERS_PER_LINE * lines.passed;
}

static void keep(struct script *script, struct pfz_buf *copy, struct span text)
{
	pfz_buf_cut(copy, 0);
	if (text.len)
		pfz_buf_add(copy, text.at, text.len);
	if (copy->failed)
		pfz_profile_out_of_memory(script->tasks.profile);
}

static void take_head(struct script *script, const struct pfz_script_head *head)
{
	if (head->pid != script->pid || !span_equal(head->thread, span_of_buf(&script->thread)) ||
	    !span_equal(head->event, span_of_buf(&script->event))) {
		keep(script, &script->thread, head->thread);
		keep(script, &script->event, head->event);
		script->pid = head->pid;
		script->named = false;
	}
	script->weighted = head->has_period;
	script->has_tid = head->has_tid;
	script->has_time = head->has_time;
	script->in_arguments = head->certain && head->has_arguments;
	script->tasks.by_cpu |= head->has_cpu;
	script->sample.samples = 1;
	script->sample.weight = head->has_period ? head->period : 1;
	script->without_tid |= head->has_time && !head->has_tid && head->thread.len &&
			       script->layout != LAYOUT_CERTAIN;
	if (head->has_time) {
		script->earliest = PFZ_MIN(script->earliest, head->seconds);
		script->latest = PFZ_MAX(script->latest, head->seconds);
	}
	keep(script, &script->code, head->code);
}

static void finish_sample(struct script *script)
{
	struct span address, place;
	if (!script->open)
		return;
	script->open = script->in_arguments = false;
	if (script->part == PART_USER) {
		pfz_deferred_join(&script->deferred, &script->tasks, script->cookie,
				  script->chain.frames.len ? pfz_script_chain_finish(&script->chain)
							   : PFZ_ROOT);
		return;
	}
	if (!script->chain.frames.len && script->part == PART_WHOLE) {
		script->tasks.profile->about.figures[PFZ_FIGURE_NO_CHAIN]++;
		if (pfz_script_split_frame(span_of_buf(&script->code), &address, &place))
			pfz_script_chain_add(&script->chain, address, place);
		else
			pfz_script_chain_add(&script->chain, span_of(""), span_of(""));
	}
	if (!script->named) {
		script->sample.thread = pfz_perf_text_task(
			&script->tasks, span_of_buf(&script->thread), script->pid);
		script->sample.event = pfz_perf_text_event(
			script->tasks.profile, span_of_buf(&script->event), script->weighted);
		script->named = true;
	}
	if (script->part == PART_KERNEL) {
		pfz_deferred_hold(&script->deferred, &script->tasks, script->cookie, script->sample,
				  script->chain.frames.at, script->chain.frames.len);
		pfz_script_chain_clear(&script->chain);
		return;
	}
	script->sample.node = pfz_script_chain_finish(&script->chain);
	pfz_tasks_count(&script->tasks, script->sample);
}

static void open_part(struct pfz_text_input *in, struct script *script, enum part part)
{
	script->part = part;
	script->first_line = in->lines.number;
	script->open = in->started = true;
	script->closed = script->ignored = false;
	pfz_buf_cut(&script->head, 0);
}

static void begin_sample(struct pfz_text_input *in, struct script *script,
			 const struct pfz_script_head *head)
{
	// Frames above the first head are the end of a sample whose start was cut off.
	bool headless = !script->thread.len && !script->event.len && !script->code.len;
	if (head->certain && script->layout == LAYOUT_VAGUE && headless &&
	    !script->tasks.stacks.len) {
		script->open = false;
		pfz_text_skip_lines(in, script->first_line, script->chain.frames.len);
		pfz_script_chain_clear(&script->chain);
	}
	finish_sample(script);
	take_head(script, head);
	script->layout = head->certain ? LAYOUT_CERTAIN : LAYOUT_VAGUE;
	open_part(in, script, PART_WHOLE);
}

// Takes the line that was held back, or none at all, as the head of a sample.
static void begin_vague_sample(struct pfz_text_input *in, struct script *script)
{
	struct pfz_script_head head;
	pfz_script_parse_head(span_of_buf(&script->head), true, &head);
	begin_sample(in, script, &head);
}

static bool read_frame(struct pfz_text_input *in, struct script *script, struct span address,
		       struct span place, struct pfz_error *err)
{
	if (script->ignored)
		return true;
	if (!script->open || script->closed || script->head.len) {
		if (script->layout == LAYOUT_CERTAIN)
			return pfz_text_skip(in);
		begin_vague_sample(in, script);
	}
	if (script->chain.frames.len >= PFZ_MAX_DEPTH)
		return pfz_fail(err, PFZ_LIMIT, "the call chain is past the limit of %u frames",
				PFZ_MAX_DEPTH);
	if (span_starts(place, "(cookie)") && script->part == PART_WHOLE &&
	    span_hexadecimal(address, &script->cookie))
		script->part = PART_KERNEL;
	else
		pfz_script_chain_add(&script->chain, address, place);
	return true;
}

// Pasting turns a chain's tabs into spaces, or loses them.
static bool is_untabbed_frame(const struct script *script, struct span line, struct span address,
			      struct span place)
{
	if (script->tabbed)
		return false;
	if (script->open && !script->closed && !script->code.len)
		return place.len && !is_digit(place.at[0]) &&
		       (!is_blank(place.at[0]) || span_starts(place, " (")) &&
		       (address.len >= MIN_BARE_ADDRESS || has_module(place));
	return span_end(address) - line.at >= CHAIN_COLUMNS;
}

// What --show-mmap-events and its like print.
static bool read_other_record(struct script *script, struct span line)
{
	struct span before, record;
	uint64_t lost, *all_lost = &script->tasks.profile->about.figures[PFZ_FIGURE_LOST];
	if (!span_split(line, "PERF_RECORD_", &before, &record) ||
	    !(span_ends(before, " ") || !before.len))
		return false;
	finish_sample(script);
	script->ignored = true;
	script->tasks.data_mapped |= span_starts(record, "MMAP") && span_find(record, "]: rw-p ");
	if (span_take(&record, "LOST lost ") && span_decimal(record, &lost))
		*all_lost = pfz_add_saturating(*all_lost, lost);
	return true;
}

static bool read_deferred_head(struct pfz_text_input *in, struct script *script)
{
	struct span before, cookie;
	uint64_t value;
	if (!span_ends(in->line, "]") ||
	    !span_split(in->line, "DEFERRED CALLCHAIN [cookie: ", &before, &cookie) ||
	    !span_drop(&cookie, "]") || !span_hexadecimal(cookie, &value))
		return false;
	finish_sample(script);
	script->cookie = value;
	pfz_buf_cut(&script->code, 0);
	open_part(in, script, PART_USER);
	return true;
}

// Source lines, registers and the like, which follow a frame or a chain.
static bool read_extra(struct script *script, struct span line)
{
	size_t indent = span_leading(line, is_blank);
	struct span address, place;
	if (pfz_script_split_frame(line, &address, &place) && pfz_script_has_path(place) &&
	    script->chain.frames.len)
		return false;
	if (span_starts(line, "|"))
		return script->open;
	if (!script->open || script->closed || !indent || line.at[0] == '\t' ||
	    (indent > SOURCE_INDENT && !script->tabbed))
		return false;
	if (span_ends(line, " (inlined)"))
		pfz_script_chain_mark_inlined(&script->chain);
	return true;
}

static bool read_other_line(struct pfz_text_input *in, struct script *script, bool addressed,
			    struct span address, struct span place, struct pfz_error *err)
{
	struct span line = in->line;
	struct pfz_script_head head;
	pfz_script_parse_head(line, !script->without_tid, &head);
	// The lines that follow a chain in place of the blank one can look like a head without a
	// time.
	bool trailer =
		script->open && !script->closed && script->chain.frames.len && !head.has_time;
	if ((!head.event.len || span_starts(head.event, "PERF_RECORD_")) &&
	    read_other_record(script, line))
		return true;
	if (read_deferred_head(in, script))
		return true;
	head.certain |= script->layout == LAYOUT_CERTAIN && head.event.len &&
			(head.has_tid || span_equal(head.event, span_of_buf(&script->event)));
	if (head.certain && !trailer) {
		pfz_text_skip_lines(in, script->head_line, script->head.len > 0);
		begin_sample(in, script, &head);
		return true;
	}
	if (addressed && is_untabbed_frame(script, line, address, place))
		return read_frame(in, script, address, place, err);
	if (head.code.len && script->layout != LAYOUT_CERTAIN && !script->tabbed) {
		begin_sample(in, script, &head);
		return true;
	}
	if (read_extra(script, line))
		return true;
	if (head.certain) {
		begin_sample(in, script, &head);
		return true;
	}
	if (script->layout == LAYOUT_CERTAIN) {
		// If this was a head, the frames below are not those of the sample above.
		script->closed |= !is_blank(line.at[0]);
		return pfz_text_skip(in);
	}
	pfz_text_skip_lines(in, script->head_line, script->head.len > 0);
	keep(script, &script->head, line);
	script->head_line = in->lines.number;
	return true;
}

// Whether `head` has the fields of the last one, or starts a record that is no sample.
static bool is_next_head(const struct script *script, struct span line,
			 const struct pfz_script_head *head)
{
	return head->has_time == script->has_time && (head->has_tid || !script->has_tid) &&
	       (head->event.len || (head->certain && !script->event.len) ||
		span_find(line, "PERF_RECORD_") || span_find(line, "DEFERRED CALLCHAIN"));
}

// A string among a probe's arguments may hold line breaks, and then anything. So only a line in
// perf's own form ends them. Returns true if this one is more of them.
static bool read_arguments(struct pfz_text_input *in, struct script *script)
{
	struct span line = in->line, address, place;
	struct pfz_script_head head;
	if (!line.len) {
		script->in_arguments = !script->chain.frames.len;
		return script->in_arguments;
	}
	if (pfz_script_split_frame(line, &address, &place)) {
		ptrdiff_t columns = span_end(address) - line.at;
		if (line.at[0] == '\t' && columns == EXACT_COLUMNS) {
			pfz_text_skip_lines(in, script->first_line + 1, script->chain.frames.len);
			pfz_script_chain_clear(&script->chain);
			script->in_arguments = false;
			return false;
		}
		// Pasting spoils the form. Such a frame stands unless more arguments follow it.
		if (pfz_script_has_path(place) || span_ends(place, " (inlined)") ||
		    (!script->tabbed && columns == EXACT_COLUMNS - 1 + TAB_WIDTH))
			return false;
	}
	pfz_script_parse_head(line, !script->without_tid, &head);
	if (is_next_head(script, line, &head))
		return false;
	if (span_leading(line, is_blank) == SOURCE_INDENT && !span_find(line, "\"") &&
	    (script->code.len || script->chain.frames.len))
		return read_extra(script, line) || pfz_text_skip(in);
	pfz_text_skip_lines(in, script->first_line + 1, script->chain.frames.len);
	pfz_script_chain_clear(&script->chain);
	// With no chain, the sampled place follows the last of the arguments.
	keep(script, &script->code, pfz_script_has_path(head.code) ? head.code : span_of(""));
	return pfz_text_skip(in);
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct script *script = state;
	struct span line = in->line, address, place;
	if (script->in_arguments && read_arguments(in, script))
		return true;
	if (!line.len) {
		if (script->head.len && script->tabbed)
			begin_vague_sample(in, script); // its chain is empty
		else if (script->head.len)
			pfz_text_skip_lines(in, script->head_line, 1);
		pfz_buf_cut(&script->head, 0);
		script->closed = true;
		return true;
	}
	if (span_is(line, "#") || span_take(&line, "# ")) {
		pfz_perf_text_header(&script->tasks, line);
		return true;
	}
	bool addressed = pfz_script_split_frame(line, &address, &place);
	if (addressed && line.at[0] == '\t') {
		script->tabbed = true;
		return read_frame(in, script, address, place, err);
	}
	if (addressed && is_untabbed_frame(script, line, address, place) &&
	    pfz_script_chain_knows(&script->chain, place))
		return read_frame(in, script, address, place, err);
	return read_other_line(in, script, addressed, address, place, err);
}

bool pfz_perf_script_read(struct pfz_source *source, const struct pfz_read_options *options,
			  struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(script_fini)
	struct script script = { .tasks.profile = into,
				 .chain = { .profile = into, .no_inline = options->no_inline },
				 .earliest = DBL_MAX };
	if (!pfz_text_read(source, options, into, "perf script text", read_line, &script, err))
		return false;
	finish_sample(&script);
	pfz_deferred_flush(&script.deferred, &script.tasks);
	if (script.head.len) {
		into->about.figures[PFZ_FIGURE_SKIPPED_LINES]++;
		pfz_profile_warn(into, "%s: skipped the last line, which could not be read",
				 source->name);
	}
	pfz_tasks_flush(&script.tasks, source->name);
	if (!into->about.duration_ns && script.latest > script.earliest)
		into->about.duration_ns = pfz_import_round((script.latest - script.earliest) * 1e9);
	return pfz_vet_modules(into, err) &&
	       (!script.tasks.data_mapped || pfz_vet_callers(into, source->name, err));
}
