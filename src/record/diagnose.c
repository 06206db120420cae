#include "record/diagnose.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/util.h"
#include "record/perf_args.h"
#include "record/perf_run.h"

#define MAX_QUOTED_LINES 6

static bool says(const struct pfz_record_report *report, const char *words)
{
	return strcasestr(report->perf_said, words);
}

static bool lacks_buffer(const struct pfz_record_report *report)
{
	return says(report, "error mapping pages") || says(report, "failed to mmap");
}

// --user-callchains is given only after a refusal, which stands if perf is too old to know it.
static bool lacks_permission(const struct pfz_record_report *report)
{
	return says(report, "`user-callchains'") || says(report, "perf_event_paranoid") ||
	       says(report, "No permission") || says(report, "Permission denied") ||
	       says(report, "Operation not permitted");
}

unsigned pfz_record_blame(const struct pfz_record_report *report, unsigned extras)
{
	if (report->system_error || report->command_error || report->perf_error ||
	    report->perf_stopped || !WIFEXITED(report->perf_status))
		return 0;
	// The usage text that follows an unknown option names the known ones too.
	if (says(report, "`buildid-mmap'") || says(report, "record build id"))
		return extras & PFZ_EXTRA_BUILD_IDS;
	if (says(report, "`no-bpf-event'"))
		return extras & PFZ_EXTRA_NO_BPF;
	if (lacks_buffer(report))
		return extras & PFZ_EXTRA_LARGE_BUFFER;
	// Where the kernel's samples are denied, perf does without them but still asks for its
	// call chains, which recent kernels deny too.
	return lacks_permission(report) ? extras & PFZ_EXTRA_KERNEL_CHAINS : 0;
}

// The first lines of perf's complaint, without the usage text that may follow.
static void fail_with_quote(const struct pfz_record_report *report, const char *what,
			    struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	int status = report->perf_status;
	if (WIFSIGNALED(status))
		pfz_buf_printf(&text, "%s (%s)", what, strsignal(WTERMSIG(status)));
	else
		pfz_buf_printf(&text, "%s (exit status %d)", what, WEXITSTATUS(status));
	size_t quoted = 0;
	for (const char *line = report->perf_said; *line && quoted < MAX_QUOTED_LINES;) {
		size_t len = strcspn(line, "\n"), indent = strspn(line, " \t");
		if (strncasecmp(line + indent, "usage:", strlen("usage:")) == 0)
			break;
		if (len > indent && !pfz_starts_with(line, "Error:\n"))
			pfz_buf_printf(&text, "%s\n  %.*s", quoted++ ? "" : ":", (int)len, line);
		line += len + (line[len] == '\n');
	}
	pfz_error_set(err, PFZ_IO, "%s", pfz_buf_text(&text));
}

// The setting as perf saw it, or else as it is now; 2, the kernel's default, if neither is known.
static long paranoia(const struct pfz_record_report *report)
{
	static const char lead[] = "perf_event_paranoid setting is ";
	const char *told = strstr(report->perf_said, lead);
	return told ? strtol(told + strlen(lead), NULL, 10)
		    : pfz_kernel_setting("perf_event_paranoid", 2);
}

// The highest perf_event_paranoid at which users may record `event` in their own processes.
static long paranoia_needed(const char *event)
{
	const char *colon = event ? strrchr(event, ':') : NULL;
	if (!colon)
		return 2;
	const char *modifiers = colon + 1;
	if (modifiers[strspn(modifiers, "ukhIGHpPSDWeb")])
		return -1; // a tracepoint
	return strchr(modifiers, 'k') ? 1 : 2;
}

static void explain_refusal(const struct pfz_record_report *report, bool attaching,
			    const char *event, struct pfz_error *err)
{
	long level = paranoia(report), needed = paranoia_needed(event);
	if (level > needed) {
		pfz_error_set(err, PFZ_IO,
			      "perf may not record, because kernel.perf_event_paranoid is %ld",
			      level);
		pfz_error_hint(
			err,
			"`sudo sysctl kernel.perf_event_paranoid=%ld` is the least that would do, and lasts until the next boot; or run pfbundle with sudo",
			needed);
		return;
	}
	pfz_error_set(err, PFZ_IO,
		      "perf may not record, though kernel.perf_event_paranoid=%ld allows it for a "
		      "user's own processes",
		      level);
	pfz_error_hint(
		err,
		"%sa container needs --cap-add PERFMON, and SELinux or seccomp may forbid it too",
		attaching ? "run pfbundle as the owner of the process, or with sudo; " : "");
}

static const char *cure_for_perf(const struct pfz_record_report *report, const char *event)
{
	// Debian and Ubuntu have had a script in perf's place, which looks for the kernel's own.
	if (says(report, "not found for kernel") || says(report, "is not installed"))
		return "check PATH, or install it: linux-perf on Debian, linux-tools-$(uname -r) on Ubuntu, perf on most others";
	if (lacks_buffer(report))
		return "stop other recordings, or raise `ulimit -l`";
	if (says(report, "callchain:") || says(report, "branch stack"))
		return "use --call-graph dwarf, dwarf,BYTES (65528 at most) or fp";
	return event ? "`perf list` shows this machine's events; cpu-clock is on all"
		     : "see whether `perf record -e cpu-clock -o /dev/null true` works";
}

static void explain_perf(const struct pfz_record_report *report, bool attaching, const char *event,
			 struct pfz_error *err)
{
	if (!lacks_buffer(report) && lacks_permission(report)) {
		explain_refusal(report, attaching, event, err);
		return;
	}
	fail_with_quote(report, "perf could not record", err);
	pfz_error_hint(err, "%s", cure_for_perf(report, event));
}

static bool check_processes(const struct pfz_record_report *report, const char *program,
			    struct pfz_error *err)
{
	if (report->failure.code) {
		*err = report->failure;
		return false;
	}
	if (report->command_error) {
		pfz_error_set_errno(err, report->command_error, "cannot run %s", program);
		return pfz_hint(err, "check its name and mode; a program in this folder needs ./");
	}
	if (report->perf_error == ENOENT) {
		pfz_error_set(
			err, PFZ_IO,
			"this event or kind of stack needs perf, which is not installed or not on PATH");
		return pfz_hint(
			err,
			"check PATH, or install it: linux-perf on Debian, linux-tools-$(uname -r) on Ubuntu, perf on most others");
	}
	if (report->perf_error) {
		pfz_error_set_errno(err, report->perf_error, "cannot run perf");
		return pfz_hint(
			err,
			"check PATH, or install it: linux-perf on Debian, linux-tools-$(uname -r) on Ubuntu, perf on most others");
	}
	if (report->system_error)
		return pfz_fail_errno(err, report->system_error, "cannot record");
	return report->complete ||
	       pfz_fail(err, PFZ_IO, "the process that takes the samples was killed");
}

void pfz_record_explain(const struct pfz_record_report *report, const char *program,
			const char *event, struct pfz_error *err)
{
	if (!check_processes(report, program, err))
		return;
	if (report->perf_stopped)
		pfz_error_set(err, PFZ_EMPTY, "stopped before any sample could be taken");
	else
		explain_perf(report, !program, event, err);
}

bool pfz_record_check(const struct pfz_record_report *report, const char *program,
		      struct pfz_error *err)
{
	if (!check_processes(report, program, err))
		return false;
	if (report->perf_killed || pfz_perf_run_ended_well(report))
		return true;
	fail_with_quote(report, "perf failed while recording", err);
	return false;
}
