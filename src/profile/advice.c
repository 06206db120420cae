// Where a recording's time went, and what would make the next one better.
//
// Following one remedy must never lead back to an earlier one. So stacks are mended by moving to
// stack dumps and never away from them, but for Go, where it is the other way round.
#include <inttypes.h>
#include <stdio.h>

#include "profile/quality.h"
#include "profile/removal.h"

#define FEW_SAMPLES 200

struct advice_list {
	struct pfz_advice *at;
	size_t len;
	uint64_t samples;
};

// Gives the room for the problem's words.
static char *add(struct advice_list *list, const char *key, const char *remedy)
{
	list->at[list->len] = (struct pfz_advice){ .key = key, .remedy = remedy };
	return list->at[list->len++].problem;
}

#define ADD(list, key, remedy, ...)                                                                \
	snprintf(add(list, key, remedy), sizeof((list)->at->problem), __VA_ARGS__)

static void add_share(struct advice_list *list, const char *key, uint64_t samples,
		      double matters_from, const char *problem, const char *remedy)
{
	double share = pfz_percent(samples, list->samples);
	if (share >= matters_from)
		ADD(list, key, remedy, "%.1f%% %s", share, problem);
}

bool pfz_profile_sees_waits(const struct pfz_profile *profile)
{
	for (size_t i = 0; i < profile->events.len; i++)
		if (profile->events.at[i].kind == PFZ_EVENT_WALL ||
		    profile->events.at[i].kind == PFZ_EVENT_OFF_CPU)
			return true;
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
		ADD(list, "waiting", "record with --wall to see where it waits",
		    "this program was mostly waiting, for %.0f%% of the time", waiting + queued);
	if (queued >= 10 && pfz_profile_sees_waits(profile))
		ADD(list, "queued", "give it more CPUs, or record while the machine is less busy",
		    "it was queued for a CPU for %.0f%% of the time, where its callers are seldom known",
		    queued);
	if (in_kernel >= 20 && time_percent(about, PFZ_FIGURE_UNSAMPLED_KERNEL) >= 5)
		ADD(list, "kernel-unsampled", "to see where, run pfbundle --record with sudo",
		    "%.0f%% of its CPU time was in the kernel, which needs root", in_kernel);
	if (about->figures[PFZ_FIGURE_TRACED])
		ADD(list, "ptrace",
		    "short calls and short-lived processes may be missed; root, or --cap-add PERFMON in a container, allows perf events",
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
		go ? "record with --call-graph fp, for Go keeps frame pointers"
		   : "if all the code keeps frame pointers, --call-graph fp sees past large frames");
	add_share(list, "dump-size", cut - too_deep, 1,
		  "of the stacks were cut by the size of the stack dump",
		  go ? "record with --call-graph fp, for Go keeps frame pointers"
		     : "record with --call-graph dwarf,65528, which is the most");
	add_share(
		list, "chain-depth", figures[PFZ_FIGURE_CUT_BY_DEPTH], 1,
		"of the stacks were cut by the limit on a call chain's length",
		go ? "raise the sysctl kernel.perf_event_max_stack"
		   : "raise the sysctl kernel.perf_event_max_stack; stacks under 64 kB also fit --call-graph dwarf,65528");
	add_share(
		list, "frame-pointers", figures[PFZ_FIGURE_BROKEN_CHAIN], 5,
		"of the stacks break off in code with no frame pointers",
		go ? "build the C code that Go calls with CGO_CFLAGS='-O2 -fno-omit-frame-pointer'"
		: jvm ? "start java with -XX:+PreserveFramePointer; if it has that, record with --call-graph dwarf"
		      : "record with --call-graph dwarf, or build with -fno-omit-frame-pointer");
	add_share(list, "unwind-tables", figures[PFZ_FIGURE_NO_UNWIND_INFO], 5,
		  "of the stacks stop in code with no unwind table at hand",
		  go ? "record with --call-graph fp, for Go keeps frame pointers"
		     : "run pfbundle where the binaries are, or give it --symfs or --debug-dir");
	add_share(list, "jit-frames", figures[PFZ_FIGURE_CUT_IN_JIT], 5,
		  "of the stacks stop in JIT code that keeps no frame pointer",
		  jvm ? "start java with -XX:+PreserveFramePointer"
		      : "have the runtime keep frame pointers");
	add_share(list, "call-chains", figures[PFZ_FIGURE_NO_CHAIN], 5,
		  "of the samples have no call chain",
		  go ? "record with --call-graph fp, for Go keeps frame pointers"
		     : "record with --call-graph dwarf");
}

