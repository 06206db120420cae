// A row is one function's total or self share, with a value for each member. Each row is tested
// alone. Members that are alike still differ in two ways, by sampling and from run to run, and an
// outlier must stand clear of both.
#include "query/outliers.h"

#include <math.h>

#include "base/escape.h"
#include "query/significance.h"

#define LEAST_DIFFERENCE 0.01
#define LARGEST_T 10.0 // or nothing could stand out among a handful
// Of the spread that sampling explains, only so much is put down to it. A small drift between runs
// would often hide in all of it.
#define SURE_NOISE 0.6
#define LEFT_OUT PFZ_NONE

struct point {
	const struct pfz_member *member;
	double count; // the effective number of samples
	double share;
	double angle; // asin(sqrt(share)), whose sampling variance is 1 / (4 * count) at any share
	double key;   // for sorting
};

// Sums over the points that are taken to be alike.
struct rest {
	double members, count, hits;
	double weight, angles, squares, noise; // weighted: see join()
};

struct cell {
	uint32_t point;
	float share;
};

struct search {
	const struct pfz_members *members;
	struct pfz_outliers *out;
	struct fate {
		uint32_t label; // or LEFT_OUT
		bool self_only, takes_inlined;
	} * frames;
	struct row {
		double least, most; // shares, over the members that have any
		size_t members;
		VEC(struct cell) cells;
	} * rows; // by label, the total and then the self share
	size_t row_count;
	struct point *points, *scratch;
	double usual_count, limit;
};

static void search_fini(struct search *search)
{
	for (size_t i = 0; i < search->row_count; i++)
		free(search->rows[i].cells.at);
	free(search->rows);
	free(search->frames);
	free(search->points);
	free(search->scratch);
}

void pfz_outliers_fini(struct pfz_outliers *outliers)
{
	pfz_intern_fini(&outliers->labels);
	free(outliers->deviations.at);
}

// Code that has no name in common is compared as a whole module. Its frames may call each other,
// so their totals cannot be added.
static void label_frames(struct search *search)
{
	const struct pfz_profile *names = search->members->names;
	const struct pfz_alike *alike = search->members->alike;
	AUTO_BUF struct pfz_buf text = { 0 };
	for (uint32_t id = 0; id < names->frames.len; id++) {
		const struct pfz_frame *frame = &names->frames.at[id];
		const char *name = pfz_frame_name(names, id);
		const char *module = pfz_text(names, pfz_frame_module(names, id)->name);
		bool flattened = pfz_alike_flattens(alike, names, id);
		bool kernel = alike->no_kernel_names && pfz_frame_in_kernel(names, id);
		bool unnamed = frame->origin == PFZ_ORIGIN_UNNAMED &&
			       (frame->start == PFZ_NO_START || strchr(name, '@'));
		pfz_buf_cut(&text, 0);
		pfz_buf_puts(&text, unnamed && !kernel && *module != '[' ? "[" : "");
		pfz_escape_visible(&text, kernel ? PFZ_MARK_KERNEL : unnamed ? module : name);
		pfz_buf_puts(&text, unnamed && !kernel && *module != '[' ? "]" : "");
		uint32_t label =
			pfz_intern_add(&search->out->labels, pfz_buf_text(&text), text.len);
		search->frames[id] =
			(struct fate){ flattened && (frame->flags & PFZ_FRAME_INLINE) ? LEFT_OUT
										      : label,
				       kernel || unnamed || search->members->self_only, flattened };
	}
}

static uint32_t row_of(const struct search *search, const struct pfz_member *member,
		       const struct pfz_part *part)
{
	const struct fate *fate = &search->frames[part->frame];
	if (fate->label == LEFT_OUT || part->event != member->event ||
	    (part->in_kernel && search->members->alike->no_kernel) ||
	    (part->kind == PFZ_PART_TOTAL && fate->self_only) ||
	    (part->kind == PFZ_PART_INLINED && !fate->takes_inlined))
		return LEFT_OUT;
	return 2 * fate->label + (part->kind != PFZ_PART_TOTAL);
}

static bool varies(const struct search *search, const struct row *row)
{
	return row->most - (row->members < search->out->compared ? 0 : row->least) >=
	       LEAST_DIFFERENCE;
}

