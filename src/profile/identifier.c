// The shape of an identifier in C, C++, Rust, Go, Java, Swift, Objective-C and their like.
//
// It is words joined by the marks of those languages, with types in brackets. What tells it from
// prose, a query or a command line is that two plain words never stand side by side, unless a
// compiler wrote one of them. The scan stops at the first thing that it does not know.
#include "base/ascii.h"
#include "profile/classify.h"
#include "profile/shorten.h"

// Each list has a space before and after every word.
static const char tool_words[] =
	" const volatile unsigned signed long short int char bool void float double auto struct "
	"class enum union typename decltype noexcept restrict __int128 _Complex __cdecl new delete "
	"anonymous namespace clone non virtual covariant return thunk to TLS init wrapper function "
	"thread local routine global constructors keyed vtable itable stub chunks invocation block "
	"unnamed type default arg impl dyn mut fn unsafe extern map chan func interface closure "
	"implicit specialized generic specialization partial apply protocol witness table lazy "
	"accessor metadata merged outlined copy destroy consume retain release with take of for "
	"in and variable initialization expression argument static extension reabstraction helper "
	"from objc nonobjc escaping callee_guaranteed guaranteed owned unowned out inout throws "
	"async infix prefix getter setter rescue ensure levels top required frozen garbage as "
	"collector conformance ";
static const char go_and_java_roots[] =
	" archive cmd compress container crypto database debug encoding go hash html image index "
	"internal io log math mime net os path regexp runtime sync testing text time unicode vendor "
	"java javax jakarta jdk sun com org scala kotlin kotlinx android androidx akka clojure ";
static const char file_endings[] =
	" csv tsv txt xml yaml yml toml ini conf cfg dat db sqlite parquet avro pdf doc docx xls "
	"xlsx ppt pptx odt md htm png jpg jpeg gif svg mp3 mp4 wav zip gz tgz xz zst tar bak tmp pem "
	"crt env sh bash py js rb pl php exe bin ";
static const char file_or_method_endings[] = " json log html sql key out ";

#define LONGEST_LISTED 20

static bool is_among(const char *list, struct span word)
{
	char sought[LONGEST_LISTED + 2] = " ";
	if (word.len > LONGEST_LISTED)
		return false;
	memcpy(sought + 1, word.at, word.len);
	sought[word.len + 1] = ' ';
	return memmem(list, strlen(list), sought, word.len + 2);
}

static bool is_plain(char c)
{
	return pfz_is(c, PFZ_LOWER | PFZ_DIGIT);
}

static bool is_file_name(struct span name, bool or_method)
{
	struct span stem, ending;
	return span_split_last(name, ".", &stem, &ending) &&
	       (is_among(file_endings, ending) ||
		(ending.len == 3 && span_all(ending, pfz_is_upper)) ||
		(or_method && is_among(file_or_method_endings, ending)));
}

// The run of bytes at `text` that could be a relative path.
static struct span path_at(const char *text)
{
	size_t len = 0;
	while (pfz_is_word(text[len]) || is_one_of(text[len], "./\\%+~") ||
	       (text[len] == '-' && text[len + 1] != '>'))
		len++;
	return (struct span){ text, len };
}

// Whether `path` has no directory. Its slashes may be those of a package, as in net/http.Get,
// java/util/Map.get and App\Kernel::run, or lead to a number, as in Lambda/0x12.run and map/2.
static bool is_free_of_directories(struct span path)
{
	struct span root, rest, folder, last, stem, ending;
	const char *after = span_end(path);
	if (span_find(path, "\\"))
		return pfz_starts_with(after, "::") || pfz_starts_with(after, "->");
	if (!span_split(path, "/", &root, &rest) || span_ends(root, "operator"))
		return true;
	span_split_last(path, "/", &folder, &last);
	if (span_find(span_base_name(folder), "$$") || (rest.len < 4 && span_all(rest, is_digit)))
		return true;
	if (!root.len || root.at[0] == '.' || is_file_name(last, true))
		return false;
	if (*after == ';' || pfz_starts_with(after, "::") || pfz_starts_with(after, ":.") ||
	    (*after == '(' && span_ends(last, ".")))
		return true;
	bool known = span_find(root, ".") || is_among(go_and_java_roots, root) ||
		     (root.at[0] == 'L' && is_among(go_and_java_roots, span_after(root, 1)));
	bool is_class = last.len && pfz_is_upper(last.at[0]);
	if (!span_split_last(last, ".", &stem, &ending))
		return known && (is_class || pfz_starts_with(after, PFZ_REMOVED_TEXT));
	return known || is_class || !span_all(ending, is_plain) || span_starts(ending, "func");
}

