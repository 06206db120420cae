#include "unwind/unwind.h"

#define BIT(number) ((uint64_t)1 << (number))

static bool reduce(struct pfz_saved location, int16_t *offset)
{
	*offset = PFZ_NOT_SAVED;
	if (location.kind != PFZ_SAVED_AT_OFFSET)
		return location.kind == PFZ_SAVED_SAME;
	*offset = (int16_t)location.value;
	return location.value == *offset && location.value != PFZ_NOT_SAVED;
}

struct pfz_unwind_rule pfz_unwind_rule_of(const struct pfz_arch *arch, const struct pfz_row *row)
{
	struct pfz_saved returns = row->saved[row->return_column], sp = row->saved[arch->sp];
	struct pfz_unwind_rule rule = { .cfa_offset = row->cfa.value,
					.cfa_register = (uint8_t)row->cfa_register };
	bool simple =
		row->cfa.kind == PFZ_SAVED_IS_OFFSET && row->cfa_register < PFZ_REGISTERS &&
		(sp.kind == PFZ_SAVED_SAME || (sp.kind == PFZ_SAVED_IS_OFFSET && !sp.value)) &&
		row->return_column != arch->sp && reduce(returns, &rule.return_at) &&
		(rule.return_at != PFZ_NOT_SAVED || row->return_column == arch->link);
	for (size_t i = 0; i < PFZ_KEPT; i++)
		simple = simple && reduce(row->saved[arch->kept[i]], &rule.kept_at[i]);
	rule.kind = returns.kind == PFZ_SAVED_UNDEFINED ? PFZ_UNWIND_END
		    : row->signal			? PFZ_UNWIND_SIGNAL
		    : simple				? PFZ_UNWIND_OFFSETS
							: PFZ_UNWIND_ROW;
	return rule;
}

void pfz_unwind_entry_row(const struct pfz_arch *arch, struct pfz_row *row)
{
	*row = (struct pfz_row){ .cfa = { PFZ_SAVED_IS_OFFSET, 0 },
				 .cfa_register = arch->sp,
				 .return_column = arch->link };
	if (arch->link != PFZ_NO_REGISTER)
		return;
	row->cfa.value = arch->word;
	row->return_column = arch->pc;
	row->saved[arch->pc] = (struct pfz_saved){ PFZ_SAVED_AT_OFFSET, -arch->word };
}

bool pfz_unwind_signal_row(const struct pfz_arch *arch, struct pfz_row *row)
{
	*row = (struct pfz_row){ .cfa = { PFZ_SAVED_IS_OFFSET, arch->signal_registers },
				 .cfa_register = arch->sp,
				 .return_column = arch->pc,
				 .signal = true };
	for (int i = 0; i < arch->register_count; i++)
		row->saved[i] = (struct pfz_saved){ PFZ_SAVED_AT_OFFSET, i * arch->word };
	return arch->signal_registers;
}

static uint64_t wrap(const struct pfz_unwinder *unwinder, uint64_t address)
{
	return unwinder->arch->word == 4 ? (uint32_t)address : address;
}

// Where the stack pointer is only a bound, a frame that keeps a record is found through that.
static uint64_t frame_address(const struct pfz_unwinder *unwinder, unsigned base, int32_t offset,
			      int32_t record_at)
{
	const struct pfz_arch *arch = unwinder->arch;
	if (unwinder->sp_unsure && base == arch->sp && record_at != PFZ_NOT_SAVED &&
	    pfz_unwind_knows(unwinder, arch->kept[0]))
		return unwinder->registers[arch->kept[0]] - (uint64_t)record_at;
	return wrap(unwinder, unwinder->registers[base] + (uint64_t)offset);
}

// A stack grows down, and only an interrupted function can have no frame at all.
static bool moves_outwards(const struct pfz_unwinder *unwinder, uint64_t sp)
{
	uint64_t now = unwinder->registers[unwinder->arch->sp];
	return sp > now || (sp == now && unwinder->exact);
}

