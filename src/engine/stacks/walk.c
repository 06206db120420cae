#include "engine/stacks/walk.h"

#include <inttypes.h>

#include "engine/stacks/python.h"

#define MAX_DUMP (62 << 10) // a record has 64 KiB at most, and its other fields take some of that
#define USUAL_MAX_STACK 127

// The words up to the next marker, which `chain` passes.
static struct cursor take_context(struct cursor *chain)
{
	struct cursor ahead = *chain;
	size_t bytes = 0;
	while (cursor_left(&ahead) && cursor_u64(&ahead) < CONTEXT_FIRST)
		bytes += 8;
	return cursor_split(chain, bytes);
}

static bool push_kernel(struct perf_walker *walker, uint64_t address, bool returns)
{
	address -= returns;
	const struct perf_map *map = perf_space_find(walker->job->kernel, address);
	struct pfz_place place = { map ? map->object : walker->sites.objects->kernel_object,
				   address + (map ? map->bias : 0), returns };
	if (pfz_sites_skip(&walker->sites, place.object->loading))
		return false;
	const struct pfz_site *site = perf_walk_site_at(walker, &place);
	// [unknown] shows that callers are missing between here and the user's frames.
	return perf_walk_push(walker, site) && site;
}

// powerpc writes 0 for the link register or the first saved address, where that is of no use.
static void walk_kernel(struct perf_walker *walker, struct cursor words)
{
	for (size_t slot = 0; cursor_left(&words); slot++) {
		uint64_t word = cursor_u64(&words);
		if (!word && !walker->constants->arch && (slot == 1 || slot == 2))
			continue;
		if (!push_kernel(walker, word, slot && !walker->constants->returns_adjusted))
			return;
	}
}

// Adds the frames of all but the user's context, and returns that one's words.
static struct cursor walk_contexts(struct perf_walker *walker, struct cursor chain, bool *deferred)
{
	unsigned mode = walker->job->misc & MISC_MODE;
	uint64_t context = mode == MISC_KERNEL ? CONTEXT_KERNEL
			   : mode <= MISC_USER ? CONTEXT_USER
					       : CONTEXT_FIRST;
	for (;; context = cursor_u64(&chain)) {
		struct cursor words = chain;
		if (context == CONTEXT_USER && cursor_left(&words) &&
		    cursor_u64(&words) < CONTEXT_FIRST)
			return chain;
		words = take_context(&chain);
		*deferred |= context == CONTEXT_DEFERRED;
		if (context == CONTEXT_KERNEL)
			walk_kernel(walker, words);
		else if (words.len && context != CONTEXT_DEFERRED)
			perf_walk_push(walker, NULL); // a guest or a hypervisor
		if (!cursor_left(&chain))
			return chain;
	}
}

// On aarch64 a leaf needs no frame record, so the chain skips its caller, which is in the link
// register. Anywhere else that register is stale. The unwind table tells which it is; without one,
// a stale value shows by leading back into the same map.
static void add_caller_of_leaf(struct perf_walker *walker, uint64_t pc, struct pfz_unwind_rule leaf,
			       struct cursor rest)
{
	const struct pfz_arch *arch = walker->constants->arch;
	uint64_t link;
	if (!arch || !arch->signs_returns || walker->sample.abi != ABI_64 ||
	    walker->constants->returns_adjusted ||
	    !perf_sample_register(walker->job->attr, &walker->sample,
				  arch->perf_numbers[arch->link], &link))
		return;
	link &= perf_walk_address_mask(walker, arch);
	bool holds_caller =
		leaf.kind == PFZ_UNWIND_GUESS
			? perf_space_find(walker->job->space, link - 1) !=
				  perf_space_find(walker->job->space, pc)
			: leaf.kind == PFZ_UNWIND_OFFSETS && leaf.return_at == PFZ_NOT_SAVED;
	const struct pfz_site *caller = holds_caller && link != cursor_u64(&rest)
						? perf_walk_find(walker, link, true)
						: NULL;
	if (caller)
		perf_walk_push(walker, caller);
}

// The kernel's own frames count towards its limit, unless the user's `depth` came separately.
static size_t chain_length(const struct perf_walker *walker, size_t depth)
{
	size_t length = 0;
	for (struct cursor chain = walker->sample.chain; cursor_left(&chain);)
		length += cursor_u64(&chain) < CONTEXT_FIRST;
	return walker->job->deferred_size ? depth : length;
}

// Decides why a chain ended, which the kernel does not say. It stops at the true end, at a frame
// pointer that it cannot follow, and at its limit, which a recording states only if it asked for
// one. A chain whose last frame has no name counts as whole if that code's file is missing, or if
// the C library may be starting a thread there.
static enum perf_ending judge_end(const struct perf_walker *walker, unsigned flags, size_t depth)
{
	bool unknowable = (flags & PFZ_SITE_UNNAMED) && (flags & PFZ_SITE_NO_FILE);
	size_t length = chain_length(walker, depth), asked = walker->job->attr->max_stack;
	if (length == (asked ? asked : USUAL_MAX_STACK))
		return ENDING_CUT_BY_DEPTH;
	if (depth > 1 && (unknowable || perf_walk_may_start_thread(walker, flags)))
		return ENDING_WHOLE;
	return !asked && length > USUAL_MAX_STACK ? ENDING_CUT_BY_DEPTH : ENDING_BROKEN_CHAIN;
}

