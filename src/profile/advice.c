// Where a recording's time went, and what would make the next one better.
//
// Following one remedy must never lead back to an earlier one. So the advice for broken stacks
// always moves from frame pointers to stack dumps. For Go it always moves the other way.
#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"
#include "profile/quality.h"
#include "profile/removal.h"

#define FEW_SAMPLES 200
#define TOO_FEW_SAMPLES 30
#define MOST 50 // percent: a flaw that affects this much of the busy time can hide the answer

// The command that an operator is asked to run, with further options.
#define RECORD_WITH(options)                                                                       \
	"pfbundle --record --service PID --wall --duration 30" options " -o safe.pfz"
#define RECORD RECORD_WITH("")

struct remedy {
	const char *words, *command;
};

struct advice_list {
	const struct pfz_profile *profile;
	const struct pfz_quality *quality;
	struct pfz_advice *at;
	size_t len;
};

static struct pfz_advice *add(struct advice_list *list, const char *key, double percent,
			      struct remedy remedy)
{
	struct pfz_advice *advice = &list->at[list->len++];
	*advice = (struct pfz_advice){ .key = key, .remedy = remedy.words, .percent = percent };
	snprintf(advice->command, sizeof(advice->command), "%s",
		 remedy.command ? remedy.command : "");
	return advice;
}

// Adds advice whose problem is given as for printf(). `hides` says whether it hides the answer.
#define ADD(list, key, percent, hides, remedy, ...)                                                \
	do {                                                                                       \
		struct pfz_advice *added_ = add(list, key, percent, remedy);                       \
		added_->hides_answer = (hides);                                                    \
		snprintf(added_->problem, sizeof(added_->problem), __VA_ARGS__);                   \
	} while (0)
#define REMEDY(...) ((struct remedy){ __VA_ARGS__ })

