#include "view/html/data.h"

#include <inttypes.h>

#include "profile/quality.h"
#include "profile/removal.h"
#include "query/significance.h"
#include "view/exports.h"
#include "view/flame.h"
#include "view/quote.h"

// Every item of an array, and every member of an object, is written with a comma after it.
// This takes back the last one.
static void close_with(struct pfz_buf *out, const char *bracket)
{
	if (out->len && out->data[out->len - 1] == ',')
		pfz_buf_cut(out, out->len - 1);
	pfz_buf_puts(out, bracket);
}

static void put_text(struct pfz_buf *out, const char *text)
{
	pfz_quote_json(out, text);
	pfz_buf_putc(out, ',');
}

static void put_number(struct pfz_buf *out, uint64_t number)
{
	pfz_buf_number(out, number);
	pfz_buf_putc(out, ',');
}

static void put_pair(struct pfz_buf *out, const char *first, const char *second)
{
	pfz_buf_putc(out, '[');
	put_text(out, first);
	put_text(out, second);
	close_with(out, "],");
}

static void put_thread(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	const struct pfz_thread *thread = &profile->threads.at[id];
	put_pair(out, pfz_text(profile, thread->program), pfz_text(profile, thread->name));
}

static const char *boolean(bool value)
{
	return value ? "true" : "false";
}

// The number on the older side of the event with the same name, or -1.
static int64_t base_event_of(const struct pfz_view_input *in, uint32_t event)
{
	const char *name =
		pfz_text(pfz_shown(in)->profile, pfz_shown(in)->profile->events.at[event].name);
	if (pfz_compares(in) && event == pfz_shown(in)->event)
		return in->sides[PFZ_BEFORE].event;
	for (uint32_t i = 0; pfz_compares(in) && i < in->sides[PFZ_BEFORE].profile->events.len; i++)
		if (strcmp(pfz_text(in->sides[PFZ_BEFORE].profile,
				    in->sides[PFZ_BEFORE].profile->events.at[i].name),
			   name) == 0)
			return i;
	return -1;
}

static void write_events(struct pfz_buf *out, const struct pfz_view_input *in)
{
	pfz_buf_printf(out, "\n\"event\":%u,\"events\":[", pfz_shown(in)->event);
	for (uint32_t i = 0; i < pfz_shown(in)->profile->events.len; i++) {
		const struct pfz_event *event = &pfz_shown(in)->source->events.at[i];
		pfz_buf_puts(out, "{\"name\":");
		put_text(out, pfz_text(pfz_shown(in)->profile, event->name));
		pfz_buf_printf(out,
			       "\"unit\":\"%s\",\"weighted\":%s,\"samples\":\"%" PRIu64
			       "\",\"weight\":\"%" PRIu64 "\",\"baseEvent\":%" PRId64 "},",
			       pfz_export_unit(in, event), boolean(pfz_export_weighted(in, event)),
			       event->samples, event->weight, base_event_of(in, i));
	}
	close_with(out, "],");
}

// What shares are of, by event and thread: with a matcher, that is more than the stacks shown.
static void write_wholes(struct pfz_buf *out, const struct pfz_view_input *in, size_t side)
{
	struct whole {
		const struct pfz_stack *first;
		struct pfz_tally sum;
	};
	const struct pfz_profile *profile =
		in->options->relative ? in->sides[side].profile : in->sides[side].source;
	AUTO(pfz_map_fini) struct pfz_map places = { 0 };
	AUTO_VEC VEC(struct whole) wholes = { 0 };
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		uint64_t key = pfz_pair(stack->event, stack->thread);
		struct whole whole = { stack, pfz_tally_of(stack, pfz_shown(in)->by_samples) };
		uint32_t place = pfz_map_get(&places, key);
		if (place < wholes.len) {
			pfz_tally_add(&wholes.at[place].sum, whole.sum);
		} else if (!pfz_map_put(&places, key, (uint32_t)wholes.len) ||
			   !VEC_PUSH(&wholes, whole)) {
			out->failed = true;
			return;
		}
	}
	pfz_buf_puts(out, "\"wholes\":[");
	for (size_t i = 0; i < wholes.len; i++) {
		const struct whole *whole = &wholes.at[i];
		pfz_buf_printf(out, "{\"event\":%u,\"thread\":", whole->first->event);
		put_thread(out, profile, whole->first->thread);
		pfz_buf_printf(out,
			       "\"weight\":%" PRIu64 ",\"samples\":%" PRIu64 ",\"squares\":%.17g},",
			       whole->sum.weight, whole->sum.samples, whole->sum.squares);
	}
	close_with(out, "],");
}

