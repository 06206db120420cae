// Fetching the bytes that some samples will need, before they are unwound.
// Each frame's address follows from the one before, so unwinding a stack waits for memory at most
// of its frames. Scouts run through several stacks in step, so that those waits overlap. They
// follow only the usual unwind rules, and their results are not used.
#include "engine/stacks/walk.h"
#include "unwind/stride.h"

#define HEAD_BYTES 512 // the fields and the call chain of most samples
#define CACHE_LINE 64
#define MAX_DEPTH 128 // further out, the first bytes would leave the cache again

struct scout {
	const struct perf_job *job;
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

static const uint8_t *register_at(const struct perf_job *job, const struct perf_sample *sample,
				  unsigned number)
{
	struct cursor in = perf_sample_register_bytes(job->attr, sample, number);
	return cursor_take(&in, sizeof(uint64_t));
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
	       constants->arch && constants->big == PFZ_HOST_IS_BIG &&
	       !constants->returns_adjusted && job->space->version == walker->space_version;
}

void perf_walk_scout(struct perf_walker *walker, const struct perf_job *jobs, size_t count)
{
	const struct pfz_arch *arch = walker->constants->arch;
	struct scout scouts[MAX_SCOUTS];
	size_t out = 0;
	for (size_t i = 0; i < count; i++)
		fetch_ends(&jobs[i]);
	for (size_t i = 0; i < count; i++)
		if (is_usual(walker, &jobs[i]) && set_out(&scouts[out], &jobs[i], arch))
			out++;
	walker->sites.no_wait = true;
	for (size_t depth = 0; out > 1 && !walker->sites.skipped && depth < MAX_DEPTH; depth++) {
		for (size_t i = 0; i < out;) {
			walker->job = scouts[i].job;
			walker->sample.time = scouts[i].time;
			const struct pfz_site *site =
				perf_walk_find(walker, pfz_stride_word(scouts[i].pc), depth > 0);
			if (site && advance(&scouts[i], &site->rule, arch))
				i++;
			else
				scouts[i] = scouts[--out];
		}
	}
}
