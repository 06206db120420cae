// One pass over a demangled name. It may be cut short or malformed, and `<` is also an operator,
// so no literal is left to the pairing of brackets alone: after any `<`, a number goes.
#include "profile/shorten.h"

#include "base/ascii.h"
#include "profile/removal.h"

#define MAX_NESTING 512 // deeper than this, the rest of the name goes
#define NOWHERE SIZE_MAX

struct bracket {
	char opener;
	bool arguments; // it holds template arguments or parameters, and not part of the name
	size_t at;	// in the output
};

struct scan {
	const char *at;
	struct pfz_buf *out;
	size_t start; // of the name in the output
	bool bare;
	bool holds_mangled;
	struct bracket *open;
	size_t depth;
	bool after_angle;
	size_t parameters;     // where what may be the final parameter list starts in the output
	size_t cast, cast_end; // the last parentheses that closed, in the output
	size_t operator_end;   // of the last operator's symbol, in the output
	uint64_t removed;
};

static char last_byte(const struct scan *scan)
{
	return scan->out->len > scan->start ? scan->out->data[scan->out->len - 1] : '\0';
}

static bool output_ends_with(const struct scan *scan, const char *text)
{
	size_t len = strlen(text);
	return scan->out->len - scan->start >= len &&
	       memcmp(scan->out->data + scan->out->len - len, text, len) == 0;
}

static void copy(struct scan *scan, size_t len)
{
	pfz_buf_add(scan->out, scan->at, len);
	scan->at += len;
}

static void cut(struct scan *scan, size_t len)
{
	pfz_buf_cut(scan->out, len);
	scan->cast_end = NOWHERE;
}

// Puts `_` for the `len` bytes ahead and for their sign and cast. A run becomes a single one, or
// it would still give a string's length.
static void replace_literal(struct scan *scan, size_t len)
{
	size_t end = scan->out->len - (last_byte(scan) == '-');
	cut(scan, end == scan->cast_end ? scan->cast : end);
	// `perf report -t ,` writes a full stop for each comma in a name.
	if ((output_ends_with(scan, "_, ") || output_ends_with(scan, "_. ")) &&
	    scan->out->len - scan->start > 3 && strchr("<{ [", scan->out->data[scan->out->len - 4]))
		cut(scan, scan->out->len - 2);
	else
		pfz_buf_putc(scan->out, '_');
	scan->at += len;
	scan->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_TEMPLATE_LITERALS);
}

static size_t word_length(const char *text)
{
	return pfz_match_range(text, PFZ_WORD);
}

static bool is_word(const char *text, size_t len, const char *word)
{
	return len == strlen(word) && memcmp(text, word, len) == 0;
}

static bool is_literal_number(const struct scan *scan)
{
	char before = last_byte(scan);
	bool after_label = before == ':' && scan->out->len - scan->start > 1 &&
			   pfz_is_letter(scan->out->data[scan->out->len - 2]);
	if (before == '#' || after_label)
		return false; // {lambda(auto:1)#2}, and (app.py:12)
	if (output_ends_with(scan, "char)") || output_ends_with(scan, "_t)"))
		return true;
	// At the top, these lead to a clone's number, a line number or a symbol's version.
	return scan->after_angle && (scan->depth || !before || !strchr(".:@", before));
}

static void scan_number(struct scan *scan)
{
	size_t len = word_length(scan->at);
	if (!is_literal_number(scan)) {
		copy(scan, len);
		return;
	}
	while (scan->at[len] == '.' && pfz_is_digit(scan->at[len + 1]))
		len += 1 + word_length(scan->at + len + 1);
	replace_literal(scan, len);
}

size_t pfz_operator_length(const char *text)
{
	static const char *const symbols[] = { "()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
					       ">>", "<=", ">=",  "->",	 "<",	">",   "\"\"" };
	for (size_t i = 0; i < PFZ_COUNT(symbols); i++) {
		size_t len = strlen(symbols[i]);
		if (strncmp(text, symbols[i], len) != 0)
			continue;
		// Some demanglers write operator< <int> without the space.
		return len == 2 && text[1] == '<' && pfz_is_word(text[2]) ? 1 : len;
	}
	return strspn(text, "+-*/%^&|!~=,");
}

// How much of an identifier comes before a literal in a mangled name that is part of it.
static size_t before_mangled_literal(const char *word, size_t len)
{
	const char *end = word + len, *at = memmem(word, len, "_Z", 2);
	while (at && (at = memchr(at, 'L', end - at))) {
		const char *literal = at++;
		if (!pfz_is_lower(*at))
			continue;
		const char *digits = at + 1 + (at[1] == 'n');
		size_t count = strspn(digits, "0123456789");
		if (count && digits[count] == 'E')
			return literal - word;
	}
	return len;
}

