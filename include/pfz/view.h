/** Asking questions of profiles, and the answers as text, data or pictures. See
 * docs/reference/queries.md. */
#ifndef PFZ_VIEW_H
#define PFZ_VIEW_H

#include <pfz/profile.h>

struct pfz_query; /**< Some profiles, and which of their stacks to show. For one thread at a time.
		   */

enum pfz_weight {
	PFZ_WEIGHT_DEFAULT, /**< The period where the event has one. */
	PFZ_WEIGHT_SAMPLES,
	PFZ_WEIGHT_PERIOD, /**< The default, with a warning where there is no period. */
};

/**
 * Zero keeps every stack as it is. Each list is NULL, or ends with NULL. New members are added at
 * the end, so initialise by name.
 */
struct pfz_query_options {
	const char *matcher;
	const char *event; /**< "cpu" is any that measures CPU time. NULL takes the default. */
	enum pfz_weight weight;
	const char *process_name;      /**< A pattern for the programs or threads to keep. */
	const char *const *debug_dirs; /**< Folders with debug files, to name unnamed code. */
	const char *const *maps;       /**< Map files, to turn pseudonyms back into names. */
	const char *const *folds;      /**< Patterns for functions whose callees are left out. */
	const char *const *hides;      /**< Patterns for functions that are left out. */
	const char *const *rules;      /**< Each is a preset's name, or else a rules file's path. */
	uint64_t min_samples;	       /**< Rarer calls are folded into their callers. */
	bool collapse_recursion;
	bool rustc_query;	    /**< Keep only the frames of rustc's queries. */
	const char *const *renames; /**< In pairs: a pattern, then its replacement. */
	const char *categories;	    /**< A shipped set's name, or else a category file's path. */
	bool keep_apart;	    /**< Give each profile a column of its own among categories. */
	bool whole_categories; /**< No view will split those columns with @c by, which saves memory.
				*/
	/** Keep each profile's functions and no sum, for the views with PFZ_VIEW_EACH_ALONE. */
	bool each_alone;
	bool quiet;    /**< Leave out the warnings that are mere advice. */
	bool no_idle;  /**< Leave out the stacks of threads that wait for work. */
	bool no_waits; /**< Leave out all the stacks of threads that had no CPU. */
};

/** The name of a folding preset, or of a set of categories; NULL when @p index is past the last. */
const char *pfz_preset_name(size_t index);
const char *pfz_category_set_name(size_t index);

/**
 * Read and check what @p options names. Do this before reading profiles, so a typo fails at once.
 * @return A query for pfz_query_free(), or NULL with @p err set. The strings and lists of
 *         @p options must live as long as it does.
 */
struct pfz_query *pfz_query_new(const struct pfz_query_options *options, struct pfz_error *err);

/** Release @p query and its profiles. NULL is fine. */
void pfz_query_free(struct pfz_query *query);

/**
 * Merge @p profile, which is called @p name, into what the query shows. The query takes it over,
 * even on failure. Add every profile before asking for the first view.
 * @return false with @p err set, after which @p query can only be released.
 */
bool pfz_query_add(struct pfz_query *query, struct pfz_profile *profile, const char *name,
		   struct pfz_error *err);

/** As pfz_query_add(), for the older side of a comparison. */
bool pfz_query_add_base(struct pfz_query *query, struct pfz_profile *profile, const char *name,
			struct pfz_error *err);

/**
 * A warning from the work so far. It may quote a name, so escape it before showing it.
 * @return Text that lives as long as @p query, or NULL when @p index is past the last.
 */
const char *pfz_query_warning(const struct pfz_query *query, size_t index);

enum pfz_format {
	PFZ_FORMAT_NATIVE, /**< Text for people, or the one format that an export has. */
	PFZ_FORMAT_JSON,
	PFZ_FORMAT_CSV,
};

enum pfz_grouping {
	PFZ_BY_DEFAULT, /**< Functions in a histogram; no breakdown of categories. */
	PFZ_BY_FUNCTION,
	PFZ_BY_MODULE,
	PFZ_BY_THREAD,
	PFZ_BY_PROGRAM,
};

enum pfz_order {
	PFZ_SORT_DEFAULT,
	PFZ_SORT_TOTAL,
	PFZ_SORT_SELF,
};

/** Zero gives every default. New members are added at the end, so initialise by name. */
struct pfz_view_options {
	enum pfz_format format;
	enum pfz_grouping by;
	enum pfz_order sort;
	size_t top_n;		 /**< How many functions: 0 is 22, and SIZE_MAX is all. */
	bool relative;		 /**< Shares are of the matches, and not of the whole profile. */
	bool absolute;		 /**< Compare weights with the base's, and not shares. */
	bool threads;		 /**< Keep threads apart. */
	unsigned tree_levels;	 /**< How many levels of a tree to show; 0 is all. */
	double tree_min_percent; /**< Leave out rows of a tree with a smaller share. */
	bool tree_leaf;		 /**< Keep only the rows of a tree that have self weight. */
	bool continued;		 /**< It follows another view, so leave out the matcher's lines. */
	unsigned columns;	 /**< The width of the terminal, or 0 for any other destination. */
	bool colour, unicode;	 /**< What that terminal can show. */
	const char *path; /**< Where the output will go: its ending picks a graph's format. */
	const char *sql_table, *sql_date;
	const char *source_folder; /**< Where "source" and "html" find source files by name. */
	/**
	 * The words of a command that opens the same profiles in the same way, ended by NULL. Each
	 * finding adds its own options to them. NULL gives "pfopen" and the profiles' base names.
	 */
	const char *const *command;
};

enum pfz_view_flag {
	PFZ_VIEW_TEXT = 1 << 0, /**< Its native format is for people, and others may follow it. */
	PFZ_VIEW_DATA = 1 << 1, /**< It comes as JSON and CSV too. */
	PFZ_VIEW_COMPARES = 1 << 2,   /**< It takes a base. */
	PFZ_VIEW_BINARY = 1 << 3,     /**< It is not fit for a terminal. */
	PFZ_VIEW_EACH_ALONE = 1 << 4, /**< It needs the query option of that name. */
};

/** The name of a view, such as "hist", or NULL when @p index is past the last. */
const char *pfz_view_name(size_t index);

/** The enum pfz_view_flag bits of the view called @p name; 0 if there is none. */
unsigned pfz_view_flags(const char *name);

/** Whether a view can be made with @p options, and with a base if @p compare. Else PFZ_USAGE. */
bool pfz_view_check(const char *name, const struct pfz_view_options *options, bool compare,
		    struct pfz_error *err);

/**
 * Make the view called @p name.
 * @return true with @p out for pfz_bytes_fini(); or false with @p err set, after which @p query can
 *         only be released.
 */
bool pfz_query_view(struct pfz_query *query, const char *name,
		    const struct pfz_view_options *options, struct pfz_bytes *out,
		    struct pfz_error *err);

/**
 * Find the functions whose total or self share has grown over the base's by more than @p points
 * percentage points, and beyond sampling noise. Of @p options, @c relative counts,
 * and @c absolute: with it, their weight must grow by @p points percent of the base's whole.
 * @param report Receives whole lines that are fit for a terminal, and is empty if there are none.
 */
bool pfz_query_regressions(struct pfz_query *query, double points,
			   const struct pfz_view_options *options, struct pfz_bytes *report,
			   struct pfz_error *err);

#endif
