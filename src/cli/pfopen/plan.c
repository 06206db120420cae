#include "cli/pfopen/plan.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/vec.h"

#define MOST_GROWTH 1e6 // percent

// A file of that name wins, but "." and ".." are folders and so cannot be bundles.
static bool is_matcher(const char *word)
{
	struct stat status;
	if (stat(word, &status) == 0 && !S_ISDIR(status.st_mode))
		return false;
	return strpbrk(word, "{}") || (*word && !word[strspn(word, ".,/!() ")]) || *word == '(' ||
	       *word == '!';
}

static bool sort_operands(struct plan *plan, const struct cli_args *args, struct pfz_error *err)
{
	size_t count = 0;
	plan->bundles = pfz_array(args->operand_count + 1, sizeof(*plan->bundles));
	plan->query.matcher = cli_value(args, OPT_MATCH);
	for (const char **word = args->operands; *word; word++) {
		if (cli_has(args, OPT_MATCH) || !is_matcher(*word)) {
			plan->bundles[count++] = *word;
		} else if (!plan->query.matcher) {
			plan->query.matcher = *word;
		} else {
			pfz_error_set(err, PFZ_USAGE, "both '%s' and '%s' look like a matcher",
				      plan->query.matcher, *word);
			return pfz_hint(
				err,
				"give one matcher, in single quotes so that the shell leaves it alone");
		}
	}
	if (count)
		return true;
	pfz_error_set(err, PFZ_USAGE, "there is no bundle to open");
	return pfz_hint(err, "name one, as in: pfopen safe.pfz");
}

static bool list_inputs(struct plan *plan, const struct cli_args *args, struct pfz_error *err)
{
	static const size_t options[] = { OPT_DIFF, OPT_IDENTITY, OPT_MAP, OPT_RULES,
					  OPT_CATEGORIES };
	size_t count = 0, piped = 0;
	plan->inputs =
		pfz_array(args->operand_count + args->given_count + 1, sizeof(*plan->inputs));
	for (const char **path = plan->bundles; *path; path++)
		plan->inputs[count++] = *path;
	for (size_t i = 0; i < PFZ_COUNT(options); i++)
		for (const char *const *path = cli_values(args, options[i]); *path; path++)
			plan->inputs[count++] = *path;
	for (size_t i = 0; i < count; i++)
		piped += strcmp(plan->inputs[i], "-") == 0;
	return piped < 2 || pfz_fail(err, PFZ_USAGE, "standard input can be read only once");
}

// The evidence for a finding must come from the same stacks, so its command repeats the options
// that choose and name them.
static void list_command(struct plan *plan, const struct cli_args *args)
{
	static const struct {
		size_t option;
		const char *word;
	} repeated[] = {
		{ OPT_DIFF, "--diff" },
		{ OPT_ABSOLUTE, "--absolute" },
		{ OPT_IDENTITY, "-i" },
		{ OPT_MAP, "--map" },
		{ OPT_DEBUG_DIR, "--debug-dir" },
		{ OPT_PROCESS_NAME, "--process-name" },
		{ OPT_WEIGHT, "--weight" },
		{ OPT_FOLD, "--fold" },
		{ OPT_HIDE, "--hide" },
		{ OPT_RULES, "--rules" },
		{ OPT_MIN_SAMPLES, "--min-samples" },
		{ OPT_RUSTC_QUERY, "--rustc-query" },
	};
	VEC(const char *) words = { 0 };
	VEC_PUSH(&words, "pfopen");
	for (const char **path = plan->bundles; *path; path++)
		VEC_PUSH(&words, *path);
	for (size_t i = 0; i < PFZ_COUNT(repeated); i++) {
		size_t option = repeated[i].option;
		if (!args->program->options[option].values) {
			if (cli_has(args, option))
				VEC_PUSH(&words, repeated[i].word);
			continue;
		}
		for (const char *const *value = cli_values(args, option); *value; value++) {
			VEC_PUSH(&words, repeated[i].word);
			VEC_PUSH(&words, *value);
		}
	}
	VEC_PUSH(&words, NULL);
	plan->options.command = plan->command = words.at;
}

// The position of the option's value among its choices, counted from 1; or 0 if it was not given.
static bool choice_or_default(const struct cli_args *args, size_t option, size_t *choice,
			      struct pfz_error *err)
{
	*choice = 0;
	if (!cli_choice(args, option, choice, err))
		return false;
	*choice += cli_has(args, option);
	return true;
}

