// Finding the frame pointer of a blocked thread, on x86-64.
//
// The kernel tells only such a thread's stack pointer and program counter. Unwinding then stops at
// the first function that finds its caller through the frame pointer, unless a callee has saved
// that. The function's frame record is on the stack, but so are stale records of earlier calls.
// One is accepted only if the code confirms it:
//
// - it lies just where the function's prologue puts it, and returns behind a call; or
// - it returns behind a call of this very function, and so does each record that it leads to,
//   as far as the calls name their targets.
//
// Otherwise the stack stays truncated.
#include <elf.h>

#include "engine/stacks/walk.h"
#include "unwind/calls.h"

#define MAX_LINKS 64 // that are checked above a record

// An address in a function whose file was found.
struct function {
	const struct pfz_object *object;
	uint64_t address, start; // load addresses
	bool has_row;
	struct pfz_row row;
};

// What the instruction before a return address says of the function that is to return there.
enum link {
	LINK_NONE,  // it is no call
	LINK_OTHER, // it calls another function, which may have passed the call on
	LINK_MAYBE, // its target cannot be told
	LINK_CALLS,
};

// Any word of the stack may be asked about, so this makes no site, and names nothing.
static bool find_function(const struct perf_walker *walker, uint64_t pc, bool returns,
			  struct function *function)
{
	struct pfz_place place;
	if (!perf_walk_place(walker, pc, returns, &place) ||
	    place.object->facts.kind != PFZ_OBJECT_FILE)
		return false;
	pfz_object_open(walker->sites.objects, place.object);
	function->object = place.object;
	if (!place.object->binary.runtime || !pfz_place_address(&place, &function->address))
		return false;
	function->has_row = pfz_unwind_row(&place.object->tables, function->address, &function->row,
					   &function->start);
	const struct pfz_symbol *symbol =
		pfz_binary_symbol(&place.object->binary, function->address);
	if (function->start == PFZ_START_UNKNOWN && symbol)
		function->start = symbol->address;
	function->address += returns;
	return true;
}

static bool is_stub_for(const struct pfz_symbol *stub, const struct function *callee)
{
	const struct pfz_symbol *symbol = pfz_binary_symbol(&callee->object->binary, callee->start);
	size_t len = strcspn(stub->name, "@$");
	return symbol && strcspn(symbol->name, "@") == len &&
	       strncmp(symbol->name, stub->name, len) == 0;
}

static enum link link_between(const struct function *caller, const struct function *callee)
{
	const struct pfz_object *object = caller->object;
	uint64_t target;
	enum pfz_call_kind kind = pfz_call_before(object->binary.runtime, caller->address, &target);
	if (kind != PFZ_CALL_DIRECT)
		return kind == PFZ_CALL_NONE ? LINK_NONE : LINK_MAYBE;
	bool together = object == callee->object;
	const struct pfz_symbol *symbol = pfz_binary_symbol(&object->binary, target);
	// A library's function may have several names.
	if (symbol && (symbol->flags & PFZ_SYMBOL_STUB))
		return is_stub_for(symbol, callee) ? LINK_CALLS
		       : together		   ? LINK_OTHER
						   : LINK_MAYBE;
	return together && (target == callee->start ||
			    pfz_function_jumps_to(object->binary.runtime, &object->tables, target,
						  callee->start))
		       ? LINK_CALLS
		       : LINK_OTHER;
}

// Steps `trial` out of `function`, and makes that the caller. Its object is NULL where nothing more
// can be learnt.
static enum link follow(const struct perf_walker *walker, struct pfz_unwinder *trial,
			struct function *function)
{
	struct function callee = *function;
	enum pfz_step step = callee.has_row ? pfz_unwind_by_row(trial, &callee.row)
					    : pfz_unwind_by_frame_pointer(trial);
	function->object = NULL;
	if (step != PFZ_STEP_DONE)
		return step == PFZ_STEP_FAILED && callee.has_row ? LINK_NONE : LINK_MAYBE;
	if (!perf_space_find(walker->job->space, trial->pc - 1))
		return LINK_NONE;
	// No call leads to a signal handler, or from it.
	if (trial->exact || !find_function(walker, trial->pc, true, function) ||
	    (function->has_row && function->row.signal)) {
		function->object = NULL;
		return LINK_MAYBE;
	}
	return link_between(function, &callee);
}

