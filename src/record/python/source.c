#include "record/python/source.h"

#include "base/ascii.h"

#define MAX_NESTING 100 // which is Python's own limit on indentation
#define MAX_NAME 255

struct scanner {
	struct pfz_py_source *source;
	struct span rest;
	uint32_t line;
	size_t brackets;
	struct {
		uint32_t definition;
		size_t indent;
	} scopes[MAX_NESTING]; // the first is the module's
	size_t depth;	       // the index of the innermost

	// Of the logical line:
	uint32_t first_line;
	unsigned anonymous;    // a bit for each kind that it holds
	uint32_t decorated_at; // the line of the first decorator before it, or 0
};

static bool is_in_name(char c)
{
	return pfz_is_word(c) || (uint8_t)c >= 0x80;
}

static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\f';
}

static void skip(struct scanner *scan, size_t count)
{
	scan->rest = span_after(scan->rest, PFZ_MIN(count, scan->rest.len));
}

static struct span take_while(struct scanner *scan, bool (*test)(char))
{
	struct span taken = { scan->rest.at, span_leading(scan->rest, test) };
	skip(scan, taken.len);
	return taken;
}

static bool take_line_end(struct scanner *scan)
{
	bool ends = span_take(&scan->rest, "\n") || span_take(&scan->rest, "\r\n") ||
		    span_take(&scan->rest, "\r");
	scan->line += ends;
	return ends;
}

static bool is_in_line(char c)
{
	return c != '\n' && c != '\r';
}

static void skip_string(struct scanner *scan)
{
	char quotes[4] = { *scan->rest.at, *scan->rest.at, *scan->rest.at };
	bool is_long = span_take(&scan->rest, quotes);
	if (!is_long) {
		quotes[1] = '\0';
		skip(scan, 1);
	}
	while (scan->rest.len && !span_take(&scan->rest, quotes) &&
	       (is_long || is_in_line(*scan->rest.at))) {
		span_take(&scan->rest, "\\");
		if (!take_line_end(scan))
			skip(scan, 1);
	}
}

static uint32_t define(struct scanner *scan, enum pfz_py_kind kind, struct span name,
		       uint32_t first_line)
{
	struct pfz_py_source *source = scan->source;
	VEC_PUSH(&source->definitions,
		 (struct pfz_py_definition){ kind, (uint32_t)source->names.len,
					     scan->scopes[scan->depth].definition, first_line,
					     scan->line });
	pfz_buf_add(&source->names, name.at, name.len);
	pfz_buf_putc(&source->names, '\0');
	return (uint32_t)source->definitions.len - 1;
}

// Takes `def NAME` or `class NAME` if the rest starts with that.
static bool take_heading(struct scanner *scan, enum pfz_py_kind *kind, struct span *name)
{
	struct span before = scan->rest, word = take_while(scan, is_in_name);
	if (span_is(word, "async") && take_while(scan, is_space).len)
		word = take_while(scan, is_in_name);
	*kind = span_is(word, "def") ? PFZ_PY_FUNCTION : PFZ_PY_CLASS;
	if ((*kind == PFZ_PY_FUNCTION || span_is(word, "class")) &&
	    take_while(scan, is_space).len) {
		*name = take_while(scan, is_in_name);
		take_while(scan, is_space);
		if (name->len && name->len <= MAX_NAME && scan->rest.len &&
		    is_one_of(*scan->rest.at, *kind == PFZ_PY_CLASS ? "([:" : "(["))
			return true;
	}
	scan->rest = before;
	return false;
}

// No definition can stand in brackets. If one seems to, a nested f-string has upset their count.
static bool comes_to_heading(const struct scanner *scan)
{
	struct scanner ahead = { .rest = scan->rest };
	take_while(&ahead, is_space);
	return take_heading(&ahead, &(enum pfz_py_kind){ 0 }, &(struct span){ 0 });
}