// A first pass finds the range of each row. Only the few rows that vary are then `kept`.
static void fill_rows(struct search *search, bool kept)
{
	AUTO_FREE double *sums = pfz_array(search->row_count, sizeof(*sums));
	for (uint32_t point = 0; point < search->out->compared; point++) {
		const struct pfz_member *member = search->points[point].member;
		for (size_t i = 0; i < member->parts.len; i++) {
			uint32_t id = row_of(search, member, &member->parts.at[i]);
			if (id != LEFT_OUT)
				sums[id] += (double)member->parts.at[i].weight;
		}
		for (size_t i = 0; i < member->parts.len; i++) {
			uint32_t id = row_of(search, member, &member->parts.at[i]);
			if (id == LEFT_OUT || sums[id] <= 0)
				continue;
			struct row *row = &search->rows[id];
			double share = fmin(sums[id] / (double)member->whole.weight, 1);
			sums[id] = 0;
			if (!kept) {
				row->least = row->members++ ? fmin(row->least, share) : share;
				row->most = fmax(row->most, share);
			} else if (varies(search, row)) {
				VEC_PUSH(&row->cells, (struct cell){ point, (float)share });
			}
		}
	}
}

// A short recording says little of how runs vary, and a long one no more than a usual one.
static void join(struct rest *rest, const struct point *point, double usual_count)
{
	double weight = fmin(point->count, usual_count);
	rest->members++;
	rest->count += point->count;
	rest->hits += point->count * point->share;
	rest->weight += weight;
	rest->angles += weight * point->angle;
	rest->squares += weight * point->angle * point->angle;
	rest->noise += weight / (4 * point->count);
}

static double deviance(double count, double share, double expected)
{
	double inside = share > 0 ? share * log(share / expected) : 0;
	double outside = share < 1 ? (1 - share) * log((1 - share) / (1 - expected)) : 0;
	return 2 * count * (inside + outside);
}

// A long recording counts as a usual one, since the rest tell no more finely how runs vary.
static bool stands_out(const struct search *search, const struct point *point,
		       const struct rest *rest)
{
	double limit = search->limit, count = fmin(point->count, search->usual_count);
	double mean = rest->angles / rest->weight, distance = point->angle - mean;
	double usual = rest->hits / rest->count;
	if (fabs(point->share - usual) < LEAST_DIFFERENCE)
		return false;
	double pooled = (rest->hits + count * point->share) / (rest->count + count);
	// The G-test, which holds for rare functions too.
	double evidence =
		deviance(count, point->share, pooled) + deviance(rest->count, usual, pooled);
	double freedom = rest->members - 1;
	double spread = (rest->squares / rest->weight - mean * mean) * rest->members / freedom;
	double between_runs = fmax(spread - SURE_NOISE * rest->noise / rest->weight, 0);
	// That variance is only an estimate, so its limit is Student's, by Wallace's approximation.
	double t_squared =
		fmin(freedom * expm1(limit * limit / (freedom - 0.5)), LARGEST_T * LARGEST_T);
	return evidence > limit * limit &&
	       distance * distance * (1 - limit * limit / evidence) >
		       t_squared * between_runs * (1 + 1 / rest->members);
}

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left, *b = right;
	int order = PFZ_COMPARE(a->key, b->key);
	return order ? order : strcmp(a->member->name, b->member->name);
}

// Puts the row in `scratch`, with the points nearest to its median first.
static void sort_row(struct search *search, const struct row *row)
{
	size_t count = search->out->compared;
	struct point *points = memcpy(search->scratch, search->points, count * sizeof(*points));
	for (size_t i = 0; i < row->cells.len; i++) {
		struct point *point = &points[row->cells.at[i].point];
		point->share = (double)row->cells.at[i].share;
		point->key = point->angle = asin(sqrt(point->share));
	}
	pfz_sort(points, count, sizeof(*points), compare_points);
	double median = points[count / 2].angle;
	for (size_t i = 0; i < count; i++)
		points[i].key = fabs(points[i].angle - median) *
				sqrt(fmin(points[i].count, search->usual_count));
	pfz_sort(points, count, sizeof(*points), compare_points);
}

// Outliers would hide each other if they counted among the rest. So the rest starts as the middle
// two thirds, and takes in each further point that does not stand out from it.
static void test_row(struct search *search, uint32_t id)
{
	size_t count = search->out->compared, sure = count - PFZ_MAX((count - 1) / 3, 1);
	struct rest rest = { 0 };
	sort_row(search, &search->rows[id]);
	for (size_t i = 0; i < count; i++) {
		const struct point *point = &search->scratch[i];
		if (i < sure || !stands_out(search, point, &rest)) {
			join(&rest, point, search->usual_count);
			continue;
		}
		struct pfz_deviation deviation = { point->member,
						   pfz_intern_text(&search->out->labels, id / 2),
						   id % 2, 100 * point->share,
						   100 * rest.hits / rest.count };
		VEC_PUSH(&search->out->deviations, deviation);
	}
}