bool pfz_drop_directories(const char *name, bool with_files, struct pfz_buf *out)
{
	if (!strpbrk(name, "/\\"))
		return false;
	bool any = false;
	pfz_buf_cut(out, 0);
	while (*name) {
		struct span path = path_at(name), kept = path, folder;
		if (!path.len) {
			pfz_buf_putc(out, *name++);
			continue;
		}
		// Where odd text may stay, backslashes are a path only if they lead to a name.
		bool odd = with_files && span_ends(path, "\\") && !span_find(path, "/");
		if (!odd && !is_free_of_directories(path)) {
			kept = span_base_name(path);
			span_split_last(kept, "\\", &folder, &kept);
			if (!span_find(kept, ".") || (!with_files && is_file_name(kept, true)))
				kept = span_of(PFZ_REMOVED_TEXT);
			any = true;
		}
		pfz_buf_add(out, kept.at, kept.len);
		name += path.len;
	}
	return any;
}

struct scan {
	const char *start, *at;
	const char *path_end; // up to here, slashes are known to be a package's
	size_t depth;	      // of brackets
	bool named;	      // a plain word has been passed, so another may not follow a space
};

static bool scan_word(struct scan *scan, bool spaced)
{
	struct span word = { scan->at, pfz_match_range(scan->at, PFZ_WORD) };
	const char *after = span_end(word);
	if (scan->at >= scan->path_end) {
		struct span path = path_at(scan->at);
		if (!is_free_of_directories(path))
			return false;
		scan->path_end = span_end(path);
	}
	bool scoped = pfz_starts_with(after, "::") || *after == '<' ||
		      (scan->depth && is_one_of(*after, "./"));
	if (span_is(word, "operator")) {
		after += pfz_operator_length(after);
		scan->named = false;
	} else if ((spaced || is_one_of(*after, " -")) && is_among(tool_words, word)) {
		scan->named &= !span_is(word, "conformance") && !span_is(word, "from") &&
			       !(scan->depth && (span_is(word, "as") || span_is(word, "for")));
	} else if (is_digit(*word.at) ? scan->at == scan->start || (spaced && scan->named)
				      : spaced && scan->named && !scoped) {
		return false;
	} else {
		scan->named |= !is_digit(*word.at);
	}
	scan->at = after;
	return true;
}

// The length of Objective-C's -[Class(Category) selector:], or 0.
static size_t method_length(const char *at)
{
	size_t len = 2, spaces = 0;
	if (!is_one_of(at[0], "-+") || at[1] != '[')
		return 0;
	for (; pfz_is_word(at[len]) || is_one_of(at[len], "() :."); len++)
		spaces += at[len] == ' ';
	return spaces == 1 && (at[len] == ']' || !at[len]) ? len + (at[len] == ']') : 0;
}

