// The DWARF expressions that unwind tables use: for the PLT, signal frames and realigned stacks.
#include <dwarf.h>

#include "unwind/unwind.h"

#define MAX_STACK 32
#define MAX_STEPS 256

struct evaluation {
	const struct pfz_unwinder *unwinder;
	struct cursor code;
	uint64_t stack[MAX_STACK];
	unsigned depth;
	enum pfz_step outcome;
};

static void fail(struct evaluation *run, enum pfz_step outcome)
{
	if (run->outcome == PFZ_STEP_DONE)
		run->outcome = outcome;
}

static void push(struct evaluation *run, uint64_t value)
{
	if (run->depth == MAX_STACK)
		fail(run, PFZ_STEP_FAILED);
	else
		run->stack[run->depth++] = run->unwinder->arch->word == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct evaluation *run, unsigned below)
{
	if (below < run->depth)
		return run->stack[run->depth - 1 - below];
	fail(run, PFZ_STEP_FAILED);
	return 0;
}

static uint64_t pop(struct evaluation *run)
{
	uint64_t value = peek(run, 0);
	run->depth -= run->depth > 0;
	return value;
}

static int64_t as_signed(const struct evaluation *run, uint64_t value)
{
	return run->unwinder->arch->word == 4 ? (int32_t)value : (int64_t)value;
}

static void push_register(struct evaluation *run, uint64_t number)
{
	uint64_t offset = (uint64_t)cursor_sleb(&run->code);
	if (pfz_unwind_knows(run->unwinder, number))
		push(run, run->unwinder->registers[number] + offset);
	else
		fail(run, PFZ_STEP_NO_REGISTER);
}

// DW_OP_const1u to DW_OP_consts come in pairs, unsigned and then signed.
static uint64_t constant(struct cursor *code, uint8_t opcode)
{
	bool sign = (opcode - DW_OP_const1u) & 1;
	switch (opcode - sign) {
	case DW_OP_const1u:
		return sign ? (uint64_t)(int8_t)cursor_u8(code) : cursor_u8(code);
	case DW_OP_const2u:
		return sign ? (uint64_t)(int16_t)cursor_u16(code) : cursor_u16(code);
	case DW_OP_const4u:
		return sign ? (uint64_t)(int32_t)cursor_u32(code) : cursor_u32(code);
	case DW_OP_const8u:
		return cursor_u64(code);
	default:
		return cursor_leb(code, sign);
	}
}

static uint64_t binary(struct evaluation *run, uint8_t opcode)
{
	uint64_t b = pop(run), a = pop(run);
	int64_t left = as_signed(run, a), right = as_signed(run, b);
	switch (opcode) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)(left >> PFZ_MIN(b, 63));
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return left < right;
	case DW_OP_le:
		return left <= right;
	case DW_OP_gt:
		return left > right;
	case DW_OP_ge:
		return left >= right;
	default:
		break;
	}
	if (opcode == DW_OP_mod && b)
		return a % b;
	if (opcode == DW_OP_div && right)
		return right == -1 ? -a : (uint64_t)(left / right);
	fail(run, PFZ_STEP_FAILED);
	return 0;
}

// Moves the top of the stack down, to be the last of the top `count`.
static void rotate(struct evaluation *run, unsigned count)
{
	uint64_t top = peek(run, 0);
	if (run->depth < count) {
		fail(run, PFZ_STEP_FAILED);
		return;
	}
	uint64_t *first = &run->stack[run->depth - count];
	memmove(first + 1, first, (count - 1) * sizeof(*first));
	*first = top;
}

static void run_other(struct evaluation *run, uint8_t opcode)
{
	struct cursor *code = &run->code;
	uint64_t value = 0;
	switch (opcode) {
	case DW_OP_nop:
		break;
	case DW_OP_bregx:
		push_register(run, cursor_uleb(code));
		break;
	case DW_OP_deref:
		fail(run, pfz_unwind_read(run->unwinder, pop(run), &value));
		push(run, value);
		break;
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		push(run, peek(run, opcode == DW_OP_pick ? cursor_u8(code) : opcode == DW_OP_over));
		break;
	case DW_OP_drop:
		pop(run);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(run, opcode == DW_OP_swap ? 2 : 3);
		break;
	case DW_OP_abs:
	case DW_OP_neg:
		value = pop(run);
		push(run, opcode == DW_OP_neg || as_signed(run, value) < 0 ? -value : value);
		break;
	case DW_OP_not:
		push(run, ~pop(run));
		break;
	case DW_OP_plus_uconst:
		push(run, pop(run) + cursor_uleb(code));
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		value = (uint64_t)(int16_t)cursor_u16(code);
		if (opcode == DW_OP_skip || pop(run))
			cursor_seek(code, code->pos + value);
		break;
	default:
		push(run, binary(run, opcode));
	}
}

enum pfz_step pfz_unwind_evaluate(const struct pfz_unwinder *unwinder, struct cursor code,
				  bool pushed, uint64_t *value)
{
	struct evaluation run = { .unwinder = unwinder,
				  .code = cursor_split(&code, cursor_uleb(&code)) };
	if (pushed)
		push(&run, *value);
	for (unsigned steps = 0; cursor_left(&run.code) && run.outcome == PFZ_STEP_DONE; steps++) {
		uint8_t opcode = cursor_u8(&run.code);
		if (steps == MAX_STEPS)
			fail(&run, PFZ_STEP_FAILED);
		else if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31)
			push(&run, (uint64_t)opcode - DW_OP_lit0);
		else if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31)
			push_register(&run, (uint64_t)opcode - DW_OP_breg0);
		else if (opcode >= DW_OP_const1u && opcode <= DW_OP_consts)
			push(&run, constant(&run.code, opcode));
		else
			run_other(&run, opcode);
	}
	*value = pop(&run);
	return run.code.bad ? PFZ_STEP_FAILED : run.outcome;
}
