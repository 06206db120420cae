#include "cli/pfbundle/record.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <pfz/record.h>

#include "base/vec.h"
#include "cli/message.h"

#define MAX_SECONDS 1e9
#define NOTABLE_MS 30 // of CPU time, which the kernel counts in steps of 10 ms

struct plan {
	VEC(pid_t) pids; // first, for AUTO_VEC
	struct pfz_record_options options;
};

// Passes a decimal number from 1 to INT_MAX, or returns 0.
static int take_number(const char **text)
{
	char *end;
	long long value = strtoll(*text, &end, 10);
	if (**text < '0' || **text > '9' || value > INT_MAX)
		return 0;
	*text = end;
	return (int)value;
}

static bool parse_pids(const char *text, struct plan *plan, struct pfz_error *err)
{
	// `pidof` parts them with spaces, and `pgrep` with line breaks.
	do {
		pid_t pid = take_number(&text);
		if (!pid)
			return pfz_fail(err, PFZ_USAGE,
					"-p and --service take process ids, as in 4242 or 17,18");
		VEC_PUSH(&plan->pids, pid);
		text += strspn(text, ", \n");
	} while (*text);
	VEC_PUSH(&plan->pids, 0);
	plan->options.pids = plan->pids.at;
	return true;
}

static bool parse_duration(const char *text, uint64_t *ms, struct pfz_error *err)
{
	static const struct {
		const char *suffix;
		double ms;
	} units[] = { { "", 1e3 }, { "ms", 1 }, { "s", 1e3 }, { "m", 60e3 }, { "h", 3600e3 } };
	char *end;
	double value = strtod(text, &end);
	for (size_t i = 0; i < PFZ_COUNT(units); i++) {
		if (strcmp(end, units[i].suffix) == 0 && value * units[i].ms >= 1 &&
		    value <= MAX_SECONDS) {
			*ms = (uint64_t)(value * units[i].ms);
			return true;
		}
	}
	return pfz_fail(err, PFZ_USAGE, "--duration takes seconds above zero, as in 30, 0.5 or 2m");
}

static bool parse_frequency(const char *text, unsigned *frequency, struct pfz_error *err)
{
	*frequency = (unsigned)take_number(&text);
	return (*frequency && !*text) ||
	       pfz_fail(err, PFZ_USAGE, "--frequency takes samples a second, as in 999");
}

static bool check_call_graph(const char *text, struct pfz_error *err)
{
	static const char *const modes[] = { "dwarf", "fp", "lbr" };
	size_t len = strcspn(text, ",");
	for (size_t i = 0; i < PFZ_COUNT(modes); i++)
		if (len == strlen(modes[i]) && pfz_starts_with(text, modes[i]))
			return true;
	return pfz_fail(err, PFZ_USAGE, "--call-graph takes dwarf, dwarf,BYTES, fp or lbr");
}

static bool is_standard_output(const char *path)
{
	struct stat named, ours;
	return strcmp(path, "-") == 0 ||
	       (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &ours) == 0 &&
		!S_ISCHR(ours.st_mode) && named.st_dev == ours.st_dev &&
		named.st_ino == ours.st_ino);
}

static bool make_plan(const struct cli_record_request *request, struct plan *plan,
		      struct pfz_error *err)
{
	bool has_command = request->command && request->command[0];
	if (has_command + !!request->pid + !!request->service != 1) {
		pfz_error_set(err, PFZ_USAGE,
			      "--record takes one of --service PID, -p PID and -- COMMAND");
		return pfz_hint(err, "for example: pfbundle --record -o safe.pfz -- ./my-program");
	}
	struct pfz_record_options *options = &plan->options;
	*options = (struct pfz_record_options){
		.command = has_command ? request->command : NULL,
		.call_graph = request->call_graph,
		.event = request->event,
		.keep_stdout = request->output && is_standard_output(request->output),
		.perfmap = request->perfmap,
		.descendants = request->service,
		.wall = request->wall,
		.ptrace = request->ptrace,
	};
	const char *pids = request->service ? request->service : request->pid;
	return (!pids || parse_pids(pids, plan, err)) &&
	       (!request->duration ||
		parse_duration(request->duration, &options->duration_ms, err)) &&
	       (!request->frequency ||
		parse_frequency(request->frequency, &options->frequency, err)) &&
	       (!request->call_graph || check_call_graph(request->call_graph, err));
}

bool cli_record_check(const struct cli_record_request *request, struct pfz_error *err)
{
	AUTO_VEC struct plan plan = { 0 };
	return make_plan(request, &plan, err);
}

static struct pfz_recorder *_Atomic active; // for the signal handler
static struct pfz_recorder *concluded;
static bool command_runs_on;

static void stop_recording(int number)
{
	struct pfz_recorder *recorder = active;
	if (recorder)
		pfz_recorder_signal(recorder, number);
}

