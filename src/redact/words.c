// A user or a host is often called after the software that it runs, or by a word that code is
// full of. Such a name tells nothing, and removing it would damage honest names.
#include "redact/words.h"

#include <pwd.h>
#include <stdio.h>

#include "base/ascii.h"
#include "profile/public.h"

#define SHORTEST 3
#define LONGEST 64
#define DISTINCTIVE 8 // letters, from which a word is unlikely to be in an identifier by chance

struct gathering {
	struct pfz_words *words;
	struct pfz_intern innocent;
};

void pfz_words_fini(struct pfz_words *words)
{
	pfz_intern_fini(&words->set);
}

static void lower(char *to, const char *from, size_t len)
{
	for (size_t i = 0; i < len; i++)
		to[i] = pfz_to_lower(from[i]);
}

static void add_innocent(struct gathering *work, const char *name, size_t len)
{
	char word[LONGEST];
	if (len < SHORTEST || len > LONGEST)
		return;
	lower(word, name, len);
	pfz_intern_add(&work->innocent, word, len);
}

static void add_common_words(struct gathering *work)
{
	static const char common[] =
		"root admin administrator user guest nobody daemon system default localhost "
		"localdomain local host server client worker runner builder build master main "
		"test dev app web www www-data git data database backend frontend service "
		"node python java docker container sandbox linux ubuntu debian fedora centos "
		"alpine android arm64 amd64 x86 (none) scheduler compiler controller "
		"operator anonymous template function";
	for (const char *word = common; *word; word += *word == ' ') {
		size_t len = strcspn(word, " ");
		add_innocent(work, word, len);
		word += len;
	}
}

// "redis" and "server", for the file redis-server or libredis_server.so.1. In a private library's
// name, a long word is more likely its owner's.
static void add_software(struct gathering *work, const char *file, bool is_private)
{
	file += pfz_starts_with(file, "lib") ? 3 : 0;
	if (!is_private)
		add_innocent(work, file, strcspn(file, "."));
	for (const char *at = file; *at; at += *at != '\0') {
		size_t len = pfz_match_range(at, PFZ_LOWER | PFZ_UPPER);
		if (!is_private || len < DISTINCTIVE)
			add_innocent(work, at, len);
		at += len;
	}
}

// Imported text may name no program or module, but then a stack starts with the program's name.
static void add_imported_software(struct gathering *work, const struct pfz_profile *raw)
{
	for (size_t i = 1; i < raw->tree.nodes.len; i++) {
		const struct pfz_node *node = &raw->tree.nodes.at[i];
		if (node->depth > 1 || raw->frames.at[node->key].origin != PFZ_ORIGIN_IMPORTED)
			continue;
		const char *name = pfz_frame_name(raw, node->key);
		if (!name[strspn(name, "abcdefghijklmnopqrstuvwxyz")])
			add_software(work, name, false);
	}
}

static void add_all_software(struct gathering *work, const struct pfz_profile *raw)
{
	if (raw->about.imported)
		add_imported_software(work, raw);
	for (size_t i = 0; i < raw->threads.len; i++)
		add_software(work, pfz_text(raw, raw->threads.at[i].program), false);
	for (size_t i = 0; i < raw->modules.len; i++)
		add_software(work, pfz_text(raw, raw->modules.at[i].name),
			     !(raw->modules.at[i].flags & PFZ_MODULE_PROGRAM) &&
				     !pfz_is_public_name(pfz_text(raw, raw->modules.at[i].name)));
}

static void add_word(struct gathering *work, const char *name, size_t len)
{
	char word[LONGEST];
	if (len < SHORTEST || len > LONGEST || strspn(name, "0123456789") >= len)
		return;
	lower(word, name, len);
	if (pfz_intern_find(&work->innocent, word, len) != PFZ_NONE)
		return;
	pfz_intern_add(&work->words->set, word, len);
	work->words->lengths[(uint8_t)word[0]] |= 1ULL << (len - 1);
	if (pfz_is_lower(word[0]))
		work->words->lengths[word[0] - 'a' + 'A'] |= 1ULL << (len - 1);
}

// A host also goes by the first part of its name.
static void add_name(struct gathering *work, const char *name)
{
	if (!name)
		return;
	add_word(work, name, strlen(name));
	add_word(work, name, strcspn(name, "."));
}

static void add_homes(struct gathering *work, const char *text)
{
	static const char *const homes[] = { "/home/", "/Users/" };
	for (size_t i = 0; i < PFZ_COUNT(homes); i++) {
		const char *home = strstr(text, homes[i]);
		if (!home || (home > text && pfz_is_alnum(home[-1])))
			continue;
		const char *user = home + strlen(homes[i]);
		add_word(work, user, strcspn(user, "/"));
	}
}

