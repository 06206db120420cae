// The unwind loop, over the registers and stack bytes that --call-graph dwarf records.
#include <elf.h>

#include "engine/stacks/walk.h"
#include "unwind/stride.h"

#define AARCH64_PC 32

static const struct pfz_arch *arch_of_task(const struct perf_walker *walker)
{
	const struct pfz_arch *arch = walker->constants->arch;
	return arch && arch->narrow_machine && walker->sample.abi == ABI_32
		       ? pfz_arch_of_machine(arch->narrow_machine)
		       : arch;
}

static bool load_registers(const struct perf_walker *walker, const struct pfz_arch *arch,
			   struct pfz_unwinder *unwinder)
{
	uint64_t sampled[64], present = walker->job->attr->user_registers;
	struct cursor in = walker->sample.registers;
	for (uint64_t left = present; left; left &= left - 1)
		sampled[__builtin_ctzll(left)] = cursor_u64(&in);
	unwinder->known = 0;
	for (unsigned i = 0; i < arch->register_count; i++) {
		// Not every 64-bit ARM kernel repeats a 32-bit task's pc in r15.
		unsigned number = i == arch->pc && arch->thumb && (present >> AARCH64_PC & 1)
					  ? AARCH64_PC
					  : arch->perf_numbers[i];
		uint64_t value = present >> number & 1 ? sampled[number] : REGISTER_UNKNOWN;
		unwinder->registers[i] = arch->word == 4 ? (uint32_t)value : value;
		unwinder->known |= (uint64_t)(value != REGISTER_UNKNOWN) << i;
	}
	unwinder->arch = arch;
	unwinder->address_mask = perf_walk_address_mask(walker, arch);
	unwinder->pc = unwinder->registers[arch->pc] & ~(uint64_t)arch->thumb;
	unwinder->exact = true;
	unwinder->sp_unsure = false;
	unwinder->stack = walker->sample.stack;
	unwinder->stack_start = unwinder->registers[arch->sp];
	return !in.bad && pfz_unwind_knows(unwinder, arch->pc) &&
	       pfz_unwind_knows(unwinder, arch->sp);
}

// An interrupted function with no table may not have made its frame record yet. Its return address
// is then where the call left it, and shows by leading out of the function's own object.
static bool has_pushed_nothing(struct perf_walker *walker, const struct pfz_unwinder *unwinder,
			       unsigned flags)
{
	const struct pfz_arch *arch = unwinder->arch;
	uint64_t caller = 0, recorded = 0;
	if (arch->link == PFZ_NO_REGISTER && !(flags & PFZ_SITE_VDSO))
		return false;
	if (arch->link == PFZ_NO_REGISTER)
		pfz_unwind_read(unwinder, unwinder->registers[arch->sp], &caller);
	else if (pfz_unwind_knows(unwinder, arch->link))
		caller = unwinder->registers[arch->link];
	pfz_unwind_read(unwinder, unwinder->registers[arch->kept[0]] + arch->word, &recorded);
	caller &= unwinder->address_mask;
	const struct perf_map *home = perf_space_find(walker->job->space, caller - 1);
	return home && home != perf_space_find(walker->job->space, unwinder->pc) &&
	       caller != (recorded & unwinder->address_mask);
}

// CPython gives each Python function a trampoline that only calls the interpreter. On x86-64 it
// takes one word of stack: a frame record in newer versions, and otherwise padding.
static bool is_bare_trampoline(const struct pfz_unwinder *unwinder, unsigned flags,
			       unsigned callee_flags)
{
	const struct pfz_arch *arch = unwinder->arch;
	return (flags & PFZ_SITE_JIT) && (callee_flags & PFZ_SITE_PYTHON_EVAL) &&
	       arch->machine == EM_X86_64 &&
	       unwinder->registers[arch->kept[0]] != unwinder->registers[arch->sp];
}

static enum pfz_step guess(struct perf_walker *walker, struct pfz_unwinder *unwinder,
			   unsigned flags, unsigned callee_flags)
{
	struct pfz_row row;
	// Nothing in the vDSO calls out of it: only a signal handler returns there.
	if (!unwinder->exact && (flags & ~callee_flags & PFZ_SITE_VDSO) &&
	    pfz_unwind_signal_row(unwinder->arch, &row))
		return pfz_unwind_by_row(unwinder, &row);
	if (is_bare_trampoline(unwinder, flags, callee_flags)) {
		pfz_unwind_entry_row(unwinder->arch, &row);
		row.cfa.value += (int32_t)unwinder->arch->word;
		return pfz_unwind_by_row(unwinder, &row);
	}
	if (!unwinder->exact || !has_pushed_nothing(walker, unwinder, flags))
		return pfz_unwind_by_frame_pointer(unwinder);
	pfz_unwind_entry_row(unwinder->arch, &row);
	enum pfz_step step = pfz_unwind_by_row(unwinder, &row);
	unwinder->sp_unsure = !unwinder->arch->record_ends_frame;
	return step;
}

