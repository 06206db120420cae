#include "profile/about.h"

const char *const pfz_figure_keys[PFZ_FIGURE_COUNT] = {
	[PFZ_FIGURE_LOST] = "lost",
	[PFZ_FIGURE_CUT_BY_DUMP] = "cut_by_dump_size",
	[PFZ_FIGURE_CUT_BY_DEPTH] = "cut_by_max_depth",
	[PFZ_FIGURE_BROKEN_CHAIN] = "broken_chains",
	[PFZ_FIGURE_NO_UNWIND_INFO] = "no_unwind_info",
	[PFZ_FIGURE_NO_CHAIN] = "no_call_chain",
	[PFZ_FIGURE_CUT_INPUTS] = "cut_inputs",
	[PFZ_FIGURE_SKIPPED_LINES] = "skipped_lines",
	[PFZ_FIGURE_CUT_IN_JIT] = "cut_in_jit_code",
	[PFZ_FIGURE_UNVERIFIED_FILES] = "unverified_files",
	[PFZ_FIGURE_UNREADABLE_FILES] = "unreadable_files",
	[PFZ_FIGURE_ON_CPU] = "time_on_cpu",
	[PFZ_FIGURE_RUNNABLE] = "time_runnable",
	[PFZ_FIGURE_WAITING] = "time_waiting",
	[PFZ_FIGURE_UNSAMPLED_KERNEL] = "time_unsampled",
	[PFZ_FIGURE_TRACED] = "traced_inputs",
	[PFZ_FIGURE_CUT_BY_MAX_DUMP] = "cut_by_max_dump",
};
