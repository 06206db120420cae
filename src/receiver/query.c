// A query's life: compiling its options, and taking in its profiles.
#include "receiver/query.h"

#include <stdarg.h>
#include <stdio.h>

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
	if (!add_rules(rules, PFZ_ACTION_FOLD, options->folds, "--fold", err) ||
	    !add_rules(rules, PFZ_ACTION_HIDE, options->hides, "--hide", err))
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
			return pfz_fail(err, PFZ_USAGE,
					"--rename needs a pattern and a replacement");
		if (!VEC_PUSH(&query->renames, (struct pfz_rename){ .replacement = pair[1] }))
			return pfz_fail_nomem(err);
		if (!compile_pattern(&query->renames.at[query->renames.len - 1].pattern, pair[0],
				     "--rename", err))
			return false;
	}
	return true;
}

static bool compile(struct pfz_query *query, struct pfz_error *err)
{
	const struct pfz_query_options *options = &query->options;
	if (options->matcher && !pfz_matcher_parse(&query->matcher, options->matcher, err))
		return false;
	if (options->process_name &&
	    !compile_pattern(&query->process, options->process_name, "--process-name", err))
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
	query->names = pfz_profile_new(err);
	if (query->names && compile(query, err))
		return query;
	pfz_query_free(query);
	return NULL;
}

void pfz_dataset_fini(struct pfz_dataset *dataset)
{
	free(dataset->name);
	pfz_profile_free(dataset->profile);
	free(dataset->spans);
	if (dataset->placed) {
		free(dataset->placed->name);
		pfz_profile_free(dataset->placed->profile);
		free(dataset->placed->spans);
	}
	free(dataset->placed);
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
	for (size_t side = 0; side < PFZ_SIDES; side++)
		pfz_dataset_fini(&query->sides[side]);
	pfz_dataset_fini(&query->recorded);
	for (size_t i = 0; i < query->inputs.len; i++)
		pfz_input_fini(&query->inputs.at[i]);
	free(query->inputs.at);
	pfz_profile_free(query->names);
	pfz_namer_free(query->namer);
	pfz_alike_fini(&query->alike);
	pfz_intern_fini(&query->programs);
	pfz_buf_fini(&query->debug_advice);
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
		  const char *name, struct pfz_error *err)
{
	if (query->prepared)
		return pfz_fail(err, PFZ_USAGE, "a profile cannot be added after the first view");
	if (side == PFZ_BEFORE && query->options.each_alone)
		return pfz_fail(err, PFZ_USAGE,
				"a query that keeps each profile alone takes no base");
	if (!VEC_PUSH(&query->inputs, (struct pfz_input){ .side = side, .event = PFZ_NONE }))
		return pfz_fail_nomem(err);
	struct pfz_input *input = &query->inputs.at[query->inputs.len - 1];
	input->name = strdup(name);
	return pfz_input_outline(input, query->names, profile, err);
}

// With each input alone, the sum serves only to choose the event.
static bool merge_totals(struct pfz_dataset *sum, const struct pfz_profile *profile,
			 const char *name, struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *totals = pfz_profile_new_like(profile, err);
	if (!totals)
		return false;
	uint32_t thread = pfz_profile_thread(totals, (struct pfz_thread){ 0 });
	for (uint32_t i = 0; i < profile->events.len; i++)
		pfz_profile_count(totals, (struct pfz_stack){ i, thread, PFZ_ROOT,
							      profile->events.at[i].samples,
							      profile->events.at[i].weight });
	return pfz_profile_check(totals, err) && merge_into(sum, &totals, name, err);
}

bool pfz_query_add(struct pfz_query *query, struct pfz_profile *profile, const char *name,
		   struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *owned = profile;
	struct pfz_dataset *sum = &query->sides[PFZ_AFTER];
	bool apart = query->options.keep_apart && query->categories.rules.len && sum->side.inputs;
	if (!admit(query, PFZ_AFTER, profile, name, err))
		return false;
	struct pfz_input *input = &query->inputs.at[query->inputs.len - 1],
			 *first = query->inputs.at;
	if (query->options.each_alone)
		return merge_totals(sum, profile, name, err) &&
		       pfz_input_reduce(query, input, TAKE(owned), err);
	// A lone input is its own sum, and needs a column only once another comes.
	if (apart && sum->side.inputs == 1) {
		struct pfz_profile *copy = pfz_profile_map(sum->profile, NULL, NULL, err);
		while (first->side != PFZ_AFTER)
			first++;
		if (!copy || !pfz_input_reduce(query, first, copy, err))
			return false;
	}
	return merge_into(sum, &owned, name, err) &&
	       (!apart || pfz_input_reduce(query, input, TAKE(owned), err));
}

bool pfz_query_add_base(struct pfz_query *query, struct pfz_profile *profile, const char *name,
			struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *owned = profile;
	return admit(query, PFZ_BEFORE, profile, name, err) &&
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

void pfz_query_warn_all(struct pfz_query *query, const struct pfz_profile *profile)
{
	const char *warning;
	for (size_t i = 0; (warning = pfz_profile_warning(profile, i)); i++)
		pfz_query_warn(query, "%s", warning);
}

const char *pfz_query_warning(const struct pfz_query *query, size_t index)
{
	if (index == query->warnings.items.len && query->debug_advice.len)
		return query->debug_advice.data;
	return index < query->warnings.items.len ? query->warnings.items.at[index].data : NULL;
}
