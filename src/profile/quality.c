#include "profile/quality.h"

#include "profile/entry.h"
#include "profile/waits.h"

#define V8_INTERPRETER "Builtins_InterpreterEntryTrampoline"

enum trait {
	TRUNCATED = 1 << 0,
	REPLACED = 1 << 1,
	MISSING = 1 << 2,
	UNNAMED = 1 << 3,
	STRIPPED = 1 << 4,
	NAMELESS = 1 << 5, // code that its runtime could name
	PYTHON_EVAL = 1 << 6,
	NAMED_JIT = 1 << 7, // or a Python function that the recorder has read
	UNNAMED_CALLER = 1 << 8,
	HAS_CODE = 1 << 9,		   // a frame is more than a marker
	IN_PYTHON = 1 << 10,		   // in such a function
	UNPROVEN = 1 << 11,		   // and the innermost of them has no name
	INHERITED = ~(UNNAMED | STRIPPED), // these hold for everything that a frame calls
};

static unsigned traits_of(const struct pfz_profile *profile, uint32_t id)
{
	const struct pfz_frame *frame = &profile->frames.at[id];
	const char *name = pfz_frame_name(profile, id);
	if (frame->origin == PFZ_ORIGIN_MARKER) {
		if (strcmp(name, PFZ_MARK_TRUNCATED) == 0)
			return TRUNCATED;
		if (strcmp(name, PFZ_MARK_JIT) == 0)
			return UNNAMED | NAMELESS;
		if (strcmp(name, PFZ_MARK_PYTHON) == 0)
			return NAMED_JIT | IN_PYTHON | UNPROVEN | HAS_CODE;
		return strcmp(name, PFZ_MARK_UNKNOWN) == 0 ? UNNAMED : 0;
	}
	// A policy may have hidden the module, but a recording has no other names of this origin.
	if (pfz_frame_is_python(profile, id) ||
	    (frame->origin == PFZ_ORIGIN_IMPORTED && !profile->about.imported))
		return NAMED_JIT | IN_PYTHON;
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

// What is known of the stack that ends at one node.
struct node_facts {
	uint32_t traits;
	uint32_t doer; // the innermost node that is not a marker, libc or the kernel; or PFZ_ROOT
	uint32_t named_module; // of the innermost such node that has a telling name; or PFZ_NONE
};

static struct node_facts *read_nodes(const struct pfz_profile *profile,
				     const struct pfz_roles *roles)
{
	AUTO_FREE struct frame_facts {
		uint16_t traits;
		bool does_work, tells;
	} *frames = pfz_array(profile->frames.len, sizeof(*frames));
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		const struct pfz_frame *frame = &profile->frames.at[i];
		unsigned traits = traits_of(profile, i);
		bool is_code = frame->origin != PFZ_ORIGIN_MARKER || (traits & NAMELESS);
		frames[i].traits = (uint16_t)(traits | (is_code ? HAS_CODE : 0));
		frames[i].does_work = is_code && roles->modules[frame->module] != PFZ_ROLE_HELPER;
		frames[i].tells = frames[i].does_work && !(traits & UNNAMED) &&
				  !pfz_starts_thread(pfz_frame_name(profile, i));
	}
	struct node_facts *nodes = pfz_array(profile->tree.nodes.len, sizeof(*nodes));
	nodes->named_module = PFZ_NONE;
	for (uint32_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		struct node_facts above = nodes[node->parent];
		struct frame_facts frame = frames[node->key];
		above.traits &= frame.traits & IN_PYTHON ? ~(unsigned)UNPROVEN : ~0U;
		nodes[i] = (struct node_facts){
			frame.traits | (above.traits & (unsigned)INHERITED) |
				(above.traits & UNNAMED ? UNNAMED_CALLER : 0),
			frame.does_work ? i : above.doer,
			frame.tells ? profile->frames.at[node->key].module : above.named_module,
		};
	}
	return nodes;
}

