// Where a recording's time went, and what would make the next one better.
//
// Following one remedy must never lead back to an earlier one. So stacks are mended by moving to
// stack dumps and never away from them, but for Go, where it is the other way round.
#include <inttypes.h>
#include <stdio.h>

#include "base/hints.h"
#include "profile/quality.h"
#include "profile/removal.h"

#define FEW_SAMPLES 200

struct advice_list {
	struct pfz_advice *at;
	size_t len;
	uint64_t samples;
};

// Gives the room for the problem's words.
static char *add(struct advice_list *list, const char *key, enum pfz_reason remedy)
{
	list->at[list->len] = (struct pfz_advice){ .key = key, .remedy = pfz_wording(remedy) };
	return list->at[list->len++].problem;
}

#define ADD(list, key, remedy, ...)                                                                \
	snprintf(add(list, key, remedy), sizeof((list)->at->problem), __VA_ARGS__)

static void add_share(struct advice_list *list, const char *key, uint64_t samples,
		      double matters_from, const char *problem, enum pfz_reason remedy)
{
	double share = pfz_percent(samples, list->samples);
	if (share >= matters_from)
		ADD(list, key, remedy, "%.1f%% %s", share, problem);
}

bool pfz_profile_sees_waits(const struct pfz_profile *profile)
{
	for (size_t i = 0; i < profile->events.len; i++) {
		const char *name = pfz_text(profile, profile->events.at[i].name);
		if (pfz_starts_with(name, "wall") || pfz_starts_with(name, "offcpu-time"))
			return true;
	}
	return false;
}

static uint64_t busy_time(const struct pfz_about *about)
{
	return about->figures[PFZ_FIGURE_ON_CPU] + about->figures[PFZ_FIGURE_UNSAMPLED_KERNEL];
}

static uint64_t all_time(const struct pfz_about *about)
{
	return pfz_add_saturating(busy_time(about), about->figures[PFZ_FIGURE_RUNNABLE] +
							    about->figures[PFZ_FIGURE_WAITING]);
}

// A merge adds the figures, so this is the mean of its recordings.
static double time_percent(const struct pfz_about *about, enum pfz_figure figure)
{
	return pfz_percent(about->figures[figure], all_time(about));
}

void pfz_quality_put_times(const struct pfz_about *about, struct pfz_buf *out)
{
	if (!all_time(about))
		return;
	pfz_buf_printf(out, "%.0f%% on a CPU, ", time_percent(about, PFZ_FIGURE_ON_CPU));
	if (about->figures[PFZ_FIGURE_RUNNABLE])
		pfz_buf_printf(out, "%.0f%% queued for one, ",
			       time_percent(about, PFZ_FIGURE_RUNNABLE));
	pfz_buf_printf(out, "%.0f%% waiting, %.0f%% in the kernel but unsampled",
		       time_percent(about, PFZ_FIGURE_WAITING),
		       time_percent(about, PFZ_FIGURE_UNSAMPLED_KERNEL));
}

// What the samples cannot show comes first, for it can make all the rest beside the point.
static void advise_on_time(struct advice_list *list, const struct pfz_profile *profile)
{
	const struct pfz_about *about = &profile->about;
	double waiting = time_percent(about, PFZ_FIGURE_WAITING);
	double in_kernel =
		pfz_percent(about->figures[PFZ_FIGURE_UNSAMPLED_KERNEL], busy_time(about));
	double queued = time_percent(about, PFZ_FIGURE_RUNNABLE);
	// Time in the queue for a CPU depends on the machine's load, and so counts for neither
	// side.
	if (about->figures[PFZ_FIGURE_WAITING] > busy_time(about) &&
	    !pfz_profile_sees_waits(profile))
		ADD(list, "waiting", PFZ_WHY_WAITING,
		    "this program was mostly waiting, for %.0f%% of the time", waiting + queued);
	if (queued >= 10 && pfz_profile_sees_waits(profile))
		ADD(list, "queued", PFZ_WHY_QUEUED,
		    "it was queued for a CPU for %.0f%% of the time, where its callers are seldom known",
		    queued);
	if (in_kernel >= 20 && time_percent(about, PFZ_FIGURE_UNSAMPLED_KERNEL) >= 5)
		ADD(list, "kernel-unsampled", PFZ_WHY_KERNEL_UNSAMPLED,
		    "%.0f%% of its CPU time was in the kernel, which needs root", in_kernel);
	if (about->figures[PFZ_FIGURE_TRACED])
		ADD(list, "ptrace", PFZ_WHY_TRACED,
		    "perf events were refused, so it was sampled through ptrace");
}

