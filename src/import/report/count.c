// Turning a report's rounded percentages into whole samples and weights.
#include <math.h>

#include "import/imported.h"
#include "import/perf_text.h"
#include "import/report/table.h"

// A smaller count fits round percentages such as 60 and 40 by chance, and says nothing.
#define FEWEST_INFERRED_SAMPLES 50
#define MOST_CHANCE 0.01 // that an inferred count fits by accident

// Hands out `total` in proportion, with each rounding error carried to the next part.
struct apportioner {
	uint64_t total, given;
	double whole, reached;
};

static uint64_t apportion(struct apportioner *apportioner, double part)
{
	apportioner->reached += part;
	double fraction = apportioner->whole > 0 ? apportioner->reached / apportioner->whole : 0;
	uint64_t due = pfz_import_round(fraction * (double)apportioner->total),
		 before = apportioner->given;
	apportioner->given = PFZ_MAX(before, PFZ_MIN(due, apportioner->total));
	return apportioner->given - before;
}

static double found_share(const struct pfz_report_stacks *stacks)
{
	double sum = 0;
	for (size_t i = 0; i < stacks->found.len; i++)
		sum += stacks->found.at[i].share;
	return sum;
}

// Divides the counts of `all` among the stacks that were found.
static void count_found(const struct pfz_report_stacks *stacks, struct pfz_stack all)
{
	struct apportioner samples = { .total = all.samples, .whole = found_share(stacks) };
	struct apportioner weight = { .total = all.weight, .whole = samples.whole };
	for (size_t i = 0; i < stacks->found.len; i++) {
		const struct pfz_report_stack *found = &stacks->found.at[i];
		struct pfz_stack stack = { all.event, found->task, found->node,
					   apportion(&samples, found->share),
					   apportion(&weight, found->share) };
		pfz_tasks_count(stacks->table->tasks, stack);
	}
}

// A row that is only there for its children has no share to round.
static bool may_have_samples(const struct pfz_report_row *row)
{
	if (row->cells.has_samples)
		return row->cells.samples > 0;
	return row->cells.self > 0 || !row->cells.has_children || row->cells.children == 0;
}

// What to add to each row to bring the sum to 100%. False where rounding cannot explain the gap.
static bool find_correction(const struct pfz_report_table *table, double *correction)
{
	size_t rows = 0;
	double gap = 100 - table->self;
	for (size_t i = 0; i < table->rows.len; i++)
		rows += gap > 0 ? may_have_samples(&table->rows.at[i])
				: table->rows.at[i].cells.self > 0;
	bool explained = fabs(gap) <= PFZ_ROUNDING * (double)rows + 1e-9;
	*correction = explained && rows ? gap / (double)rows : 0;
	return explained;
}

static bool fits_count(const struct pfz_report_table *table, double count)
{
	for (size_t i = 0; i < table->rows.len; i++) {
		double share = table->rows.at[i].cells.self;
		if (fabs(round(share * count / 100) * 100 / count - share) > PFZ_ROUNDING + 1e-9)
			return false;
	}
	return true;
}

// Where all samples weigh the same, each percentage is a whole number of them. This finds the
// smallest count that explains every row, or 0. The true count may be a multiple of it, so a
// comparison errs on the side of noise.
static uint64_t infer_samples(const struct pfz_report_table *table)
{
	bool seen[PFZ_NOMINAL_SAMPLES] = { 0 };
	double distinct = -1; // the last share follows from the others
	for (size_t i = 0; i < table->rows.len; i++) {
		uint64_t share = pfz_import_round(table->rows.at[i].cells.self * 100);
		if (share && share < PFZ_COUNT(seen) && !seen[share]) {
			seen[share] = true;
			distinct++;
		}
	}
	// A wrong count fits one share with a chance of count / 10,000.
	for (uint64_t count = 1;
	     (double)count * pow((double)count / PFZ_NOMINAL_SAMPLES, distinct) < MOST_CHANCE;
	     count++)
		if (fits_count(table, (double)count))
			return count < FEWEST_INFERRED_SAMPLES ? 0 : count;
	return 0;
}

static uint64_t total_samples(const struct pfz_report_table *table)
{
	double listed = 0;
	for (size_t i = 0; i < table->rows.len; i++)
		listed += (double)table->rows.at[i].cells.samples;
	if (!table->samples_exact && listed > 0 && table->self > 0)
		return pfz_import_round(listed * 100 / table->self);
	uint64_t samples = table->samples ? table->samples : infer_samples(table);
	table->tasks->profile->about.figures[PFZ_FIGURE_GUESSED_COUNTS] += !samples;
	return samples ? samples : PFZ_NOMINAL_SAMPLES;
}

// What the rows leave out is kept as weight, so that their shares stay as the report states them.
static void count_rest(struct pfz_report_stacks *stacks, struct pfz_stack rest, double share)
{
	const struct pfz_report_table *table = stacks->table;
	struct pfz_profile *profile = table->tasks->profile;
	pfz_report_find_unlisted(stacks);
	struct pfz_report_stack other = {
		.task = pfz_perf_text_task(table->tasks, span_of(""), PFZ_NONE),
		.node = pfz_profile_node(profile, PFZ_ROOT,
					 pfz_profile_marker(profile, PFZ_MARK_OTHER)),
		.share = share - found_share(stacks),
	};
	if (other.share > 0)
		VEC_PUSH(&stacks->found, other);
	count_found(stacks, rest);
}

void pfz_report_count(struct pfz_report_table *table)
{
	AUTO(pfz_report_stacks_fini) struct pfz_report_stacks stacks = { .table = table };
	pfz_report_interpret(table);
	pfz_report_stacks_prepare(&stacks);
	double correction;
	bool complete = find_correction(table, &correction);
	double whole = complete ? 100 : PFZ_MAX(table->self, 100);
	struct apportioner samples = { .total = total_samples(table), .whole = whole };
	struct apportioner weight = { .total = table->weight, .whole = whole };
	uint32_t event = pfz_perf_text_event(table->tasks->profile, span_of_buf(&table->event),
					     table->weight > 0);
	for (size_t i = 0; i < table->rows.len; i++) {
		const struct pfz_report_row *row = &table->rows.at[i];
		double share =
			PFZ_MAX(row->cells.self + (may_have_samples(row) ? correction : 0), 0);
		struct pfz_stack all = { .event = event,
					 .samples = apportion(&samples, share),
					 .weight = apportion(&weight, share) };
		all.samples = row->cells.has_samples ? row->cells.samples : all.samples;
		all.weight = row->cells.has_period ? row->cells.period : all.weight;
		if (complete && !all.samples && !all.weight)
			continue;
		pfz_report_find_own(&stacks, row);
		count_found(&stacks, all);
	}
	double left = 100 - table->self;
	if (!complete && left > 0)
		count_rest(&stacks,
			   (struct pfz_stack){ .event = event,
					       .samples = apportion(&samples, left),
					       .weight = apportion(&weight, left) },
			   left);
}