static bool has_kind(const struct pfz_profile *profile, enum pfz_event_kind kind)
{
	for (size_t i = 0; i < profile->events.len; i++)
		if (profile->events.at[i].kind == kind)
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

static void advise_on_time(struct advice_list *list)
{
	// Python's frames are there even for the time that perf events do not sample.
	bool is_python = list->quality->busy.in_python > list->quality->busy.samples / 2;
	const struct pfz_about *about = &list->profile->about;
	bool sees_waits = has_kind(list->profile, PFZ_EVENT_WALL) ||
			  has_kind(list->profile, PFZ_EVENT_OFF_CPU);
	double waiting = time_percent(about, PFZ_FIGURE_WAITING);
	double in_kernel =
		pfz_percent(about->figures[PFZ_FIGURE_UNSAMPLED_KERNEL], busy_time(about));
	double queued = time_percent(about, PFZ_FIGURE_RUNNABLE);
	// Time in the queue for a CPU depends on the machine's load, and so counts for neither
	// side.
	if (about->figures[PFZ_FIGURE_WAITING] > busy_time(about) && !sees_waits)
		ADD(list, "waiting", waiting, true,
		    REMEDY("record with --wall to see where it waits", RECORD),
		    "this program was mostly waiting, for %.0f%% of the time", waiting + queued);
	// Any busy program is queued now and then, so that is news only when it is most of the
	// time.
	if (queued >= MOST && sees_waits)
		ADD(list, "queued", queued, false,
		    REMEDY("look at what else the machine runs, and at the program's CPU limit"),
		    "the program was ready to run, but had no CPU, for %.0f%% of the time", queued);
	if (in_kernel >= 20 && time_percent(about, PFZ_FIGURE_UNSAMPLED_KERNEL) >= 5)
		ADD(list, "kernel-unsampled", in_kernel,
		    time_percent(about, PFZ_FIGURE_UNSAMPLED_KERNEL) >= MOST && !sees_waits &&
			    !is_python,
		    REMEDY("to see where, run pfbundle --record with sudo", "sudo " RECORD),
		    "%.0f%% of its CPU time was in the kernel, which needs root", in_kernel);
	if (about->figures[PFZ_FIGURE_TRACED])
		ADD(list, "ptrace", 0, false,
		    REMEDY("perf events see more, and do not stop the program", "sudo " RECORD),
		    "it was sampled through ptrace, which may miss short calls and short-lived processes");
	// A program that hardly ran has lost nothing by that.
	double on_cpu = time_percent(about, PFZ_FIGURE_ON_CPU);
	if (about->figures[PFZ_FIGURE_REFUSED])
		ADD(list, "events-refused", on_cpu, on_cpu >= MOST && !is_python,
		    REMEDY("record with sudo, and for a container on its host", "sudo " RECORD),
		    "perf events were refused, so the CPU time has %s",
		    is_python ? "only Python's frames" : "no stacks");
}

// The time of what could not be watched is in the totals, but it has no stacks.
static void advise_on_unwatched(struct advice_list *list)
{
	const uint64_t *figures = list->profile->about.figures;
	uint64_t threads = figures[PFZ_FIGURE_THREADS_OVER_LIMIT];
	uint64_t processes = figures[PFZ_FIGURE_UNREADABLE_PROCESSES];
	if (threads)
		ADD(list, "descriptors", 0, false,
		    REMEDY("each thread needs a descriptor for each CPU, so raise `ulimit -Hn`"),
		    "the CPU time of %" PRIu64
		    " thread%s has no stacks, for lack of file descriptors",
		    threads, threads == 1 ? "" : "s");
	if (processes)
		ADD(list, "unreadable-processes", 0, false,
		    REMEDY("only root can read a process that is another user's or forbids debuggers, so record with sudo",
			   "sudo " RECORD),
		    "%" PRIu64 " process%s could not be read", processes,
		    processes == 1 ? "" : "es");
	if (figures[PFZ_FIGURE_THROTTLED])
		ADD(list, "throttled", 0, false,
		    REMEDY("record at a lower rate", RECORD_WITH(" --frequency 199")),
		    "the kernel paused the sampling at times, because it took too long");
}

// One way in which stacks lose their outer frames.
struct cut {
	const char *key;
	uint64_t samples;
	double matters_from; // percent
	bool loses_all_callers;
	const char *problem;
	struct remedy remedy;
};

static void advise_on_cut(struct advice_list *list, const struct cut *cut)
{
	const struct pfz_quality *quality = list->quality;
	// The reader counted idle threads too. Each cause is taken to have the same part of the
	// busy stacks that are truncated as it has of all that are.
	double of_all = pfz_percent(cut->samples, quality->samples), percent = of_all;
	if (cut->samples && cut->samples <= quality->truncated)
		percent = pfz_percent(quality->busy.truncated, quality->busy.samples) *
			  (double)cut->samples / (double)quality->truncated;
	bool differs = percent > of_all + 1 || percent < of_all - 1;
	if (percent >= cut->matters_from)
		ADD(list, cut->key, percent, cut->loses_all_callers && percent >= MOST, cut->remedy,
		    "%.1f%% %s%s", percent, cut->problem,
		    differs ? ", if idle threads are left aside" : "");
}

static void advise_on_stacks(struct advice_list *list)
{
	static const struct remedy for_go = {
		"record with --call-graph fp, for Go keeps frame pointers",
		RECORD_WITH(" --call-graph fp")
	};
	const uint64_t *figures = list->profile->about.figures;
	enum pfz_runtime runtime = list->quality->busy.most_truncated;
	bool go = runtime == PFZ_RUNTIME_GO, jvm = runtime == PFZ_RUNTIME_JVM;
	uint64_t by_dump = figures[PFZ_FIGURE_CUT_BY_DUMP];
	uint64_t too_deep = PFZ_MIN(by_dump, figures[PFZ_FIGURE_CUT_BY_MAX_DUMP]);
	const struct cut cuts[] = {
		{ "deep-stacks", too_deep, 5, false,
		  "of the stacks are deeper than the largest stack dump, and lack their outer callers",
		  go ? for_go
		     : REMEDY("if all the code keeps frame pointers, --call-graph fp sees past large frames",
			      for_go.command) },
		{ "dump-size", by_dump - too_deep, 1, false,
		  "of the stacks were cut by the size of the stack dump",
		  go ? for_go
		     : REMEDY("record with --call-graph dwarf,65528, which is the most",
			      RECORD_WITH(" --call-graph dwarf,65528")) },
		{ "blocked-stacks", figures[PFZ_FIGURE_CUT_IN_WAIT], 5, false,
		  "of the stacks are of blocked threads, and stop at a frame pointer that the kernel does not tell",
		  REMEDY("a build with -fomit-frame-pointer, or a thread dump, has the outer callers") },
		{ "chain-depth", figures[PFZ_FIGURE_CUT_BY_DEPTH], 1, false,
		  "of the stacks were cut by the limit on a call chain's length",
		  REMEDY(go ? "raise the sysctl kernel.perf_event_max_stack"
			    : "raise the sysctl kernel.perf_event_max_stack; stacks under 64 kB also fit --call-graph dwarf,65528",
			 "sudo sysctl kernel.perf_event_max_stack=1024") },
		{ "frame-pointers", figures[PFZ_FIGURE_BROKEN_CHAIN], 5, true,
		  "of the stacks break off in code with no frame pointers",
		  go ? REMEDY("build the C code that Go calls with CGO_CFLAGS='-O2 -fno-omit-frame-pointer'",
			      "CGO_CFLAGS='-O2 -fno-omit-frame-pointer' go build")
		  : jvm ? REMEDY("start java with -XX:+PreserveFramePointer; if it has that, record with --call-graph dwarf",
				 "java -XX:+PreserveFramePointer ...")
			: REMEDY("record with --call-graph dwarf, or build with -fno-omit-frame-pointer",
				 RECORD_WITH(" --call-graph dwarf")) },
		{ "unwind-tables", figures[PFZ_FIGURE_NO_UNWIND_INFO], 5, true,
		  "of the stacks stop in code with no unwind table at hand",
		  go ? for_go
		     : REMEDY("run pfbundle where the binaries are, or give it --symfs or --debug-dir",
			      RECORD) },
		{ "jit-frames", figures[PFZ_FIGURE_CUT_IN_JIT], 5, true,
		  "of the stacks stop in JIT code that keeps no frame pointer",
		  jvm ? REMEDY("start java with -XX:+PreserveFramePointer",
			       "java -XX:+PreserveFramePointer ...")
		      : REMEDY("have the runtime keep frame pointers") },
		{ "call-chains", figures[PFZ_FIGURE_NO_CHAIN], 5, true,
		  "of the samples have no call chain",
		  go ? for_go
		     : REMEDY("record with --call-graph dwarf",
			      RECORD_WITH(" --call-graph dwarf")) },
	};
	for (size_t i = 0; i < PFZ_COUNT(cuts); i++)
		advise_on_cut(list, &cuts[i]);
}

static double busy_percent(const struct advice_list *list, uint64_t samples)
{
	return pfz_percent(samples, list->quality->busy.samples);
}

static void advise_on_runtimes(struct advice_list *list)
{
	const struct pfz_about *about = &list->profile->about;
	bool is_by_perf = !all_time(about);
	const struct {
		const char *code;
		struct remedy remedy;
	} rows[PFZ_RUNTIME_COUNT] = {
		[PFZ_RUNTIME_OTHER] = { "JIT code",
					{ "have the runtime write /tmp/perf-PID.map or a jitdump" } },
		[PFZ_RUNTIME_GO] = { "JIT code",
				     { "have the runtime write /tmp/perf-PID.map or a jitdump" } },
		[PFZ_RUNTIME_PYTHON] = { "Python functions",
					 is_by_perf
						 ? REMEDY("record with pfbundle --record, which reads them with no restart; for perf, start python with -X perf or PYTHONPERFSUPPORT=1",
							  RECORD)
						 : REMEDY("pfbundle reads them for the event cpu-clock, if the policy and its rights allow; or start python with -X perf or PYTHONPERFSUPPORT=1",
							  "sudo " RECORD) },
		[PFZ_RUNTIME_OLD_PYTHON] = { "Python functions",
					     is_by_perf
						     ? REMEDY("record with pfbundle --record, which reads them from Python 3.10 or later with no restart",
							      RECORD)
						     : REMEDY("pfbundle reads them for the event cpu-clock, if the policy and its rights allow",
							      "sudo " RECORD) },
		[PFZ_RUNTIME_NODE] = { "JavaScript functions",
				       { "start node with --perf-basic-prof --interpreted-frames-native-stack",
					 "node --perf-basic-prof --interpreted-frames-native-stack ..." } },
		[PFZ_RUNTIME_DOTNET] = { ".NET methods",
					 { "start the program with DOTNET_PerfMapEnabled=1 in its environment",
					   "DOTNET_PerfMapEnabled=1 dotnet ..." } },
		[PFZ_RUNTIME_JVM] = { "Java methods",
				      { about->own_recording
						? "record with --perfmap and stop before java ends, or start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (JDK 17 or later)"
						: "run `jcmd PID Compiler.perfmap` before java ends, or start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (JDK 17 or later)",
					RECORD_WITH(" --perfmap") } },
	};
	// Where the policy took the names, the runtime has done its part.
	if (about->removed & PFZ_REMOVAL_BIT(PFZ_REMOVED_JIT_NAMES))
		return;
	for (size_t i = 0; i < PFZ_RUNTIME_COUNT; i++) {
		double percent = busy_percent(list, list->quality->busy.nameless[i]);
		bool is_python = i == PFZ_RUNTIME_PYTHON || i == PFZ_RUNTIME_OLD_PYTHON;
		if (percent >= 5 && !(is_python && about->figures[PFZ_FIGURE_UNKNOWN_PYTHON]))
			ADD(list, "jit-names", percent, percent >= MOST, rows[i].remedy,
			    "%.1f%% of the stacks pass through %s with no names", percent,
			    rows[i].code);
	}
}

static void advise_on_python(struct advice_list *list)
{
	const struct pfz_busy_quality *busy = &list->quality->busy;
	double nameless = busy_percent(list, busy->nameless[PFZ_RUNTIME_PYTHON] +
						     busy->nameless[PFZ_RUNTIME_OLD_PYTHON]);
	double unproven = busy_percent(list, busy->unproven);
	if (list->profile->about.figures[PFZ_FIGURE_UNKNOWN_PYTHON])
		ADD(list, "python-version", nameless, nameless >= MOST,
		    REMEDY("pfz reads 64-bit CPython 3.10 to 3.14 with the GIL; for a newer one, upgrade pfz or start python with -X perf"),
		    "a process ran an unknown version of Python, whose functions were not read");
	if (unproven >= 5)
		ADD(list, "python-sources", unproven, unproven >= MOST,
		    REMEDY("a name is kept only if a source file that the process may read defines it, so run the code from its .py files"),
		    "%.1f%% of the stacks end in Python code that has only the label " PFZ_MARK_PYTHON,
		    unproven);
}

// Whether so many samples lack a name for one reason that they hide the answer.
static bool hides_names(const struct advice_list *list, uint64_t samples)
{
	return busy_percent(list, PFZ_MIN(samples, list->quality->busy.hidden)) >= MOST;
}

static void advise_on_symbols(struct advice_list *list)
{
	const struct pfz_busy_quality *busy = &list->quality->busy;
	const struct pfz_module *module = &list->profile->modules.at[busy->most_stripped];
	double percent = busy_percent(list, busy->stripped);
	if (percent < 5)
		return;
	AUTO_BUF struct pfz_buf name = { 0 };
	AUTO_FREE char *start =
		pfz_require_memory(strndup(pfz_text(list->profile, module->name), 30));
	pfz_escape_visible(&name, start);
	bool nameable = busy->nameable > busy->stripped / 2;
	ADD(list, "debug-symbols", percent, hides_names(list, busy->stripped),
	    REMEDY(nameable
			   ? "install the debug symbols before bundling, or open with pfopen --debug-dir DIR"
			   : "install the debug symbols before bundling",
		   RECORD),
	    "%.1f%% of the samples are in code with no debug symbols, above all in %s", percent,
	    pfz_buf_text(&name));
	// The build-id comes from a stranger, and becomes part of a command to copy.
	const char *id = pfz_text(list->profile, module->build_id);
	if (nameable && *id && !id[strspn(id, "0123456789abcdef")])
		snprintf(list->at[list->len - 1].command, sizeof(list->at->command),
			 "debuginfod-find debuginfo %.128s", id);
}

static void advise_on_files(struct advice_list *list)
{
	const struct pfz_about *about = &list->profile->about;
	const struct pfz_busy_quality *busy = &list->quality->busy;
	bool unreadable = about->figures[PFZ_FIGURE_UNREADABLE_FILES];
	uint64_t unverified = about->figures[PFZ_FIGURE_UNVERIFIED_FILES];
	double replaced = busy_percent(list, busy->replaced),
	       missing = busy_percent(list, busy->missing);
	if (replaced >= 1)
		ADD(list, "replaced", replaced, hides_names(list, busy->replaced),
		    REMEDY("give pfbundle the old build with --debug-dir, or --symfs / if the file is unchanged; or restart the program and record again",
			   RECORD),
		    "%.1f%% of the stacks pass through a binary that was replaced or touched after it was loaded",
		    replaced);
	if (missing >= 5)
		ADD(list, "missing-files", missing, hides_names(list, busy->missing),
		    unreadable
			    ? REMEDY("run pfbundle as a user who may read the binaries, or give it copies with --symfs",
				     "sudo " RECORD)
			    : REMEDY("run pfbundle on the machine that recorded, or give it --symfs or --kallsyms",
				     RECORD),
		    "%.1f%% of the stacks pass through a binary %s", missing,
		    unreadable ? "that could not be opened or found"
			       : "or kernel whose symbols were not found");
	if (unverified)
		ADD(list, "unverified-files", 0, false,
		    REMEDY(about->own_recording
				   ? "if one was rebuilt since it was loaded, restart the program"
				   : "if one was rebuilt since, its names are wrong; record with --buildid-mmap"),
		    "names come from %" PRIu64 " file%s that could not be verified as what ran",
		    unverified, unverified == 1 ? "" : "s");
}

static void advise_on_samples(struct advice_list *list)
{
	const struct pfz_profile *profile = list->profile;
	const struct pfz_about *about = &profile->about;
	uint64_t samples = list->quality->samples;
	double lost = pfz_lost_percent(list->quality);
	if (lost >= 0.5)
		ADD(list, "lost", lost, false,
		    REMEDY(about->own_recording
				   ? "record at a lower rate (-F 499)"
				   : "record at a lower rate (-F 499), or give perf a larger buffer (-m 1024)",
			   RECORD_WITH(" -F 499")),
		    "%.1f%% of the samples were lost while recording", lost);
	if (about->figures[PFZ_FIGURE_CUT_INPUTS])
		ADD(list, "cut-input", 0, false,
		    REMEDY(about->own_recording ? "end the recording with Ctrl-C or --duration"
			   : about->imported
				   ? "let the profiler finish its file, and copy all of it"
				   : "stop perf with Ctrl-C, and check that the disk has room"),
		    "the recording was killed or cut short");
	// A dump lists every thread, and one sample of memory or of a wait can be the whole answer.
	if (samples >= FEW_SAMPLES || about->approximate || has_kind(profile, PFZ_EVENT_THREADS))
		return;
	bool of_time = has_kind(profile, PFZ_EVENT_CPU) || has_kind(profile, PFZ_EVENT_WALL) ||
		       has_kind(profile, PFZ_EVENT_OTHER);
	ADD(list, "few-samples", pfz_percent(1, PFZ_MAX(samples, 1)),
	    of_time && samples < TOO_FEW_SAMPLES,
	    REMEDY(lost >= 0.5 ? "record for longer, while the program is busy"
		   : about->imported
			   ? "run the profiler for longer, or have it sample more often"
			   : "record for longer, or at a higher rate (-F 4000), while the program is busy",
		   of_time ? RECORD : NULL),
	    "only %" PRIu64 " sample%s, so the shares are rough", samples, samples == 1 ? "" : "s");
}

static int compare_advice(const void *left, const void *right)
{
	const struct pfz_advice *a = left, *b = right;
	int order = b->hides_answer - a->hides_answer;
	order = order ? order : PFZ_COMPARE(b->percent, a->percent);
	return order ? order : strcmp(a->problem, b->problem);
}

size_t pfz_quality_advise(const struct pfz_profile *profile, const struct pfz_quality *quality,
			  struct pfz_advice advice[PFZ_MAX_ADVICE])
{
	struct advice_list list = { profile, quality, advice };
	advise_on_time(&list);
	advise_on_unwatched(&list);
	advise_on_stacks(&list);
	advise_on_runtimes(&list);
	advise_on_python(&list);
	advise_on_symbols(&list);
	advise_on_files(&list);
	advise_on_samples(&list);
	pfz_sort(advice, list.len, sizeof(*advice), compare_advice);
	return list.len;
}

void pfz_advice_put(const struct pfz_advice *advice, bool starts, struct pfz_buf *out)
{
	size_t start = out->len;
	pfz_buf_printf(out, "%s: %s.", advice->problem, advice->remedy);
	if (starts && out->data[start] >= 'a' && out->data[start] <= 'z')
		out->data[start] -= 'a' - 'A';
}
