// pfopen reads bundles and writes views of them.
//
// program.c is the table of options, from which the help and the manual are made. plan.c turns a
// command line into a plan: the query's options, and the views with their outputs. This file runs
// the plan through <pfz/view.h>. It makes every view in memory before it writes any.
#include <string.h>
#include <sys/ioctl.h>

#include <pfz/bundle.h>
#include <pfz/output.h>

#include "base/buf.h"
#include "cli/keys.h"
#include "cli/message.h"
#include "cli/pfopen/plan.h"

#define USUAL_COLUMNS 80
#define MOST_COLUMNS 10000

struct session {
	const struct cli_args *args;
	struct plan plan;
	struct pfz_query *query;
	// The files of the views that have one, and then the main output, if any view goes there.
	struct pfz_output outputs[VIEW_COUNT + 1];
	struct pfz_bytes contents[VIEW_COUNT + 1];
	size_t file_count, output_count;
};

static void session_fini(struct session *session)
{
	pfz_query_free(session->query);
	for (size_t i = 0; i < session->output_count; i++)
		pfz_bytes_fini(&session->contents[i]);
	plan_fini(&session->plan);
}

static const char *setting(const char *name)
{
	const char *value = getenv(name);
	return value ? value : "";
}

static bool locale_is_utf8(void)
{
	const char *locale = setting("LC_ALL");
	locale = *locale ? locale : setting("LC_CTYPE");
	locale = *locale ? locale : setting("LANG");
	return strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8");
}