// Reads the file itself, for getpwuid() may ask a directory server over the network.
static void add_account(struct gathering *work)
{
	FILE *file = fopen("/etc/passwd", "re");
	if (!file)
		return;
	char room[4096];
	struct passwd account, *found;
	while (fgetpwent_r(file, &account, room, sizeof(room), &found) == 0) {
		if (account.pw_uid == getuid()) {
			add_name(work, account.pw_name);
			break;
		}
	}
	fclose(file);
}

static void add_this_machine(struct gathering *work)
{
	static const char *const variables[] = { "USER", "LOGNAME", "SUDO_USER", "DOAS_USER",
						 "HOSTNAME" };
	char host[256] = "";
	if (gethostname(host, sizeof(host) - 1) == 0)
		add_name(work, host);
	for (size_t i = 0; i < PFZ_COUNT(variables); i++)
		add_name(work, getenv(variables[i]));
	const char *home = getenv("HOME");
	add_homes(work, home ? home : "");
	add_account(work);
}

void pfz_words_gather(struct pfz_words *words, const struct pfz_profile *raw)
{
	struct gathering work = { .words = words };
	add_common_words(&work);
	add_all_software(&work, raw);
	add_this_machine(&work);
	for (uint32_t i = 0; i < raw->private_words.items.len; i++)
		add_name(&work, pfz_intern_text(&raw->private_words, i));
	for (uint32_t i = 0; i < raw->frames.len; i++)
		if (raw->frames.at[i].origin == PFZ_ORIGIN_JIT ||
		    raw->frames.at[i].origin == PFZ_ORIGIN_IMPORTED)
			add_homes(&work, pfz_frame_name(raw, i));
	pfz_intern_fini(&work.innocent);
}

// Whether a word can start or end between two bytes: at punctuation, a number or a capital.
static bool is_edge(char before, char after)
{
	return !pfz_is_alnum(before) || !pfz_is_alnum(after) ||
	       pfz_is_digit(before) != pfz_is_digit(after) ||
	       (pfz_is_lower(before) && pfz_is_upper(after));
}

// Whether `word`, which is a host's or a user's name and follows `before`, is that here.
static bool is_meant(const char *word, size_t len, char before, enum pfz_text_kind kind)
{
	char after = word[len];
	size_t letters = 0;
	while (letters < len && pfz_is_letter(word[letters]))
		letters++;
	if (pfz_is_digit(word[len - 1]) && pfz_is_digit(after))
		return false;
	if (kind == PFZ_TEXT_FREE || letters < len)
		return true;
	if (kind == PFZ_TEXT_FILE)
		return len >= DISTINCTIVE || (!pfz_is_word(before) && !pfz_is_word(after));
	bool is_scope =
		pfz_starts_with(word + len, "::") || after == '/' ||
		(after == '.' && (kind == PFZ_TEXT_SYMBOL || before == '.' || before == '/'));
	if (is_scope)
		return false;
	return len >= DISTINCTIVE ||
	       (kind == PFZ_TEXT_SCRIPT && !pfz_is_word(before) && !pfz_is_word(after));
}

// The length of the longest private word at `text`, or 0.
static size_t word_at(const struct pfz_words *words, const char *text, char before,
		      enum pfz_text_kind kind)
{
	uint64_t lengths = words->lengths[(uint8_t)*text];
	if (!is_edge(before, *text) ||
	    (before == '[' && pfz_starts_with(text - 1, PFZ_REMOVED_TEXT)))
		return 0;
	char word[LONGEST];
	for (size_t len = strnlen(text, LONGEST - __builtin_clzll(lengths)); len; len--) {
		if (!(lengths >> (len - 1) & 1) || !is_edge(text[len - 1], text[len]))
			continue;
		lower(word, text, len);
		if (pfz_intern_find(&words->set, word, len) != PFZ_NONE &&
		    is_meant(text, len, before, kind))
			return len;
	}
	return 0;
}

static char byte_before(const char *text, const char *at, enum pfz_text_kind kind)
{
	bool starts_library =
		kind == PFZ_TEXT_FILE && at == text + 3 && pfz_starts_with(text, "lib");
	return at == text || starts_library ? '\0' : at[-1];
}

bool pfz_words_remove(const struct pfz_words *words, const char *text, enum pfz_text_kind kind,
		      struct pfz_buf *out)
{
	if (kind == PFZ_TEXT_PUBLIC || !words->set.items.len)
		return false;
	const char *copied = text;
	pfz_buf_cut(out, 0);
	for (const char *at = text; *at;) {
		size_t len = words->lengths[(uint8_t)*at]
				     ? word_at(words, at, byte_before(text, at, kind), kind)
				     : 0;
		if (!len) {
			at++;
			continue;
		}
		pfz_buf_add(out, copied, at - copied);
		pfz_buf_puts(out, PFZ_REMOVED_TEXT);
		copied = at += len;
	}
	if (copied == text)
		return false;
	pfz_buf_puts(out, copied);
	return true;
}
