// Unwinding several stack dumps in step.
// Each frame's address follows from the one before, so unwinding one stack waits for memory at most
// of its frames. Scouts take turns, so that those waits overlap. They follow only the usual unwind
// rules. A scout that reaches the outermost frame leaves a trail, which is the sample's stack. Any
// other sample is unwound by walk_dump.c, which then finds most of its bytes in the cache.
#include "engine/stacks/walk.h"
#include "unwind/stride.h"

#define HEAD_BYTES 512 // the fields and the call chain of most samples
#define CACHE_LINE 64

struct scout {
	const struct perf_job *job;
	struct perf_trail *trail;
	const uint8_t *pc, *fp; // where their values lie
	const uint8_t *stack;
	uint64_t time, sp, stack_start, last_offset;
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
	scout->pc = register_at(job, &sample, arch->perf_numbers[arch->pc]);
	scout->fp = register_at(job, &sample, arch->perf_numbers[arch->kept[0]]);
	scout->stack = sample.stack.base;
	scout->stack_start = scout->sp = sp ? pfz_stride_word(sp) : 0;
	scout->last_offset = sample.stack.len - sizeof(uint64_t);
	return sp && scout->pc && scout->fp;
}

static bool advance(struct scout *scout, const struct pfz_unwind_rule *rule,
		    const struct pfz_arch *arch)
{
	bool from_sp = rule->cfa_register == arch->sp;
	uint64_t cfa =
		(from_sp ? scout->sp : pfz_stride_word(scout->fp)) + (uint64_t)rule->cfa_offset;
	uint64_t frame = cfa - scout->stack_start, slot = frame + (uint64_t)rule->return_at;
	if (rule->kind != PFZ_UNWIND_OFFSETS || rule->return_at == PFZ_NOT_SAVED ||
	    (!from_sp && rule->cfa_register != arch->kept[0]) || cfa <= scout->sp ||
	    slot > scout->last_offset)
		return false;
	scout->sp = cfa;
	scout->pc = scout->stack + slot;
	__builtin_prefetch(scout->pc);
	if (rule->kept_at[0] == PFZ_NOT_SAVED)
		return true;
	slot = frame + (uint64_t)rule->kept_at[0];
	if (slot <= scout->last_offset)
		scout->fp = scout->stack + slot;
	return slot <= scout->last_offset;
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
static bool take_turn(struct perf_walker *walker, struct scout *scout, uint64_t address_mask)
{
	struct perf_trail *trail = scout->trail;
	bool returns = trail->count > 0;
	uint64_t pc = pfz_stride_word(scout->pc);
	walker->job = scout->job;
	walker->sample.time = scout->time;
	const struct pfz_site *site =
		pc ? perf_walk_find(walker, returns ? pc & address_mask : pc, returns) : NULL;
	struct perf_run run = { trail->frames + trail->count, trail->frames + TRAIL_FRAMES,
				trail->seen };
	if (!site || !perf_run_fits(&run, site))
		return false;
	perf_run_push(&run, walker, site);
	trail->count = (uint32_t)(run.next - trail->frames);
	trail->seen = run.seen;
	// Once a look-up has skipped DWARF that is not loaded yet, inline frames may be missing.
	if (site->rule.kind == PFZ_UNWIND_END && !walker->sites.skipped)
		trail->is_whole = true;
	return advance(scout, &site->rule, walker->constants->arch);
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
		trail->is_whole = false;
		trail->count = trail->seen = 0;
		if (is_usual(walker, &jobs[i]) && set_out(&scouts[out], &jobs[i], arch))
			out++;
	}
	if (!out)
		return;
	walker->job = scouts[0].job;
	uint64_t address_mask = perf_walk_address_mask(walker, arch);
	walker->sites.no_wait = true;
	while (out && !walker->sites.skipped) {
		for (size_t i = 0; i < out;) {
			if (take_turn(walker, &scouts[i], address_mask))
				i++;
			else
				scouts[i] = scouts[--out];
		}
	}
}

bool perf_walk_trail(struct perf_walker *walker)
{
	const struct perf_trail *trail = &walker->trails[walker->job - walker->scouted];
	if (!trail->is_whole || walker->frames.len - walker->first + trail->count >= MAX_FRAMES)
		return false;
	perf_walk_push_frames(walker, trail->frames, trail->count);
	walker->seen |= trail->seen;
	return true;
}