// To the library, --by bundle is not a grouping but the view "bundles".
static bool by_bundle(const struct cli_args *args)
{
	return cli_has(args, OPT_BY) && strcmp(cli_value(args, OPT_BY), "bundle") == 0;
}

static bool read_query_options(struct pfz_query_options *query, const struct cli_args *args,
			       struct pfz_error *err)
{
	size_t weight;
	if (!choice_or_default(args, OPT_WEIGHT, &weight, err))
		return false;
	query->weight = (enum pfz_weight)weight;
	query->event = cli_value(args, OPT_EVENT);
	query->process_name = cli_value(args, OPT_PROCESS_NAME);
	query->debug_dirs = cli_values(args, OPT_DEBUG_DIR);
	query->maps = cli_values(args, OPT_MAP);
	query->folds = cli_values(args, OPT_FOLD);
	query->hides = cli_values(args, OPT_HIDE);
	query->rules = cli_values(args, OPT_RULES);
	query->collapse_recursion = cli_has(args, OPT_COLLAPSE_RECURSION);
	query->no_idle = cli_has(args, OPT_NO_IDLE);
	query->no_waits = cli_has(args, OPT_NO_WAITS);
	query->rustc_query = cli_has(args, OPT_RUSTC_QUERY);
	query->renames = cli_values(args, OPT_RENAME);
	query->categories = cli_value(args, OPT_CATEGORIES);
	query->keep_apart = query->categories && !cli_has(args, OPT_SQL);
	query->whole_categories = !cli_has(args, OPT_BY) || by_bundle(args);
	query->quiet = cli_has(args, OPT_QUIET);
	if (!cli_integer(args, OPT_MIN_SAMPLES, 0, PFZ_MAX_TOTAL, &query->min_samples, err))
		return false;
	// Like 1, an explicit 0 folds nothing, whatever a rules file says.
	query->min_samples += cli_has(args, OPT_MIN_SAMPLES) && !query->min_samples;
	return true;
}

static bool read_view_options(struct pfz_view_options *options, const struct cli_args *args,
			      struct pfz_error *err)
{
	size_t by, sort;
	uint64_t top_n = 0, depth = 0;
	if (!choice_or_default(args, OPT_BY, &by, err) ||
	    !choice_or_default(args, OPT_SORT, &sort, err) ||
	    !cli_integer(args, OPT_TOP_N, 0, PFZ_MAX_TOTAL, &top_n, err) ||
	    !cli_integer(args, OPT_TREE_MAX_DEPTH, 0, PFZ_MAX_TOTAL, &depth, err) ||
	    !cli_decimal(args, OPT_TREE_MIN_PERCENT, 0, 100, &options->tree_min_percent, err))
		return false;
	if (cli_has(args, OPT_JSON) || cli_has(args, OPT_CSV))
		options->format = cli_has(args, OPT_JSON) ? PFZ_FORMAT_JSON : PFZ_FORMAT_CSV;
	options->by = by_bundle(args) ? PFZ_BY_DEFAULT : (enum pfz_grouping)by;
	options->sort = (enum pfz_order)sort;
	if (cli_has(args, OPT_TOP_N))
		options->top_n = top_n && top_n < SIZE_MAX ? (size_t)top_n : SIZE_MAX;
	if (cli_has(args, OPT_TREE_MAX_DEPTH) && depth <= PFZ_MAX_DEPTH)
		options->tree_levels = (unsigned)depth + 1;
	options->relative = cli_has(args, OPT_RELATIVE);
	options->absolute = cli_has(args, OPT_ABSOLUTE);
	options->threads = cli_has(args, OPT_THREADS);
	options->tree_leaf = cli_has(args, OPT_TREE_LEAF);
	options->source_folder = cli_value(args, OPT_SOURCE);
	options->sql_table = cli_value(args, OPT_SQL_TABLE);
	options->sql_date = cli_value(args, OPT_SQL_DATE);
	return true;
}

// What to print where no option says.
static const char *implied_view(const struct plan *plan, const struct cli_args *args)
{
	if (by_bundle(args))
		return "bundles";
	if (cli_has(args, OPT_TREE_MAX_DEPTH) || cli_has(args, OPT_TREE_MIN_PERCENT) ||
	    cli_has(args, OPT_TREE_LEAF))
		return "tree";
	if (!plan->view_count || plan->options.format != PFZ_FORMAT_NATIVE ||
	    cli_has(args, OPT_OUTPUT))
		return "summary";
	return plan->query.matcher ? "count" : NULL;
}

