#include "profile/quality.h"

#define V8_INTERPRETER "Builtins_InterpreterEntryTrampoline"

enum trait {
	TRUNCATED = 1 << 0,
	REPLACED = 1 << 1,
	MISSING = 1 << 2,
	UNNAMED = 1 << 3,
	STRIPPED = 1 << 4,
	NAMELESS = 1 << 5, // code that its runtime could name
	PYTHON_EVAL = 1 << 6,
	NAMED_JIT = 1 << 7,
	INHERITED = ~(UNNAMED | STRIPPED), // these hold for everything that a frame calls
};

static uint8_t traits_of(const struct pfz_profile *profile, uint32_t id)
{
	const struct pfz_frame *frame = &profile->frames.at[id];
	const char *name = pfz_frame_name(profile, id);
	if (frame->origin == PFZ_ORIGIN_MARKER) {
		if (strcmp(name, PFZ_MARK_TRUNCATED) == 0)
			return TRUNCATED;
		if (strcmp(name, PFZ_MARK_JIT) == 0)
			return UNNAMED | NAMELESS;
		return strcmp(name, PFZ_MARK_UNKNOWN) == 0 ? UNNAMED : 0;
	}
	if (frame->origin == PFZ_ORIGIN_JIT)
		return NAMED_JIT;
	if (frame->origin == PFZ_ORIGIN_SYMBOL && pfz_starts_with(name, PFZ_PYTHON_EVAL))
		return PYTHON_EVAL;
	if (frame->origin == PFZ_ORIGIN_SYMBOL && strcmp(name, V8_INTERPRETER) == 0)
		return NAMELESS;
	if (frame->origin != PFZ_ORIGIN_UNNAMED)
		return 0;
	// .NET names its precompiled code along with the rest.
	if (pfz_ends_with(name, ".dll]") && !profile->about.imported)
		return UNNAMED | NAMELESS;
	uint32_t flags = pfz_frame_module(profile, id)->flags;
	if (flags & PFZ_MODULE_REPLACED)
		return UNNAMED | REPLACED;
	return UNNAMED | (flags & PFZ_MODULE_MISSING ? MISSING : STRIPPED);
}

// `nodes` has the traits of each.
static bool measure_runtimes(const struct pfz_profile *profile, const uint8_t *nodes,
			     struct pfz_quality *quality)
{
	AUTO_FREE uint8_t *runtimes = pfz_runtimes_of_programs(profile);
	AUTO_FREE uint8_t *programs = pfz_array(profile->strings.items.len, 1); // all their traits
	uint64_t truncated[PFZ_RUNTIME_COUNT] = { 0 };
	bool lost_callers = profile->about.figures[PFZ_FIGURE_BROKEN_CHAIN] ||
			    profile->about.figures[PFZ_FIGURE_NO_CHAIN];
	if (!runtimes || !programs)
		return false;
	const struct pfz_thread *threads = profile->threads.at;
	for (size_t i = 0; i < profile->stacks.len; i++)
		programs[threads[profile->stacks.at[i].thread].program] |=
			nodes[profile->stacks.at[i].node];
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		uint32_t program = threads[stack->thread].program;
		enum pfz_runtime runtime = runtimes[program];
		bool is_python = runtime == PFZ_RUNTIME_PYTHON || runtime == PFZ_RUNTIME_OLD_PYTHON;
		unsigned sign = !is_python			? NAMELESS
				: programs[program] & NAMED_JIT ? 0
								: PYTHON_EVAL;
		// Python's names are in the callers, so a broken chain does not show that they
		// lack.
		if (is_python && (nodes[stack->node] & TRUNCATED) && lost_callers)
			sign = 0;
		if (nodes[stack->node] & sign)
			quality->nameless[runtime] =
				pfz_add_saturating(quality->nameless[runtime], stack->samples);
		if (nodes[stack->node] & TRUNCATED)
			truncated[runtime] = pfz_add_saturating(truncated[runtime], stack->samples);
	}
	for (enum pfz_runtime runtime = 0; runtime < PFZ_RUNTIME_COUNT; runtime++)
		if (truncated[runtime] > truncated[quality->most_truncated])
			quality->most_truncated = runtime;
	return true;
}

bool pfz_quality_measure(const struct pfz_profile *profile, struct pfz_quality *quality,
			 struct pfz_error *err)
{
	AUTO_FREE uint8_t *frames = pfz_array(profile->frames.len, 1);
	AUTO_FREE uint8_t *nodes = pfz_array(profile->tree.nodes.len, 1);
	if (!frames || !nodes)
		return pfz_fail_nomem(err);
	for (uint32_t i = 0; i < profile->frames.len; i++)
		frames[i] = traits_of(profile, i);
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		nodes[i] = frames[node->key] | (nodes[node->parent] & INHERITED);
	}
	*quality = (struct pfz_quality){ .samples = pfz_profile_samples(profile),
					 .lost = profile->about.figures[PFZ_FIGURE_LOST] };
	uint64_t *const totals[] = { &quality->truncated, &quality->replaced, &quality->missing,
				     &quality->unnamed,
				     &quality->stripped }; // in the order of the traits
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		for (size_t bit = 0; bit < PFZ_COUNT(totals); bit++)
			if (nodes[stack->node] >> bit & 1)
				*totals[bit] = pfz_add_saturating(*totals[bit], stack->samples);
		uint32_t leaf = profile->tree.nodes.at[stack->node].key;
		if ((nodes[stack->node] & STRIPPED) &&
		    profile->frames.at[leaf].start != PFZ_NO_START &&
		    pfz_frame_module(profile, leaf)->build_id != PFZ_NO_TEXT)
			quality->nameable = pfz_add_saturating(quality->nameable, stack->samples);
	}
	return measure_runtimes(profile, nodes, quality) || pfz_fail_nomem(err);
}
