// The text of `perf script`: a head line for each sample, then its call chain from the leaf out.
#include <float.h>

#include "input/formats.h"
#include "input/imported.h"
#include "input/perf_text.h"
#include "input/script/chain.h"
#include "input/script/line.h"
#include "input/text.h"
#include "input/vetting.h"

#define MAX_OTHERS_PER_LINE 8 // source lines and registers outnumber the frames
#define MIN_BARE_ADDRESS 3
#define SOURCE_INDENT 2	 // of the lines that -F +srcline adds
#define CHAIN_COLUMNS 20 // an address in a chain ends here or later once its tab is expanded

enum layout {
	LAYOUT_UNSEEN,
	LAYOUT_VAGUE, // heads have too few fields to be told from other text, or none
	LAYOUT_CERTAIN,
};

struct script {
	struct pfz_tasks tasks;
	struct pfz_script_chain chain;
	enum layout layout;
	bool tabbed, without_tid;
	double earliest, latest;

	bool open;	     // a sample has begun
	bool ignored;	     // what has begun is some other record
	bool closed;	     // a blank line has followed it
	struct pfz_buf head; // its line, where nothing has yet shown that to be a head
	struct pfz_buf code; // the place in its head, which counts only where no chain follows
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
	script->open = false;
	if (!script->chain.frames.len) {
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
	script->sample.node = pfz_script_chain_finish(&script->chain);
	pfz_tasks_count(&script->tasks, script->sample);
}

static void begin_sample(struct pfz_text_input *in, struct script *script,
			 const struct pfz_script_head *head)
{
	// Frames above the first head are the end of a sample whose start was cut off.
	bool headless = !script->thread.len && !script->event.len && !script->code.len;
	if (head->certain && script->layout == LAYOUT_VAGUE && headless &&
	    !script->tasks.stacks.len) {
		script->open = false;
		pfz_script_chain_finish(&script->chain);
	}
	finish_sample(script);
	take_head(script, head);
	script->layout = head->certain ? LAYOUT_CERTAIN : LAYOUT_VAGUE;
	script->open = in->started = true;
	script->closed = script->ignored = false;
	pfz_buf_cut(&script->head, 0);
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
	if (span_take(&record, "LOST lost ") && span_decimal(record, &lost))
		*all_lost = pfz_add_saturating(*all_lost, lost);
	return true;
}

// Source lines, registers and the like, which follow a frame or a chain.
static bool read_extra(struct script *script, struct span line)
{
	size_t indent = span_leading(line, is_blank);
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
	head.certain |= script->layout == LAYOUT_CERTAIN && head.event.len &&
			(head.has_tid || span_equal(head.event, span_of_buf(&script->event)));
	if (head.certain && !trailer) {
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
	bool displaced = script->head.len;
	keep(script, &script->head, line);
	return !displaced || pfz_text_skip(in);
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct script *script = state;
	struct span line = in->line, address, place;
	if (!line.len) {
		if (script->head.len && script->tabbed)
			begin_vague_sample(in, script); // its chain is empty
		else if (script->head.len)
			pfz_text_skip(in);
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
	pfz_tasks_flush(&script.tasks, source->name);
	if (!into->about.duration_ns && script.latest > script.earliest)
		into->about.duration_ns = pfz_import_round((script.latest - script.earliest) * 1e9);
	return pfz_vet_modules(into, err);
}
