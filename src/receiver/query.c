// A query's life: compiling its options, and taking in its profiles.
#include "receiver/query.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/hints.h"
#include "query/shipped.h"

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
static bool compile_rules(struct pfz_query *query, const struct pfz_query_options *options,
			  struct pfz_error *err)
{
	struct pfz_rules *rules = &query->rules;
	if (!add_rules(rules, PFZ_ACTION_FOLD, options->folds, pfz_wording(PFZ_FLAG_FOLD), err) ||
	    !add_rules(rules, PFZ_ACTION_HIDE, options->hides, pfz_wording(PFZ_FLAG_HIDE), err))
		return false;
	query->typed_rules = rules->list.len;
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

static bool compile_renames(struct pfz_query *query, struct pfz_error *err)
{
	for (const char *const *pair = query->options.renames; pair && *pair; pair += 2) {
		if (!pair[1])
			return pfz_fail(err, PFZ_USAGE, "%s needs a pattern and a replacement",
					pfz_wording(PFZ_FLAG_RENAME));
		if (!VEC_PUSH(&query->renames, (struct pfz_rename){ .replacement = pair[1] }))
			return pfz_fail_nomem(err);
		if (!compile_pattern(&query->renames.at[query->renames.len - 1].pattern, pair[0],
				     pfz_wording(PFZ_FLAG_RENAME), err))
			return false;
	}
	return true;
}

static bool compile(struct pfz_query *query, struct pfz_error *err)
{
	const struct pfz_query_options *options = &query->options;
	if (options->matcher && !pfz_matcher_parse(&query->matcher, options->matcher, err))
		return false;
	if (options->process_name && !compile_pattern(&query->process, options->process_name,
						      pfz_wording(PFZ_FLAG_PROCESS_NAME), err))
		return false;
	if (!compile_rules(query, options, err) || !compile_renames(query, err))
		return false;
	if (options->rules && *options->rules && pfz_rules_empty(&query->rules))
		pfz_query_warn(query, "%s has no rules that change anything", *options->rules);
	for (const char *const *path = options->maps; path && *path; path++)
		if (!pfz_pseudonyms_read_file(&query->pseudonyms, *path, err))
			return false;
	return !options->categories ||
	       pfz_categories_open(&query->categories, options->categories, err);
}

struct pfz_query *pfz_query_new(const struct pfz_query_options *options, struct pfz_error *err)
{
	struct pfz_query *query = calloc(1, sizeof(*query));
	if (!query) {
		pfz_error_set(err, PFZ_NOMEM, "out of memory");
		return NULL;
	}
	query->options = *options;
	if (compile(query, err))
		return query;
	pfz_query_free(query);
	return NULL;
}

void pfz_dataset_fini(struct pfz_dataset *dataset)
{
	free(dataset->name);
	pfz_profile_free(dataset->profile);
	free(dataset->spans);
}

void pfz_query_free(struct pfz_query *query)
{
	if (!query)
		return;
	pfz_matcher_fini(&query->matcher);
	pfz_regex_free(query->process);
	pfz_rules_fini(&query->rules);
	pfz_pseudonyms_fini(&query->pseudonyms);
	for (size_t i = 0; i < query->renames.len; i++)
		pfz_regex_free(query->renames.at[i].pattern);
	free(query->renames.at);
	pfz_categories_fini(&query->categories);
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		pfz_dataset_fini(&query->sides[side]);
		pfz_intern_fini(&query->events[side].names);
		free(query->events[side].inputs.at);
	}
	for (size_t i = 0; i < query->apart.len; i++) {
		free(query->apart.at[i].name);
		free(query->apart.at[i].events);
		free(query->apart.at[i].filtered);
		free(query->apart.at[i].column.portions.at);
	}
	pfz_profile_free(query->apart_names);
	free(query->apart.at);
	pfz_intern_fini(&query->warnings);
	free(query);
}

// Only the sum is kept, so that memory follows its size and not the number of inputs.
static bool merge_into(struct pfz_dataset *dataset, struct pfz_profile **profile, const char *name,
		       struct pfz_error *err)
{
	if (dataset->side.inputs++)
		return pfz_profile_merge(dataset->profile, *profile, err) ||
		       pfz_within(err, "%s", name);
	dataset->profile = TAKE(*profile);
	dataset->name = strdup(name);
	return dataset->name || pfz_fail_nomem(err);
}

static bool admit(struct pfz_query *query, size_t side, const struct pfz_profile *profile,
		  struct pfz_error *err)
{
	struct pfz_event_counts *counts = &query->events[side];
	if (query->prepared)
		return pfz_fail(err, PFZ_USAGE, "a profile cannot be added after the first view");
	for (size_t i = 0; i < profile->events.len; i++) {
		const char *name = pfz_text(profile, profile->events.at[i].name);
		uint32_t id = pfz_intern_add(&counts->names, name, strlen(name));
		if (id > counts->inputs.len ||
		    (id == counts->inputs.len && !VEC_PUSH(&counts->inputs, 0)))
			return pfz_fail_nomem(err);
		counts->inputs.at[id]++;
	}
	return true;
}

bool pfz_query_add(struct pfz_query *query, struct pfz_profile *profile, const char *name,
		   struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *owned = profile;
	struct pfz_dataset *sum = &query->sides[PFZ_AFTER];
	bool apart = query->options.keep_apart && query->categories.rules.len && sum->side.inputs;
	if (!admit(query, PFZ_AFTER, profile, err))
		return false;
	// A lone input is its own sum, and needs a column only once another comes.
	if (apart && sum->side.inputs == 1) {
		struct pfz_profile *first = pfz_profile_map(sum->profile, NULL, NULL, err);
		if (!first || !pfz_query_keep_column(query, first, sum->name, err))
			return false;
	}
	return merge_into(sum, &owned, name, err) &&
	       (!apart || pfz_query_keep_column(query, TAKE(owned), name, err));
}

bool pfz_query_add_base(struct pfz_query *query, struct pfz_profile *profile, const char *name,
			struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *owned = profile;
	return admit(query, PFZ_BEFORE, profile, err) &&
	       merge_into(&query->sides[PFZ_BEFORE], &owned, name, err);
}

void pfz_query_warn(struct pfz_query *query, const char *fmt, ...)
{
	char text[2048];
	va_list args;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	pfz_intern_add(&query->warnings, text, strlen(text));
}

const char *pfz_query_warning(const struct pfz_query *query, size_t index)
{
	return index < query->warnings.items.len ? query->warnings.items.at[index].data : NULL;
}