static enum pfz_step arrive(struct pfz_unwinder *unwinder, uint64_t pc, uint64_t sp, uint64_t known)
{
	const struct pfz_arch *arch = unwinder->arch;
	unwinder->pc = unwinder->registers[arch->pc] = pc & unwinder->address_mask;
	unwinder->registers[arch->sp] = sp;
	unwinder->known = known | BIT(arch->sp) | BIT(arch->pc);
	unwinder->exact = unwinder->sp_unsure = false;
	return PFZ_STEP_DONE;
}

// In an epilogue a rule may still point at a slot that was popped: the register has the value
// again.
static bool was_popped(const struct pfz_unwinder *unwinder, uint64_t slot)
{
	return unwinder->exact && slot < unwinder->stack_start;
}

enum pfz_step pfz_unwind_by_rule(struct pfz_unwinder *unwinder, const struct pfz_unwind_rule *rule)
{
	const struct pfz_arch *arch = unwinder->arch;
	if (!pfz_unwind_knows(unwinder, rule->cfa_register))
		return PFZ_STEP_NO_REGISTER;
	uint64_t cfa =
		frame_address(unwinder, rule->cfa_register, rule->cfa_offset, rule->kept_at[0]);
	uint64_t slot = wrap(unwinder, cfa + (uint64_t)rule->return_at), pc;
	if (!moves_outwards(unwinder, cfa))
		return PFZ_STEP_FAILED;
	if (rule->return_at == PFZ_NOT_SAVED || was_popped(unwinder, slot)) {
		if (!unwinder->exact || !pfz_unwind_knows(unwinder, arch->link))
			return PFZ_STEP_FAILED;
		pc = unwinder->registers[arch->link];
	} else {
		enum pfz_step step = pfz_unwind_read(unwinder, slot, &pc);
		if (step != PFZ_STEP_DONE)
			return step;
	}
	if (!pc)
		return PFZ_STEP_END;
	uint64_t known = 0;
	for (size_t i = 0; i < PFZ_KEPT; i++) {
		slot = wrap(unwinder, cfa + (uint64_t)rule->kept_at[i]);
		if (rule->kept_at[i] == PFZ_NOT_SAVED || was_popped(unwinder, slot))
			known |= unwinder->known & BIT(arch->kept[i]);
		else if (pfz_unwind_read(unwinder, slot, &unwinder->registers[arch->kept[i]]) ==
			 PFZ_STEP_DONE)
			known |= BIT(arch->kept[i]);
	}
	return arrive(unwinder, pc, cfa, known);
}

static enum pfz_step evaluate(const struct pfz_unwinder *unwinder, const struct pfz_row *row,
			      int32_t at, bool pushed, uint64_t *value)
{
	struct cursor code = row->section;
	cursor_seek(&code, (uint64_t)at);
	return pfz_unwind_evaluate(unwinder, code, pushed, value);
}

static enum pfz_step copy_register(const struct pfz_unwinder *unwinder, uint64_t number,
				   uint64_t *value)
{
	if (!pfz_unwind_knows(unwinder, number))
		return PFZ_STEP_NO_REGISTER;
	*value = unwinder->registers[number];
	return PFZ_STEP_DONE;
}

static enum pfz_step restore(const struct pfz_unwinder *unwinder, const struct pfz_row *row,
			     unsigned column, uint64_t cfa, uint64_t *value)
{
	struct pfz_saved location = row->saved[column];
	*value = cfa;
	switch (location.kind) {
	case PFZ_SAVED_SAME:
		return column == unwinder->arch->sp ? PFZ_STEP_DONE
						    : copy_register(unwinder, column, value);
	case PFZ_SAVED_IN_REGISTER:
		return copy_register(unwinder, (uint64_t)location.value, value);
	case PFZ_SAVED_IS_OFFSET:
	case PFZ_SAVED_AT_OFFSET:
		*value = wrap(unwinder, cfa + (uint64_t)location.value);
		break;
	case PFZ_SAVED_IS_EXPRESSION:
	case PFZ_SAVED_AT_EXPRESSION: {
		enum pfz_step step = evaluate(unwinder, row, location.value, true, value);
		if (step != PFZ_STEP_DONE)
			return step;
		break;
	}
	default:
		return PFZ_STEP_FAILED;
	}
	if (location.kind == PFZ_SAVED_IS_OFFSET || location.kind == PFZ_SAVED_IS_EXPRESSION)
		return PFZ_STEP_DONE;
	if (!was_popped(unwinder, *value))
		return pfz_unwind_read(unwinder, *value, value);
	// A return address that was popped can only be in the link register.
	return copy_register(unwinder, column == row->return_column ? unwinder->arch->link : column,
			     value);
}