static void choose_views(struct plan *plan, const struct cli_args *args)
{
	bool chosen[VIEW_COUNT] = { [OPT_CATEGORIES] = cli_has(args, OPT_SQL),
				    [OPT_SOURCE] = cli_has(args, OPT_HTML) },
	     prints = false;
	for (size_t i = 0; i < args->given_count; i++) {
		size_t option = args->given[i].option;
		if (option >= VIEW_COUNT || chosen[option])
			continue;
		chosen[option] = true;
		struct planned_view view = { args->program->options[option].name };
		if ((option == OPT_HIST || option == OPT_COUNT) && by_bundle(args))
			view.name = "bundles";
		if (option >= FIRST_FILE_VIEW && strcmp(cli_value(args, option), "-") != 0)
			view.path = cli_value(args, option);
		prints |= !view.path;
		plan->views[plan->view_count++] = view;
	}
	const char *implied = prints ? NULL : implied_view(plan, args);
	if (implied)
		plan->views[plan->view_count++] = (struct planned_view){ implied };
}

static bool is_text(const struct plan *plan, const char *view)
{
	return plan->options.format == PFZ_FORMAT_NATIVE && (pfz_view_flags(view) & PFZ_VIEW_TEXT);
}

static bool check_views(const struct plan *plan, bool compare, struct pfz_error *err)
{
	static const struct pfz_view_options for_files = { .format = PFZ_FORMAT_NATIVE };
	const char *first = NULL;
	for (size_t i = 0; i < plan->view_count; i++) {
		const struct planned_view *view = &plan->views[i];
		if (!pfz_view_check(view->name, view->path ? &for_files : &plan->options, compare,
				    err))
			return false;
		if (view->path)
			continue;
		if (first && !(is_text(plan, first) && is_text(plan, view->name))) {
			pfz_error_set(err, PFZ_USAGE, "--%s and --%s cannot share one output",
				      first, view->name);
			return pfz_hint(err, "run pfopen once for each");
		}
		first = view->name;
	}
	return true;
}

// The views of each bundle alone keep no sum for other views to show.
static bool check_each_alone(struct plan *plan, const struct cli_args *args, struct pfz_error *err)
{
	const char *asked = cli_has(args, OPT_OUTLIERS) ? "--outliers" : "--by bundle";
	// Categories have a column for each bundle in any case.
	plan->query.each_alone =
		cli_has(args, OPT_OUTLIERS) ||
		(by_bundle(args) && !(plan->view_count == 1 && plan->query.keep_apart));
	if (!plan->query.each_alone)
		return true;
	const char *other = cli_has(args, OPT_DIFF) ? "diff" : NULL;
	if (plan->options.by > PFZ_BY_FUNCTION)
		return pfz_fail(err, PFZ_USAGE,
				"--outliers compares functions, and takes no --by %s",
				cli_value(args, OPT_BY));
	for (size_t i = 0; i < plan->view_count; i++)
		if (!(pfz_view_flags(plan->views[i].name) & PFZ_VIEW_EACH_ALONE))
			other = plan->views[i].name;
	if (!other)
		return true;
	pfz_error_set(err, PFZ_USAGE, "%s does not go with --%s", asked, other);
	return pfz_hint(err, "run pfopen once for each");
}

bool plan_make(struct plan *plan, const struct cli_args *args, struct pfz_error *err)
{
	if (!cli_excludes(args, OPT_JSON, OPT_CSV, err) ||
	    !cli_needs(args, OPT_ABSOLUTE, OPT_DIFF, err) ||
	    !cli_needs(args, OPT_FAIL_OVER, OPT_DIFF, err) ||
	    !cli_needs(args, OPT_SQL_TABLE, OPT_SQL, err) ||
	    !cli_needs(args, OPT_SQL_DATE, OPT_SQL, err) ||
	    !cli_decimal(args, OPT_FAIL_OVER, 0, cli_has(args, OPT_ABSOLUTE) ? MOST_GROWTH : 100,
			 &plan->fail_over, err) ||
	    !read_query_options(&plan->query, args, err) ||
	    !read_view_options(&plan->options, args, err) || !sort_operands(plan, args, err) ||
	    !list_inputs(plan, args, err))
		return false;
	plan->output = cli_has(args, OPT_OUTPUT) ? cli_value(args, OPT_OUTPUT) : "-";
	list_command(plan, args);
	choose_views(plan, args);
	return check_each_alone(plan, args, err) && check_views(plan, cli_has(args, OPT_DIFF), err);
}

void plan_fini(struct plan *plan)
{
	free(plan->bundles);
	free(plan->inputs);
	free(plan->command);
}
