#include "view/html/data.h"

#include <inttypes.h>

#include "query/significance.h"
#include "view/exports.h"
#include "view/flame.h"
#include "view/text_views.h"

static void put_thread(struct pfz_json *json, const char *key, const struct pfz_profile *profile,
		       uint32_t id)
{
	const struct pfz_thread *thread = &profile->threads.at[id];
	pfz_html_pair(json, key, pfz_text(profile, thread->program),
		      pfz_text(profile, thread->name));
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

static void write_event_pairs(struct pfz_json *json, const struct pfz_view_input *in)
{
	pfz_json_number(json, "event", pfz_shown(in)->event);
	pfz_json_array(json, "baseEvents");
	for (uint32_t i = 0; i < pfz_shown(in)->profile->events.len; i++)
		pfz_buf_printf(pfz_json_value(json, NULL), "%" PRId64, base_event_of(in, i));
	pfz_json_end(json);
}

enum pfz_state *pfz_html_states(const struct pfz_side *side, const struct pfz_profile *profile)
{
	enum pfz_state *states = pfz_array(profile->stacks.len, sizeof(*states));
	AUTO_ROLES struct pfz_roles roles = pfz_roles_of(side->source);
	AUTO_FREE struct pfz_wait *waits = NULL;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		if (!pfz_event_has_waits(&profile->events.at[profile->stacks.at[i].event]))
			continue;
		waits = waits ? waits : pfz_judge_waits(&roles);
		states[i] = waits[profile == side->source ? i : side->origins[i]].state;
	}
	return states;
}

// What shares are of, by event, thread and state. With a matcher, that is more than the stacks
// shown.
static void write_wholes(struct pfz_json *json, const struct pfz_view_input *in, size_t side)
{
	struct whole {
		const struct pfz_stack *first;
		enum pfz_state state;
		struct pfz_tally sum;
	};
	const struct pfz_profile *profile = in->matcher && !in->options->relative
						    ? in->sides[side].source
						    : in->sides[side].profile;
	AUTO_FREE enum pfz_state *states = pfz_html_states(&in->sides[side], profile);
	AUTO(pfz_map_fini) struct pfz_map positions = { 0 };
	AUTO_VEC VEC(struct whole) wholes = { 0 };
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		uint64_t key = pfz_pair(stack->event * PFZ_HTML_STATES + states[i], stack->thread);
		struct whole whole = { stack, states[i],
				       pfz_tally_of(stack, pfz_shown(in)->by_samples) };
		uint32_t position = pfz_map_get(&positions, key);
		if (position < wholes.len) {
			pfz_tally_add(&wholes.at[position].sum, whole.sum);
		} else {
			pfz_map_put(&positions, key, (uint32_t)wholes.len);
			VEC_PUSH(&wholes, whole);
		}
	}
	pfz_json_array(json, "wholes");
	for (size_t i = 0; i < wholes.len; i++) {
		const struct whole *whole = &wholes.at[i];
		pfz_json_object(json, NULL);
		pfz_json_number(json, "event", whole->first->event);
		put_thread(json, "thread", profile, whole->first->thread);
		pfz_json_number(json, "activity", whole->state);
		pfz_json_number(json, "weight", whole->sum.weight);
		pfz_json_number(json, "samples", whole->sum.samples);
		pfz_buf_printf(pfz_json_value(json, "squares"), "%.17g", whole->sum.squares);
		pfz_json_end(json);
	}
	pfz_json_end(json);
}

static bool write_side(struct pfz_json *json, const char *key, const struct pfz_view_input *in,
		       size_t side, struct pfz_flame *flame, struct pfz_error *err)
{
	const struct pfz_profile *profile = in->sides[side].profile;
	AUTO_FREE uint32_t *leaves =
		pfz_flame_add(flame, profile, PFZ_NONE, in->options->threads, err);
	if (!leaves)
		return false;
	pfz_json_break_line(json);
	pfz_json_object(json, key);
	pfz_html_about(json, in, &in->sides[side]);
	write_wholes(json, in, side);
	pfz_json_array(json, "threads");
	for (uint32_t i = 0; i < profile->threads.len; i++)
		put_thread(json, NULL, profile, i);
	pfz_json_end(json);
	pfz_json_array(json, "stacks");
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		pfz_json_number(json, NULL, leaves[i]);
		pfz_json_number(json, NULL, stack->event);
		pfz_json_number(json, NULL, stack->thread);
		pfz_json_number(json, NULL, stack->samples);
		pfz_json_number(json, NULL, pfz_tally_of(stack, pfz_shown(in)->by_samples).weight);
	}
	pfz_json_end(json);
	AUTO_FREE enum pfz_state *states = pfz_html_states(&in->sides[side], profile);
	pfz_json_array(json, "activities");
	for (size_t i = 0; i < profile->stacks.len; i++)
		pfz_json_number(json, NULL, states[i]);
	pfz_json_end(json);
	if (!pfz_html_lines(json, in, side, err))
		return false;
	pfz_json_end(json);
	return true;
}

