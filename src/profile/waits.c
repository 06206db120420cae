#include "profile/waits.h"

#include "profile/runtime.h"

#define HAS(context, trait) ((context)->calls >> PFZ_TRAIT_##trait & 1)
// The traits from PFZ_TRAIT_TAKES_LOCK to PFZ_TRAIT_WRITES, which are those of blocking calls.
#define CALL_TRAITS ((2U << PFZ_TRAIT_WRITES) - (1U << PFZ_TRAIT_TAKES_LOCK))
#define LEAST_CONTENTION 0.02 // of the time of the recording
#define LEAST_BUSY 0.3	      // of a CPU

// What the frames of one stack say about its wait.
struct context {
	const char *marker; // or ""
	bool is_long;
	uint32_t calls;	       // a bit for each trait of the calls that lead into the wait
	unsigned depth, named; // how many of the program's functions are above it, and have names
	bool seeks_work, seeks_resource; // by the names of the innermost of those functions
	bool in_glue;			 // the innermost is main(), a loop or the like
	bool in_script, is_wrapped;	 // the innermost is a script's; it only wraps the wait
	// No other library stands between the wait and a Python function of the program, and the
	// standard library shows no condition, queue or join there.
	bool in_python, awaits_python_signal;
};

// Takes in a named function of the program or of a library. Frames come innermost first.
static void meet_function(struct context *context, struct pfz_roles *roles, uint32_t frame)
{
	bool wraps = !context->named && pfz_frame_has(roles, frame, PFZ_TRAIT_WRAPS_WAIT);
	if (!context->named) {
		context->seeks_work |= pfz_frame_has(roles, frame, PFZ_TRAIT_SEEKS_WORK);
		context->in_glue = !wraps && pfz_frame_has(roles, frame, PFZ_TRAIT_GLUE);
		context->seeks_resource |= pfz_frame_has(roles, frame, PFZ_TRAIT_SEEKS_RESOURCE);
		context->in_script = pfz_frame_is_script(roles->profile, frame);
	}
	context->is_wrapped |= wraps;
	context->depth += !wraps;
	context->named += !wraps;
}

// Python builds its locks, conditions, queues and joins on one call, which a stripped interpreter
// does not even name. The functions of its standard library tell them apart.
static void meet_python(struct context *context, struct pfz_roles *roles, uint32_t frame,
			enum pfz_role role)
{
	const struct pfz_profile *profile = roles->profile;
	const char *module = pfz_text(profile, pfz_frame_module(profile, frame)->name);
	bool is_python = pfz_frame_is_python(profile, frame);
	if (pfz_starts_with(module, "_queue.") ||
	    strstr(pfz_frame_name(profile, frame), "SimpleQueue") ||
	    (is_python && role == PFZ_ROLE_RUNTIME &&
	     pfz_frame_has(roles, frame, PFZ_TRAIT_WRAPS_WAIT)))
		context->awaits_python_signal = true;
	if (is_python && role == PFZ_ROLE_RUNTIME)
		context->seeks_resource |= pfz_frame_has(roles, frame, PFZ_TRAIT_SEEKS_RESOURCE);
	context->in_python = is_python && role != PFZ_ROLE_RUNTIME;
}

static struct context context_of(struct pfz_roles *roles, uint32_t leaf)
{
	const struct pfz_profile *profile = roles->profile;
	struct context context = { .marker = "" };
	for (uint32_t node = leaf; node != PFZ_ROOT; node = profile->tree.nodes.at[node].parent) {
		uint32_t frame = profile->tree.nodes.at[node].key;
		const char *name = pfz_frame_name(profile, frame);
		enum pfz_role role = pfz_frame_role(roles, frame);
		if (pfz_is_holder_marker(name))
			break;
		if (!context.depth && role != PFZ_ROLE_MARKER)
			meet_python(&context, roles, frame, role);
		if (node == leaf && pfz_is_wait_marker(name)) {
			context.marker = name;
		} else if (role == PFZ_ROLE_MARKER && strcmp(name, PFZ_MARK_LONG_WAIT) == 0) {
			context.is_long = true;
		} else if (role == PFZ_ROLE_UNNAMED) {
			context.depth += roles->modules[profile->frames.at[frame].module] !=
					 PFZ_ROLE_RUNTIME;
		} else if (role != PFZ_ROLE_MARKER) {
			// Further out, a call such as select() is one that a signal handler
			// interrupted.
			uint32_t anywhere =
				1U << PFZ_TRAIT_TAKES_LOCK | 1U << PFZ_TRAIT_AWAITS_REPLY;
			context.calls |= pfz_frame_traits(roles, frame,
							  context.named ? anywhere : CALL_TRAITS);
			if (role == PFZ_ROLE_OWN || role == PFZ_ROLE_LIBRARY)
				meet_function(&context, roles, frame);
		}
	}
	return context;
}

