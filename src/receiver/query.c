// The public query: a pipeline, and the stage that its profiles have reached.
#include "receiver/stages.h"

struct pfz_query {
	struct pfz_pipeline pipeline;
	bool is_prepared;
	struct pfz_loaded loaded;     // until the first view
	struct pfz_prepared prepared; // from then on
};

struct pfz_query *pfz_query_new(const struct pfz_query_options *options, struct pfz_error *err)
{
	struct pfz_query *query = pfz_array(1, sizeof(*query));
	query->loaded.names = pfz_profile_new();
	if (pfz_pipeline_compile(&query->pipeline, options, err))
		return query;
	pfz_query_free(query);
	return NULL;
}

void pfz_query_free(struct pfz_query *query)
{
	if (!query)
		return;
	pfz_prepared_fini(&query->prepared);
	pfz_loaded_fini(&query->loaded);
	pfz_pipeline_fini(&query->pipeline);
	free(query);
}

static bool add(struct pfz_query *query, size_t side, struct pfz_profile *profile, const char *name,
		struct pfz_error *err)
{
	if (!query->is_prepared)
		return pfz_load(&query->loaded, &query->pipeline, side, profile, name, err);
	pfz_profile_free(profile);
	return pfz_fail(err, PFZ_USAGE, "a profile cannot be added after the first view");
}

bool pfz_query_add(struct pfz_query *query, struct pfz_profile *profile, const char *name,
		   struct pfz_error *err)
{
	return add(query, PFZ_AFTER, profile, name, err);
}

bool pfz_query_add_base(struct pfz_query *query, struct pfz_profile *profile, const char *name,
			struct pfz_error *err)
{
	return add(query, PFZ_BEFORE, profile, name, err);
}

static bool has_base(const struct pfz_query *query)
{
	return query->is_prepared ? query->prepared.side_count == PFZ_SIDES
				  : query->loaded.sums[PFZ_BEFORE].side.inputs;
}

static bool prepare_for(struct pfz_query *query, const struct pfz_view *view, struct pfz_error *err)
{
	bool each_alone = query->pipeline.options.each_alone;
	if (each_alone != !!(view->flags & PFZ_VIEW_EACH_ALONE))
		return pfz_fail(err, PFZ_USAGE, "the view '%s' needs a query that keeps %s",
				view->name, each_alone ? "a sum" : "each profile alone");
	if (query->is_prepared)
		return true;
	if (!query->loaded.sums[PFZ_AFTER].side.inputs)
		return pfz_fail(err, PFZ_USAGE, "the query has no profile to show");
	query->is_prepared = true;
	return pfz_prepare(&query->prepared, &query->loaded, &query->pipeline, err);
}

bool pfz_query_view(struct pfz_query *query, const char *name,
		    const struct pfz_view_options *options, struct pfz_bytes *out,
		    struct pfz_error *err)
{
	const struct pfz_view *view = pfz_view_find(name);
	return pfz_view_check(name, options, has_base(query), err) &&
	       prepare_for(query, view, err) && pfz_show(&query->prepared, view, options, out, err);
}

bool pfz_query_regressions(struct pfz_query *query, double points,
			   const struct pfz_view_options *options, struct pfz_bytes *report,
			   struct pfz_error *err)
{
	if (!has_base(query))
		return pfz_fail(err, PFZ_USAGE, "the query has no base to compare with");
	return prepare_for(query, pfz_view_find("hist"), err) &&
	       pfz_show_regressions(&query->prepared, points, options, report, err);
}

const char *pfz_query_warning(const struct pfz_query *query, size_t index)
{
	const struct pfz_pipeline *pipeline = &query->pipeline;
	if (index == pipeline->warnings.items.len && pipeline->debug_advice.len)
		return pipeline->debug_advice.data;
	return index < pipeline->warnings.items.len ? pipeline->warnings.items.at[index].data
						    : NULL;
}