static void advise_on_runtimes(struct advice_list *list, const struct pfz_about *about,
			       const struct pfz_quality *quality)
{
	const struct {
		const char *problem;
		const char *remedy;
	} rows[PFZ_RUNTIME_COUNT] = {
		[PFZ_RUNTIME_OTHER] = { "of the stacks pass through JIT code with no names",
					"have the runtime write /tmp/perf-PID.map or a jitdump" },
		[PFZ_RUNTIME_GO] = { "of the stacks pass through JIT code with no names",
				     "have the runtime write /tmp/perf-PID.map or a jitdump" },
		[PFZ_RUNTIME_PYTHON] = { "of the stacks pass through Python functions with no names",
					 "start python with -X perf, or set PYTHONPERFSUPPORT=1" },
		[PFZ_RUNTIME_OLD_PYTHON] = { "of the stacks pass through Python functions with no names",
					     "use Python 3.12 or later, and start it with -X perf" },
		[PFZ_RUNTIME_NODE] = { "of the stacks pass through JavaScript functions with no names",
				       "start node with --perf-basic-prof --interpreted-frames-native-stack" },
		[PFZ_RUNTIME_DOTNET] = { "of the stacks pass through .NET methods with no names",
					 "start the program with DOTNET_PerfMapEnabled=1 in its environment" },
		[PFZ_RUNTIME_JVM] = { "of the stacks pass through Java methods with no names",
				      about->own_recording
					      ? "record with --perfmap and stop before java ends, or start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (JDK 17 or later)"
					      : "run `jcmd PID Compiler.perfmap` before java ends, or start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (JDK 17 or later)" },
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
	add_share(
		list, "replaced", quality->replaced, 1,
		"of the stacks pass through a binary that was replaced after it was loaded",
		"give pfbundle the old build with --debug-dir, or restart the program and record again");
	add_share(
		list, "missing-files", quality->missing, 5,
		unreadable
			? "of the stacks pass through a binary that could not be opened or found"
			: "of the stacks pass through a binary or kernel whose symbols were not found",
		unreadable
			? "run pfbundle as a user who may read the binaries, or give it copies with --symfs"
			: "run pfbundle on the machine that recorded, or give it --symfs or --kallsyms");
	add_share(
		list, "debug-symbols", quality->stripped, 5,
		"of the samples are in code with no debug symbols",
		quality->nameable > quality->stripped / 2
			? "install the debug symbols before bundling, or open with pfopen --debug-dir DIR"
			: "install the debug symbols before bundling");
	if (unverified)
		ADD(list, "unverified-files",
		    about->own_recording
			    ? "if one was rebuilt since it was loaded, restart the program"
			    : "if one was rebuilt since, its names are wrong; record with --buildid-mmap",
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
		ADD(&list, "lost",
		    about->own_recording
			    ? "record at a lower rate (-F 499)"
			    : "record at a lower rate (-F 499), or give perf a larger buffer (-m 1024)",
		    "%.1f%% of the samples were lost while recording", pfz_lost_percent(quality));
	advise_on_stacks(&list, about->figures, quality->most_truncated);
	advise_on_runtimes(&list, about, quality);
	advise_on_files(&list, about, quality);
	if (about->figures[PFZ_FIGURE_CUT_INPUTS])
		ADD(&list, "cut-input",
		    about->own_recording ? "end the recording with Ctrl-C or --duration"
		    : about->imported	 ? "let the profiler finish its file, and copy all of it"
				      : "stop perf with Ctrl-C, and check that the disk has room",
		    "the recording was killed or cut short");
	if (list.samples < FEW_SAMPLES && !about->approximate)
		ADD(&list, "few-samples",
		    lost ? "record for longer, while the program is busy"
		    : about->imported
			    ? "run the profiler for longer, or have it sample more often"
			    : "record for longer, or at a higher rate (-F 4000), while the program is busy",
		    "only %" PRIu64 " sample%s, so the shares are rough", list.samples,
		    list.samples == 1 ? "" : "s");
	return list.len;
}
