// Category files: lines of `NAME = MATCHER` or `NAME = FIELD REGEX`.
#ifndef PFZ_QUERY_CATEGORIES_H
#define PFZ_QUERY_CATEGORIES_H

#include "base/source.h"
#include "query/matcher.h"

#define PFZ_MAX_CATEGORY_RULES 4096
// The rows that every table of categories ends with.
#define PFZ_UNCLASSIFIED "Unclassified"
#define PFZ_TOTAL "Total"

enum pfz_category_test {
	PFZ_TEST_FUNCTION,
	PFZ_TEST_MODULE,
	PFZ_TEST_ORIGIN,
	PFZ_TEST_MATCHER, // the only one that looks at more than one frame
};

// Time that not every profile has measured.
enum pfz_unseen {
	PFZ_UNSEEN_KERNEL = 1 << 0,
	PFZ_UNSEEN_WAITS = 1 << 1,
};

struct pfz_category_rule {
	uint32_t category;
	uint64_t line;
	enum pfz_category_test test;
	unsigned asks_for; // of enum pfz_unseen
	struct pfz_regex *regex;
	struct pfz_matcher matcher;
};

// Zeroed, it is empty.
struct pfz_categories {
	struct pfz_intern names; // in the file's order, as visible text
	VEC(struct pfz_category_rule) rules;
};

void pfz_categories_fini(struct pfz_categories *categories);
// An error names the source and the line.
bool pfz_categories_read(struct pfz_categories *categories, struct pfz_source *source,
			 struct pfz_error *err);
// From the shipped set called `name`, or else from the file at that path.
bool pfz_categories_open(struct pfz_categories *categories, const char *name,
			 struct pfz_error *err);
// What the category's rules ask for, of enum pfz_unseen: any of them, or with `wholly` all.
unsigned pfz_category_asks_for(const struct pfz_categories *categories, uint32_t category,
			       bool wholly);

#endif
