#include "cli/pfbundle/request.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"

#define MOST_JOBS 1024

static bool check_checking(const struct cli_args *args, struct pfz_error *err)
{
	static const enum pfbundle_option unfit[] = {
		OPT_OUTPUT,    OPT_PREVIEW,	    OPT_MAP,	   OPT_NOTE, OPT_RECORD, OPT_FROM,
		OPT_RECIPIENT, OPT_RECIPIENTS_FILE, OPT_PASSPHRASE
	};
	for (size_t i = 0; i < PFZ_COUNT(unfit); i++)
		if (!cli_excludes(args, OPT_CHECK, unfit[i], err))
			return false;
	return cli_needs(args, OPT_JSON, OPT_CHECK, err) &&
	       (!cli_has(args, OPT_CHECK) || args->operand_count == 1 ||
		pfz_fail(err, PFZ_USAGE, "--check takes one bundle"));
}

static bool check_combinations(const struct cli_args *args, struct pfz_error *err)
{
	if (!check_checking(args, err))
		return false;
	for (size_t option = OPT_PID; option <= OPT_EVENT; option++)
		if (!cli_needs(args, option, OPT_RECORD, err))
			return false;
	if (!cli_excludes(args, OPT_RECORD, OPT_FROM, err) ||
	    !cli_excludes(args, OPT_PASSPHRASE, OPT_RECIPIENT, err) ||
	    !cli_excludes(args, OPT_PASSPHRASE, OPT_RECIPIENTS_FILE, err))
		return false;
	if (!cli_has(args, OPT_OUTPUT) && !cli_has(args, OPT_PREVIEW) &&
	    !cli_has(args, OPT_CHECK)) {
		pfz_error_set(err, PFZ_USAGE, "no output file is named");
		return pfz_hint(err,
				"add -o safe.pfz to write a bundle or --preview to see what it "
				"would hold, or see 'pfbundle --help'");
	}
	return true;
}

static bool take_recording(struct request *request, const struct cli_args *args,
			   struct pfz_error *err)
{
	if (args->before_dashes) {
		pfz_error_set(err, PFZ_USAGE, "--record reads no input file");
		return pfz_hint(err, "put the command to record last, after --");
	}
	request->recording = (struct cli_record_request){
		.pid = cli_value(args, OPT_PID),
		.service = cli_value(args, OPT_SERVICE),
		.wall = cli_has(args, OPT_WALL),
		.perfmap = cli_has(args, OPT_PERFMAP),
		.ptrace = cli_has(args, OPT_PTRACE),
		.duration = cli_value(args, OPT_DURATION),
		.frequency = cli_value(args, OPT_FREQUENCY),
		.call_graph = cli_value(args, OPT_CALL_GRAPH),
		.event = cli_value(args, OPT_EVENT),
		.command = args->operand_count ? args->operands : NULL,
		.output = cli_value(args, OPT_OUTPUT),
	};
	return cli_record_check(&request->recording, err);
}

static bool take_reading(struct request *request, const struct cli_args *args,
			 struct pfz_error *err)
{
	static const char *const usual[] = { "perf.data", NULL }, *const none[] = { NULL };
	uint64_t jobs = 0;
	if (!cli_integer(args, OPT_JOBS, 1, MOST_JOBS, &jobs, err))
		return false;
	request->reading = (struct pfz_read_options){
		.format = cli_value(args, OPT_FROM),
		.symfs = cli_value(args, OPT_SYMFS),
		.kallsyms = cli_value(args, OPT_KALLSYMS),
		.debug_dirs = cli_values(args, OPT_DEBUG_DIR),
		.no_inline = cli_has(args, OPT_NO_INLINE),
		.jobs = (unsigned)jobs,
	};
	request->records = cli_has(args, OPT_RECORD);
	request->inputs = request->records ? none : args->operand_count ? args->operands : usual;
	return !request->records || take_recording(request, args, err);
}

static bool list_files_read(struct request *request, const struct cli_args *args,
			    struct pfz_error *err)
{
	const char *const *lists[] = {
		request->inputs,
		cli_values(args, OPT_POLICY),
		cli_values(args, OPT_ALLOW),
		cli_values(args, OPT_PSEUDONYM_KEY),
		cli_values(args, OPT_RECIPIENTS_FILE),
		cli_values(args, OPT_KALLSYMS),
		cli_values(args, OPT_IDENTITY),
	};
	size_t dashes = 0;
	for (size_t i = 0; i < PFZ_COUNT(lists); i++) {
		for (const char *const *path = lists[i]; *path; path++) {
			dashes += strcmp(*path, "-") == 0;
			VEC_PUSH(&request->files_read, *path);
		}
	}
	if (dashes > 1)
		return pfz_fail(err, PFZ_USAGE, "standard input (-) can be read only once");
	VEC_PUSH(&request->files_read, NULL);
	return true;
}

static bool check_folders(const struct cli_args *args, size_t option, struct pfz_error *err)
{
	const char *name = args->program->options[option].name;
	for (const char *const *path = cli_values(args, option); *path; path++) {
		struct stat status;
		if (stat(*path, &status) != 0)
			return pfz_fail_errno(err, errno, "--%s %s", name, *path);
		if (!S_ISDIR(status.st_mode))
			return pfz_fail_errno(err, ENOTDIR, "--%s %s", name, *path);
	}
	return true;
}

// A typo in the last name should not cost a passphrase and the reading of all the others.
static bool check_inputs(const struct request *request, const struct cli_args *args,
			 struct pfz_error *err)
{
	for (const char *const *path = request->inputs; *path; path++) {
		if (strcmp(*path, "-") == 0 || access(*path, R_OK) == 0)
			continue;
		int number = errno;
		pfz_error_set_errno(err, number, "%s", *path);
		if (number == ENOENT && !args->operand_count)
			pfz_error_hint(err, "name the input, or make one: "
					    "perf record --call-graph dwarf -- COMMAND");
		return false;
	}
	return check_folders(args, OPT_SYMFS, err) && check_folders(args, OPT_DEBUG_DIR, err);
}

static struct pfz_output *add_output(struct request *request, const char *path, unsigned flags)
{
	if (!path || (request->previews && !request->asks))
		return NULL;
	request->outputs[request->output_count] = (struct pfz_output){ path, flags };
	return &request->outputs[request->output_count++];
}

bool request_init(struct request *request, const struct cli_args *args, struct pfz_error *err)
{
	unsigned replace = cli_has(args, OPT_FORCE) ? PFZ_OUTPUT_REPLACE : 0;
	unsigned binary = cli_has(args, OPT_ARMOR) ? 0 : PFZ_OUTPUT_BINARY;
	request->previews = cli_has(args, OPT_PREVIEW);
	request->asks = request->previews && cli_has(args, OPT_RECORD) &&
			cli_has(args, OPT_OUTPUT) && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
	request->map = add_output(request, cli_value(args, OPT_MAP), replace | PFZ_OUTPUT_PRIVATE);
	request->bundle = add_output(request, cli_value(args, OPT_OUTPUT), replace | binary);
	return check_combinations(args, err) && take_reading(request, args, err) &&
	       list_files_read(request, args, err) && check_inputs(request, args, err) &&
	       pfz_output_check(request->outputs, request->output_count, request->files_read.at,
				err);
}

bool request_spare(struct request *request, const char *path, struct pfz_error *err)
{
	request->files_read.at[request->files_read.len - 1] = path;
	VEC_PUSH(&request->files_read, NULL);
	return pfz_output_check(request->outputs, request->output_count,
				(const char *const[]){ path, NULL }, err);
}

void request_fini(struct request *request)
{
	free(request->files_read.at);
}