static enum perf_ending walk_chain(struct perf_walker *walker, struct cursor words)
{
	uint64_t pc = cursor_u64(&words);
	const struct pfz_site *site = perf_walk_find(walker, pc, false);
	if (!perf_walk_push(walker, site) || !site)
		return ENDING_SHORT;
	unsigned kind = site->rule.kind, flags = site->flags;
	add_caller_of_leaf(walker, pc, site->rule, words);
	bool returns = !walker->constants->returns_adjusted;
	size_t depth = 1;
	site = walker->constants->arch ? NULL : perf_walk_powerpc_link(walker, pc, &words);
	if (site) {
		if (!perf_walk_push(walker, site))
			return ENDING_SHORT;
		kind = site->rule.kind;
		flags = site->flags;
		depth++;
	}
	struct perf_run run = perf_run_begin(walker);
	struct cursor rest = words; // a copy whose address is not taken stays in registers
	for (uint64_t word; (word = cursor_u64(&rest)) && word < CONTEXT_FIRST; depth++) {
		site = perf_walk_find(walker, word, returns);
		if (site && perf_run_fits(&run, site)) {
			perf_run_push(&run, walker, site);
		} else {
			perf_run_end(&run, walker);
			if (!site)
				return kind == PFZ_UNWIND_END ? ENDING_WHOLE : ENDING_BROKEN_CHAIN;
			if (!perf_walk_push(walker, site))
				return ENDING_SHORT;
			run = perf_run_begin(walker);
		}
		kind = site->rule.kind;
		flags = site->flags;
	}
	perf_run_end(&run, walker);
	bool whole = kind == PFZ_UNWIND_END || (walker->seen & PFZ_SITE_ENTRY_POINT);
	return whole ? ENDING_WHOLE : judge_end(walker, flags, depth);
}

// Where the user's code was. The last call's target is a last resort, for it may have jumped on.
static uint64_t leaf_of_branches(const struct perf_walker *walker, struct cursor user)
{
	if ((walker->job->misc & MISC_MODE) == MISC_USER && walker->sample.ip)
		return walker->sample.ip;
	struct cursor target = cursor_slice(walker->sample.branches, 8, 8);
	return cursor_u64(cursor_left(&user) ? &user : &target);
}

// The hardware's own call stack: where each call was made.
static enum perf_ending walk_branches(struct perf_walker *walker, struct cursor user)
{
	struct cursor entries = walker->sample.branches;
	const struct pfz_site *site = perf_walk_find(walker, leaf_of_branches(walker, user), false);
	bool more = perf_walk_push(walker, site);
	while (site && more && cursor_left(&entries)) {
		site = perf_walk_find(walker, cursor_u64(&entries), false);
		cursor_take(&entries, 16);
		more = site && perf_walk_push(walker, site);
	}
	return site && (site->rule.kind == PFZ_UNWIND_END || (site->flags & PFZ_SITE_NO_FILE))
		       ? ENDING_WHOLE
		       : ENDING_SHORT;
}

static struct cursor chain_of(const struct perf_walker *walker)
{
	if (!walker->job->off_cpu)
		return walker->sample.chain;
	struct cursor raw = walker->sample.raw;
	cursor_take(&raw, 16); // pid, tid and period
	uint64_t count = cursor_u64(&raw);
	return cursor_split(&raw, 8 * PFZ_MIN(count, cursor_left(&raw) / 8));
}

static enum perf_ending walk_sample(struct perf_walker *walker)
{
	const struct perf_job *job = walker->job;
	const struct perf_sample *sample = &walker->sample;
	unsigned mode = job->misc & MISC_MODE;
	bool deferred = false;
	struct cursor user = walk_contexts(walker, chain_of(walker), &deferred);
	if (job->deferred_size)
		user = cursor_of(job->body + job->size, job->deferred_size, walker->constants->big);
	bool has_frames = walker->frames.len > walker->first,
	     has_chain = has_frames || cursor_left(&user);
	if (!has_chain && mode == MISC_KERNEL)
		push_kernel(walker, sample->ip, false);
	else if (!has_chain && mode > MISC_USER)
		perf_walk_push(walker, NULL);