static double difference(const struct pfz_deviation *deviation)
{
	return fabs(deviation->share - deviation->usual);
}

static int by_function(const void *left, const void *right)
{
	const struct pfz_deviation *a = left, *b = right;
	int order = PFZ_COMPARE((uintptr_t)a->member, (uintptr_t)b->member);
	order = order ? order : strcmp(a->function, b->function);
	return order ? order : b->self - a->self;
}

// When one share grows all others shrink, and its callers grow with it. So what grew comes first,
// and there self shares.
static int by_rank(const void *left, const void *right)
{
	const struct pfz_deviation *a = left, *b = right;
	int order = PFZ_COMPARE(b->distance, a->distance);
	order = order ? order : strcmp(a->member->name, b->member->name);
	order = order ? order : PFZ_COMPARE((uintptr_t)a->member, (uintptr_t)b->member);
	order = order ? order : (b->share > b->usual) - (a->share > a->usual);
	order = order ? order : PFZ_COMPARE(round(difference(b)), round(difference(a)));
	order = order ? order : b->self - a->self;
	return order ? order : strcmp(a->function, b->function);
}

static void rank_deviations(struct pfz_outliers *outliers)
{
	struct pfz_deviation *all = outliers->deviations.at;
	size_t kept = 0;
	VEC_SORT(&outliers->deviations, by_function);
	for (size_t i = 0; i < outliers->deviations.len; i++) {
		struct pfz_deviation *last = kept ? &all[kept - 1] : NULL;
		if (!last || last->member != all[i].member || last->function != all[i].function)
			all[kept++] = all[i];
		else if (difference(&all[i]) > 2 * difference(last)) // mostly in its callees
			*last = all[i];
	}
	outliers->deviations.len = kept;
	for (size_t start = 0, end = 0; start < kept;) {
		double distance = 0;
		for (; end < kept && all[end].member == all[start].member; end++)
			distance = fmax(distance, difference(&all[end]));
		for (; start < end; start++)
			all[start].distance = distance;
	}
	VEC_SORT(&outliers->deviations, by_rank);
}

static void choose_points(struct search *search)
{
	for (size_t i = 0; i < search->members->list.len; i++) {
		const struct pfz_member *member = search->members->list.at[i];
		double weight = (double)member->whole.weight;
		if (member->whole.weight)
			search->points[search->out->compared++] =
				(struct point){ member, weight * weight / member->whole.squares,
						.key = weight * weight / member->whole.squares };
	}
	pfz_sort(search->points, search->out->compared, sizeof(*search->points), compare_points);
	search->usual_count = search->points[search->out->compared / 2].count;
	for (size_t i = 0; i < search->out->compared; i++)
		search->points[i].key = 0;
}

bool pfz_outliers_find(struct pfz_outliers *outliers, const struct pfz_members *members,
		       struct pfz_error *err)
{
	AUTO(search_fini) struct search search = { members, outliers };
	size_t frames = members->names->frames.len, tests = 0;
	search.frames = pfz_array(frames, sizeof(*search.frames));
	search.rows = pfz_array(2 * frames, sizeof(*search.rows));
	search.points = pfz_array(members->list.len, sizeof(*search.points));
	search.scratch = pfz_array(members->list.len, sizeof(*search.scratch));
	label_frames(&search);
	search.row_count = 2 * outliers->labels.items.len;
	choose_points(&search);
	if (outliers->compared < PFZ_LEAST_FOR_OUTLIERS)
		return pfz_fail(err, PFZ_EMPTY,
				"it takes %d bundles with samples to tell an outlier from the rest",
				PFZ_LEAST_FOR_OUTLIERS);
	fill_rows(&search, false);
	fill_rows(&search, true);
	for (size_t i = 0; i < search.row_count; i++)
		tests += search.rows[i].members;
	search.limit = pfz_critical_value(tests);
	for (uint32_t i = 0; i < search.row_count; i++)
		if (search.rows[i].cells.len)
			test_row(&search, i);
	rank_deviations(outliers);
	return true;
}
