// Any bytes as a category file. Whatever its rules, the categories add up to the total.
#include "fuzz.h"
#include "queried.h"
#include "query/breakdown.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pfz_error err;
	AUTO_SOURCE struct pfz_source source = { 0 };
	AUTO(pfz_categories_fini) struct pfz_categories categories = { 0 };
	pfz_source_from_memory(&source, data, size, "fuzz");
	if (!pfz_categories_read(&categories, &source, &err))
		return 0;
	AUTO_PROFILE struct pfz_profile *profile = queried_profile();
	AUTO_BREAKDOWN struct pfz_breakdown breakdown = { &categories, PFZ_BY_FUNCTION };
	struct pfz_column column = { .side.profile = profile };
	VEC_PUSH(&breakdown.columns, &column);
	bool filled = profile && pfz_column_fill(&column, &categories, profile, true, &err) &&
		      pfz_breakdown_fill(&breakdown, SIZE_MAX, &err);
	free(column.portions.at);
	if (!filled)
		return 0;
	uint64_t sum = 0;
	for (size_t i = 0; i < breakdown.rows.len; i++)
		if (!breakdown.rows.at[i].part &&
		    breakdown.rows.at[i].category <= categories.names.items.len)
			sum += breakdown.rows.at[i].weight;
	if (sum != pfz_profile_samples(profile))
		abort();
	return 0;
}