static void count_if(uint64_t *total, bool condition, const struct pfz_stack *stack)
{
	if (condition)
		*total = pfz_add_saturating(*total, stack->samples);
}

// Says for each stack whether it is busy. Wall-clock time includes the CPU time, so beside it the
// event of CPU time is left out. If no thread was busy, all count.
static bool *find_busy(struct pfz_roles *roles, const struct node_facts *nodes)
{
	const struct pfz_profile *profile = roles->profile;
	AUTO_FREE struct pfz_wait *waits = pfz_judge_waits(roles);
	bool *busy = pfz_array(profile->stacks.len, sizeof(*busy));
	bool has_wall = false, any = false;
	for (size_t i = 0; i < profile->events.len; i++)
		has_wall |= profile->events.at[i].kind == PFZ_EVENT_WALL &&
			    profile->events.at[i].samples;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		bool waits_for_certain = waits[i].state == PFZ_STATE_WAITING &&
					 !waits[i].doubtful &&
					 (nodes[stack->node].traits & HAS_CODE);
		busy[i] = (waits[i].state == PFZ_STATE_RUNNING || waits_for_certain) &&
			  !pfz_event_is_derived(&profile->events.at[stack->event]) &&
			  !(has_wall && profile->events.at[stack->event].kind == PFZ_EVENT_CPU);
		any |= busy[i];
	}
	for (size_t i = 0; !any && i < profile->stacks.len; i++)
		busy[i] = !pfz_event_is_derived(&profile->events.at[profile->stacks.at[i].event]);
	return busy;
}

static void measure_runtimes(const struct pfz_profile *profile, const struct node_facts *nodes,
			     const bool *busy, struct pfz_busy_quality *quality)
{
	AUTO_FREE uint8_t *runtimes = pfz_runtimes_of_programs(profile);
	AUTO_FREE unsigned *programs =
		pfz_array(profile->strings.items.len, sizeof(*programs)); // all their traits
	uint64_t truncated[PFZ_RUNTIME_COUNT] = { 0 };
	bool lost_callers = profile->about.figures[PFZ_FIGURE_BROKEN_CHAIN] ||
			    profile->about.figures[PFZ_FIGURE_NO_CHAIN];
	const struct pfz_thread *threads = profile->threads.at;
	for (size_t i = 0; i < profile->stacks.len; i++)
		programs[threads[profile->stacks.at[i].thread].program] |=
			nodes[profile->stacks.at[i].node].traits;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		unsigned traits = busy[i] ? nodes[stack->node].traits : 0;
		uint32_t program = threads[stack->thread].program;
		enum pfz_runtime runtime = runtimes[program];
		bool is_python = runtime == PFZ_RUNTIME_PYTHON || runtime == PFZ_RUNTIME_OLD_PYTHON;
		unsigned sign = !is_python			? NAMELESS
				: programs[program] & NAMED_JIT ? 0
								: PYTHON_EVAL;
		// Python's names are in the callers, so a broken chain does not show that they are
		// missing.
		if (is_python && (traits & TRUNCATED) && lost_callers)
			sign = 0;
		count_if(&quality->nameless[runtime], traits & sign, stack);
		count_if(&truncated[runtime], traits & TRUNCATED, stack);
	}
	for (enum pfz_runtime runtime = 0; runtime < PFZ_RUNTIME_COUNT; runtime++)
		if (truncated[runtime] > truncated[quality->most_truncated])
			quality->most_truncated = runtime;
}

