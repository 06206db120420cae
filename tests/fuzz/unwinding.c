#include "unwinding.h"

#include "unwind/stride.h"

#define STACK_START 0x1000

static struct pfz_unwinder interrupted(const struct pfz_arch *arch, struct cursor stack)
{
	struct pfz_unwinder unwinder = { .arch = arch,
					 .known = ((uint64_t)1 << arch->register_count) - 1,
					 .exact = true,
					 .address_mask = UINT64_MAX,
					 .stack = stack,
					 .stack_start = STACK_START };
	for (unsigned i = 0; i < arch->register_count; i++)
		unwinder.registers[i] = STACK_START + (i == arch->sp ? 0 : 8 * i);
	return unwinder;
}

// A stride is only a quicker way to follow a rule.
static void compare_stride(struct pfz_unwinder slow, const struct pfz_unwind_rule *rule)
{
	struct pfz_stride stride;
	slow.exact = false;
	struct pfz_unwinder quick = slow;
	if (!pfz_stride_begin(&stride, &quick) || !pfz_stride_step(&stride, rule))
		return;
	pfz_stride_end(&stride, &quick);
	if (pfz_unwind_by_rule(&slow, rule) != PFZ_STEP_DONE || slow.known != quick.known)
		abort();
	for (unsigned i = 0; i < PFZ_REGISTERS; i++)
		if (pfz_unwind_knows(&slow, i) && slow.registers[i] != quick.registers[i])
			abort();
}

void fuzz_step(const struct pfz_arch *arch, const struct pfz_row *row, struct cursor stack)
{
	struct pfz_unwinder by_row = interrupted(arch, stack), by_rule = by_row;
	struct pfz_unwind_rule rule = pfz_unwind_rule_of(arch, row);
	compare_stride(by_rule, &rule);
	bool done = pfz_unwind_by_row(&by_row, row) == PFZ_STEP_DONE;
	// A rule is only a shorter way to write its row.
	if (rule.kind == PFZ_UNWIND_OFFSETS &&
	    pfz_unwind_by_rule(&by_rule, &rule) == PFZ_STEP_DONE && done &&
	    (by_rule.pc != by_row.pc || by_rule.registers[arch->sp] != by_row.registers[arch->sp]))
		abort();
}
