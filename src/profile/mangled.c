// Reading the outline of a name that the demangler would not take. Only identifiers are ever
// copied, so a name that is misread comes out shorter, and never with its literals.
#include "base/ascii.h"
#include "profile/shorten.h"

#define UNREAD "[...]"
#define MAX_NESTING 512

struct outline {
	const char *at, *end;
	struct pfz_buf *out;
	size_t start;
	const char *last; // the last identifier, which a constructor repeats
	size_t last_len;
};

static void add_part(struct outline *outline, const char *prefix, const char *text, size_t len)
{
	pfz_buf_puts(outline->out, outline->out->len > outline->start ? "::" : "");
	pfz_buf_puts(outline->out, prefix);
	pfz_buf_add(outline->out, text, len);
}

// Passes a length and an identifier. Returns the length, or 0 if they are not there.
static size_t pass_identifier(struct outline *outline)
{
	char *text;
	unsigned long len = pfz_is_digit(*outline->at) ? strtoul(outline->at, &text, 10) : 0;
	if (!len || len > (size_t)(outline->end - text))
		return 0;
	outline->at = text + len;
	return len;
}

static bool read_identifier(struct outline *outline)
{
	size_t len = pass_identifier(outline);
	const char *text = outline->at - len;
	for (size_t i = 0; i < len; i++) {
		bool ends_literal = text[i] == 'E' && i && pfz_is_digit(text[i - 1]) &&
				    strchr("LE", text[i + 1]);
		if (ends_literal || (!pfz_is_word(text[i]) && text[i] != '.'))
			return false;
	}
	if (len == 17 && *text == 'h' && strspn(text + 1, "0123456789abcdef") >= 16)
		return true; // Rust's hash
	if (len && pfz_starts_with(text, "_GLOBAL__N"))
		add_part(outline, "(anonymous namespace)", "", 0);
	else if (len)
		add_part(outline, "", text, len);
	outline->last = text;
	outline->last_len = len;
	return len != 0;
}

// Passes `S_`, `T0_`, `A12_`, `St` and the like.
static void pass_reference(struct outline *outline)
{
	const char *at = outline->at + 1;
	while (pfz_is_digit(*at) || pfz_is_upper(*at))
		at++;
	outline->at = at + (*at == '_' || (at == outline->at + 1 && *at));
}

// Passes template arguments, from their `I` to their `E`.
static bool pass_arguments(struct outline *outline)
{
	char open[MAX_NESTING] = { *outline->at++ };
	size_t depth = 1;
	while (depth) {
		char code = *outline->at;
		size_t digits = strspn(outline->at, "0123456789");
		if (!code || depth == MAX_NESTING)
			return false;
		if (digits && open[depth - 1] == 'L' && outline->at[digits] == 'E') {
			outline->at += digits;
		} else if (digits) {
			if (!pass_identifier(outline))
				return false;
		} else if (strchr("STA", code)) {
			pass_reference(outline);
		} else if (pfz_starts_with(outline->at, "Ul")) {
			open[depth++] = 'U';
			outline->at += 2;
		} else if (code == 'E') {
			outline->at++;
			if (open[--depth] == 'U')
				outline->at += strspn(outline->at, "0123456789");
		} else {
			if (strchr("IJNFXLZ", code))
				open[depth++] = code;
			outline->at++;
		}
	}
	return true;
}

static bool read_part(struct outline *outline)
{
	const char *at = outline->at;
	if (*at == 'I')
		return outline->last && pass_arguments(outline);
	if (*at == 'L' || *at == 'B') { // a static function; an ABI tag
		outline->at++;
		return *at == 'L' ? read_identifier(outline) : pass_identifier(outline) != 0;
	}
	if (pfz_starts_with(at, "St"))
		add_part(outline, "std", "", 0);
	else if (pfz_starts_with(at, "cl"))
		add_part(outline, "operator()", "", 0);
	else if ((*at == 'C' || *at == 'D') && pfz_is_digit(at[1]) && outline->last)
		add_part(outline, *at == 'D' ? "~" : "", outline->last, outline->last_len);
	else
		return read_identifier(outline);
	outline->at += 2;
	return true;
}

static bool read_itanium(struct outline *outline)
{
	bool local = *outline->at == 'Z';
	outline->at += strspn(outline->at, "Z");
	if (*outline->at != 'N') {
		bool in_std = pfz_starts_with(outline->at, "St");
		return read_part(outline) && (!in_std || read_part(outline)) && !local;
	}
	outline->at += 1 + strspn(outline->at + 1, "rVKRO");
	while (*outline->at != 'E')
		if (!read_part(outline))
			return false;
	return !local && outline->last;
}

// Rust's newer scheme: the crate, and the plain path that follows it.
static bool read_rust(struct outline *outline)
{
	while (*outline->at) {
		if (*outline->at == 's')
			outline->at +=
				strcspn(outline->at, "_") + (strchr(outline->at, '_') != NULL);
		if (!read_identifier(outline))
			return false;
	}
	return true;
}

static bool is_itanium(const char *code)
{
	size_t skip = strspn(code, "NZrVKROL");
	if (code[skip] == 'S' || code[skip] == 'T' || code[skip] == 'G')
		return code[skip + 1] && (pfz_is_lower(code[skip + 1]) || strstr(code, "EE"));
	return pfz_is_digit(code[skip]) || (pfz_is_lower(*code) && strstr(code, "EE"));
}

// Where the crate is named in `code`, or NULL if that is not a Rust symbol.
static const char *rust_crate(const char *code)
{
	const char *crate = *code == 'N' || *code == 'I' ? strchr(code, 'C') : NULL;
	while (crate && crate[-1] == 'N') // a closure's namespace
		crate = strchr(crate + 1, 'C');
	if (!crate || !(pfz_is_digit(crate[1]) || crate[1] == 's') || !strpbrk(crate, "123456789"))
		return NULL;
	return strstr(code, "Nv") || strstr(code, "Nt") ? crate + 1 : NULL;
}

bool pfz_symbol_outline(struct pfz_buf *out, const char *name)
{
	name += pfz_starts_with(name, "__Z"); // as Mach-O has them
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return false;
	const char *code = name[1] == 'R' ? rust_crate(name + 2) : name + 2;
	if (!code || (name[1] == 'Z' && !is_itanium(code)))
		return false;
	struct outline outline = { code, code + strlen(code), out, out->len };
	if (!(name[1] == 'R' ? read_rust(&outline) : read_itanium(&outline)))
		add_part(&outline, UNREAD, "", 0);
	return true;
}
