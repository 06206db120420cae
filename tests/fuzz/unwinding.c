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

// A stride is only a quicker way to follow a rule. A scout takes one from an interrupted frame too,
// where it may lose a register that the rule would keep.
static void compare_stride(struct pfz_unwinder slow, const struct pfz_unwind_rule *rule,
			   bool is_interrupted)
{
	struct pfz_stride stride;
	slow.exact = false;
	struct pfz_unwinder quick = slow;
	if (!pfz_stride_begin(&stride, &quick))
		return;
	slow.exact = is_interrupted;
	enum pfz_step step = pfz_unwind_by_rule(&slow, rule);
	if (pfz_stride_plan(&stride, rule).out_of_stack && step != PFZ_STEP_OUT_OF_STACK)
		abort();
	if (!pfz_stride_step(&stride, rule))
		return;
	pfz_stride_end(&stride, &quick);
	if (step != PFZ_STEP_DONE ||
	    (is_interrupted ? slow.known & quick.known : slow.known) != quick.known)
		abort();
	for (unsigned i = 0; i < PFZ_REGISTERS; i++)
		if (pfz_unwind_knows(&quick, i) && slow.registers[i] != quick.registers[i])
			abort();
}

void fuzz_step(const struct pfz_arch *arch, const struct pfz_row *row, struct cursor stack)
{
	struct pfz_unwinder by_row = interrupted(arch, stack), by_rule = by_row;
	struct pfz_unwind_rule rule = pfz_unwind_rule_of(arch, row);
	compare_stride(by_rule, &rule, false);
	compare_stride(by_rule, &rule, true);
	bool done = pfz_unwind_by_row(&by_row, row) == PFZ_STEP_DONE;
	// A rule is only a shorter way to write its row.
	if (rule.kind == PFZ_UNWIND_OFFSETS &&
	    pfz_unwind_by_rule(&by_rule, &rule) == PFZ_STEP_DONE && done &&
	    (by_rule.pc != by_row.pc || by_rule.registers[arch->sp] != by_row.registers[arch->sp]))
		abort();
}
