// Stacks one by one, heaviest first: for people, or as `perf script` prints them.
#include <inttypes.h>

#include "base/escape.h"
#include "profile/quality.h"
#include "query/walk.h"
#include "view/figures.h"
#include "view/text_views.h"

#define MATCH_MARK "  > "
#define NO_MARK "    "

struct entry {
	uint32_t node, rank; // its position in the order of the labels
	struct pfz_tally self;
};

// The first label of every stack is its thread's.
struct listing {
	struct pfz_calltree tree;
	VEC(struct entry) entries;
	uint32_t *path; // room for one stack's labels
};

static void listing_fini(struct listing *listing)
{
	pfz_calltree_fini(&listing->tree);
	free(listing->entries.at);
	free(listing->path);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = PFZ_COMPARE(b->self.weight, a->self.weight);
	return order ? order : PFZ_COMPARE(a->rank, b->rank);
}

bool pfz_stacks_fit(const struct pfz_buf *out, const struct pfz_calltree *tree, bool each_sample,
		    struct pfz_error *err)
{
	AUTO_FREE uint64_t *lengths = pfz_array(tree->trie.nodes.len, sizeof(*lengths));
	uint64_t bytes = 0;
	for (uint32_t node = 1; node < tree->trie.nodes.len; node++) {
		uint64_t times = each_sample ? pfz_calltree_self(tree, node)->samples
					     : tree->ending_at.at[node] != 0;
		lengths[node] = lengths[tree->trie.nodes.at[node].parent] +
				pfz_calltree_label(tree, node)->len;
		bytes = pfz_add_saturating(bytes, lengths[node] * times);
	}
	return pfz_view_fits(out, bytes, err);
}

static bool list_stacks(struct listing *listing, const struct pfz_view_input *in,
			struct pfz_labeling labeling, struct pfz_error *err)
{
	struct pfz_calltree *tree = &listing->tree;
	if (!pfz_calltree_build(tree, in->sides, 1, labeling, err))
		return false;
	listing->path = pfz_array(PFZ_MAX_DEPTH + 1, sizeof(*listing->path));
	AUTO_WALK struct pfz_walk walk = pfz_walk_of(&tree->trie, pfz_calltree_by_label, tree);
	while (pfz_walk_next(&walk)) {
		if (walk.leaving || !tree->ending_at.at[walk.node])
			continue;
		struct entry entry = { walk.node, (uint32_t)listing->entries.len,
				       *pfz_calltree_self(tree, walk.node) };
		VEC_PUSH(&listing->entries, entry);
	}
	VEC_SORT(&listing->entries, compare_entries);
	return true;
}

static void label_heading(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	const struct pfz_thread *thread = &profile->threads.at[id];
	if (thread->program != PFZ_NO_TEXT || thread->name != PFZ_NO_TEXT)
		pfz_buf_puts(out, " in ");
	pfz_label_thread(out, profile, id);
	pfz_buf_putc(out, ':');
}

static void label_marked(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	pfz_buf_puts(out, profile->frames.at[id].flags & PFZ_FRAME_MATCHED ? MATCH_MARK : NO_MARK);
	pfz_label_function(out, profile, id);
}

static void put_line(struct pfz_buf *out, const struct pfz_view_options *options,
		     const struct pfz_interned *label, size_t used)
{
	if (options->columns) {
		enum pfz_ink ink =
			pfz_starts_with(label->data, MATCH_MARK) ? PFZ_INK_BOLD : PFZ_INK_PLAIN;
		pfz_ink_on(out, options, ink);
		pfz_put_fitted(out, options, label->data, pfz_room_after(options, used));
		pfz_ink_off(out, options, ink);
	} else {
		pfz_buf_add(out, label->data, label->len);
	}
	pfz_buf_putc(out, '\n');
}

bool pfz_view_listing(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO(listing_fini) struct listing listing = { 0 };
	if (!list_stacks(&listing, in, (struct pfz_labeling){ label_heading, label_marked }, err) ||
	    (!in->options->columns && !pfz_stacks_fit(out, &listing.tree, false, err)))
		return false;
	for (size_t i = 0; i < listing.entries.len; i++) {
		const struct entry *entry = &listing.entries.at[i];
		pfz_buf_puts(out, i ? "\n" : "");
		size_t start = out->len;
		pfz_put_percent(out, pfz_percent(entry->self.weight, pfz_shown(in)->whole.weight),
				1);
		pfz_buf_puts(out, ", ");
		pfz_put_counted(out, entry->self.samples, "sample");
		uint32_t depth = pfz_trie_path(&listing.tree.trie, entry->node, listing.path);
		for (uint32_t at = 0; at < depth; at++)
			put_line(out, in->options, &listing.tree.labels.items.at[listing.path[at]],
				 at ? 0 : out->len - start);
		if (!pfz_view_fits(out, 0, err))
			return false;
	}
	return true;
}

// A bundle has no addresses, but readers of this format expect one.
static void label_script_frame(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	const char *module = pfz_text(profile, pfz_frame_module(profile, id)->name);
	pfz_buf_puts(out, "\t               0 ");
	pfz_label_function(out, profile, id);
	pfz_buf_puts(out, " (");
	if (strcmp(module, PFZ_MARK_KERNEL) == 0)
		module = "[kernel.kallsyms]";
	pfz_escape_visible(out, *module ? module : PFZ_MARK_UNKNOWN);
	pfz_buf_puts(out, ")\n");
}

// A bundle has no pids or times either, so the samples are simply a microsecond apart.
static void put_sample(struct pfz_buf *out, const struct listing *listing, uint32_t depth,
		       const char *event, uint64_t serial, uint64_t period)
{
	const struct pfz_interned *labels = listing->tree.labels.items.at;
	pfz_buf_printf(out, "%s     1 %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " %s: \n",
		       labels[listing->path[0]].data, serial / 1000000, serial % 1000000, period,
		       event);
	while (--depth)
		pfz_buf_add(out, labels[listing->path[depth]].data,
			    labels[listing->path[depth]].len);
	pfz_buf_putc(out, '\n');
}

bool pfz_view_script(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	const struct pfz_event *event = pfz_shown_event(in);
	AUTO(listing_fini) struct listing listing = { 0 };
	AUTO_BUF struct pfz_buf name = { 0 };
	struct pfz_labeling labeling =
		pfz_labeling_by(in->options->threads ? PFZ_BY_THREAD : PFZ_BY_PROGRAM);
	labeling.frame = label_script_frame;
	pfz_escape_visible(&name, pfz_text(pfz_shown(in)->profile, event->name));
	if (!list_stacks(&listing, in, labeling, err))
		return false;
	bool singly = pfz_script_has_each_sample(in);
	if (!pfz_stacks_fit(out, &listing.tree, singly, err))
		return false;
	uint64_t serial = 0;
	for (size_t i = 0; i < listing.entries.len; i++) {
		const struct entry *entry = &listing.entries.at[i];
		uint32_t depth = pfz_trie_path(&listing.tree.trie, entry->node, listing.path);
		uint64_t copies = singly ? PFZ_MAX(entry->self.samples, 1) : 1;
		for (uint64_t copy = 0; copy < copies; copy++) {
			put_sample(out, &listing, depth, pfz_buf_text(&name), ++serial,
				   entry->self.weight / copies +
					   (copy < entry->self.weight % copies));
			if (!pfz_view_fits(out, 0, err))
				return false;
		}
	}
	return true;
}
