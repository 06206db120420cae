#include "age/keytext.h"

#include "age/limits.h"
#include "age/wrap.h"

// More than the line reader asks for at once, so that its window never moves and leaves a copy.
#define WINDOW_SLACK ((size_t)256 << 10)

bool pfz_key_text_is_secret(const char *text)
{
	static const char *const signs[] = { "AGE-SECRET-KEY-", "AGE-PLUGIN-", "PRIVATE KEY-",
					     "PuTTY-User-Key-File", "b3BlbnNzaC1rZXktdjE" };
	for (size_t i = 0; i < PFZ_COUNT(signs); i++)
		if (strcasestr(text, signs[i]))
			return true;
	return false;
}

bool pfz_key_text_is_public(const char *text)
{
	return (pfz_starts_with(text, PFZ_AGE_RECIPIENT_PREFIX) && strlen(text) > 40) ||
	       strstr(text, " AAAA");
}

uint8_t *pfz_key_text_read(const char *path, size_t *len, struct pfz_error *err)
{
	if (pfz_key_text_is_secret(path) && access(path, F_OK) != 0) {
		pfz_error_set(err, PFZ_CORRUPT, "a secret key was given in place of a file's name");
		pfz_error_hint(err, "keep it in a file: others on this machine can see command "
				    "lines, and your shell saves them");
		return NULL;
	}
	AUTO_SOURCE struct pfz_source source = { 0 };
	if (!pfz_source_open(&source, path, err))
		return NULL;
	size_t room = PFZ_AGE_MAX_KEY_FILE + 1;
	AUTO_SECRET uint8_t *text = pfz_secret_new(room, err);
	if (text && pfz_source_read(&source, text, room, len, err)) {
		if (*len < room)
			return TAKE(text);
		pfz_error_set(err, PFZ_LIMIT, "it is larger than the limit of %zu MiB for keys",
			      PFZ_AGE_MAX_KEY_FILE >> 20);
	}
	pfz_error_prefix(err, "%s", source.name);
	return NULL;
}

void pfz_key_lines_init(struct pfz_key_lines *keys, struct cursor text)
{
	keys->lines.source = &keys->source;
	pfz_buf_room(&keys->lines.window, 2 * text.len + WINDOW_SLACK);
	pfz_source_from_memory(&keys->source, text.base, text.len, "keys");
}

void pfz_key_lines_fini(struct pfz_key_lines *keys)
{
	pfz_buf_wipe(&keys->lines.window);
	pfz_buf_wipe(&keys->source.ahead);
	pfz_lines_fini(&keys->lines);
	pfz_source_close(&keys->source);
}

const char *pfz_key_lines_next(struct pfz_key_lines *keys, struct pfz_error *err)
{
	while (pfz_lines_next(&keys->lines, err)) {
		if (strlen(keys->lines.text) != keys->lines.len)
			return "?"; // binary data is not a key, and not an empty line either
		const char *line = pfz_text_trim(keys->lines.text);
		if (*line && *line != '#')
			return line;
	}
	return NULL;
}
