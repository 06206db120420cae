// Folded stacks: "program;root;leaf WEIGHT", in the order of the lines' bytes.
#include "query/walk.h"
#include "view/text_views.h"

#define SEPARATOR ';'

// A label ends in the separator, and holds no other.
static void end_label(struct pfz_buf *label)
{
	for (size_t i = 0; i < label->len; i++)
		if (label->data[i] == SEPARATOR)
			label->data[i] = ':';
	if (label->len)
		pfz_buf_putc(label, SEPARATOR);
}

static void label_frame(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	pfz_label_function(out, profile, id);
	end_label(out);
}

static void label_program(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	pfz_label_program(out, profile, id);
	end_label(out);
}

static void label_thread(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	pfz_label_thread(out, profile, id);
	end_label(out);
}

// Puts a node for "leaf WEIGHT" beside each "leaf;" at which a stack ends. Siblings in the order of
// their labels then give the lines in order, with no need to hold and sort them.
static void add_line_ends(struct pfz_calltree *tree)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	for (size_t i = 0; i < tree->endings.len; i++) {
		uint32_t node = tree->endings.at[i].node;
		pfz_buf_cut(&text, 0);
		pfz_buf_puts(&text, node == PFZ_ROOT ? PFZ_MARK_UNKNOWN ";"
						     : pfz_calltree_label(tree, node)->data);
		pfz_buf_cut(&text, text.len - 1);
		pfz_buf_putc(&text, ' ');
		pfz_buf_number(&text, tree->endings.at[i].self[PFZ_AFTER].weight);
		pfz_trie_append(&tree->trie, tree->trie.nodes.at[node].parent,
				pfz_intern_add(&tree->labels, text.data, text.len));
	}
}

bool pfz_view_folded(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_CALLTREE struct pfz_calltree tree = { 0 };
	AUTO_BUF struct pfz_buf callers = { 0 };
	struct pfz_labeling labeling = { in->options->threads ? label_thread : label_program,
					 label_frame };
	if (!pfz_calltree_build(&tree, in->sides, 1, labeling, err) ||
	    !pfz_stacks_fit(out, &tree, false, err))
		return false;
	size_t first_end = tree.trie.nodes.len;
	add_line_ends(&tree);
	AUTO_WALK struct pfz_walk walk = pfz_walk_of(&tree.trie, pfz_calltree_by_label, &tree);
	while (pfz_walk_next(&walk)) {
		const struct pfz_interned *label = pfz_calltree_label(&tree, walk.node);
		if (walk.leaving) {
			pfz_buf_cut(&callers, callers.len - label->len);
		} else if (walk.node < first_end) {
			pfz_buf_add(&callers, label->data, label->len);
		} else {
			pfz_buf_add(out, callers.data, callers.len);
			pfz_buf_add(out, label->data, label->len);
			pfz_buf_putc(out, '\n');
			pfz_walk_skip(&walk);
			if (!pfz_view_fits(out, 0, err))
				return false;
		}
	}
	return true;
}