static bool write_side(struct pfz_buf *out, const struct pfz_view_input *in, size_t side,
		       struct pfz_flame *flame, struct pfz_error *err)
{
	const struct pfz_profile *profile = in->sides[side].profile;
	AUTO_FREE uint32_t *leaves =
		pfz_flame_add(flame, profile, PFZ_NONE, in->options->threads, err);
	if (!leaves)
		return false;
	pfz_buf_putc(out, '{');
	write_wholes(out, in, side);
	pfz_buf_puts(out, "\"threads\":[");
	for (uint32_t i = 0; i < profile->threads.len; i++)
		put_thread(out, profile, i);
	close_with(out, "],\"stacks\":[");
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		put_number(out, leaves[i]);
		put_number(out, stack->event);
		put_number(out, stack->thread);
		put_number(out, stack->samples);
		put_number(out, pfz_tally_of(stack, pfz_shown(in)->by_samples).weight);
	}
	close_with(out, "]},");
	return true;
}

static void write_functions(struct pfz_buf *out, const struct pfz_flame *flame)
{
	AUTO(pfz_intern_fini) struct pfz_intern modules = { 0 };
	size_t functions = 0;
	pfz_buf_puts(out, "\n\"names\":[");
	for (size_t i = 0; i < flame->functions.len; i++)
		put_text(out, flame->functions.at[i].name);
	close_with(out, "],\n\"functions\":[");
	for (size_t i = 0; i < flame->functions.len; i++) {
		const struct pfz_flame_function *function = &flame->functions.at[i];
		uint32_t module =
			pfz_intern_add(&modules, function->module, strlen(function->module));
		out->failed |= module == PFZ_NONE;
		put_number(out, module);
		put_number(out, function->kind);
		functions += function->kind != PFZ_FLAME_PROCESS;
	}
	close_with(out, "],\n\"modules\":[");
	for (uint32_t i = 0; i < modules.items.len; i++)
		put_text(out, pfz_intern_text(&modules, i));
	close_with(out, "],\n\"styles\":[");
	for (size_t i = 0; i < PFZ_FLAME_KINDS; i++)
		pfz_buf_printf(out, "{\"legend\":\"%s\",\"hue\":%.0f,\"saturation\":%.0f},",
			       pfz_flame_styles[i].legend, pfz_flame_styles[i].hue,
			       pfz_flame_styles[i].saturation);
	close_with(out, "],");
	// As in a histogram, each function is tested for its total and for its self weight.
	pfz_buf_printf(out, "\"noiseLimit\":%.6f,", pfz_critical_value(2 * functions));
}

static void write_nodes(struct pfz_buf *out, const struct pfz_trie *tree)
{
	pfz_buf_puts(out, "\n\"nodes\":[");
	for (size_t i = 1; i < tree->nodes.len; i++) {
		put_number(out, i - tree->nodes.at[i].parent);
		put_number(out, tree->nodes.at[i].key);
	}
	close_with(out, "],");
}