static void write_functions(struct pfz_json *json, const struct pfz_flame *flame)
{
	AUTO(pfz_intern_fini) struct pfz_intern modules = { 0 };
	size_t functions = 0;
	pfz_json_break_line(json);
	pfz_json_array(json, "names");
	for (size_t i = 0; i < flame->functions.len; i++)
		pfz_json_text(json, NULL, flame->functions.at[i].name);
	pfz_json_end(json);
	pfz_json_array(json, "functions");
	for (size_t i = 0; i < flame->functions.len; i++) {
		const struct pfz_flame_function *function = &flame->functions.at[i];
		pfz_json_number(
			json, NULL,
			pfz_intern_add(&modules, function->module, strlen(function->module)));
		pfz_json_number(json, NULL, function->kind);
		functions += function->kind != PFZ_FLAME_PROCESS;
	}
	pfz_json_end(json);
	pfz_json_array(json, "modules");
	for (uint32_t i = 0; i < modules.items.len; i++)
		pfz_json_text(json, NULL, pfz_intern_text(&modules, i));
	pfz_json_end(json);
	// As in a histogram, each function is tested for its total and for its self weight.
	pfz_buf_printf(pfz_json_value(json, "noiseLimit"), "%.6f",
		       pfz_critical_value(2 * functions));
}

static void write_styles(struct pfz_json *json)
{
	pfz_json_array(json, "styles");
	for (size_t i = 0; i < PFZ_FLAME_KINDS; i++) {
		pfz_json_object(json, NULL);
		pfz_json_text(json, "legend", pfz_flame_styles[i].legend);
		pfz_json_real(json, "hue", pfz_flame_styles[i].hue);
		pfz_json_real(json, "saturation", pfz_flame_styles[i].saturation);
		pfz_json_end(json);
	}
	pfz_json_end(json);
}

static void write_nodes(struct pfz_json *json, const struct pfz_trie *tree)
{
	pfz_json_break_line(json);
	pfz_json_array(json, "nodes");
	for (size_t i = 1; i < tree->nodes.len; i++) {
		pfz_json_number(json, NULL, i - tree->nodes.at[i].parent);
		pfz_json_number(json, NULL, tree->nodes.at[i].key);
	}
	pfz_json_end(json);
}

// A search tries these too, as a matcher does.
static void write_aliases(struct pfz_json *json, const struct pfz_view_input *in,
			  const struct pfz_flame *flame)
{
	pfz_json_array(json, "aliases");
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
			pfz_json_array(json, NULL);
			pfz_json_number(json, NULL, function);
			pfz_json_text(json, NULL, alias);
			pfz_json_end(json);
		}
	}
	pfz_json_end(json);
}

bool pfz_html_data(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_FLAME struct pfz_flame flame = { 0 };
	struct pfz_json json = { out };
	pfz_json_object(&json, NULL);
	pfz_json_text(&json, "version", PFZ_VERSION);
	pfz_json_text(&json, "matcher", in->matcher ? in->matcher : "");
	pfz_json_flag(&json, "absolute", in->options->absolute);
	write_event_pairs(&json, in);
	pfz_html_caveats(&json, in);
	pfz_json_findings(&json, in);
	if (!write_side(&json, "now", in, PFZ_AFTER, &flame, err))
		return false;
	if (!pfz_compares(in))
		pfz_json_text(&json, "base", NULL);
	else if (!write_side(&json, "base", in, PFZ_BEFORE, &flame, err))
		return false;
	write_functions(&json, &flame);
	write_styles(&json);
	write_aliases(&json, in, &flame);
	write_nodes(&json, &flame.tree);
	pfz_json_end(&json);
	return true;
}
