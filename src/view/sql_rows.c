// What goes into SQL: the categories or, without any, the top functions by self weight.
#include "view/exports.h"
#include "view/text_views.h"

static bool write_categories(const struct pfz_view_input *in, struct pfz_buf *out,
			     struct pfz_error *err)
{
	const struct pfz_breakdown *breakdown = in->breakdown;
	size_t count = breakdown->rows.len - 1; // the last is the total
	AUTO_FREE struct pfz_sql_row *rows = pfz_array(count, sizeof(*rows));
	if (!rows)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < count; i++)
		rows[i] = (struct pfz_sql_row){ breakdown->rows.at[i].name,
						breakdown->rows.at[i].weight };
	return pfz_sql_write(in, rows, count, breakdown->rows.at[count].weight, out, err);
}

static bool write_functions(const struct pfz_view_input *in, struct pfz_buf *out,
			    struct pfz_error *err)
{
	AUTO_HISTOGRAM struct pfz_histogram histogram = { 0 };
	struct pfz_labeling labeling = pfz_labeling_by(in->options->by);
	labeling.extent = PFZ_EXTENT_LEAF;
	if (!pfz_histogram_build(&histogram, in->sides, 1, labeling, err))
		return false;
	pfz_histogram_sort(&histogram, PFZ_SORT_SELF);
	size_t count = PFZ_MIN(histogram.bins.len, in->options->top_n);
	AUTO_FREE struct pfz_sql_row *rows = pfz_array(count, sizeof(*rows));
	if (!rows)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < count; i++)
		rows[i] = (struct pfz_sql_row){ histogram.bins.at[i].name,
						histogram.bins.at[i].self[PFZ_AFTER].weight };
	return pfz_sql_write(in, rows, count, pfz_shown(in)->matched.weight, out, err);
}

bool pfz_view_sql(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	return in->breakdown ? write_categories(in, out, err) : write_functions(in, out, err);
}