// Returns false at the end of the logical line, which it leaves in place.
static bool take_token(struct scanner *scan)
{
	char c = *scan->rest.at;
	if (!is_in_line(c))
		return scan->brackets && take_line_end(scan) && !comes_to_heading(scan);
	if (c == '#') {
		take_while(scan, is_in_line);
	} else if (c == '"' || c == '\'') {
		skip_string(scan);
	} else if (is_in_name(c)) {
		struct span word = take_while(scan, is_in_name);
		if (span_is(word, "lambda"))
			scan->anonymous |= 1U << PFZ_PY_LAMBDA;
		if (span_is(word, "for") && scan->brackets)
			scan->anonymous |= 1U << PFZ_PY_COMPREHENSION;
	} else {
		skip(scan, 1);
		if (c == '\\')
			take_line_end(scan);
		scan->brackets += c == '(' || c == '[' || c == '{';
		scan->brackets -= scan->brackets && (c == ')' || c == ']' || c == '}');
	}
	return true;
}

static void scan_statement(struct scanner *scan, size_t indent)
{
	while (scan->depth && scan->scopes[scan->depth].indent >= indent)
		scan->depth--;
	scan->first_line = scan->line;
	scan->anonymous = 0;
	scan->brackets = 0;
	uint32_t start = scan->decorated_at ? scan->decorated_at : scan->line;
	scan->decorated_at = *scan->rest.at == '@' ? start : 0;
	enum pfz_py_kind kind;
	struct span name;
	if (take_heading(scan, &kind, &name) && scan->depth + 1 < MAX_NESTING) {
		uint32_t definition = define(scan, kind, name, start);
		scan->scopes[++scan->depth].definition = definition;
		scan->scopes[scan->depth].indent = indent;
	}
	while (scan->rest.len && take_token(scan))
		;
	for (kind = PFZ_PY_LAMBDA; kind <= PFZ_PY_COMPREHENSION; kind++)
		if (scan->anonymous >> kind & 1)
			define(scan, kind, span_of(""), scan->first_line);
	for (size_t i = 0; i <= scan->depth; i++)
		scan->source->definitions.at[scan->scopes[i].definition].last_line = scan->line;
}

void pfz_py_source_scan(struct pfz_py_source *source, struct span text)
{
	struct scanner scan = { .source = source, .rest = text, .line = 1 };
	span_take(&scan.rest, "\xef\xbb\xbf");
	define(&scan, PFZ_PY_MODULE, span_of(""), 1);
	while (scan.rest.len) {
		// Python refuses a file whose meaning depends on the width of a tab.
		size_t indent = take_while(&scan, is_space).len;
		if (span_starts(scan.rest, "#"))
			take_while(&scan, is_in_line);
		if (scan.rest.len && !take_line_end(&scan))
			scan_statement(&scan, indent);
	}
}

void pfz_py_source_fini(struct pfz_py_source *source)
{
	free(source->definitions.at);
	pfz_buf_fini(&source->names);
}

const struct pfz_py_definition *pfz_py_source_find(const struct pfz_py_source *source,
						   const char *name, uint32_t line)
{
	static const char *const comprehensions[] = { "<genexpr>", "<listcomp>", "<setcomp>",
						      "<dictcomp>", NULL };
	if (strcmp(name, "<module>") == 0)
		return source->definitions.at;
	bool is_lambda = strcmp(name, "<lambda>") == 0;
	bool is_comprehension = span_among(span_of(name), comprehensions);
	const struct pfz_py_definition *found = NULL;
	for (size_t i = 1; i < source->definitions.len; i++) {
		const struct pfz_py_definition *it = &source->definitions.at[i];
		bool spans = line >= it->first_line && line <= it->last_line;
		if (it->kind == PFZ_PY_LAMBDA ? !is_lambda || !spans
		    : it->kind == PFZ_PY_COMPREHENSION
			    ? !is_comprehension || !spans
			    : (line && line != it->first_line) ||
				      strcmp(source->names.data + it->name, name) != 0)
			continue;
		if (found)
			return NULL;
		found = it;
	}
	return found;
}

void pfz_py_source_qualify(const struct pfz_py_source *source,
			   const struct pfz_py_definition *definition, const char *name,
			   struct pfz_buf *out)
{
	uint32_t around[MAX_NESTING];
	size_t count = 0;
	for (uint32_t i = definition->parent; i; i = source->definitions.at[i].parent)
		around[count++] = i;
	while (count) {
		const struct pfz_py_definition *it = &source->definitions.at[around[--count]];
		pfz_buf_puts(out, source->names.data + it->name);
		pfz_buf_puts(out, it->kind == PFZ_PY_FUNCTION ? ".<locals>." : ".");
	}
	pfz_buf_puts(out, name);
}