// Other profilers do not mark waits. This gives the marker that pfbundle would have recorded.
static const char *marker_from_calls(const struct context *context)
{
	if (HAS(context, TAKES_LOCK))
		return PFZ_MARK_ON_LOCK;
	if (HAS(context, SLEEPS))
		return PFZ_MARK_ON_SLEEP;
	if (HAS(context, AWAITS_EVENT) || HAS(context, POLLS))
		return PFZ_MARK_ON_POLL;
	if (HAS(context, USES_SOCKET) || HAS(context, USES_DISK) || HAS(context, READS) ||
	    HAS(context, WRITES))
		return PFZ_MARK_ON_IO;
	return HAS(context, AWAITS_SIGNAL) ? PFZ_MARK_ON_LOCK : "";
}

static struct pfz_wait waiting(enum pfz_cause cause, bool doubtful)
{
	return (struct pfz_wait){ .state = PFZ_STATE_WAITING,
				  .cause = cause,
				  .doubtful = doubtful };
}

// An idle stack has the cause PFZ_CAUSE_SLEEP if the thread could be holding a lock meanwhile.
static struct pfz_wait idle(bool could_hold_lock)
{
	return (struct pfz_wait){ .state = PFZ_STATE_IDLE,
				  .cause = could_hold_lock ? PFZ_CAUSE_SLEEP : PFZ_CAUSE_OTHER };
}

// The kernel has one call, futex(), for locks and for every other wait of one thread for another.
static struct pfz_wait judge_futex(const struct context *context)
{
	if (((context->in_python && !context->seeks_work) ||
	     (HAS(context, TAKES_SCRIPT_LOCK) && context->in_script)) &&
	    !context->is_wrapped && !context->awaits_python_signal)
		return waiting(PFZ_CAUSE_LOCK, false);
	if (HAS(context, AWAITS_SIGNAL) || context->awaits_python_signal)
		return context->seeks_resource && !context->seeks_work
			       ? waiting(PFZ_CAUSE_THREAD, false)
			       : idle(false);
	if (context->is_long || !context->depth)
		return idle(false);
	return waiting(PFZ_CAUSE_LOCK, !context->named || context->is_wrapped);
}

static struct pfz_wait judge_transfer(const struct context *context, bool amid_work)
{
	if (HAS(context, AWAITS_EVENT))
		return idle(false);
	if (HAS(context, USES_SOCKET))
		return waiting(PFZ_CAUSE_SOCKET, !amid_work);
	if (HAS(context, READS))
		return waiting(PFZ_CAUSE_READ, !amid_work);
	if (HAS(context, WRITES))
		return waiting(PFZ_CAUSE_WRITE, false);
	return HAS(context, USES_DISK) ? waiting(PFZ_CAUSE_DISK, false)
				       : waiting(PFZ_CAUSE_OTHER, !amid_work);
}

static struct pfz_wait judge(const struct context *context)
{
	const char *marker = context->marker;
	bool amid_work = context->named >= 2 && !context->seeks_work && !context->in_glue;
	if (strcmp(marker, PFZ_MARK_RUNNABLE) == 0)
		return waiting(PFZ_CAUSE_CPU, false);
	if (HAS(context, TAKES_LOCK))
		return waiting(PFZ_CAUSE_LOCK, false);
	if (HAS(context, AWAITS_REPLY))
		return waiting(PFZ_CAUSE_SOCKET, !context->named || context->seeks_work);
	if (HAS(context, SLEEPS) || strcmp(marker, PFZ_MARK_ON_SLEEP) == 0) {
		if (amid_work || (context->depth >= 2 && !context->named && !context->is_long))
			return waiting(PFZ_CAUSE_SLEEP,
				       !amid_work || (context->is_long && context->named == 2));
		return idle(context->depth || context->is_wrapped);
	}
	if (strcmp(marker, PFZ_MARK_ON_LOCK) == 0)
		return judge_futex(context);
	if (strcmp(marker, PFZ_MARK_ON_IO) == 0)
		return judge_transfer(context, amid_work);
	if (strcmp(marker, PFZ_MARK_ON_CHILD) == 0)
		return HAS(context, AWAITS_COMMAND) ? waiting(PFZ_CAUSE_COMMAND, false)
						    : idle(amid_work);
	if (strcmp(marker, PFZ_MARK_ON_POLL) != 0)
		return context->is_long && !amid_work ? idle(false)
						      : waiting(PFZ_CAUSE_OTHER, !amid_work);
	if (HAS(context, AWAITS_EVENT) || !HAS(context, POLLS) || context->seeks_work)
		return idle(false);
	return amid_work && context->named >= 3 ? waiting(PFZ_CAUSE_OTHER, false)
						: idle(context->depth);
}

