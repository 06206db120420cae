#include "redact/scrub.h"

#include "base/ascii.h"
#include "redact/words.h"

// Each pattern matches only from the start of a run of characters, and never backtracks, so that
// its time is linear.
#define OCTET "(?:25[0-5]|2[0-4]\\d|1\\d\\d|0?\\d?\\d)"
#define IPV4_REST "(?:\\." OCTET "){3}(?!\\.?\\d)(?::\\d++)?"
#define HEX "[0-9A-Fa-f]"
#define SLASHES "/\\"
#define FOLDER "[^/\\\\\"'<>|;:(),]{1,255}+"
#define PATH_START "(?<![A-Za-z0-9/\\\\.$;>)\\]}\\x80-\\xff])"
#define ROOT                                                                                       \
	"(?:(?:~[\\w.-]{0,32}+|\\.\\.?)?/++(?=[\\w.~\\x80-\\xff])|[A-Za-z]:[/\\\\]++|\\\\\\\\(?=\\w))"
#define LAST_PART "[^/\\\\\\s\"'<>|;:(),\\]]*+"

enum row {
	URL,
	LOCATION,
	FILE_PATH,
	FOLDER_PATH,
	RELATIVE_PATH,
	FLAT_PATH,
	MAIL,
	ONION,
	IPV6,
	IPV4,
	IPV4_NOT_VERSION,
	UUID,
	ROW_COUNT
};

static const struct pfz_rewrite rewrites[ROW_COUNT] = {
	[URL] = { "(?:(?<![A-Za-z0-9+])[A-Za-z0-9+]++://|(?<![\\w.])www\\.(?=[a-z0-9-]++\\.[a-z])|"
		  "\\bdata:\\w++/)[^\\s\"'<>)]*+",
		  PFZ_REMOVED_TEXT, "/." },
	// In "run (FILE:3)" and "run - FILE:3" all is a path, whatever its folders are called.
	[LOCATION] = { "^((?:[^ ]| (?!\\(|- ))*+ (?:\\(|- )).*[/\\\\](?=[^/\\\\]*(?::\\d++|\\.(?:" PFZ_SCRIPT_ENDINGS
		       "))\\)?$)",
		       "$1", SLASHES },
	// A file keeps its base name. Any other path may end in a private folder's name, so all of
	// it goes.
	[FILE_PATH] = { PATH_START ROOT "(?:" FOLDER "[/\\\\]++){0,200}+(?=[\\w+@-]++\\.\\w)", "",
			SLASHES },
	[FOLDER_PATH] = { PATH_START ROOT "(?:" FOLDER "[/\\\\]++){0,200}+" LAST_PART,
			  PFZ_REMOVED_TEXT, SLASHES },
	// Packages have slashes too, as in net/http.Get, so only a source file shows a directory.
	[RELATIVE_PATH] = { "(?<![\\w.@+/\\\\\\x80-\\xff-])(?:[\\w.@+\\x80-\\xff-]++[/\\\\])++(?=[\\w.+\\x80-\\xff-]{1,255}\\.(?:(?:" PFZ_SCRIPT_ENDINGS
			    ")(?![\\w.])|[a-z]{1,5}:\\d|so(?![\\w])))",
			    "", SLASHES },
	// Rhino and others name a class after its script's URL.
	[FLAT_PATH] = { "(?:(?<=javascript[/.]gen[/.])|(?<![A-Za-z0-9])(?=https?___|file___?(?:home|"
			"Users|root|tmp|var|srv|opt|usr|mnt|etc)_))\\w++",
			PFZ_REMOVED_TEXT },
	// Not memcpy@GLIBC_2.2.5, or read@got.plt.
	[MAIL] = { "(?<![\\w.%+-])[\\w.%+-]++@(?!plt\\b|got\\b)(?:[A-Za-z0-9-]++\\.){1,16}"
		   "(?:[a-z]{2,24}+|[A-Z]{2,24}+)(?![A-Za-z0-9])",
		   PFZ_REMOVED_TEXT, "@" },
	[ONION] = { "(?i)(?<![a-z0-9])[a-z0-9]{8,}+\\.onion(?![a-z])", PFZ_REMOVED_TEXT, "." },
	// Not face::add. The last choice is an Ethernet address.
	[IPV6] = { "(?<![A-Za-z0-9])(?:(?:" HEX "{1,4}+:){7}" HEX "{1,4}+|(?:[23]" HEX
		   "{3}|[Ff][c-fC-F](?=" HEX "?\\d)" HEX "{2})(?::" HEX
		   "{1,4}+){0,6}+::(?=[a-fA-F:]{0,30}"
		   "\\d|(?!\\w))(?:" HEX
		   "{1,4}+:?){0,7}+|(?<![\\w:>)\\]}])::(?:ffff:|1(?!\\w))(?:" HEX "{1,4}+:" HEX
		   "{1,4}+)?|(?:" HEX "{2}:){5}" HEX "{2})(?![G-Zg-z])",
		   PFZ_REMOVED_TEXT, ":" },
	[IPV4] = { "(?<!\\d|\\d\\.)" OCTET IPV4_REST, PFZ_REMOVED_TEXT, "." },
	[IPV4_NOT_VERSION] = { "(?<!\\d|\\d\\.|\\.so\\.)(?=\\d\\d)" OCTET IPV4_REST,
			       PFZ_REMOVED_TEXT, "." },
	[UUID] = { HEX "{8}(?:[-_]" HEX "{4}){3}[-_]" HEX "{12}", PFZ_REMOVED_TEXT, "-_" },
};

