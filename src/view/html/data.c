#include "view/html/data.h"

#include <inttypes.h>

#include "query/significance.h"
#include "view/flame.h"
#include "view/html/json.h"
#include "view/html/lines.h"

static void put_thread(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	const struct pfz_thread *thread = &profile->threads.at[id];
	put_pair(out, pfz_text(profile, thread->program), pfz_text(profile, thread->name));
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

static void write_event_pairs(struct pfz_buf *out, const struct pfz_view_input *in)
{
	pfz_buf_printf(out, "\n\"event\":%u,\"baseEvents\":[", pfz_shown(in)->event);
	for (uint32_t i = 0; i < pfz_shown(in)->profile->events.len; i++)
		pfz_buf_printf(out, "%" PRId64 ",", base_event_of(in, i));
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
	if (!pfz_html_about(in, &in->sides[side], out, err))
		return false;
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

// A search tries these too, as a matcher does.
static void write_aliases(struct pfz_buf *out, const struct pfz_view_input *in,
			  const struct pfz_flame *flame)
{
	pfz_buf_puts(out, "\n\"aliases\":[");
	for (size_t side = 0; side < in->side_count; side++) {
		const struct pfz_profile *profile = in->sides[side].profile;
		for (uint32_t i = 0; i < profile->frames.len; i++) {
			const char *name = pfz_frame_name(profile, i);
			const char *alias = pfz_text(profile, profile->frames.at[i].alias);
			uint32_t function =
				*alias ? pfz_intern_find(&flame->names, name, strlen(name))
				       : PFZ_NONE;
			if (function == PFZ_NONE)
				continue;
			pfz_buf_printf(out, "[%u,", function);
			put_text(out, alias);
			close_with(out, "],");
		}
	}
	close_with(out, "],");
}

bool pfz_html_data(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_FLAME struct pfz_flame flame = { 0 };
	pfz_buf_puts(out, "{\"version\":\"" PFZ_VERSION "\",\"matcher\":");
	put_text(out, in->matcher ? in->matcher : "");
	pfz_buf_printf(out, "\"absolute\":%s,", boolean(in->options->absolute));
	write_event_pairs(out, in);
	pfz_html_reductions(in, out);
	pfz_buf_puts(out, "\n\"now\":");
	if (!write_side(out, in, PFZ_AFTER, &flame, err))
		return false;
	pfz_buf_puts(out, pfz_compares(in) ? "\n\"base\":" : "\n\"base\":null,");
	if (pfz_compares(in) && !write_side(out, in, PFZ_BEFORE, &flame, err))
		return false;
	write_functions(out, &flame);
	write_aliases(out, in, &flame);
	write_nodes(out, &flame.tree);
	if (!pfz_html_lines(in, out, err))
		return false;
	close_with(out, "}");
	return true;
}