static struct pfz_wait judge_stack(struct pfz_roles *roles, const struct pfz_stack *stack)
{
	const struct pfz_profile *profile = roles->profile;
	const struct pfz_event *event = &profile->events.at[stack->event];
	bool marked = stack->node != PFZ_ROOT &&
		      pfz_is_wait_marker(
			      pfz_frame_name(profile, profile->tree.nodes.at[stack->node].key));
	bool only_waits = event->kind == PFZ_EVENT_OFF_CPU || event->kind == PFZ_EVENT_WAIT;
	if (!marked && !(pfz_event_has_waits(event) && (only_waits || profile->about.imported)))
		return (struct pfz_wait){ .state = PFZ_STATE_RUNNING };
	struct context context = context_of(roles, stack->node);
	if (!marked)
		context.marker = marker_from_calls(&context);
	if (!*context.marker && !only_waits)
		return (struct pfz_wait){ .state = PFZ_STATE_RUNNING };
	struct pfz_wait wait = *context.marker || event->kind == PFZ_EVENT_OFF_CPU
				       ? judge(&context)
				       : waiting(PFZ_CAUSE_LOCK, false);
	wait.is_long = context.is_long;
	// A holder or a stalled thread keeps others waiting, so it is never idle.
	if (pfz_event_is_derived(event) && wait.state == PFZ_STATE_IDLE) {
		wait.state = PFZ_STATE_WAITING;
		wait.cause = strcmp(context.marker, PFZ_MARK_ON_LOCK) == 0    ? PFZ_CAUSE_THREAD
			     : strcmp(context.marker, PFZ_MARK_ON_SLEEP) == 0 ? PFZ_CAUSE_SLEEP
			     : strcmp(context.marker, PFZ_MARK_ON_CHILD) == 0 ? PFZ_CAUSE_COMMAND
									      : PFZ_CAUSE_OTHER;
	}
	wait.seeks_work = context.seeks_work;
	return wait;
}

// The weight of a stack as a number of threads, on average. It is 0 where that is not known.
static double threads_at(const struct pfz_profile *profile, const struct pfz_stack *stack)
{
	const struct pfz_event *event = &profile->events.at[stack->event];
	if (event->kind != PFZ_EVENT_WALL || event->unit != PFZ_UNIT_NANOSECONDS ||
	    !profile->about.duration_ns)
		return 0;
	return (double)stack->weight / (double)profile->about.duration_ns;
}

// Corrects the verdicts that depend on what the other threads did.
static void judge_together(const struct pfz_profile *profile, struct pfz_wait *waits)
{
	AUTO_FREE struct program {
		double running, locked_out; // in threads
	} *programs = pfz_array(profile->strings.items.len, sizeof(*programs));
	double running = 0;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct program *program =
			&programs[profile->threads.at[profile->stacks.at[i].thread].program];
		double threads = threads_at(profile, &profile->stacks.at[i]);
		if (waits[i].state == PFZ_STATE_RUNNING || waits[i].cause == PFZ_CAUSE_CPU) {
			program->running += threads;
			running += threads;
		} else if (waits[i].cause == PFZ_CAUSE_LOCK &&
			   !pfz_event_is_derived(
				   &profile->events.at[profile->stacks.at[i].event])) {
			program->locked_out += threads > 0 ? threads : 1;
		}
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct program *program =
			&programs[profile->threads.at[profile->stacks.at[i].thread].program];
		struct pfz_wait *wait = &waits[i];
		if (wait->state == PFZ_STATE_IDLE && wait->cause == PFZ_CAUSE_SLEEP &&
		    program->locked_out >= LEAST_CONTENTION) {
			wait->state = PFZ_STATE_WAITING;
			wait->doubtful = true;
		}
		// In a pipeline, every program waits for the one that is busy.
		if (wait->cause == PFZ_CAUSE_READ || wait->cause == PFZ_CAUSE_WRITE)
			wait->doubtful |= running - program->running >= LEAST_BUSY;
	}
}

