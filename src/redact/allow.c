// Lists of public names: a release's symbols, or a text file with one name on each line.
//
// A list may be large, and a profile's names are few. So a list is kept as it was read, and only
// the entries that could be among a profile's names are ever demangled.
#include "redact/policy.h"

#include "base/ascii.h"
#include "base/lines.h"
#include "base/span.h"
#include "profile/shorten.h"
#include "symbols/demangle.h"
#include "symbols/release.h"

// nm puts an address and a letter before each name.
static struct span without_nm_columns(struct span line)
{
	struct span rest = line, first = span_take_word(&rest);
	struct span letter =
		first.len >= 8 && span_all(first, is_hex) ? span_take_word(&rest) : first;
	return letter.len == 1 && rest.len && pfz_is_letter(*letter.at) ? rest : line;
}

static bool read_text(struct pfz_buf *list, struct pfz_source *source, struct pfz_error *err)
{
	AUTO_LINES struct pfz_lines lines = { .source = source };
	if (!pfz_source_unwrap(source, err))
		return false;
	while (pfz_lines_next(&lines, err)) {
		if (strlen(lines.text) != lines.len)
			return pfz_fail(err, PFZ_POLICY,
					"this is neither an ELF file nor a list of names");
		struct span name = without_nm_columns(span_of(pfz_text_trim(lines.text)));
		if (name.len && *name.at != '#')
			pfz_buf_add(list, name.at, name.len + 1);
	}
	return !lines.failed;
}

bool pfz_allow_read(struct pfz_buf *list, const char *path, struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	struct cursor head = { 0 };
	size_t before = list->len;
	if (!pfz_source_open(&source, path, err))
		return false;
	if (!source.is_folder && !pfz_source_peek(&source, 4, &head, err))
		return pfz_within(err, "%s", source.name);
	bool is_code = source.is_folder || (head.len >= 4 && memcmp(head.base, "\177ELF", 4) == 0);
	if (!(is_code ? pfz_release_names(path, list, err) : read_text(list, &source, err)))
		return pfz_within(err, "%s", source.name);
	return list->len > before ||
	       pfz_fail(err, PFZ_POLICY, "%s: it holds no names to allow", source.name);
}

static void gather_words(struct pfz_intern *words, const struct pfz_profile *raw)
{
	for (uint32_t i = 0; i < raw->strings.items.len; i++) {
		for (const char *at = pfz_text(raw, i); *at; at += *at != '\0') {
			size_t len = pfz_match_range(at, PFZ_WORD);
			if (len)
				pfz_intern_add(words, at, len);
			at += len;
		}
	}
}

// Whether the profile has each word of the scopes and the identifier that `entry` starts with.
static bool may_be_wanted(const struct pfz_intern *words, const char *entry)
{
	bool mangled = pfz_starts_with(entry, "_Z");
	const char *at = mangled ? entry + 2 + strspn(entry + 2, "NKLVRO") : entry;
	if (pfz_starts_with(entry, "_R") || strchr(entry, ' '))
		return true;
	while (mangled ? pfz_is_digit(*at) : pfz_is_word(*at)) {
		char *text = (char *)at;
		size_t len = mangled ? strtoul(at, &text, 10) : pfz_match_range(at, PFZ_WORD);
		// Rust's escapes and hash, and a namespace with no name, are spelled otherwise.
		if (pfz_match_range(text, PFZ_WORD) < len || memchr(text, '$', len) ||
		    pfz_starts_with(text, "_GLOBAL__N") || (mangled && len == 17 && *text == 'h'))
			return true;
		if (pfz_intern_find(words, text, len) == PFZ_NONE)
			return false;
		at = text + len + (mangled ? 0 : strspn(text + len, ":."));
	}
	return true;
}

// `nm -C` gives a template function's return type, and a profile does not.
static const char *without_return_type(const char *name)
{
	const char *start = name;
	for (int depth = 0;
	     *name && (depth || (*name != '(' && !pfz_starts_with(name, "operator"))); name++) {
		depth += (*name == '<') - (*name == '>');
		start = *name == ' ' && !depth ? name + 1 : start;
	}
	return start;
}

static void add_shown(struct pfz_intern *shown, enum pfz_level symbols, const char *name)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	if (symbols == PFZ_KEEP_ALL)
		pfz_buf_puts(&text, name);
	else
		pfz_symbol_shorten(&text, name, symbols == PFZ_KEEP_LEAST);
	const char *all = pfz_buf_text(&text);
	pfz_intern_add(shown, all, text.len);
	pfz_intern_add(shown, all, strcspn(all, "@"));
}

void pfz_allow_select(const struct pfz_buf *list, enum pfz_level symbols,
		      const struct pfz_profile *raw, struct pfz_intern *shown)
{
	AUTO(pfz_intern_fini) struct pfz_intern words = { 0 };
	AUTO_BUF struct pfz_buf name = { 0 };
	if (list->len)
		gather_words(&words, raw);
	for (size_t at = 0; at < list->len; at += strlen(list->data + at) + 1) {
		const char *entry = list->data + at;
		if (!may_be_wanted(&words, entry))
			continue;
		pfz_buf_cut(&name, 0);
		pfz_demangle(&name, entry);
		pfz_intern_add(shown, entry, strlen(entry));
		add_shown(shown, symbols, pfz_buf_text(&name));
		if (strchr(entry, '<'))
			add_shown(shown, symbols, without_return_type(entry));
	}
}
