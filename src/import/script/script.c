// The text of `perf script`: a head line for each sample, then its call chain from the leaf out.
#include <float.h>

#include "import/formats.h"
#include "import/imported.h"
#include "import/perf_text.h"
#include "import/script/script.h"
#include "import/vetting.h"

#define MAX_OTHERS_PER_LINE 8 // source lines and registers outnumber the frames
#define MIN_BARE_ADDRESS 3
#define TAB_WIDTH 8
#define EXACT_COLUMNS 17 // perf prints a tab, then an address in 16 columns
#define SOURCE_INDENT 2	 // of the lines that -F +srcline adds
#define CHAIN_COLUMNS 20 // an address in a chain ends here or later once its tab is expanded

static bool has_module(struct span site)
{
	struct span inside;
	return span_drop_group(&site, &inside) && inside.len;
}

// bpftrace imitates perf's frames, but its offsets are decimal.
static bool has_decimal_offset(struct span site)
{
	struct span symbol, module, offset;
	pfz_script_split_site(site, &symbol, &module);
	return span_split_last(symbol, "+", &symbol, &offset) && span_all(offset, is_digit);
}

static bool is_script_line(struct span line)
{
	struct span address, site;
	struct pfz_script_head head;
	if (span_starts(span_trim(line), "0x")) // as BPF tools and debuggers print an address
		return false;
	if (span_starts(line, "\t") && pfz_script_split_frame(line, &address, &site))
		return address.len >= MIN_BARE_ADDRESS && !has_decimal_offset(site) &&
		       (span_end(address) - line.at == EXACT_COLUMNS || has_module(site));
	pfz_script_parse_head(line, true, &head);
	if (head.code.len && pfz_script_split_frame(head.code, &address, &site))
		return head.certain || site.len;
	return (head.has_time && head.has_tid) ||
	       (pfz_script_split_frame(line, &address, &site) && address.len >= MIN_BARE_ADDRESS &&
		has_module(site) && (span_find(site, " (/") || span_find(site, " ([")));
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

static bool read_frame(struct pfz_text_input *in, struct pfz_script *script, struct span address,
		       struct span site, struct pfz_error *err)
{
	if (script->ignored)
		return true;
	// A blank line directly below a head ends nothing if a frame follows it.
	script->closed &= script->layout != LAYOUT_CERTAIN || in->run_end > script->first_line ||
			  script->chain.frames.len || script->code.len;
	if (!script->open || script->closed || script->head.len) {
		if (script->layout == LAYOUT_CERTAIN)
			return pfz_text_refuse(in, in->lines.number, err);
		script->vague_head = script->vague_head || !script->head.len ? script->vague_head
									     : script->head_line;
		pfz_script_begin_vague_sample(in, script);
	} else if (script->last_fields) {
		// perf prints those fields after a chain, so that line was a damaged frame.
		return pfz_text_refuse(in, script->last_fields, err);
	}
	if (script->chain.frames.len >= PFZ_MAX_DEPTH)
		return pfz_fail(err, PFZ_LIMIT, "the call chain is past the limit of %u frames",
				PFZ_MAX_DEPTH);
	if (span_starts(site, "(cookie)") && script->part == PART_WHOLE &&
	    span_hexadecimal(address, &script->cookie))
		script->part = PART_KERNEL;
	else
		pfz_script_chain_add(&script->chain, address, site);
	return true;
}

// Pasting turns a chain's tabs into spaces, or loses them.
static bool is_untabbed_frame(const struct pfz_script *script, struct span line,
			      struct span address, struct span site)
{
	if (script->tabbed)
		return false;
	if (script->open && !script->closed && !script->code.len)
		return site.len && !is_digit(site.at[0]) &&
		       (!is_blank(site.at[0]) || span_starts(site, " (")) &&
		       (address.len >= MIN_BARE_ADDRESS || has_module(site));
	return span_end(address) - line.at >= CHAIN_COLUMNS;
}

// What --show-mmap-events and its like print.
static bool read_other_record(struct pfz_script *script, struct span line)
{
	struct span before, record;
	uint64_t lost, *all_lost = &script->tasks.profile->about.figures[PFZ_FIGURE_LOST];
	if (!span_split(line, "PERF_RECORD_", &before, &record) ||
	    !(span_ends(before, " ") || !before.len))
		return false;
	pfz_script_finish_sample(script);
	script->ignored = true;
	script->tasks.data_mapped |= span_starts(record, "MMAP") && span_find(record, "]: rw-p ");
	if (span_take(&record, "LOST lost ") && span_decimal(record, &lost))
		*all_lost = pfz_add_saturating(*all_lost, lost);
	return true;
}

static bool read_deferred_head(struct pfz_text_input *in, struct pfz_script *script)
{
	struct span before, cookie;
	uint64_t value;
	if (!span_ends(in->line, "]") ||
	    !span_split(in->line, "DEFERRED CALLCHAIN [cookie: ", &before, &cookie) ||
	    !span_drop(&cookie, "]") || !span_hexadecimal(cookie, &value))
		return false;
	pfz_script_finish_sample(script);
	script->cookie = value;
	pfz_buf_cut(&script->code, 0);
	pfz_script_open_part(in, script, PART_USER);
	return true;
}

// Every field that perf adds holds a number, or the question marks that stand for one.
static bool has_figure(struct span line)
{
	for (size_t i = 0; i < line.len; i++)
		if (is_digit(line.at[i]) || is_one_of(line.at[i], "?["))
			return true;
	return false;
}

// Whether a line that was not understood has what a head or a frame has: a time, or a module.
static bool resembles_sample(struct span line)
{
	return pfz_text_has_fraction(line, ":") || span_find(line, " (/") || span_find(line, " ([");
}

// Accounts for a line that is no part of any sample, in a text whose heads can be recognised.
static bool read_stray_line(struct pfz_text_input *in, struct pfz_script *script,
			    struct pfz_error *err)
{
	bool indented = is_blank(in->line.at[0]);
	bool in_chain = script->open && !script->closed && !script->code.len;
	if ((indented && in_chain) || resembles_sample(in->line))
		return pfz_text_refuse(in, in->lines.number, err);
	if (in_chain && script->tabbed && !script->stray)
		script->stray = in->lines.number;
	// If this line was a head, any frames below are not those of the sample above.
	script->closed |= !indented;
	return pfz_text_skip(in);
}

// Source lines, registers and the like, which follow a frame or a chain.
static bool read_extra(const struct pfz_text_input *in, struct pfz_script *script)
{
	struct span line = in->line;
	size_t indent = span_leading(line, is_blank);
	struct span address, site;
	if (pfz_script_split_frame(line, &address, &site) && pfz_script_has_path(site) &&
	    script->chain.frames.len)
		return false;
	if (span_starts(line, "|"))
		return script->open;
	if (!script->open || script->closed || !indent || line.at[0] == '\t' ||
	    (indent > SOURCE_INDENT && !script->tabbed) || !has_figure(line))
		return false;
	if (indent != SOURCE_INDENT && script->chain.frames.len && !script->last_fields)
		script->last_fields = in->lines.number;
	if (indent == SOURCE_INDENT && script->chain.frames.len)
		pfz_script_chain_location(&script->chain, line);
	else if (indent == SOURCE_INDENT && script->chain.with_locations && !script->in_arguments &&
		 !script->source.len)
		pfz_script_keep(&script->source, line);
	if (span_ends(line, " (inlined)"))
		pfz_script_chain_mark_inlined(&script->chain);
	return true;
}

static bool read_other_line(struct pfz_text_input *in, struct pfz_script *script, bool addressed,
			    struct span address, struct span site, struct pfz_error *err)
{
	struct span line = in->line;
	struct pfz_script_head head;
	pfz_script_parse_head(line, !script->without_tid, &head);
	// The lines that follow a chain in site of the blank one can look like a head without a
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
	// Text may follow the last chain directly. Before the blank line of another, it may be a
	// frame.
	if (head.certain && script->stray)
		return pfz_text_refuse(in, script->stray, err);
	// All heads have the same fields, so an earlier one without a time was damaged.
	if (head.has_time && script->layout != LAYOUT_CERTAIN && script->vague_head)
		return pfz_text_refuse(in, script->vague_head, err);
	if (head.has_time && script->head.len && resembles_sample(span_of_buf(&script->head)))
		return pfz_text_refuse(in, script->head_line, err);
	if (head.certain && !trailer) {
		pfz_text_skip_lines(in, script->head_line, script->head.len > 0);
		pfz_script_begin_sample(in, script, &head);
		return true;
	}
	if (addressed && is_untabbed_frame(script, line, address, site))
		return read_frame(in, script, address, site, err);
	if (head.code.len && script->layout != LAYOUT_CERTAIN && !script->tabbed) {
		pfz_script_begin_sample(in, script, &head);
		return true;
	}
	if (read_extra(in, script))
		return true;
	if (head.certain) {
		pfz_script_begin_sample(in, script, &head);
		return true;
	}
	if (script->layout == LAYOUT_CERTAIN)
		return read_stray_line(in, script, err);
	if (line.at[0] == '\t' && script->open && !script->closed)
		return pfz_text_refuse(in, in->lines.number, err);
	pfz_text_skip_lines(in, script->head_line, script->head.len > 0);
	pfz_script_keep(&script->head, line);
	script->head_line = in->lines.number;
	return true;
}

// Whether `head` has the fields of the last one, or starts a record that is no sample.
static bool is_next_head(const struct pfz_script *script, struct span line,
			 const struct pfz_script_head *head)
{
	return head->has_time == script->has_time && (head->has_tid || !script->has_tid) &&
	       (head->event.len || (head->certain && !script->event.len) ||
		span_find(line, "PERF_RECORD_") || span_find(line, "DEFERRED CALLCHAIN"));
}

// A string among a probe's arguments may hold line breaks, and then anything. So only a line in
// perf's own form ends them. Returns true if this one is more of them.
static bool read_arguments(struct pfz_text_input *in, struct pfz_script *script)
{
	struct span line = in->line, address, site;
	struct pfz_script_head head;
	if (!line.len) {
		script->in_arguments = !script->chain.frames.len;
		return script->in_arguments;
	}
	if (pfz_script_split_frame(line, &address, &site)) {
		ptrdiff_t columns = span_end(address) - line.at;
		if (line.at[0] == '\t' && columns == EXACT_COLUMNS) {
			pfz_text_skip_lines(in, script->first_line + 1, script->chain.frames.len);
			pfz_script_chain_clear(&script->chain);
			script->in_arguments = false;
			return false;
		}
		// Pasting spoils the form. Such a frame stands unless more arguments follow it.
		if (pfz_script_has_path(site) || span_ends(site, " (inlined)") ||
		    (!script->tabbed && columns == EXACT_COLUMNS - 1 + TAB_WIDTH))
			return false;
	}
	pfz_script_parse_head(line, !script->without_tid, &head);
	if (is_next_head(script, line, &head))
		return false;
	if (span_leading(line, is_blank) == SOURCE_INDENT && !span_find(line, "\"") &&
	    (script->code.len || script->chain.frames.len))
		return read_extra(in, script) || pfz_text_skip(in);
	pfz_text_skip_lines(in, script->first_line + 1, script->chain.frames.len);
	pfz_script_chain_clear(&script->chain);
	// With no chain, the sampled site follows the last of the arguments.
	pfz_script_keep(&script->code, pfz_script_has_path(head.code) ? head.code : span_of(""));
	return pfz_text_skip(in);
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct pfz_script *script = state;
	struct span line = in->line, address, site;
	if (script->in_arguments && read_arguments(in, script))
		return true;
	if (!line.len) {
		if (script->head.len && script->tabbed)
			pfz_script_begin_vague_sample(in, script); // its chain is empty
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
	bool addressed = pfz_script_split_frame(line, &address, &site);
	if (addressed && line.at[0] == '\t') {
		script->tabbed = true;
		return read_frame(in, script, address, site, err);
	}
	if (addressed && is_untabbed_frame(script, line, address, site) &&
	    pfz_script_chain_knows(&script->chain, site))
		return read_frame(in, script, address, site, err);
	return read_other_line(in, script, addressed, address, site, err);
}

bool pfz_perf_script_read(struct pfz_source *source, const struct pfz_read_options *options,
			  struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(pfz_script_fini)
	struct pfz_script script = { .tasks.profile = into,
				     .chain = { .profile = into,
						.no_inline = options->no_inline,
						.with_locations = options->lines },
				     .earliest = DBL_MAX };
	if (!pfz_text_read(source, options, into, "perf script text", read_line, &script, err))
		return false;
	pfz_script_finish_sample(&script);
	pfz_deferred_flush(&script.deferred, &script.tasks);
	if (script.head.len) {
		into->about.figures[PFZ_FIGURE_SKIPPED_LINES]++;
		pfz_profile_warn(into, "%s: skipped the last line, which could not be read",
				 source->name);
	}
	pfz_tasks_flush(&script.tasks);
	if (!into->about.duration_ns && script.latest > script.earliest)
		into->about.duration_ns = pfz_import_round((script.latest - script.earliest) * 1e9);
	return pfz_vet_modules(into, err) &&
	       (!script.tasks.data_mapped || pfz_vet_callers(into, source->name, err));
}