static const char *const catches[ROW_COUNT] = {
	[URL] = "a URL",
	[LOCATION] = "a directory",
	[FILE_PATH] = "a directory",
	[FOLDER_PATH] = "a directory",
	[RELATIVE_PATH] = "a directory",
	[FLAT_PATH] = "a directory",
	[MAIL] = "an e-mail address",
	[ONION] = "an onion address",
	[IPV6] = "a network address",
	[IPV4] = "an IP address",
	[IPV4_NOT_VERSION] = "an IP address",
	[UUID] = "a UUID",
};

void pfz_scrubber_init(struct pfz_scrubber *scrubber, const struct pfz_profile *raw)
{
	*scrubber = (struct pfz_scrubber){ .patterns.table = rewrites };
	pfz_words_gather(&scrubber->words, raw);
}

void pfz_scrubber_fini(struct pfz_scrubber *scrubber)
{
	pfz_patterns_fini(&scrubber->patterns);
	pfz_words_fini(&scrubber->words);
	pfz_buf_fini(&scrubber->spare);
}

// Letters, and the digits after them where they can be no group of an address or a UUID.
static size_t word_length(const char *at)
{
	size_t letters = pfz_match_range(at, PFZ_LOWER | PFZ_UPPER);
	size_t all = letters + pfz_match_range(at + letters, PFZ_LOWER | PFZ_UPPER | PFZ_DIGIT);
	return all > letters && pfz_match_range(at, PFZ_HEX) < letters && at[all] != '_' ? all
											 : letters;
}

// Most names are only words, scopes and types. They spell no path or address, so they are spared
// the patterns, which take several times as long as all else that is done to a name.
static bool is_only_words(const char *text)
{
	for (const char *at = text; *(at += word_length(at)); at++) {
		if (pfz_starts_with(at, "::"))
			at++;
		else if (!is_one_of(*at, "_<>(), *&~") ||
			 (pfz_starts_with(at, "__") && at > text && pfz_is_letter(at[-1])))
			return false;
	}
	return true;
}

const char *pfz_scrub(struct pfz_scrubber *scrubber, struct pfz_buf *text, enum pfz_text_kind kind,
		      struct pfz_error *fault)
{
	const char *caught = NULL;
	enum row unfit = kind == PFZ_TEXT_FILE ? IPV4 : IPV4_NOT_VERSION;
	for (enum row row = is_only_words(pfz_buf_text(text)) ? ROW_COUNT : 0; row < ROW_COUNT;
	     row++) {
		if (row != unfit &&
		    pfz_patterns_rewrite(&scrubber->patterns, row, pfz_buf_text(text),
					 &scrubber->spare, fault)) {
			pfz_buf_swap(text, &scrubber->spare);
			caught = caught ? caught : catches[row];
		}
	}
	if (pfz_tokens_remove(pfz_buf_text(text), kind, &scrubber->spare)) {
		pfz_buf_swap(text, &scrubber->spare);
		caught = caught ? caught : "a long hexadecimal or base64 run";
	}
	if (pfz_words_remove(&scrubber->words, pfz_buf_text(text), kind, &scrubber->spare)) {
		pfz_buf_swap(text, &scrubber->spare);
		caught = caught ? caught : "a host or user name";
	}
	return caught;
}
