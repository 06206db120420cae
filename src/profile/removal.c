#include "profile/removal.h"

const struct pfz_removal_text pfz_removals[PFZ_REMOVED_COUNT] = {
	[PFZ_REMOVED_PARAMETERS] = { "parameters", "parameter lists" },
	[PFZ_REMOVED_TEMPLATE_LITERALS] = { "template-literals", "literal template arguments" },
	[PFZ_REMOVED_TEMPLATE_ARGUMENTS] = { "template-arguments", "template arguments" },
	[PFZ_REMOVED_PSEUDONYMS] = { "pseudonyms", "names behind pseudonyms" },
	[PFZ_REMOVED_FUNCTION_STARTS] = { "function-starts", "the starts of unnamed functions" },
	[PFZ_REMOVED_BUILD_IDS] = { "build-ids", "build-ids" },
	[PFZ_REMOVED_KERNEL_NAMES] = { "kernel-names", "kernel function names" },
	[PFZ_REMOVED_BPF_NAMES] = { "bpf-names", "BPF program names" },
	[PFZ_REMOVED_JIT_NAMES] = { "jit-names", "JIT names" },
	[PFZ_REMOVED_JIT_SOURCES] = { "jit-sources", "paths and source text in JIT names" },
	[PFZ_REMOVED_THREAD_NAMES] = { "thread-names", "thread names" },
	[PFZ_REMOVED_PROGRAM_NAMES] = { "program-names", "program names" },
	[PFZ_REMOVED_OTHER_PROGRAMS] = { "other-programs", "other programs on the machine" },
	[PFZ_REMOVED_RARE_STACKS] = { "rare-stacks", "rare stacks" },
	[PFZ_REMOVED_RECURSION] = { "recursion", "recursion" },
	[PFZ_REMOVED_EVENT_NAMES] = { "event-names", "probe and custom event names" },
	[PFZ_REMOVED_PERIODS] = { "periods", "periods" },
	[PFZ_REMOVED_EXACT_AMOUNTS] = { "exact-amounts", "exact sizes and waits" },
	[PFZ_REMOVED_RUN_DETAILS] = { "run-details", "details of the run" },
	[PFZ_REMOVED_PRIVATE_TEXT] = { "private-text",
				       "paths, addresses and private words inside names" },
	[PFZ_REMOVED_HIDDEN_FRAMES] = { "hidden-frames", "frames that a rule hid" },
	[PFZ_REMOVED_FOLDED_CALLS] = { "folded-calls", "calls that a rule folded" },
	[PFZ_REMOVED_DROPPED_STACKS] = { "dropped-stacks", "stacks that a rule dropped" },
	[PFZ_REMOVED_ODD_TEXT] = { "odd-text", "text in imported names that is no identifier" },
	[PFZ_REMOVED_NOTE] = { "note", "the note of an earlier bundle" },
	[PFZ_REMOVED_LOCATIONS] = { "places", "lines and offsets in functions" },
};

uint64_t pfz_removals_to_tell(const struct pfz_profile *profile, uint64_t removed)
{
	for (size_t i = 0; i < profile->modules.len; i++)
		if (profile->modules.at[i].build_id != PFZ_NO_TEXT)
			return removed & ~PFZ_REMOVAL_BIT(PFZ_REMOVED_BUILD_IDS);
	return removed;
}