static enum pfz_step find_cfa(const struct pfz_unwinder *unwinder, const struct pfz_row *row,
			      uint64_t *cfa)
{
	if (row->cfa.kind == PFZ_SAVED_IS_EXPRESSION)
		return evaluate(unwinder, row, row->cfa.value, false, cfa);
	if (!pfz_unwind_knows(unwinder, row->cfa_register))
		return PFZ_STEP_NO_REGISTER;
	struct pfz_saved record = row->saved[unwinder->arch->kept[0]];
	bool has_record = record.kind == PFZ_SAVED_AT_OFFSET && !row->signal;
	*cfa = frame_address(unwinder, row->cfa_register, row->cfa.value,
			     has_record ? record.value : PFZ_NOT_SAVED);
	return PFZ_STEP_DONE;
}

enum pfz_step pfz_unwind_by_row(struct pfz_unwinder *unwinder, const struct pfz_row *row)
{
	const struct pfz_arch *arch = unwinder->arch;
	enum pfz_saved_kind returns = row->saved[row->return_column].kind;
	if (returns == PFZ_SAVED_UNDEFINED)
		return PFZ_STEP_END;
	if (row->return_column >= arch->register_count ||
	    (returns == PFZ_SAVED_SAME && (!unwinder->exact || row->return_column != arch->link)))
		return PFZ_STEP_FAILED;
	uint64_t cfa = 0, restored[PFZ_REGISTERS] = { 0 }, known = 0;
	enum pfz_step step = find_cfa(unwinder, row, &cfa);
	if (step != PFZ_STEP_DONE)
		return step;
	for (unsigned column = 0; column < arch->register_count; column++) {
		step = restore(unwinder, row, column, cfa, &restored[column]);
		if (step == PFZ_STEP_DONE)
			known |= BIT(column);
		else if (column == row->return_column || column == arch->sp)
			return step;
	}
	// A signal may have been handled on another stack.
	if (!row->signal && !moves_outwards(unwinder, restored[arch->sp]))
		return PFZ_STEP_FAILED;
	if (!restored[row->return_column])
		return PFZ_STEP_END;
	memcpy(unwinder->registers, restored, sizeof(restored));
	arrive(unwinder, restored[row->return_column], restored[arch->sp], known);
	unwinder->exact = row->signal;
	return PFZ_STEP_DONE;
}

enum pfz_step pfz_unwind_by_frame_pointer(struct pfz_unwinder *unwinder)
{
	const struct pfz_arch *arch = unwinder->arch;
	uint64_t record = unwinder->registers[arch->kept[0]], outer, pc;
	if (!pfz_unwind_knows(unwinder, arch->kept[0]) || record < unwinder->registers[arch->sp] ||
	    record % arch->word)
		return PFZ_STEP_FAILED;
	enum pfz_step step = pfz_unwind_read(unwinder, record + arch->word, &pc);
	if (step != PFZ_STEP_DONE || pfz_unwind_read(unwinder, record, &outer) != PFZ_STEP_DONE)
		return step == PFZ_STEP_DONE ? PFZ_STEP_FAILED : step;
	unwinder->registers[arch->kept[0]] = outer;
	arrive(unwinder, pc, record + 2ULL * arch->word, BIT(arch->kept[0]));
	unwinder->sp_unsure = !arch->record_ends_frame;
	return PFZ_STEP_DONE;
}
