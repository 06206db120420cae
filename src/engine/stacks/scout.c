// Unwinding several stack dumps in step.
// Each frame's address follows from the one before, so unwinding one stack waits for memory at most
// of its frames. Scouts take turns, so that those waits overlap. They follow only the usual unwind
// rules. A scout that reaches the outermost frame, or the end of the dump, leaves a trail, which is
// the sample's stack. Any other sample is unwound by walk_dump.c, which then finds most of its
// bytes in the cache.
#include "engine/stacks/walk.h"
#include "unwind/stride.h"

#define HEAD_BYTES 512 // the fields and the call chain of most samples
#define CACHE_LINE 64

struct scout {
	const struct perf_job *job;
	struct perf_trail *trail;
	struct pfz_stride stride;
	const uint8_t *next_pc; // where the next frame's address lies in the sample
	uint64_t time;
};

static void fetch_ends(const struct perf_job *job)
{
	for (size_t at = 0; at < PFZ_MIN(job->size, HEAD_BYTES); at += CACHE_LINE)
		__builtin_prefetch(job->body + at);
	__builtin_prefetch(job->body + job->size - sizeof(uint64_t));
}

// Where the register's value lies, or NULL if it is not known.
static const uint8_t *register_at(const struct perf_job *job, const struct perf_sample *sample,
				  unsigned number)
{
	struct cursor in = perf_sample_register_bytes(job->attr, sample, number);
	const uint8_t *value = cursor_take(&in, sizeof(uint64_t));
	return value && pfz_stride_word(value) != REGISTER_UNKNOWN ? value : NULL;
}

static bool set_out(struct scout *scout, const struct perf_job *job, const struct pfz_arch *arch)
{
	struct perf_sample sample;
	struct cursor in = cursor_of(job->body, job->size, PFZ_HOST_IS_BIG);
	perf_sample_head(job->attr, &in, &sample);
	perf_sample_rest(job->attr, &in, &sample);
	if (in.bad || sample.abi != ABI_64 || sample.stack.len < sizeof(uint64_t))
		return false;
	const uint8_t *sp = register_at(job, &sample, arch->perf_numbers[arch->sp]);
	scout->job = job;
	scout->time = sample.time;
	scout->next_pc = register_at(job, &sample, arch->perf_numbers[arch->pc]);
	if (!sp || !scout->next_pc)
		return false;
	scout->stride = (struct pfz_stride){
		.sp = pfz_stride_word(sp),
		.kept = { register_at(job, &sample, arch->perf_numbers[arch->kept[0]]) },
		.stack = sample.stack.base,
		.stack_start = pfz_stride_word(sp),
		.last_offset = sample.stack.len - sizeof(uint64_t),
		.sp_number = arch->sp,
		.fp_number = arch->kept[0],
	};
	return true;
}

// Scouts keep to the space that the walker is in, and to samples that will surely be unwound.
static bool is_usual(const struct perf_walker *walker, const struct perf_job *job)
{
	const struct perf_constants *constants = walker->constants;
	return (job->attr->sample_type & SAMPLE_STACK_USER) && !job->attr->branch_options &&
	       constants->arch && constants->arch->word == sizeof(uint64_t) &&
	       constants->big == PFZ_HOST_IS_BIG && !constants->returns_adjusted &&
	       job->space->version == walker->space_version;
}

// Adds the scout's current frame to its trail, and moves on. False once it can go no further.
static bool take_turn(struct perf_walker *walker, struct scout *scout, bool returns)
{
	struct perf_trail *trail = scout->trail;
	uint64_t pc = scout->stride.pc;
	walker->job = scout->job;
	walker->sample.time = scout->time;
	const struct pfz_site *site = pc ? perf_walk_find(walker, pc, returns) : NULL;
	struct perf_run run = { trail->frames + trail->count, trail->frames + TRAIL_FRAMES,
				trail->seen };
	if (!site || !perf_run_fits(&run, site))
		return false;
	perf_run_push(&run, walker, site);
	trail->count = (uint32_t)(run.next - trail->frames);
	trail->seen = run.seen;
	struct pfz_stride_plan plan = pfz_stride_plan(&scout->stride, &site->rule);
	if (plan.returns_to) {
		__builtin_prefetch(plan.returns_to);
		scout->next_pc = plan.returns_to;
		pfz_stride_move(&scout->stride, &site->rule, plan.cfa, 1);
		return true;
	}
	// Once a look-up has skipped DWARF that is not loaded yet, inline frames may be missing.
	if (walker->sites.skipped)
		return false;
	if (site->rule.kind == PFZ_UNWIND_END)
		trail->end = PFZ_STEP_END;
	else if (plan.out_of_stack)
		trail->end = PFZ_STEP_OUT_OF_STACK;
	return false;
}

void perf_walk_scout(struct perf_walker *walker, const struct perf_job *jobs, size_t count)
{
	const struct pfz_arch *arch = walker->constants->arch;
	struct scout scouts[MAX_SCOUTS];
	size_t out = 0;
	if (!walker->trails)
		walker->trails = pfz_array(MAX_SCOUTS, sizeof(*walker->trails));
	walker->scouted = jobs;
	for (size_t i = 0; i < count; i++)
		fetch_ends(&jobs[i]);
	for (size_t i = 0; i < count; i++) {
		struct perf_trail *trail = scouts[out].trail = &walker->trails[i];
		trail->end = PFZ_STEP_FAILED;
		trail->count = trail->seen = 0;
		if (is_usual(walker, &jobs[i]) && set_out(&scouts[out], &jobs[i], arch))
			out++;
	}
	if (!out)
		return;
	walker->job = scouts[0].job;
	uint64_t address_mask = perf_walk_address_mask(walker, arch);
	walker->sites.no_wait = true;
	for (bool returns = false; out && !walker->sites.skipped; returns = true) {
		// In a loop of their own, the sites of all the scouts are fetched at the same time.
		for (size_t i = 0; i < out; i++) {
			uint64_t pc = pfz_stride_word(scouts[i].next_pc);
			scouts[i].stride.pc = returns ? pc & address_mask : pc;
			__builtin_prefetch(perf_walk_recent(walker, scouts[i].stride.pc));
		}
		for (size_t i = 0; i < out;) {
			if (take_turn(walker, &scouts[i], returns))
				i++;
			else
				scouts[i] = scouts[--out];
		}
	}
}

bool perf_walk_trail(struct perf_walker *walker, enum perf_ending *ending)
{
	const struct perf_trail *trail = &walker->trails[walker->job - walker->scouted];
	bool is_cut = trail->end == PFZ_STEP_OUT_OF_STACK && walker->sample.stack_is_full;
	if ((trail->end != PFZ_STEP_END && !is_cut) ||
	    walker->frames.len - walker->first + trail->count >= MAX_FRAMES)
		return false;
	*ending = is_cut ? ENDING_CUT_BY_DUMP : ENDING_WHOLE;
	perf_walk_push_frames(walker, trail->frames, trail->count);
	walker->seen |= trail->seen;
	return true;
}