static void scan_word(struct scan *scan)
{
	const char *word = scan->at;
	size_t len = word_length(word),
	       kept = scan->holds_mangled ? before_mangled_literal(word, len) : len;
	if (scan->depth && scan->after_angle &&
	    (is_word(word, len, "true") || is_word(word, len, "false"))) {
		replace_literal(scan, len);
		return;
	}
	copy(scan, kept);
	scan->at = word + len;
	if (kept < len) {
		scan->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_TEMPLATE_LITERALS);
	} else if (is_word(word, len, "operator")) {
		copy(scan, pfz_operator_length(scan->at));
		scan->operator_end = scan->out->len;
	} else if (is_word(word, len, "decltype")) {
		scan->after_angle = true; // a return type, which may hold an expression
	}
}

static void scan_quote(struct scan *scan)
{
	const char *at = scan->at;
	bool clang_label = pfz_starts_with(at, "'lambda") || pfz_starts_with(at, "'unnamed");
	if (clang_label && at[1 + word_length(at + 1)] == '\'') {
		copy(scan, word_length(at + 1) + 2);
		return;
	}
	// A lone apostrophe is a Rust lifetime, or a prime.
	bool character = at[1] && (at[1] == '\\' || (at[1] & 0x80) || at[2] == '\'');
	if (!scan->depth || (*at == '\'' && !character)) {
		copy(scan, 1);
		return;
	}
	size_t len = 1;
	while (at[len] && at[len] != *at)
		len += at[len] == '\\' && at[len + 1] ? 2 : 1;
	replace_literal(scan, len + (at[len] != '\0'));
}

static bool opens_arguments(const struct scan *scan, char opener)
{
	char before = last_byte(scan);
	const char *inside = scan->at + 1;
	if (opener != '[' && opener != '{' &&
	    scan->out->len - (before == ' ') == scan->operator_end)
		return true;
	if (opener == '(')
		return before && !strchr(" .:<(,[&", before) &&
		       !pfz_starts_with(inside, "anonymous namespace)");
	if (opener == '[') // Go's generics
		return pfz_is_word(before) && !pfz_starts_with(inside, "abi:") &&
		       inside[strcspn(inside, ".[]")] == '.';
	if (opener != '<')
		return false;
	// Rust writes <T as Trait>::f and m::<impl T>::f, but also f::<T>.
	if (output_ends_with(scan, "::"))
		return !pfz_starts_with(inside, "impl ") && !pfz_starts_with(inside, "lambda");
	return pfz_is_word(before) || before == ']' || before == ')' || before == '}';
}

// The length of what may follow a parameter list and goes with it.
static size_t qualifier_length(const char *text)
{
	static const char *const words[] = { " const", " volatile", " restrict", " noexcept",
					     " &&",    " &",	    "const" };
	if (pfz_starts_with(text, " [clone ") || pfz_starts_with(text, " (."))
		return 2 + strcspn(text + 2, "])") + (strpbrk(text + 2, "])") != NULL);
	for (size_t i = 0; i < PFZ_COUNT(words); i++)
		if (pfz_starts_with(text, words[i]) && !pfz_is_word(text[strlen(words[i])]))
			return strlen(words[i]);
	return 0;
}

// Whether the list at `text` ends the name. It mostly does, and is most of it, so it pays to know.
static bool is_last(const char *text)
{
	size_t depth = 0;
	do {
		text = strpbrk(text, "()");
		if (!text)
			return true;
		depth = *text++ == '(' ? depth + 1 : depth - 1;
	} while (depth);
	return !*text || strcmp(text, " const") == 0;
}

static void scan_opener(struct scan *scan)
{
	char opener = *scan->at;
	if (opener == '[' && scan->after_angle && scan->cast_end == scan->out->len) {
		size_t digits = strspn(scan->at + 1, "0123456789abcdef");
		if (digits >= 8 && scan->at[digits + 1] == ']') {
			replace_literal(scan, digits + 2); // the bytes of a float
			return;
		}
	}
	struct bracket bracket = { opener, opens_arguments(scan, opener), scan->out->len };
	if (!scan->depth && opener == '(' && bracket.arguments && scan->parameters == NOWHERE) {
		scan->parameters = bracket.at;
		if (is_last(scan->at)) {
			scan->at = "";
			return;
		}
	}
	scan->open[scan->depth++] = bracket;
	scan->after_angle |= opener == '<' || (opener == '[' && bracket.arguments);
	copy(scan, 1);
}

// Takes out what the bracket holds, which is the end of the output.
static void empty_bracket(struct scan *scan, const struct bracket *bracket)
{
	if (bracket->opener == '<') {
		cut(scan, bracket->at);
		if (output_ends_with(scan, "::") || output_ends_with(scan, "< "))
			cut(scan, scan->out->len - (last_byte(scan) == ':' ? 2 : 1));
		scan->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_TEMPLATE_ARGUMENTS);
		return;
	}
	const char *empty = bracket->opener == '(' ? "()" : "[...]";
	if (scan->out->len != bracket->at + strlen(empty) || !output_ends_with(scan, empty))
		scan->removed |=
			PFZ_REMOVAL_BIT(bracket->opener == '(' ? PFZ_REMOVED_PARAMETERS
							       : PFZ_REMOVED_TEMPLATE_ARGUMENTS);
	cut(scan, bracket->at);
	pfz_buf_puts(scan->out, empty);
}

