// The usual step of unwinding, cut down to what fits in the processor's registers: from one return
// address to the next, with 64-bit words in our own byte order. It gives what pfz_unwind_by_rule()
// gives, or declines. Saved registers are read only once they are needed, which most never are.
#ifndef PFZ_UNWIND_STRIDE_H
#define PFZ_UNWIND_STRIDE_H

#include "unwind/unwind.h"

struct pfz_stride {
	uint64_t pc, sp;
	const uint8_t *kept[PFZ_KEPT]; // where each value lies, or NULL where it is not known
	const uint8_t *stack;
	uint64_t stack_start, last_offset, address_mask;
	uint8_t sp_number, fp_number;
};

static inline uint64_t pfz_stride_word(const uint8_t *at)
{
	uint64_t word;
	memcpy(&word, at, sizeof(word));
	return word;
}

// False where the unwinder's state needs the general steps.
static inline bool pfz_stride_begin(struct pfz_stride *stride, const struct pfz_unwinder *from)
{
	const struct pfz_arch *arch = from->arch;
	*stride = (struct pfz_stride){ .pc = from->pc,
				       .sp = from->registers[arch->sp],
				       .stack = from->stack.base,
				       .stack_start = from->stack_start,
				       .last_offset = from->stack.len - sizeof(uint64_t),
				       .address_mask = from->address_mask,
				       .sp_number = arch->sp,
				       .fp_number = arch->kept[0] };
	for (size_t i = 0; i < PFZ_KEPT; i++)
		if (pfz_unwind_knows(from, arch->kept[i]))
			stride->kept[i] = (const uint8_t *)&from->registers[arch->kept[i]];
	return !from->exact && !from->sp_unsure && arch->word == sizeof(uint64_t) &&
	       from->stack.big == PFZ_HOST_IS_BIG && from->stack.len >= sizeof(uint64_t);
}

// A step comes in two halves, so that a caller can do other work while its return address is
// fetched from memory.
struct pfz_stride_plan {
	uint64_t cfa;
	const uint8_t *returns_to; // NULL for a step that is not the usual one
	bool out_of_stack;	   // it would be, but the return address lies past the stack's copy
};

static inline struct pfz_stride_plan pfz_stride_plan(const struct pfz_stride *stride,
						     const struct pfz_unwind_rule *rule)
{
	const struct pfz_stride_plan unusual = { 0 };
	uint64_t cfa = stride->sp;
	if (rule->cfa_register != stride->sp_number) {
		if (rule->cfa_register != stride->fp_number || !stride->kept[0])
			return unusual;
		cfa = pfz_stride_word(stride->kept[0]);
	}
	cfa += (uint64_t)rule->cfa_offset;
	if (rule->kind != PFZ_UNWIND_OFFSETS || rule->return_at == PFZ_NOT_SAVED ||
	    cfa <= stride->sp)
		return unusual;
	uint64_t slot = cfa - stride->stack_start + (uint64_t)rule->return_at;
	if (slot <= stride->last_offset)
		return (struct pfz_stride_plan){ cfa, stride->stack + slot };
	bool is_near = pfz_unwind_beyond(slot) == PFZ_STEP_OUT_OF_STACK;
	return (struct pfz_stride_plan){ .out_of_stack = is_near };
}

// Moves the stack pointer to the caller's frame, and with it the first `kept` of the kept
// registers. A caller that only takes more strides needs just one, the frame pointer.
static inline void pfz_stride_move(struct pfz_stride *stride, const struct pfz_unwind_rule *rule,
				   uint64_t cfa, size_t kept)
{
	for (size_t i = 0; i < kept; i++) {
		uint64_t slot = cfa - stride->stack_start + (uint64_t)rule->kept_at[i];
		const uint8_t *saved = slot <= stride->last_offset ? stride->stack + slot : NULL;
		stride->kept[i] = rule->kept_at[i] == PFZ_NOT_SAVED ? stride->kept[i] : saved;
	}
	stride->sp = cfa;
}

// Both halves. False, with nothing changed, for a step that is not the usual one.
static inline bool pfz_stride_step(struct pfz_stride *stride, const struct pfz_unwind_rule *rule)
{
	struct pfz_stride_plan plan = pfz_stride_plan(stride, rule);
	uint64_t pc = plan.returns_to ? pfz_stride_word(plan.returns_to) : 0;
	if (!pc)
		return false;
	pfz_stride_move(stride, rule, plan.cfa, PFZ_KEPT);
	stride->pc = pc & stride->address_mask;
	return true;
}

// Brings the unwinder to where the stride has come.
static inline void pfz_stride_end(const struct pfz_stride *stride, struct pfz_unwinder *to)
{
	const struct pfz_arch *arch = to->arch;
	if (stride->sp == to->registers[arch->sp])
		return;
	to->pc = to->registers[arch->pc] = stride->pc;
	to->registers[arch->sp] = stride->sp;
	to->known = (uint64_t)1 << arch->pc | (uint64_t)1 << arch->sp;
	for (size_t i = 0; i < PFZ_KEPT; i++) {
		if (!stride->kept[i])
			continue;
		to->registers[arch->kept[i]] = pfz_stride_word(stride->kept[i]);
		to->known |= (uint64_t)1 << arch->kept[i];
	}
}

#endif
