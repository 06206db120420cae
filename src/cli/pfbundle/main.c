// pfbundle: read or record, redact, then preview or publish.
#include <sys/stat.h>

#include <pfz/bundle.h>
#include <pfz/check.h>

#include "cli/keys.h"
#include "cli/message.h"
#include "cli/pfbundle/request.h"
#include "cli/pfbundle/rescue.h"
#include "cli/process.h"
#include "cli/prompt.h"

#define AUTO_BYTES AUTO(pfz_bytes_fini)

// All that a run holds, in the order in which it is made.
struct job {
	const struct cli_args *args;
	struct request request;
	struct pfz_policy *policy;
	struct pfz_identities *identities;
	struct pfz_recipients *given; // by the options
	const struct pfz_recipients
		*recipients; // those, or the policy's; NULL for a bundle that is not encrypted
	struct pfz_profile *raw;
	uint64_t bytes_read;
	struct pfz_safe_profile *safe;
	struct pfz_redaction *log;
	struct pfz_bytes plain;
};

static void job_fini(struct job *job)
{
	pfz_bytes_fini(&job->plain);
	pfz_redaction_free(job->log);
	pfz_safe_profile_free(job->safe);
	pfz_profile_free(job->raw);
	pfz_recipients_free(job->given);
	pfz_identities_free(job->identities);
	pfz_policy_free(job->policy);
	request_fini(&job->request);
}

static struct pfz_policy_options policy_options(const struct cli_args *args)
{
	return (struct pfz_policy_options){
		.policy = cli_value(args, OPT_POLICY),
		.settings = cli_values(args, OPT_SET),
		.rules = cli_values(args, OPT_RULE),
		.processes = cli_values(args, OPT_PROCESS),
		.pseudonym_key = cli_value(args, OPT_PSEUDONYM_KEY),
		.notes = cli_values(args, OPT_NOTE),
		.allow = cli_values(args, OPT_ALLOW),
		.fatal_warnings = cli_has(args, OPT_FATAL_WARNINGS),
		.lines = cli_has(args, OPT_LINES),
	};
}

static bool load_policy(struct job *job, struct pfz_error *err)
{
	struct pfz_policy_options options = policy_options(job->args);
	job->policy = pfz_policy_new(&options, err);
	const char *path;
	for (size_t i = 0; job->policy && (path = pfz_policy_file(job->policy, i)); i++)
		if (!request_spare(&job->request, path, err))
			return false;
	return job->policy != NULL;
}

static bool load_recipients(struct job *job, struct pfz_error *err)
{
	const struct cli_args *args = job->args;
	const struct pfz_recipients *required = pfz_policy_recipients(job->policy);
	bool passphrase = cli_has(args, OPT_PASSPHRASE);
	if (!cli_recipients(cli_values(args, OPT_RECIPIENT), cli_values(args, OPT_RECIPIENTS_FILE),
			    passphrase && job->request.bundle && !required, &job->given, err))
		return false;
	job->recipients = required ? required : job->given;
	if (required &&
	    (passphrase || (job->given && !pfz_recipients_within(job->given, required)))) {
		pfz_error_set(err, PFZ_POLICY,
			      "the policy allows encryption only to the keys of its encrypt-to");
		return pfz_hint(err, "leave out -r, -R and --passphrase");
	}
	if (cli_has(args, OPT_ARMOR) && !job->recipients && !passphrase) {
		pfz_error_set(err, PFZ_USAGE, "--armor works only on an encrypted bundle");
		return pfz_hint(err, "add -r KEY, -R FILE or --passphrase");
	}
	const char *warning;
	for (size_t i = 0; required && (warning = pfz_recipients_warning(required, i)); i++)
		cli_warn("%s", warning);
	return true;
}

static bool load_keys(struct job *job, struct pfz_error *err)
{
	job->identities = cli_identities(cli_values(job->args, OPT_IDENTITY), err);
	return job->identities &&
	       cli_spare_keys(job->request.outputs, job->request.output_count, err) &&
	       load_recipients(job, err);
}

static bool add_input(struct job *job, const char *path, const struct pfz_read_options *reading,
		      struct pfz_error *err)
{
	struct pfz_profile *next = pfz_read_file(path, reading, err);
	if (!job->raw) {
		job->raw = next;
		return next != NULL;
	}
	bool ok = next && (pfz_profile_merge(job->raw, next, err) || pfz_within(err, "%s", path));
	pfz_profile_free(next);
	return ok;
}

static bool gather(struct job *job, struct pfz_error *err)
{
	static char label[] = "reading";
	struct pfz_read_options reading = job->request.reading;
	reading.identities = job->identities;
	reading.lines = pfz_policy_keeps_lines(job->policy);
	reading.bytes_read = &job->bytes_read;
	if (job->request.records) {
		job->raw = cli_record(&job->request.recording, job->policy, &reading, err);
		return job->raw != NULL;
	}
	reading.progress = cli_progress;
	reading.progress_context = label;
	for (const char *const *path = job->request.inputs; *path; path++)
		if (!add_input(job, *path, &reading, err))
			return false;
	cli_progress_end();
	return true;
}