static void advise_on_stacks(struct advice_list *list, const uint64_t *figures,
			     enum pfz_runtime runtime)
{
	bool go = runtime == PFZ_RUNTIME_GO, jvm = runtime == PFZ_RUNTIME_JVM;
	uint64_t cut = figures[PFZ_FIGURE_CUT_BY_DUMP];
	uint64_t too_deep = PFZ_MIN(cut, figures[PFZ_FIGURE_CUT_BY_MAX_DUMP]);
	add_share(
		list, "deep-stacks", too_deep, 5,
		"of the stacks are deeper than the largest stack dump, and lack their outer callers",
		go ? PFZ_WHY_GO_CHAINS : PFZ_WHY_DEEP_STACKS);
	add_share(list, "dump-size", cut - too_deep, 1,
		  "of the stacks were cut by the size of the stack dump",
		  go ? PFZ_WHY_GO_CHAINS : PFZ_WHY_DUMP_SIZE);
	add_share(list, "chain-depth", figures[PFZ_FIGURE_CUT_BY_DEPTH], 1,
		  "of the stacks were cut by the limit on a call chain's length",
		  go ? PFZ_WHY_GO_CHAIN_LIMIT : PFZ_WHY_CHAIN_LIMIT);
	add_share(list, "frame-pointers", figures[PFZ_FIGURE_BROKEN_CHAIN], 5,
		  "of the stacks break off in code with no frame pointers",
		  go	? PFZ_WHY_CGO_FRAME_POINTERS
		  : jvm ? PFZ_WHY_JVM_FRAME_POINTERS
			: PFZ_WHY_FRAME_POINTERS);
	add_share(list, "unwind-tables", figures[PFZ_FIGURE_NO_UNWIND_INFO], 5,
		  "of the stacks stop in code with no unwind table at hand",
		  go ? PFZ_WHY_GO_CHAINS : PFZ_WHY_UNWIND_TABLES);
	add_share(list, "jit-frames", figures[PFZ_FIGURE_CUT_IN_JIT], 5,
		  "of the stacks stop in JIT code that keeps no frame pointer",
		  jvm ? PFZ_WHY_JVM_JIT_FRAMES : PFZ_WHY_JIT_FRAMES);
	add_share(list, "call-chains", figures[PFZ_FIGURE_NO_CHAIN], 5,
		  "of the samples have no call chain", go ? PFZ_WHY_GO_CHAINS : PFZ_WHY_NO_CHAINS);
}