static void scan_closer(struct scan *scan)
{
	char closer = *scan->at;
	char opener = closer == ')' ? '(' : (char)(closer - 2);
	bool arrow = closer == '>' && last_byte(scan) == '-';
	size_t depth = scan->depth;
	// A `<` that is still open inside another kind of bracket was an operator.
	while (opener != '<' && depth && scan->open[depth - 1].opener == '<')
		depth--;
	copy(scan, 1);
	if (arrow || !depth || scan->open[depth - 1].opener != opener)
		return;
	const struct bracket *bracket = &scan->open[scan->depth = depth - 1];
	if (scan->bare && bracket->arguments)
		empty_bracket(scan, bracket);
	if (closer == ')') {
		scan->cast = bracket->at;
		scan->cast_end = scan->out->len;
	}
}

// After a list at the top level: it was the function's own unless more of the name follows.
static void scan_after_list(struct scan *scan)
{
	for (size_t len; (len = qualifier_length(scan->at));)
		copy(scan, len);
	if (*scan->at == '(')
		return;
	if (!*scan->at || *scan->at == '@') {
		cut(scan, scan->parameters);
		scan->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_PARAMETERS);
	}
	scan->parameters = NOWHERE;
}

static void scan_token(struct scan *scan)
{
	switch (*scan->at) {
	case '<':
	case '(':
	case '[':
	case '{':
		scan_opener(scan);
		break;
	case '>':
	case ')':
	case ']':
	case '}':
		scan_closer(scan);
		if (!scan->depth && scan->parameters != NOWHERE)
			scan_after_list(scan);
		break;
	case '"':
	case '\'':
		scan_quote(scan);
		break;
	default:
		if (pfz_is_digit(*scan->at))
			scan_number(scan);
		else if (pfz_is_word(*scan->at))
			scan_word(scan);
		else
			pfz_buf_putc(scan->out, *scan->at++);
	}
}

// What was cut short inside arguments loses them too.
static void finish(struct scan *scan)
{
	if (scan->parameters != NOWHERE) {
		cut(scan, scan->parameters);
		scan->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_PARAMETERS);
		return;
	}
	for (size_t i = 0; scan->bare && i < scan->depth; i++) {
		if (scan->open[i].arguments) {
			empty_bracket(scan, &scan->open[i]);
			return;
		}
	}
}

// Objective-C's -[Class(Category) selector:] has no parameters or arguments.
static size_t method_length(const char *name)
{
	if ((name[0] != '-' && name[0] != '+') || name[1] != '[')
		return 0;
	size_t len = 2;
	while (pfz_is_word(name[len]) || (name[len] && strchr("() :.", name[len])))
		len++;
	return name[len] == ']' ? len + 1 : 0;
}

uint64_t pfz_symbol_shorten(struct pfz_buf *out, const char *name, bool bare)
{
	if (pfz_symbol_outline(out, name))
		return PFZ_REMOVAL_BIT(PFZ_REMOVED_PARAMETERS) |
		       PFZ_REMOVAL_BIT(PFZ_REMOVED_TEMPLATE_ARGUMENTS);
	struct bracket open[MAX_NESTING];
	struct scan scan = { .at = name,
			     .out = out,
			     .start = out->len,
			     .bare = bare,
			     .holds_mangled = strstr(name, "_Z"),
			     .open = open,
			     .parameters = NOWHERE,
			     .cast_end = NOWHERE,
			     .operator_end = NOWHERE };
	copy(&scan, method_length(name));
	while (*scan.at && scan.depth < MAX_NESTING)
		scan_token(&scan);
	finish(&scan);
	return scan.removed;
}

// Removes one suffix that marks a compiler's copy or part of a function.
static bool drop_clone_suffix(struct span *name)
{
	static const char *const numbered[] = { "lto_priv",    "constprop", "isra",	  "part",
						"cold",	       "llvm",	    "localalias", "__uniq",
						"specialized", NULL };
	static const char *const plain[] = { "cold", "localalias", "abi0", NULL };
	struct span stem, last, before, word;
	if (span_ends(*name, "]") && span_split_last(*name, " [clone .", &stem, &last)) {
		*name = stem;
		return true;
	}
	if (!span_split_last(*name, ".", &stem, &last) || !stem.len)
		return false;
	if (span_all(last, is_digit) && span_split_last(stem, ".", &before, &word) && before.len &&
	    span_among(word, numbered))
		*name = before;
	else if (span_among(last, plain))
		*name = stem;
	else
		return false;
	return true;
}

static bool is_version_byte(char c)
{
	return (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '.';
}

struct span pfz_symbol_as_written(struct span name)
{
	struct span stem, version;
	if (span_split_last(name, "@", &stem, &version) && stem.len > 1 &&
	    span_all(version, is_version_byte) && !is_digit(*version.at)) {
		span_drop(&stem, "@");
		name = stem;
	}
	while (drop_clone_suffix(&name))
		continue;
	if (name.len > strlen("__GI_"))
		span_take(&name, "__GI_");
	return name;
}