static void write_run(struct pfz_buf *out, const struct pfz_profile *profile, uint64_t rate)
{
	const struct pfz_about *about = &profile->about;
	const struct {
		const char *term;
		uint32_t text;
	} facts[] = { { "Architecture", about->arch },
		      { "Kernel", about->kernel_release },
		      { "Processor", about->cpu_model } };
	pfz_buf_puts(out, "\n\"run\":[");
	if (about->duration_ns)
		pfz_buf_printf(out, "[\"Duration\",\"%g s\"],", (double)about->duration_ns / 1e9);
	if (rate)
		pfz_buf_printf(out, "[\"Rate\",\"%" PRIu64 " Hz\"],", rate);
	for (size_t i = 0; i < PFZ_COUNT(facts); i++)
		if (facts[i].text != PFZ_NO_TEXT)
			put_pair(out, facts[i].term, pfz_text(profile, facts[i].text));
	if (about->imported)
		put_pair(out, "Source", "another profiler's output");
	close_with(out, "],");
}

static bool write_quality(struct pfz_buf *out, const struct pfz_profile *profile,
			  struct pfz_error *err)
{
	struct pfz_quality quality;
	if (!pfz_quality_measure(profile, &quality, err))
		return false;
	pfz_buf_printf(
		out,
		"\n\"quality\":[[\"Lost samples\",\"%.1f%%\"],[\"Truncated stacks\",\"%.1f%%\"],"
		"[\"Samples in unnamed code\",\"%.1f%%\"],",
		pfz_lost_percent(&quality), pfz_percent(quality.truncated, quality.samples),
		pfz_percent(quality.unnamed, quality.samples));
	if (profile->about.figures[PFZ_FIGURE_SKIPPED_LINES])
		pfz_buf_printf(out, "[\"Unreadable lines\",\"%" PRIu64 "\"],",
			       profile->about.figures[PFZ_FIGURE_SKIPPED_LINES]);
	if (profile->about.approximate)
		put_pair(out, "Counts", "approximate: made from rounded percentages");
	close_with(out, "],\"advice\":[");
	struct pfz_advice advice[PFZ_MAX_ADVICE];
	size_t count = pfz_quality_advise(profile, &quality, advice);
	for (size_t i = 0; i < count; i++)
		put_pair(out, advice[i].problem, advice[i].remedy);
	close_with(out, "],");
	return true;
}

static void write_redaction(struct pfz_buf *out, const struct pfz_profile *profile)
{
	const struct pfz_about *about = &profile->about;
	pfz_buf_puts(out, "\n\"policy\":");
	put_text(out, pfz_text(profile, about->policy));
	pfz_buf_printf(out, "\"policyChanged\":%s,\"removed\":[", boolean(about->policy_changed));
	uint64_t removed = pfz_removals_to_tell(profile, about->removed);
	for (size_t i = 0; i < PFZ_REMOVED_COUNT; i++)
		if (removed >> i & 1)
			put_text(out, pfz_removals[i].words);
	close_with(out, "],\"notes\":[");
	AUTO_FREE char *notes = pfz_profile_notes(profile);
	out->failed |= !notes;
	for (char *rest = notes; rest && *rest;)
		put_text(out, strsep(&rest, "\n"));
	close_with(out, "],");
}

bool pfz_html_data(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_FLAME struct pfz_flame flame = { 0 };
	pfz_buf_puts(out, "{\"version\":\"" PFZ_VERSION "\",\"matcher\":");
	put_text(out, in->matcher ? in->matcher : "");
	pfz_buf_printf(out, "\"absolute\":%s,", boolean(in->options->absolute));
	write_events(out, in);
	write_run(out, pfz_shown(in)->source, pfz_shown_event(in)->rate);
	write_redaction(out, pfz_shown(in)->source);
	if (!write_quality(out, pfz_shown(in)->source, err))
		return false;
	pfz_buf_puts(out, "\n\"now\":");
	if (!write_side(out, in, PFZ_AFTER, &flame, err))
		return false;
	pfz_buf_puts(out, pfz_compares(in) ? "\n\"base\":" : "\n\"base\":null,");
	if (pfz_compares(in) && !write_side(out, in, PFZ_BEFORE, &flame, err))
		return false;
	write_functions(out, &flame);
	write_nodes(out, &flame.tree);
	close_with(out, "}");
	return true;
}