// The handlers stay for good: sudo and timeout deliver a signal twice, and a harness may send its
// own just after the target has ended. Neither should cost the bundle.
static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = stop_recording, .sa_flags = SA_RESTART }, hangup;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGQUIT, &action, NULL);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // as by nohup
		sigaction(SIGHUP, &action, NULL);
	// Nor should a message: Ctrl-C also ends the tee that standard error may be piped to.
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
}

static void pass_on_notice(void *context PFZ_UNUSED, const char *text)
{
	cli_warn("%s", text);
}

// Harnesses wait for the first two words.
static void announce(void *context, struct pfz_recorder *recorder)
{
	const struct pfz_record_options *options = context;
	active = recorder;
	catch_signals();
	if (options->ptrace)
		cli_warn(
			"--ptrace stops running threads, which can cut a read or write short and lose data");
	if (options->duration_ms)
		cli_say("pfbundle: recording for %g s; Ctrl-C stops it sooner",
			(double)options->duration_ms / 1e3);
	else
		cli_say("pfbundle: recording until the %s ends; Ctrl-C stops it sooner",
			options->command ? "command" : "process");
}

static void report_command(const struct pfz_record_result *result)
{
	int status = result->command_status;
	if (WIFSIGNALED(status))
		cli_warn("the command was ended by signal %d (%s)", WTERMSIG(status),
			 strsignal(WTERMSIG(status)));
	else if (status)
		cli_warn("the command exited with status %d", WEXITSTATUS(status));
}

static void report_unseen(const struct pfz_record_result *result)
{
	if (result->unrecorded_ms >= NOTABLE_MS)
		cli_warn("children that were running already used %.2f s of CPU time, and were not "
			 "recorded: use --service PID in the place of -p PID",
			 (double)result->unrecorded_ms / 1e3);
}

static void report_perfmap(enum pfz_perfmap outcome)
{
	if (outcome == PFZ_PERFMAP_NO_JVM)
		cli_warn(
			"--perfmap found no JVM that was still running: end the recording first, as with --duration");
	else if (outcome == PFZ_PERFMAP_NO_JCMD)
		cli_warn("--perfmap needs jcmd on PATH: install a JDK");
	else if (outcome == PFZ_PERFMAP_FAILED)
		cli_warn(
			"--perfmap got no names from a JVM: it must be version 17 or later, have finished starting, and allow attaching");
}

struct pfz_profile *cli_record(const struct cli_record_request *request,
			       const struct pfz_policy *policy,
			       const struct pfz_read_options *reading, struct pfz_error *err)
{
	AUTO_VEC struct plan plan = { 0 };
	if (!make_plan(request, &plan, err))
		return NULL;
	plan.options.began = announce;
	plan.options.notice = pass_on_notice;
	plan.options.ptrace_forbidden = !pfz_policy_allows_ptrace(policy);
	plan.options.interpreter_frames_forbidden = !pfz_policy_allows_interpreter_frames(policy);
	plan.options.context = &plan.options;
	struct pfz_recorder *recorder = pfz_recorder_start(&plan.options, err);
	if (!recorder)
		return NULL;
	struct pfz_profile *profile =
		pfz_read_fd(pfz_recorder_fd(recorder), "the recording", reading, err);

	struct pfz_record_result result;
	struct pfz_error failure;
	bool sound = pfz_recorder_conclude(recorder, &result, &failure);
	concluded = recorder;
	command_runs_on = plan.options.command && !result.command_ended;
	if (sound && result.command_ended)
		report_command(&result);
	report_unseen(&result);
	if (sound && request->perfmap)
		report_perfmap(result.perfmap);
	if (!sound && profile)
		cli_warn("%s\nThe bundle holds what was recorded until then.", failure.text);
	else if (!sound)
		*err = failure;
	else if (!profile && err->code == PFZ_EMPTY && request->wall)
		pfz_error_hint(err, "record for longer");
	else if (!profile && err->code == PFZ_EMPTY)
		pfz_error_hint(err, "samples are taken only while the target is running on a CPU: "
				    "record while it is busy, or add --wall to see where it waits");
	return profile;
}

void cli_record_end(void)
{
	if (!concluded)
		return;
	if (command_runs_on) {
		cli_say("pfbundle: the recording is over, and the command is still running; waiting for it to end");
		dup2(STDERR_FILENO, STDOUT_FILENO); // for whoever reads the bundle from a pipe
	}
	pfz_recorder_await(concluded);
	// No handler may reach the recorder while it is being released.
	active = NULL;
	struct pfz_record_result result;
	struct pfz_error failure;
	if (pfz_recorder_finish(TAKE(concluded), &result, &failure) && command_runs_on &&
	    result.command_ended)
		report_command(&result);
}