static void measure_names(const struct pfz_roles *roles, const struct node_facts *nodes,
			  const bool *busy, struct pfz_busy_quality *quality)
{
	const struct pfz_profile *profile = roles->profile;
	AUTO_FREE uint64_t *modules = pfz_array(profile->modules.len, sizeof(*modules));
	for (size_t i = 0; i < profile->stacks.len; i++) {
		if (!busy[i])
			continue;
		const struct pfz_stack *stack = &profile->stacks.at[i];
		const struct node_facts *leaf = &nodes[stack->node];
		count_if(&quality->samples, true, stack);
		count_if(&quality->truncated, leaf->traits & TRUNCATED, stack);
		count_if(&quality->replaced, leaf->traits & REPLACED, stack);
		count_if(&quality->missing, leaf->traits & MISSING, stack);
		count_if(&quality->in_python, leaf->traits & IN_PYTHON, stack);
		count_if(&quality->unproven, leaf->traits & UNPROVEN, stack);
		uint32_t doer = leaf->doer ? leaf->doer : stack->node;
		if (!(nodes[doer].traits & UNNAMED))
			continue;
		const struct pfz_frame *frame =
			&profile->frames.at[profile->tree.nodes.at[doer].key];
		// The Python function says more than the insides of the interpreter would.
		bool in_python = leaf->traits & IN_PYTHON;
		if (in_python && roles->modules[frame->module] != PFZ_ROLE_OWN &&
		    roles->modules[frame->module] != PFZ_ROLE_LIBRARY)
			continue;
		bool stripped = nodes[doer].traits & STRIPPED;
		count_if(&quality->hidden, !in_python && leaf->named_module != frame->module,
			 stack);
		count_if(&quality->stripped, stripped, stack);
		count_if(&modules[frame->module], stripped, stack);
		count_if(&quality->nameable,
			 stripped && frame->start != PFZ_NO_START &&
				 profile->modules.at[frame->module].build_id != PFZ_NO_TEXT,
			 stack);
	}
	for (uint32_t i = 0; i < profile->modules.len; i++) {
		uint32_t most = quality->most_stripped;
		int order = PFZ_COMPARE(modules[i], modules[most]);
		if (order > 0 ||
		    (!order && strcmp(pfz_text(profile, profile->modules.at[i].name),
				      pfz_text(profile, profile->modules.at[most].name)) < 0))
			quality->most_stripped = i;
	}
}

struct pfz_quality pfz_quality_of(const struct pfz_profile *profile)
{
	AUTO_ROLES struct pfz_roles roles = pfz_roles_of(profile);
	AUTO_FREE struct node_facts *nodes = read_nodes(profile, &roles);
	AUTO_FREE bool *busy = find_busy(&roles, nodes);
	struct pfz_quality quality = { .lost = profile->about.figures[PFZ_FIGURE_LOST] };
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (pfz_event_is_derived(&profile->events.at[stack->event]))
			continue;
		unsigned traits = nodes[stack->node].traits;
		count_if(&quality.samples, true, stack);
		count_if(&quality.truncated, traits & TRUNCATED, stack);
		count_if(traits & UNNAMED ? &quality.unnamed : &quality.unnamed_callers,
			 traits & (UNNAMED | UNNAMED_CALLER), stack);
	}
	measure_names(&roles, nodes, busy, &quality.busy);
	measure_runtimes(profile, nodes, busy, &quality.busy);
	return quality;
}

void pfz_quality_put_figures(const struct pfz_quality *quality, struct pfz_buf *out)
{
	const double least_shown = 0.05;
	double unnamed = pfz_percent(quality->unnamed, quality->samples);
	double callers = pfz_percent(quality->unnamed_callers, quality->samples);
	pfz_buf_printf(out, "%.1f%% lost, %.1f%% truncated", pfz_lost_percent(quality),
		       pfz_percent(quality->truncated, quality->samples));
	if (unnamed >= least_shown || !quality->unnamed_callers)
		pfz_buf_printf(out, ", %.1f%% unnamed", unnamed);
	if (quality->unnamed_callers)
		pfz_buf_printf(out, ", %s%.1f%% %swith unnamed callers",
			       callers < least_shown ? "under " : "",
			       callers < least_shown ? 0.1 : callers,
			       unnamed >= least_shown ? "more " : "");
}