static bool redact(struct job *job, struct pfz_error *err)
{
	cli_warn_all(job->raw);
	job->safe = pfz_redact(job->raw, job->policy, &job->log, err);
	if (!job->safe)
		return false;
	const char *warning;
	for (size_t i = 0; (warning = pfz_redaction_warning(job->log, i)); i++)
		cli_warn("%s", warning);
	return pfz_bundle_write(job->safe, &job->plain, err);
}

static void fill(struct pfz_output *output, const struct pfz_bytes *bytes)
{
	output->data = bytes->data;
	output->len = bytes->len;
}

// The finished bytes are decoded, so that the preview cannot differ from them.
static bool preview(const struct job *job, struct pfz_error *err)
{
	AUTO_BYTES struct pfz_bytes text = { 0 };
	struct pfz_profile *decoded = pfz_bundle_read(job->plain.data, job->plain.len, NULL, err);
	bool ok = decoded && pfz_redaction_preview(job->log, decoded, &text, err);
	pfz_profile_free(decoded);
	struct pfz_output output = { .path = "-" };
	fill(&output, &text);
	if (!ok || !pfz_output_publish(&output, 1, job->request.files_read.at, err))
		return false;
	if (!job->request.asks && (cli_has(job->args, OPT_OUTPUT) || cli_has(job->args, OPT_MAP)))
		cli_say("No file was written. Run this again without --preview to make the bundle.");
	return true;
}

static bool publish(struct job *job, struct pfz_error *err)
{
	struct request *request = &job->request;
	AUTO_BYTES struct pfz_bytes sealed = { 0 };
	AUTO_BYTES struct pfz_bytes map = { 0 };
	AUTO_BUF struct pfz_buf summary = { 0 };
	if (job->recipients && !pfz_bundle_encrypt(&job->plain, job->recipients,
						   cli_has(job->args, OPT_ARMOR), &sealed, err))
		return false;
	fill(request->bundle, job->recipients ? &sealed : &job->plain);
	if (request->map) {
		struct stat status;
		const char *path = request->map->path;
		bool is_there = strcmp(path, "-") != 0 && lstat(path, &status) == 0 &&
				S_ISREG(status.st_mode);
		if (!pfz_redaction_extend_map(job->log, is_there ? path : NULL, &map, err))
			return false;
		fill(request->map, &map);
	}
	// Nothing may fail once the files are in place, so the summary is made first.
	if (!summary_write(request, job->bytes_read, job->log, job->recipients, &summary, err) ||
	    !pfz_output_publish(request->outputs, request->output_count, request->files_read.at,
				err))
		return false;
	cli_say_prepared(summary.data);
	return true;
}

static bool deliver(struct job *job, struct pfz_error *err)
{
	const struct request *request = &job->request;
	if (!request->previews)
		return publish(job, err);
	if (!preview(job, err))
		return false;
	if (!request->asks)
		return true;
	if (cli_prompt_yes(job->recipients ? "Encrypt and write this bundle?"
					   : "Write this bundle?"))
		return publish(job, err);
	cli_say("No file was written.");
	return true;
}

static void rescue_recording(const struct job *job, struct pfz_error *err)
{
	if (!job->request.records || !job->raw || !job->request.bundle)
		return;
	struct rescue rescue = { job->request.bundle->path, job->recipients,
				 cli_has(job->args, OPT_ARMOR) };
	if (job->plain.data)
		rescue_bundle(&rescue, &job->plain, job->request.map ? job->log : NULL, err);
	else
		rescue_profile(&rescue, job->raw, job->policy, err);
}

static bool check(const struct job *job, int *status, struct pfz_error *err)
{
	AUTO_BYTES struct pfz_bytes text = { 0 };
	struct pfz_check *result =
		pfz_check_file(job->request.inputs[0], job->policy, job->identities, err);
	bool ok = result && pfz_check_report(result, cli_has(job->args, OPT_JSON), &text, err);
	if (ok && !pfz_check_passed(result))
		*status = CLI_OVER_LIMIT;
	pfz_check_free(result);
	struct pfz_output output = { .path = "-" };
	fill(&output, &text);
	return ok && pfz_output_publish(&output, 1, job->request.files_read.at, err);
}

static bool run(const struct cli_args *args, int *status, struct pfz_error *err)
{
	AUTO(job_fini) struct job job = { .args = args };
	cli_set_quiet(cli_has(args, OPT_QUIET));
	if (!request_init(&job.request, args, err) || !load_policy(&job, err) ||
	    !load_keys(&job, err))
		return false;
	if (cli_has(args, OPT_CHECK))
		return check(&job, status, err);
	if (gather(&job, err) && redact(&job, err) && deliver(&job, err))
		return true;
	rescue_recording(&job, err);
	return false;
}

int main(int argc, char **argv)
{
	cli_use_huge_pages();
	int status = cli_main(&pfbundle_program, argc, argv, run);
	cli_record_end();
	return status;
}
