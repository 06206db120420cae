// The start of a powerpc user chain.
//
// The kernel cannot tell where the sampled function has its return address. So after the pc it
// writes both the link register and the word that the function would have saved. The unwind table
// tells which of the two is stale.
#include "engine/stacks/walk.h"

#define STACK_POINTER 1 // as DWARF numbers it

enum stale_word {
	STALE_NONE,
	STALE_LINK,
	STALE_SAVED,
};

static enum stale_word judge_by_row(const struct pfz_row *row)
{
	enum pfz_saved_kind kind = row->saved[row->return_column].kind;
	if (kind != PFZ_SAVED_SAME && kind != PFZ_SAVED_IN_REGISTER)
		return STALE_LINK;
	// With no frame of its own, the word is the one that its caller saved.
	bool frameless = row->cfa.kind != PFZ_SAVED_IS_EXPRESSION &&
			 row->cfa_register == STACK_POINTER && !row->cfa.value;
	return frameless ? STALE_NONE : STALE_SAVED;
}

// With no table, a link register is stale if it repeats the saved word, or leads back into the
// sampled function.
static enum stale_word judge_by_words(const struct perf_walker *walker, uint64_t pc,
				      const struct pfz_place *leaf, struct cursor rest)
{
	uint64_t link = cursor_u64(&rest), address;
	struct pfz_place caller;
	if (link == cursor_u64(&rest) || !perf_walk_place(walker, link, true, &caller))
		return STALE_LINK;
	const struct pfz_symbol *symbol =
		caller.object == leaf->object && pfz_place_address(leaf, &address)
			? pfz_binary_symbol(&leaf->object->binary, address)
			: NULL;
	return symbol && (symbol->flags & PFZ_SYMBOL_SIZED) &&
			       address + (link - 1 - pc) - symbol->address < symbol->size
		       ? STALE_LINK
		       : STALE_NONE;
}

static enum stale_word find_stale(const struct perf_walker *walker, uint64_t pc, struct cursor rest)
{
	struct pfz_place leaf;
	if (cursor_left(&rest) < 16 || !perf_walk_place(walker, pc, false, &leaf))
		return STALE_NONE;
	// A recording that was killed does not name its architecture.
	const struct pfz_elf *elf = pfz_binary_any(&leaf.object->binary);
	bool native = elf && (elf->header.e_machine == EM_PPC64 || elf->header.e_machine == EM_PPC);
	struct pfz_row row;
	if (native && pfz_place_row(&leaf, walker->sample.time, &row))
		return judge_by_row(&row);
	return native || walker->constants->powerpc ? judge_by_words(walker, pc, &leaf, rest)
						    : STALE_NONE;
}

const struct pfz_site *perf_walk_powerpc_link(struct perf_walker *walker, uint64_t pc,
					      struct cursor *rest)
{
	enum stale_word stale = find_stale(walker, pc, *rest);
	if (stale == STALE_NONE)
		return NULL;
	struct cursor after = *rest;
	uint64_t link = cursor_u64(&after);
	const struct pfz_site *caller =
		stale == STALE_SAVED ? perf_walk_find(walker, link, true) : NULL;
	if (caller || stale == STALE_LINK)
		cursor_take(rest, caller ? 16 : 8);
	return caller;
}
