#include <dwarf.h>
#include <elf.h>

#include "unit.h"
#include "unwind/unwind.h"

#define SP 0x7000
#define RSP 7
#define RIP 16

static const uint64_t stack[] = { 0x11, 0x22, 0x33, 0x44 };

static struct pfz_unwinder at(uint64_t pc)
{
	return (struct pfz_unwinder){ .arch = pfz_arch_of_machine(EM_X86_64),
				      .registers = { [RSP] = SP, [RIP] = pc },
				      .known = 1U << RSP | 1U << RIP,
				      .pc = pc,
				      .exact = true,
				      .address_mask = UINT64_MAX,
				      .stack = cursor_of(stack, sizeof(stack), PFZ_HOST_IS_BIG),
				      .stack_start = SP };
}

// What the linker writes for the PLT, whose entries push a word after their eleventh byte.
#define PLT                                                                                        \
	DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11, DW_OP_ge,            \
		DW_OP_lit3, DW_OP_shl, DW_OP_plus

TEST(expressions_give_a_value_or_the_reason_for_none)
{
	static const struct {
		const char *label;
		uint8_t code[16]; // its length first
		uint64_t pc;
		enum pfz_step outcome;
		uint64_t value;
	} rows[] = {
		{ "PLT, before the push", { 11, PLT }, 0x1026, PFZ_STEP_DONE, SP + 8 },
		{ "PLT, after it", { 11, PLT }, 0x102b, PFZ_STEP_DONE, SP + 16 },
		{ "a saved word", { 3, DW_OP_breg7, 16, DW_OP_deref }, 0, PFZ_STEP_DONE, 0x33 },
		{ "past the copy", { 3, DW_OP_breg7, 32, DW_OP_deref }, 0, PFZ_STEP_OUT_OF_STACK },
		{ "signed",
		  { 4, DW_OP_const1s, 0xfe, DW_OP_lit2, DW_OP_div },
		  0,
		  PFZ_STEP_DONE,
		  UINT64_MAX },
		{ "a lost register", { 2, DW_OP_breg3, 0 }, 0, PFZ_STEP_NO_REGISTER },
		{ "by zero", { 3, DW_OP_lit1, DW_OP_lit0, DW_OP_div }, 0, PFZ_STEP_FAILED },
		{ "no operands", { 1, DW_OP_plus }, 0, PFZ_STEP_FAILED },
		{ "endless", { 3, DW_OP_skip, 0xfd, 0xff }, 0, PFZ_STEP_FAILED },
	};
	for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
		struct pfz_unwinder unwinder = at(rows[i].pc);
		uint64_t value = 0;
		enum pfz_step outcome = pfz_unwind_evaluate(
			&unwinder, cursor_of(rows[i].code, sizeof(rows[i].code), false), false,
			&value);
		if (outcome != rows[i].outcome ||
		    (outcome == PFZ_STEP_DONE && value != rows[i].value))
			fail_msg("%s: outcome %d", rows[i].label, outcome);
	}
}

TEST(a_rule_steps_only_outwards_and_inside_the_copy)
{
	static const struct {
		int32_t frame;
		enum pfz_step outcome;
		uint64_t pc;
	} rows[] = {
		{ 8, PFZ_STEP_DONE, 0x11 },
		{ 32, PFZ_STEP_DONE, 0x44 },
		{ 33, PFZ_STEP_OUT_OF_STACK, 0x1000 },
		{ -8, PFZ_STEP_FAILED, 0x1000 },
	};
	for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
		struct pfz_unwinder unwinder = at(0x1000);
		struct pfz_unwind_rule rule = { .cfa_offset = rows[i].frame,
						.return_at = -8,
						.kept_at = { PFZ_NOT_SAVED, PFZ_NOT_SAVED },
						.cfa_register = RSP,
						.kind = PFZ_UNWIND_OFFSETS };
		assert_int_equal(pfz_unwind_by_rule(&unwinder, &rule), rows[i].outcome);
		assert_int_equal(unwinder.pc, rows[i].pc);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(expressions_give_a_value_or_the_reason_for_none),
		cmocka_unit_test(a_rule_steps_only_outwards_and_inside_the_copy),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
