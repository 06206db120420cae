#include "import/script/script.h"

#include "import/imported.h"
#include "import/perf_text.h"

void pfz_script_fini(struct pfz_script *script)
{
	pfz_tasks_fini(&script->tasks);
	pfz_script_chain_fini(&script->chain);
	pfz_deferred_fini(&script->deferred);
	struct pfz_buf *texts[] = { &script->head, &script->code, &script->source, &script->thread,
				    &script->event };
	for (size_t i = 0; i < PFZ_COUNT(texts); i++)
		pfz_buf_fini(texts[i]);
}

void pfz_script_keep(struct pfz_buf *copy, struct span text)
{
	pfz_buf_cut(copy, 0);
	if (text.len)
		pfz_buf_add(copy, text.at, text.len);
}

static void take_head(struct pfz_script *script, const struct pfz_script_head *head)
{
	if (head->pid != script->pid || !span_equal(head->thread, span_of_buf(&script->thread)) ||
	    !span_equal(head->event, span_of_buf(&script->event))) {
		pfz_script_keep(&script->thread, head->thread);
		pfz_script_keep(&script->event, head->event);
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
	pfz_script_keep(&script->code, head->code);
	pfz_buf_cut(&script->source, 0);
}

void pfz_script_finish_sample(struct pfz_script *script)
{
	struct span address, site;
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
		if (pfz_script_split_frame(span_of_buf(&script->code), &address, &site))
			pfz_script_chain_add(&script->chain, address, site);
		else
			pfz_script_chain_add(&script->chain, span_of(""), span_of(""));
		pfz_script_chain_location(&script->chain, span_of_buf(&script->source));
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

void pfz_script_open_part(struct pfz_text_input *in, struct pfz_script *script,
			  enum pfz_script_part part)
{
	script->part = part;
	script->last_fields = 0;
	script->first_line = in->lines.number;
	script->open = in->started = true;
	script->closed = script->ignored = false;
	pfz_buf_cut(&script->head, 0);
}

void pfz_script_begin_sample(struct pfz_text_input *in, struct pfz_script *script,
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
	pfz_script_finish_sample(script);
	take_head(script, head);
	script->layout = head->certain ? LAYOUT_CERTAIN : LAYOUT_VAGUE;
	pfz_script_open_part(in, script, PART_WHOLE);
}

void pfz_script_begin_vague_sample(struct pfz_text_input *in, struct pfz_script *script)
{
	struct pfz_script_head head;
	pfz_script_parse_head(span_of_buf(&script->head), true, &head);
	pfz_script_begin_sample(in, script, &head);
}
