#include "receiver/pipeline.h"

#include <stdarg.h>
#include <stdio.h>

#include "query/shipped.h"

#define MOST_PROGRAMS_LISTED 8

// A wrong pattern on the command line is wrong usage.
static bool wrong_option(struct pfz_error *err)
{
	if (err->code == PFZ_POLICY)
		err->code = PFZ_USAGE;
	return false;
}

static bool compile_pattern(struct pfz_regex **regex, const char *pattern, const char *option,
			    struct pfz_error *err)
{
	*regex = pfz_regex_new(pattern, err);
	if (*regex)
		return true;
	pfz_error_prefix(err, "%s", option);
	return wrong_option(err);
}

static bool add_rules(struct pfz_rules *rules, enum pfz_action action, const char *const *patterns,
		      const char *option, struct pfz_error *err)
{
	for (; patterns && *patterns; patterns++)
		if (!pfz_rules_add(rules, action, PFZ_FIELD_FUNCTION, *patterns, option, err))
			return wrong_option(err);
	return true;
}

// The first rule that matches decides, so single options go before files.
static bool compile_rules(struct pfz_pipeline *pipeline, const struct pfz_query_options *options,
			  struct pfz_error *err)
{
	struct pfz_rules *rules = &pipeline->rules;
	if (!add_rules(rules, PFZ_ACTION_FOLD, options->folds, "--fold", err) ||
	    !add_rules(rules, PFZ_ACTION_HIDE, options->hides, "--hide", err))
		return false;
	pipeline->typed_rules = rules->list.len;
	for (const char *const *name = options->rules; name && *name; name++) {
		const char *text = pfz_shipped_text(pfz_presets, *name);
		if (text ? !pfz_rules_read_text(rules, *name, text, err)
			 : !pfz_rules_read_file(rules, *name, err))
			return pfz_shipped_hint(pfz_presets, *name, err);
	}
	if (options->min_samples)
		rules->min_samples = options->min_samples;
	rules->collapse_recursion |= options->collapse_recursion;
	return true;
}

static bool compile_renames(struct pfz_pipeline *pipeline, struct pfz_error *err)
{
	for (const char *const *pair = pipeline->options.renames; pair && *pair; pair += 2) {
		if (!pair[1])
			return pfz_fail(err, PFZ_USAGE,
					"--rename needs a pattern and a replacement");
		VEC_PUSH(&pipeline->renames, (struct pfz_rename){ .replacement = pair[1] });
		if (!compile_pattern(&pipeline->renames.at[pipeline->renames.len - 1].pattern,
				     pair[0], "--rename", err))
			return false;
	}
	return true;
}

bool pfz_pipeline_compile(struct pfz_pipeline *pipeline, const struct pfz_query_options *options,
			  struct pfz_error *err)
{
	pipeline->options = *options;
	if (options->matcher && !pfz_matcher_parse(&pipeline->matcher, options->matcher, err))
		return false;
	if (options->process_name &&
	    !compile_pattern(&pipeline->process, options->process_name, "--process-name", err))
		return false;
	if (!compile_rules(pipeline, options, err) || !compile_renames(pipeline, err))
		return false;
	if (options->rules && *options->rules && pfz_rules_empty(&pipeline->rules))
		pfz_pipeline_warn(pipeline, "%s has no rules that change anything",
				  *options->rules);
	for (const char *const *path = options->maps; path && *path; path++)
		if (!pfz_pseudonyms_read_file(&pipeline->pseudonyms, *path, err))
			return false;
	return !options->categories ||
	       pfz_categories_open(&pipeline->categories, options->categories, err);
}

void pfz_pipeline_fini(struct pfz_pipeline *pipeline)
{
	pfz_matcher_fini(&pipeline->matcher);
	pfz_regex_free(pipeline->process);
	pfz_rules_fini(&pipeline->rules);
	pfz_pseudonyms_fini(&pipeline->pseudonyms);
	for (size_t i = 0; i < pipeline->renames.len; i++)
		pfz_regex_free(pipeline->renames.at[i].pattern);
	free(pipeline->renames.at);
	pfz_categories_fini(&pipeline->categories);
	pfz_namer_free(pipeline->namer);
	pfz_intern_fini(&pipeline->programs);
	pfz_intern_fini(&pipeline->warnings);
	pfz_buf_fini(&pipeline->debug_advice);
}

void pfz_pipeline_warn(struct pfz_pipeline *pipeline, const char *fmt, ...)
{
	char text[2048];
	va_list args;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	pfz_intern_add(&pipeline->warnings, text, strlen(text));
}

void pfz_pipeline_warn_all(struct pfz_pipeline *pipeline, const struct pfz_profile *profile)
{
	const char *warning;
	for (size_t i = 0; (warning = pfz_profile_warning(profile, i)); i++)
		pfz_pipeline_warn(pipeline, "%s", warning);
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void pfz_pipeline_list_programs(const struct pfz_pipeline *pipeline, struct pfz_buf *out)
{
	size_t count = pipeline->programs.items.len;
	if (count && count <= MOST_PROGRAMS_LISTED) {
		const char *names[MOST_PROGRAMS_LISTED];
		for (uint32_t i = 0; i < count; i++)
			names[i] = pfz_intern_text(&pipeline->programs, i);
		pfz_sort(names, count, sizeof(*names), compare_names);
		for (size_t i = 0; i < count; i++)
			pfz_buf_printf(out, "%s%.100s", i ? " or " : "match ", names[i]);
		pfz_buf_puts(out, ": ");
	}
	pfz_buf_printf(
		out,
		"a program may bear the name of its file, even if started through a link; --hist --by thread lists the threads");
}