struct verdict {
	enum link own, weakest; // of the record itself, and of those above it
	bool recurses;
};

static struct verdict judge(const struct perf_walker *walker, const struct pfz_unwinder *unwinder,
			    const struct function *function, uint64_t frame, size_t links)
{
	struct verdict verdict = { .own = LINK_NONE, .weakest = LINK_CALLS };
	uint64_t returns_to;
	if (pfz_unwind_read(unwinder, frame + 8, &returns_to) != PFZ_STEP_DONE ||
	    !perf_space_find(walker->job->space, returns_to - 1))
		return verdict;
	struct pfz_unwinder trial = *unwinder;
	struct function next = *function;
	trial.registers[trial.arch->kept[0]] = frame;
	trial.known |= (uint64_t)1 << trial.arch->kept[0];
	verdict.own = follow(walker, &trial, &next);
	verdict.recurses = next.object == function->object && next.start == function->start;
	for (size_t i = 0; i < links && next.object && verdict.weakest > LINK_NONE; i++) {
		enum link link = follow(walker, &trial, &next);
		verdict.weakest = PFZ_MIN(verdict.weakest, link);
	}
	return verdict;
}

// The bytes of the registers that the function has saved below its frame record.
static uint64_t pushed_by(const struct function *function)
{
	int64_t lowest = -16;
	for (size_t i = 0; function->has_row && i < PFZ_REGISTERS; i++)
		if (function->row.saved[i].kind == PFZ_SAVED_AT_OFFSET)
			lowest = PFZ_MIN(lowest, function->row.saved[i].value);
	return (uint64_t)(-16 - lowest);
}

static bool by_prologue(const struct perf_walker *walker, const struct pfz_unwinder *unwinder,
			const struct function *function, uint64_t *frame)
{
	uint64_t reserved;
	if (!pfz_function_reserves(function->object->binary.runtime, function->start,
				   function->address, &reserved))
		return false;
	// A function that makes a call has padded its frame.
	uint64_t size = pushed_by(function) + reserved;
	*frame = unwinder->registers[unwinder->arch->sp] + size + (unwinder->exact ? 0 : size % 16);
	struct verdict verdict = judge(walker, unwinder, function, *frame, 1);
	if (verdict.own == LINK_CALLS)
		return verdict.weakest > LINK_NONE;
	// What the function called earlier has left records that return into it.
	return verdict.own > LINK_NONE && !verdict.recurses && verdict.weakest >= LINK_MAYBE;
}

// The first record that could be the true one decides, for those beyond it are its callers'.
static bool by_search(const struct perf_walker *walker, const struct pfz_unwinder *unwinder,
		      const struct function *function, uint64_t *frame)
{
	uint64_t end = unwinder->stack_start + unwinder->stack.len;
	for (*frame = unwinder->registers[unwinder->arch->sp] + pushed_by(function); *frame < end;
	     *frame += 8) {
		if (judge(walker, unwinder, function, *frame, 0).own < LINK_MAYBE)
			continue;
		struct verdict verdict = judge(walker, unwinder, function, *frame, MAX_LINKS);
		if (verdict.weakest >= LINK_MAYBE)
			return verdict.own == LINK_CALLS;
	}
	return false;
}

bool perf_walk_find_frame(const struct perf_walker *walker, struct pfz_unwinder *unwinder)
{
	const struct pfz_arch *arch = unwinder->arch;
	struct function function;
	uint64_t frame;
	if (arch->machine != EM_X86_64 || pfz_unwind_knows(unwinder, arch->kept[0]) ||
	    !find_function(walker, unwinder->pc, !unwinder->exact, &function) ||
	    function.start == PFZ_START_UNKNOWN ||
	    !(by_prologue(walker, unwinder, &function, &frame) ||
	      by_search(walker, unwinder, &function, &frame)))
		return false;
	unwinder->registers[arch->kept[0]] = frame;
	unwinder->known |= (uint64_t)1 << arch->kept[0];
	return true;
}