static enum pfz_step step_out(struct perf_walker *walker, struct pfz_unwinder *unwinder,
			      const struct pfz_site *site, unsigned callee_flags, bool by_rows)
{
	enum pfz_unwind_kind kind = site->rule.kind;
	if (kind == PFZ_UNWIND_OFFSETS && !(by_rows && (site->flags & PFZ_SITE_EXACT_TABLE)))
		return pfz_unwind_by_rule(unwinder, &site->rule);
	if (kind == PFZ_UNWIND_END)
		return PFZ_STEP_END;
	if (kind == PFZ_UNWIND_GUESS)
		return guess(walker, unwinder, site->flags, callee_flags);
	struct pfz_place place;
	struct pfz_row row;
	bool has_row = (perf_walk_place(walker, unwinder->pc, !unwinder->exact, &place) &&
			pfz_place_row(&place, walker->sample.time, &row)) ||
		       (kind == PFZ_UNWIND_SIGNAL && pfz_unwind_signal_row(unwinder->arch, &row));
	return has_row ? pfz_unwind_by_row(unwinder, &row) : PFZ_STEP_FAILED;
}

// Takes the usual steps from `site` on, and returns the first site that it left alone.
static const struct pfz_site *stride_on(struct perf_walker *walker, struct pfz_unwinder *unwinder,
					const struct pfz_site *site, unsigned *flags)
{
	struct pfz_stride stride;
	if (!pfz_stride_begin(&stride, unwinder))
		return site;
	struct perf_run run = perf_run_begin(walker);
	unsigned last_flags = *flags;
	while (site && perf_run_fits(&run, site) && pfz_stride_step(&stride, &site->rule)) {
		perf_run_push(&run, walker, site);
		last_flags = site->flags;
		site = perf_walk_find(walker, stride.pc, true);
	}
	*flags = last_flags;
	perf_run_end(&run, walker);
	pfz_stride_end(&stride, unwinder);
	return site;
}

// Gives the last step's outcome, and the flags of the site that it was taken from.
static enum pfz_step unwind(struct perf_walker *walker, struct pfz_unwinder *unwinder, bool by_rows,
			    unsigned *flags)
{
	const struct pfz_site *site = perf_walk_find(walker, unwinder->pc, false);
	*flags = 0;
	while (perf_walk_push(walker, site) && site) {
		enum pfz_step step = step_out(walker, unwinder, site, *flags, by_rows);
		if ((step == PFZ_STEP_NO_REGISTER || step == PFZ_STEP_FAILED) &&
		    perf_job_activity(walker->job) && perf_walk_find_frame(walker, unwinder))
			step = step_out(walker, unwinder, site, *flags, by_rows);
		*flags = site->flags;
		if (step != PFZ_STEP_DONE)
			return step;
		site = perf_walk_find(walker, unwinder->pc, !unwinder->exact);
		if (!by_rows)
			site = stride_on(walker, unwinder, site, flags);
		if (!site)
			break;
	}
	return PFZ_STEP_FAILED;
}

bool perf_walk_dump(struct perf_walker *walker, enum perf_ending *ending)
{
	if (perf_walk_trail(walker, ending))
		return true;
	const struct pfz_arch *arch = arch_of_task(walker);
	struct pfz_unwinder unwinder;
	if (!arch || !walker->sample.abi || !load_registers(walker, arch, &unwinder))
		return false;
	size_t before = walker->frames.len;
	// A process in the middle of an exec still has the old program's registers.
	if (before > walker->first && !perf_space_find(walker->job->space, unwinder.pc))
		return false;
	unsigned flags;
	enum pfz_step step = unwind(walker, &unwinder, false, &flags);
	if (step == PFZ_STEP_NO_REGISTER && load_registers(walker, arch, &unwinder)) {
		walker->frames.len = before;
		step = unwind(walker, &unwinder, true, &flags);
	}
	if (step == PFZ_STEP_END)
		*ending = ENDING_WHOLE;
	else if (step == PFZ_STEP_OUT_OF_STACK && walker->sample.stack_is_full)
		*ending = ENDING_CUT_BY_DUMP;
	else if (flags & PFZ_SITE_JIT)
		*ending = ENDING_IN_JIT;
	else if (flags & PFZ_SITE_EXACT_TABLE)
		*ending = ENDING_SHORT;
	else
		*ending = !unwinder.exact && perf_walk_may_start_thread(walker, flags)
				  ? ENDING_WHOLE
				  : ENDING_NO_UNWIND_INFO;
	return true;
}