	enum perf_ending ending;
	if ((job->attr->branch_options & BRANCH_CALL_STACK) && sample->branches.len)
		return walk_branches(walker, user);
	// simpleperf unwinds while it records, and may leave the registers behind.
	if ((job->attr->sample_type & SAMPLE_STACK_USER) &&
	    (sample->stack.len || !cursor_left(&user)) &&
	    !(walker->constants->returns_adjusted && cursor_left(&user) > 8) &&
	    perf_walk_dump(walker, &ending))
		return ending;
	if (cursor_left(&user))
		return walk_chain(walker, user);
	if (walker->frames.len == walker->first)
		perf_walk_push(walker, perf_walk_find(walker, sample->ip, false));
	if (!(job->attr->sample_type & SAMPLE_CALLCHAIN) && !job->off_cpu)
		return ENDING_NO_CHAIN;
	// A kernel thread has no user frames, and neither has a process that is starting or ending.
	return has_frames && !deferred ? ENDING_WHOLE : ENDING_SHORT;
}

static bool has_native_stack(const struct perf_walker *walker)
{
	return walker->sample.abi || walker->sample.chain.len;
}

// A thread that was not seen running ends in a marker. Some have no stack before that.
static enum perf_ending walk_activity(struct perf_walker *walker, enum pfz_activity activity)
{
	const struct perf_constants *constants = walker->constants;
	perf_walk_push_frames(walker, &constants->activities[activity], 1);
	if (has_native_stack(walker) && (walker->job->misc & PFZ_MISC_LONG_WAIT))
		perf_walk_push_frames(walker, &constants->long_wait, 1);
	walker->markers = walker->frames.len - walker->first;
	if (!has_native_stack(walker))
		return ENDING_WHOLE;
	if (walker->sample.chain.len) // it was taken on a CPU
		return walk_sample(walker);
	enum perf_ending ending = ENDING_SHORT;
	perf_walk_dump(walker, &ending);
	return ending == ENDING_SHORT && activity != PFZ_ACTIVITY_RUNNABLE ? ENDING_IN_WAIT
									   : ending;
}

bool perf_walk(struct perf_walker *walker, const struct perf_job *job, struct pfz_error *err)
{
	static const enum pfz_figure figures[] = {
		[ENDING_CUT_BY_DUMP] = PFZ_FIGURE_CUT_BY_DUMP,
		[ENDING_CUT_BY_DEPTH] = PFZ_FIGURE_CUT_BY_DEPTH,
		[ENDING_BROKEN_CHAIN] = PFZ_FIGURE_BROKEN_CHAIN,
		[ENDING_NO_UNWIND_INFO] = PFZ_FIGURE_NO_UNWIND_INFO,
		[ENDING_IN_JIT] = PFZ_FIGURE_CUT_IN_JIT,
		[ENDING_IN_WAIT] = PFZ_FIGURE_CUT_IN_WAIT,
		[ENDING_NO_CHAIN] = PFZ_FIGURE_NO_CHAIN,
	};
	struct cursor in = cursor_of(job->body, job->size, walker->constants->big);
	perf_sample_head(job->attr, &in, &walker->sample);
	perf_sample_rest(job->attr, &in, &walker->sample);
	if (walker->sample.abi > ABI_64 && walker->sample.abi < 8) {
		pfz_error_set(
			err, PFZ_UNSUPPORTED,
			"byte %" PRIu64
			": a sample's registers are laid out in a way that this version does not know",
			job->offset);
		return pfz_hint(err, "upgrade pfz, or record without vector registers");
	}
	if (in.bad || walker->sample.abi > ABI_64) {
		pfz_error_set(err, PFZ_CORRUPT,
			      "byte %" PRIu64
			      ": the recording is damaged: a sample's fields do not fit its size",
			      job->offset);
		return pfz_hint(err, "copy the file again, or record anew");
	}
	if (job->space->version != walker->space_version)
		perf_walk_enter_space(walker, job->space);
	walker->job = job;
	walker->first = walker->frames.len;
	walker->seen = 0;
	enum pfz_activity activity = perf_job_activity(job);
	bool has_python = walker->constants->by_sampler && cursor_left(&in);
	enum perf_ending ending = ENDING_WHOLE;
	walker->markers = 0;
	if (activity)
		ending = walk_activity(walker, activity);
	else if (!has_python || has_native_stack(walker))
		ending = walk_sample(walker);
	if (walker->seen & PFZ_SITE_ENTRY_POINT)
		ending = ENDING_WHOLE;
	if (has_python && !walker->sites.skipped)
		ending = perf_python_splice(walker, in, ending == ENDING_WHOLE) ? ENDING_WHOLE
										: ENDING_SHORT;
	if (ending != ENDING_WHOLE)
		perf_walk_push_frames(walker, &walker->constants->truncated, 1);
	bool derived =
		job->attr->type == PFZ_SAMPLER_EVENT && job->attr->config != PFZ_SAMPLED_WALL;
	if (ending == ENDING_WHOLE || ending == ENDING_SHORT || derived || walker->sites.skipped)
		return true;
	walker->figures[figures[ending]] += perf_job_samples(job);
	if (ending == ENDING_CUT_BY_DUMP && walker->sample.stack.len >= MAX_DUMP)
		walker->figures[PFZ_FIGURE_CUT_BY_MAX_DUMP] += perf_job_samples(job);
	return true;
}