// The length of the mark that joins two words or adorns a type, or 0 for none.
static size_t mark_length(const struct scan *scan, bool spaced)
{
	const char *at = scan->at;
	struct span before = span_between(scan->start, at);
	struct span next = { at + 1, pfz_match_range(at + 1, PFZ_WORD) };
	bool in_path = at < scan->path_end;
	switch (*at) {
	case '.':
	case '*':
	case '&':
	case '#':
	case '~':
	case '`':
	case '+':
		return 1;
	case '/':
	case '\\':
	case '%':
		return in_path;
	case ':': // the JVM's agents write ::: and :.
		return at[1] == ':' ? strspn(at, ":")
				    : scan->depth || at[1] == '.' || span_ends(before, ")");
	case ';':
		return scan->depth || !at[1] || is_one_of(at[1], ":.-");
	case '-': // in an import path or a module's name, or as a compiler's suffix
		return (in_path && memchr(at, '/', PFZ_MIN((size_t)(scan->path_end - at), 256))) ||
		       *scan->start == '[' || (scan->depth && is_digit(at[1])) ||
		       span_ends(before, "non") || span_is(next, "fm") || span_is(next, "impl") ||
		       span_starts(next, "range") || span_starts(next, "STUB$$");
	case '@': // a symbol's version, a stub, or an attribute of Swift
		return at[1] == '@' || span_is(next, "plt") || span_is(next, "got") ||
		       span_all(next, is_digit) || (pfz_is_upper(at[1]) && span_find(next, "_")) ||
		       is_among(tool_words, next);
	case '\'': // a lifetime, a prime, or clang's 'lambda'
		if (span_starts(next, "lambda") || span_starts(next, "unnamed"))
			return next.len + 1 + (*span_end(next) == '\'');
		return next.len ? scan->depth && *span_end(next) != '\'' ? next.len + 1 : 0
				: !spaced;
	case '=':
		return !at[1] || (scan->depth && spaced);
	case '?':
	case '!':
		return !at[1] || scan->depth;
	default:
		return scan->depth && is_one_of(*at, ",|^");
	}
}

static bool scan_token(struct scan *scan, bool spaced)
{
	const char *at = scan->at;
	size_t len = pfz_starts_with(at, PFZ_REMOVED_TEXT) ? strlen(PFZ_REMOVED_TEXT)
							   : method_length(at);
	if (len) {
		scan->named = true;
		scan->path_end = PFZ_MAX(scan->path_end, at + len);
	} else if (pfz_is_word(*at)) {
		return scan_word(scan, spaced);
	} else if (is_one_of(*at, "(<[{")) {
		if (spaced && scan->named && !scan->depth && !pfz_starts_with(at, "[clone ") &&
		    !pfz_starts_with(at, "(.") && !pfz_starts_with(at, "(anonymous namespace)"))
			return false;
		len = 1;
		scan->depth++;
		scan->named = false;
	} else if (is_one_of(*at, ")>]}")) {
		len = 1;
		scan->depth -= scan->depth > 0;
		scan->named = true;
	} else {
		len = pfz_starts_with(at, "->") ? 2 : mark_length(scan, spaced);
		// `perf report -t ,` writes a full stop for each comma.
		scan->named &=
			!(*at == '-' && len == 2) &&
			!(scan->depth && is_one_of(*at, ",;:=+.") && (*at == ',' || at[1] == ' '));
	}
	scan->at += len;
	return len > 0;
}

// Most names are no more than app::Class::method, and need no scan.
static bool is_scoped_word(const char *at)
{
	while (pfz_is_word(*at) && !is_digit(*at)) {
		at += pfz_match_range(at, PFZ_WORD);
		if (!pfz_starts_with(at, "::"))
			return !*at;
		at += 2;
	}
	return false;
}

size_t pfz_identifier_length(const char *name)
{
	struct scan scan = { name, name, name };
	const char *whole = name;
	if (is_scoped_word(name))
		return strlen(name);
	if (!name[path_at(name).len] && is_file_name(span_of(name), false) &&
	    !pfz_is_upper(name[strlen(name) - 1]))
		return 0;
	while (*scan.at) {
		bool spaced = *scan.at == ' ';
		scan.at += spaced;
		if (*scan.at && !scan_token(&scan, spaced))
			return (size_t)(whole - name);
		if (!scan.depth && (pfz_is_word(scan.at[-1]) || is_one_of(scan.at[-1], ")>]}")))
			whole = scan.at;
	}
	return (size_t)(scan.at - name); // it may have been cut short inside brackets
}