static void advise_on_runtimes(struct advice_list *list, const struct pfz_about *about,
			       const struct pfz_quality *quality)
{
	const struct {
		const char *problem;
		enum pfz_reason remedy;
	} rows[PFZ_RUNTIME_COUNT] = {
		[PFZ_RUNTIME_OTHER] = { "of the stacks pass through JIT code with no names",
					PFZ_WHY_JIT_MAP },
		[PFZ_RUNTIME_GO] = { "of the stacks pass through JIT code with no names",
				     PFZ_WHY_JIT_MAP },
		[PFZ_RUNTIME_PYTHON] = { "of the stacks pass through Python functions with no names",
					 PFZ_WHY_PYTHON_NAMES },
		[PFZ_RUNTIME_OLD_PYTHON] = { "of the stacks pass through Python functions with no names",
					     PFZ_WHY_OLD_PYTHON_NAMES },
		[PFZ_RUNTIME_NODE] = { "of the stacks pass through JavaScript functions with no names",
				       PFZ_WHY_NODE_NAMES },
		[PFZ_RUNTIME_DOTNET] = { "of the stacks pass through .NET methods with no names",
					 PFZ_WHY_DOTNET_NAMES },
		[PFZ_RUNTIME_JVM] = { "of the stacks pass through Java methods with no names",
				      about->own_recording ? PFZ_WHY_JVM_NAMES_OWN
							   : PFZ_WHY_JVM_NAMES },
	};
	// Where the policy took the names, the runtime has done its part.
	if (about->removed & PFZ_REMOVAL_BIT(PFZ_REMOVED_JIT_NAMES))
		return;
	for (size_t i = 0; i < PFZ_RUNTIME_COUNT; i++)
		add_share(list, "jit-names", quality->nameless[i], 5, rows[i].problem,
			  rows[i].remedy);
}

static void advise_on_files(struct advice_list *list, const struct pfz_about *about,
			    const struct pfz_quality *quality)
{
	bool unreadable = about->figures[PFZ_FIGURE_UNREADABLE_FILES];
	uint64_t unverified = about->figures[PFZ_FIGURE_UNVERIFIED_FILES];
	add_share(list, "replaced", quality->replaced, 1,
		  "of the stacks pass through a binary that was replaced after it was loaded",
		  PFZ_WHY_REPLACED);
	add_share(
		list, "missing-files", quality->missing, 5,
		unreadable
			? "of the stacks pass through a binary that could not be opened or found"
			: "of the stacks pass through a binary or kernel whose symbols were not found",
		unreadable ? PFZ_WHY_UNREADABLE_FILES : PFZ_WHY_MISSING_FILES);
	add_share(list, "debug-symbols", quality->stripped, 5,
		  "of the samples are in code with no debug symbols",
		  quality->nameable > quality->stripped / 2 ? PFZ_WHY_STRIPPED
							    : PFZ_WHY_NOTHING_TO_NAME);
	if (unverified)
		ADD(list, "unverified-files",
		    about->own_recording ? PFZ_WHY_UNVERIFIED_OWN : PFZ_WHY_UNVERIFIED,
		    "names come from %" PRIu64 " file%s that could not be verified as what ran",
		    unverified, unverified == 1 ? "" : "s");
}

size_t pfz_quality_advise(const struct pfz_profile *profile, const struct pfz_quality *quality,
			  struct pfz_advice advice[PFZ_MAX_ADVICE])
{
	const struct pfz_about *about = &profile->about;
	struct advice_list list = { .at = advice, .samples = quality->samples };
	advise_on_time(&list, profile);
	bool lost = pfz_lost_percent(quality) >= 0.5;
	if (lost)
		ADD(&list, "lost", about->own_recording ? PFZ_WHY_LOST_OWN : PFZ_WHY_LOST,
		    "%.1f%% of the samples were lost while recording", pfz_lost_percent(quality));
	advise_on_stacks(&list, about->figures, quality->most_truncated);
	advise_on_runtimes(&list, about, quality);
	advise_on_files(&list, about, quality);
	if (about->figures[PFZ_FIGURE_CUT_INPUTS])
		ADD(&list, "cut-input",
		    about->own_recording ? PFZ_WHY_CUT_INPUT_OWN
		    : about->imported	 ? PFZ_WHY_CUT_INPUT_IMPORTED
					 : PFZ_WHY_CUT_INPUT,
		    "the recording was killed or cut short");
	if (list.samples < FEW_SAMPLES && !about->approximate)
		ADD(&list, "few-samples",
		    lost	      ? PFZ_WHY_FEW_SAMPLES_KEPT
		    : about->imported ? PFZ_WHY_FEW_SAMPLES_IMPORTED
				      : PFZ_WHY_FEW_SAMPLES,
		    "only %" PRIu64 " sample%s, so the shares are rough", list.samples,
		    list.samples == 1 ? "" : "s");
	return list.len;
}