// What the recorder has found out about the threads that wait for a lock at one node.
struct lock_evidence {
	uint64_t waited, held; // weights of the waits, and of those with a holder
	bool has_owner;	       // that was read from the lock, and not inferred
	bool deadlocked;
};

// The marker that ends the stack of a thread that waits for a lock, or PFZ_ROOT.
static uint32_t end_of_waiter(const struct pfz_profile *profile, const struct pfz_stack *stack)
{
	const struct pfz_node *nodes = profile->tree.nodes.at;
	enum pfz_event_kind kind = profile->events.at[stack->event].kind;
	uint32_t node = stack->node;
	if (kind == PFZ_EVENT_LOCK_HOLDER) {
		while (node && !pfz_is_holder_marker(pfz_frame_name(profile, nodes[node].key)))
			node = nodes[node].parent;
		return node;
	}
	if (!node || kind == PFZ_EVENT_DEADLOCK)
		return node;
	if ((kind != PFZ_EVENT_WALL && kind != PFZ_EVENT_THREADS) ||
	    strcmp(pfz_frame_name(profile, nodes[node].key), PFZ_MARK_ON_LOCK) != 0)
		return PFZ_ROOT;
	uint32_t above = nodes[node].parent;
	return above && strcmp(pfz_frame_name(profile, nodes[above].key), PFZ_MARK_LONG_WAIT) == 0
		       ? above
		       : node;
}

static void judge_by_holders(const struct pfz_profile *profile, struct pfz_wait *waits)
{
	const struct pfz_node *nodes = profile->tree.nodes.at;
	AUTO_FREE struct lock_evidence *all = pfz_array(profile->tree.nodes.len, sizeof(*all));
	AUTO_FREE uint32_t *ends = pfz_array(profile->stacks.len, sizeof(*ends));
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		enum pfz_event_kind kind = profile->events.at[stack->event].kind;
		ends[i] = end_of_waiter(profile, stack);
		waits[i].is_unproven = kind == PFZ_EVENT_LOCK_HOLDER && ends[i] == stack->node;
		if (!ends[i])
			continue;
		struct lock_evidence *evidence = &all[nodes[ends[i]].parent];
		const char *marker = pfz_frame_name(profile, nodes[ends[i]].key);
		waits[i].is_inferred = strcmp(marker, PFZ_MARK_LIKELY_HELD_BY) == 0;
		evidence->has_owner |= strcmp(marker, PFZ_MARK_HELD_BY) == 0;
		if (kind == PFZ_EVENT_DEADLOCK)
			evidence->deadlocked = true;
		else
			*(kind == PFZ_EVENT_LOCK_HOLDER ? &evidence->held : &evidence->waited) +=
				stack->weight;
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct lock_evidence *evidence = &all[nodes[ends[i]].parent];
		if (!ends[i])
			continue;
		uint32_t waiter = nodes[ends[i]].parent;
		bool for_gil = waiter && strcmp(pfz_frame_name(profile, nodes[waiter].key),
						PFZ_MARK_GIL) == 0;
		bool proven = evidence->has_owner || evidence->held > evidence->waited / 6;
		if (pfz_event_is_derived(&profile->events.at[profile->stacks.at[i].event]))
			waits[i].is_unproven |= !proven;
		else if (proven || evidence->deadlocked || for_gil)
			waits[i] = (struct pfz_wait){ PFZ_STATE_WAITING, PFZ_CAUSE_LOCK,
						      .is_long = waits[i].is_long };
		waits[i].for_gil = for_gil;
		waits[i].in_deadlock = evidence->deadlocked;
	}
}

struct pfz_wait *pfz_judge_waits(struct pfz_roles *roles)
{
	const struct pfz_profile *profile = roles->profile;
	struct pfz_wait *waits = pfz_array(profile->stacks.len, sizeof(*waits));
	bool any = false;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		waits[i] = judge_stack(roles, &profile->stacks.at[i]);
		any |= waits[i].state != PFZ_STATE_RUNNING;
	}
	if (any) {
		judge_by_holders(profile, waits);
		judge_together(profile, waits);
	}
	return waits;
}