static void describe_terminal(struct pfz_view_options *options)
{
	struct winsize size = { 0 };
	unsigned long columns = strtoul(setting("COLUMNS"), NULL, 10);
	if (!columns && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		columns = size.ws_col;
	options->columns = columns ? (unsigned)PFZ_MIN(columns, MOST_COLUMNS) : USUAL_COLUMNS;
	options->colour = !*setting("NO_COLOR") && strcmp(setting("TERM"), "dumb") != 0;
	options->unicode = locale_is_utf8();
}

static void add_output(struct session *session, const char *path, const char *view)
{
	unsigned flags = cli_has(session->args, OPT_FORCE) ? PFZ_OUTPUT_REPLACE : 0;
	flags |= pfz_view_flags(view) & PFZ_VIEW_BINARY ? PFZ_OUTPUT_BINARY : 0;
	// Restored names are as private as the map that held them.
	flags |= cli_has(session->args, OPT_MAP) ? PFZ_OUTPUT_PRIVATE : 0;
	session->outputs[session->output_count++] = (struct pfz_output){ path, flags };
}

static bool plan_outputs(struct session *session, struct pfz_error *err)
{
	struct plan *plan = &session->plan;
	const char *printed = NULL;
	for (size_t i = 0; i < plan->view_count; i++) {
		if (plan->views[i].path)
			add_output(session, plan->views[i].path, plan->views[i].name);
		else
			printed = plan->views[i].name;
	}
	session->file_count = session->output_count;
	if (printed)
		add_output(session, plan->output, printed);
	if (strcmp(plan->output, "-") == 0 && isatty(STDOUT_FILENO))
		describe_terminal(&plan->options);
	return pfz_output_check(session->outputs, session->output_count, plan->inputs, err) &&
	       cli_spare_keys(session->outputs, session->output_count, err);
}

typedef bool profile_adder(struct pfz_query *query, struct pfz_profile *profile, const char *name,
			   struct pfz_error *err);

static bool read_bundles(struct session *session, const char *const *paths, profile_adder *add,
			 struct pfz_identities *identities, struct pfz_error *err)
{
	for (const char *const *path = paths; *path; path++) {
		struct pfz_profile *profile = pfz_bundle_open(*path, identities, NULL, err);
		if (!profile && path > paths && !strpbrk(*path, "./") && access(*path, F_OK) != 0 &&
		    err->code == PFZ_IO)
			pfz_error_hint(err,
				       "to look for a function, put its name in braces: '{%s}'",
				       *path);
		if (!profile || !add(session->query, profile,
				     strcmp(*path, "-") == 0 ? "standard input" : *path, err))
			return false;
	}
	return true;
}

static bool read_inputs(struct session *session, struct pfz_error *err)
{
	AUTO_IDENTITIES struct pfz_identities *identities =
		cli_identities(cli_values(session->args, OPT_IDENTITY), err);
	return identities &&
	       read_bundles(session, session->plan.bundles, pfz_query_add, identities, err) &&
	       read_bundles(session, cli_values(session->args, OPT_DIFF), pfz_query_add_base,
			    identities, err);
}

// Adds a view to the main output, after a blank line.
static bool print_view(struct session *session, const char *name, struct pfz_error *err)
{
	struct pfz_bytes *printed = &session->contents[session->file_count];
	struct pfz_view_options options = session->plan.options;
	options.continued = printed->len > 0;
	AUTO(pfz_bytes_fini) struct pfz_bytes text = { 0 };
	if (!pfz_query_view(session->query, name, &options, &text, err))
		return false;
	if (!printed->len) {
		struct pfz_bytes empty = *printed;
		*printed = text;
		text = empty;
		return true;
	}
	AUTO_BUF struct pfz_buf both = { 0 };
	pfz_buf_add(&both, printed->data, printed->len);
	pfz_buf_puts(&both, text.len ? "\n" : "");
	pfz_buf_add(&both, text.data, text.len);
	pfz_bytes_fini(printed);
	pfz_buf_finish(&both, printed);
	return true;
}

static bool make_views(struct session *session, struct pfz_error *err)
{
	const struct plan *plan = &session->plan;
	struct pfz_view_options options = plan->options;
	options.format = PFZ_FORMAT_NATIVE;
	for (size_t i = 0, file = 0; i < plan->view_count; i++) {
		const struct planned_view *view = &plan->views[i];
		options.path = view->path;
		if (view->path ? !pfz_query_view(session->query, view->name, &options,
						 &session->contents[file++], err)
			       : !print_view(session, view->name, err))
			return false;
	}
	for (size_t i = 0; i < session->output_count; i++) {
		session->outputs[i].data = session->contents[i].data;
		session->outputs[i].len = session->contents[i].len;
	}
	return true;
}

static bool make_key(const struct cli_args *args, struct pfz_error *err)
{
	for (size_t i = 0; i < args->given_count; i++) {
		size_t option = args->given[i].option;
		if (option != OPT_KEYGEN && option != OPT_OUTPUT && option != OPT_FORCE &&
		    option != OPT_QUIET)
			return cli_excludes(args, OPT_KEYGEN, option, err);
	}
	cli_set_quiet(cli_has(args, OPT_QUIET));
	if (!args->operand_count)
		return cli_keygen(cli_value(args, OPT_OUTPUT), err);
	pfz_error_set(err, PFZ_USAGE, "--keygen opens no bundle");
	return pfz_hint(err, "to choose where the key goes, use -o FILE");
}

static bool run(const struct cli_args *args, int *status, struct pfz_error *err)
{
	if (cli_has(args, OPT_KEYGEN))
		return make_key(args, err);
	AUTO(session_fini) struct session session = { .args = args };
	AUTO(pfz_bytes_fini) struct pfz_bytes regressions = { 0 };
	const struct plan *plan = &session.plan;
	if (!plan_make(&session.plan, args, err))
		return false;
	session.query = pfz_query_new(&plan->query, err);
	if (!session.query || !plan_outputs(&session, err) || !read_inputs(&session, err) ||
	    !make_views(&session, err))
		return false;
	if (cli_has(args, OPT_FAIL_OVER) &&
	    !pfz_query_regressions(session.query, plan->fail_over, &plan->options, &regressions,
				   err))
		return false;
	const char *warning;
	for (size_t i = 0; (warning = pfz_query_warning(session.query, i)); i++)
		cli_warn("%s", warning);
	if (!pfz_output_publish(session.outputs, session.output_count, plan->inputs, err))
		return false;
	if (regressions.len) {
		cli_say("pfopen: these grew by more than %g%s, beyond sampling noise:\n%s",
			plan->fail_over,
			plan->options.absolute ? "% of the old total" : " percentage points",
			(const char *)regressions.data);
		*status = CLI_OVER_LIMIT;
	}
	return true;
}

int main(int argc, char **argv)
{
	return cli_main(&pfopen_program, argc, argv, run);
}
