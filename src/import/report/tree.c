// The lines of the call tree below a row of `perf report`.
#include "import/report/table.h"

#include "import/imported.h"
#include "import/stack_text.h"

#define MIN_INDENT 3
#define MAX_FRAMES (256U << 20) // bounds the work of spelling out every stack

struct pfz_open_branch {
	size_t column;
	struct pfz_branch next; // the parent and the value of its next line
	bool begun;
};

// Removes the "file.c:12" that `-g address` appends.
static struct span without_source(struct span name)
{
	struct span rest = name, word = span_drop_word(&rest), file, line;
	if (rest.len && span_split(word, ":", &file, &line) && span_all(line, is_digit) &&
	    !span_find(file, "/") && (span_find(file, ".") || span_is(file, "??")))
		return rest;
	return name;
}

static bool is_keyword(struct span word, bool in_jit)
{
	static const char *const reserved[] = { "void",	   "bool",     "char",	      "short",
						"int",	   "long",     "float",	      "double",
						"signed",  "unsigned", "const",	      "static",
						"virtual", "thunk",    "non-virtual", NULL };
	// These are honest names of functions in C.
	static const char *const managed[] = { "instance", "class",   "valuetype", "object",
					       "string",   "native",  "boolean",   "byte",
					       "int8",	   "int16",   "int32",	   "int64",
					       "uint8",	   "uint16",  "uint32",	   "uint64",
					       "float32",  "float64", NULL };
	span_drop(&word, "[]");
	return span_among(word, reserved) || (in_jit && span_among(word, managed));
}

bool pfz_report_cut_before_name(struct span symbol, bool in_jit)
{
	struct span rest = symbol, word = span_take_word(&rest);
	if (in_jit && !rest.len && span_ends(word, ":")) // "LazyCompile:"
		return true;
	// A JIT's signature has reached its method once it shows "::" or the parameters.
	if (!is_keyword(word, in_jit || rest.len) || span_find(symbol, "::") ||
	    span_find(symbol, "("))
		return false;
	while (is_keyword(word, true) || span_is(word, "to"))
		word = span_take_word(&rest);
	return in_jit || !word.len || word.at[0] == '[';
}

uint32_t pfz_report_key(struct pfz_report_table *table, struct span *name, bool *inlined)
{
	*inlined = span_drop(name, " (inlined)");
	struct span key = pfz_without_offset(without_source(*name));
	// A word of memory can be as short as "0".
	if (pfz_is_address(key) || (span_all(key, is_hex) && is_digit(key.at[0])) ||
	    pfz_report_cut_before_name(key, false))
		name->len = key.len = 0;
	pfz_intern_add(&table->keys, "", 0); // so that PFZ_NO_KEY is taken
	return pfz_intern_add(&table->keys, key.at, key.len);
}

// Adds `name` below the last line of the innermost open branch.
static bool add_line(struct pfz_report_tree *tree, struct pfz_report_table *table, struct span name,
		     struct pfz_error *err)
{
	struct pfz_open_branch *open = &tree->open.at[tree->open.len - 1];
	struct pfz_branch branch = open->next;
	table->fractal |= span_is(name, "[...]"); // what a fractal tree has pruned
	if (!name.len || span_is(name, "[...]"))
		return true;
	branch.depth = branch.parent == PFZ_NONE ? 1 : table->branches.at[branch.parent].depth + 1;
	branch.key = pfz_report_key(table, &name, &branch.inlined);
	tree->frames += open->begun ? 1 : branch.depth;
	open->begun = true;
	if (branch.depth >= PFZ_MAX_DEPTH || table->branches.len == PFZ_MAX_NODES ||
	    tree->frames > MAX_FRAMES) {
		pfz_error_set(err, PFZ_LIMIT,
			      "the trees are past the limit of %u lines, %u levels or %u frames",
			      PFZ_MAX_NODES, PFZ_MAX_DEPTH, MAX_FRAMES);
		return pfz_hint(err, "bundle the perf.data, or the output of perf script");
	}
	open->next = (struct pfz_branch){ .parent = (uint32_t)table->branches.len };
	VEC_PUSH(&table->branches, branch);
	table->rows.at[table->rows.len - 1].end = table->branches.len;
	return true;
}

static void open_branch(struct pfz_report_tree *tree, size_t column, struct pfz_branch first)
{
	while (tree->open.len && tree->open.at[tree->open.len - 1].column >= column)
		tree->open.len--;
	first.parent = tree->open.len ? tree->open.at[tree->open.len - 1].next.parent : PFZ_NONE;
	VEC_PUSH(&tree->open, (struct pfz_open_branch){ column, first });
}

static bool read_value(struct span word, struct pfz_branch *branch)
{
	double value;
	bool percent = pfz_percentage(word, &value);
	if (!percent && !(span_all(word, is_digit) && span_real(word, &value)))
		return false;
	branch->kind = percent ? PFZ_BRANCH_PERCENT : PFZ_BRANCH_NUMBER;
	branch->value = value;
	return true;
}

// `-g folded` prints "12.5% a;b;c".
static bool read_folded(struct pfz_report_tree *tree, struct pfz_report_table *table,
			struct pfz_branch first, struct span names, struct pfz_error *err)
{
	open_branch(tree, 0, first);
	for (bool more = true; more;) {
		struct span name;
		more = pfz_stack_take_frame(&names, &name);
		if (!add_line(tree, table, name, err))
			return false;
	}
	tree->open.len = 0;
	return true;
}

static bool is_drawing(char c)
{
	return is_blank(c) || c == '|';
}

// Removes what starts a branch: "---", "--12.5%--", or the "12.5%" of flat and interactive trees.
static bool take_branch_start(struct span *text, bool at_top, struct pfz_branch *first)
{
	struct span rest = *text, value;
	if (span_take(&rest, "---")) {
		first->kind = PFZ_BRANCH_WHOLE;
	} else if (span_take(&rest, "--")) {
		if (!span_split(rest, "--", &value, &rest) || !read_value(span_trim(value), first))
			return false;
	} else {
		value = span_take_word(&rest);
		if (!(at_top || span_ends(value, "%")) || !read_value(value, first))
			return false;
	}
	*text = span_trim(rest);
	return true;
}

bool pfz_report_tree_read(struct pfz_report_tree *tree, struct pfz_report_table *table,
			  struct span line, bool *taken, struct pfz_error *err)
{
	struct span text = span_after(line, span_leading(line, is_drawing));
	struct pfz_branch first = { .kind = PFZ_BRANCH_WHOLE };
	bool foldable = span_take(&text, "+ ") || span_take(&text, "- ");
	size_t column = (size_t)(text.at - line.at);
	*taken = true;
	if (!text.len)
		return true;
	bool starts = take_branch_start(&text, !tree->open.len, &first);
	if (starts && !column && text.len)
		return read_folded(tree, table, first, text, err);
	*taken = column >= MIN_INDENT && (starts || foldable || tree->open.len);
	if (!*taken)
		return true;
	if (starts || !tree->open.len)
		open_branch(tree, column, first);
	return add_line(tree, table, text, err);
}
