#include "rules/pseudonyms.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/lines.h"
#include "profile/copy.h"
#include "profile/locations.h"
#include "rules/reshape.h"

#define HEADING "# pfz map "
#define VERSION "1"

void pfz_pseudonyms_fini(struct pfz_pseudonyms *table)
{
	pfz_intern_fini(&table->pseudonyms);
	pfz_arena_fini(&table->arena);
	free(table->names.at);
	*table = (struct pfz_pseudonyms){ 0 };
}

void pfz_pseudonyms_add(struct pfz_pseudonyms *table, const char *pseudonym, const char *name)
{
	if (pfz_intern_add(&table->pseudonyms, pseudonym, strlen(pseudonym)) == table->names.len)
		VEC_PUSH(&table->names, pfz_arena_copy(&table->arena, name, strlen(name)));
}

const char *pfz_pseudonyms_find(const struct pfz_pseudonyms *table, const char *pseudonym)
{
	uint32_t id = pfz_intern_find(&table->pseudonyms, pseudonym, strlen(pseudonym));
	return id == PFZ_NONE ? NULL : table->names.at[id];
}

bool pfz_is_pseudonym(const char *text)
{
	size_t kind = strspn(text, "abcdefghijklmnopqrstuvwxyz");
	if (!pfz_starts_with(text, PFZ_PSEUDONYM_FUNCTION) &&
	    !pfz_starts_with(text, PFZ_PSEUDONYM_MODULE) &&
	    !pfz_starts_with(text, PFZ_PSEUDONYM_THREAD))
		return false;
	const char *digits = text + kind + 1;
	return strspn(digits, "0123456789abcdef") == PFZ_PSEUDONYM_DIGITS &&
	       !digits[PFZ_PSEUDONYM_DIGITS];
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// A space at either end would be trimmed when the line is read.
static void write_name(struct pfz_buf *out, const char *name)
{
	AUTO_BUF struct pfz_buf escaped = { 0 };
	pfz_escape_exact(&escaped, name);
	for (size_t i = 0; i < escaped.len; i++) {
		uint8_t byte = (uint8_t)escaped.data[i];
		if (pfz_starts_with(escaped.data + i, "\xc2\xa0") ||
		    (byte == 0xa0 && escaped.data[i - 1] == '\xc2') ||
		    (byte == ' ' && (!i || i + 1 == escaped.len)))
			pfz_buf_printf(out, "\\x%02x", byte);
		else
			pfz_buf_putc(out, (char)byte);
	}
}

void pfz_pseudonyms_write(const struct pfz_pseudonyms *table, struct pfz_buf *out)
{
	AUTO_FREE const char **sorted = pfz_array(table->names.len, sizeof(*sorted));
	for (uint32_t i = 0; i < table->names.len; i++)
		sorted[i] = pfz_intern_text(&table->pseudonyms, i);
	pfz_sort(sorted, table->names.len, sizeof(*sorted), compare_texts);
	pfz_buf_printf(out, HEADING VERSION "\n# Private: do not send this with the bundle. %s\n",
		       "pfopen --map FILE restores the names.");
	for (size_t i = 0; i < table->names.len; i++) {
		pfz_buf_printf(out, "%s\t", sorted[i]);
		write_name(out, pfz_pseudonyms_find(table, sorted[i]));
		pfz_buf_putc(out, '\n');
	}
}

static bool read_entry(struct pfz_pseudonyms *table, char *line, struct pfz_error *err)
{
	table->has_heading |= pfz_starts_with(line, HEADING);
	if (pfz_starts_with(line, HEADING) && strcmp(line, HEADING VERSION) != 0) {
		pfz_error_set(err, PFZ_UNSUPPORTED, "this map has a newer format");
		return pfz_hint(err, "upgrade pfz");
	}
	if (!*line || *line == '#')
		return true;
	char *gap = line + strcspn(line, " \t");
	const char *escaped = pfz_text_trim(gap);
	*gap = '\0';
	AUTO_BUF struct pfz_buf name = { 0 };
	if (!*escaped || !pfz_is_pseudonym(line) ||
	    !pfz_unescape(&name, escaped, strlen(escaped))) {
		pfz_error_set(err, PFZ_CORRUPT, "expected a pseudonym and a name");
		return pfz_hint(err, "give the file that pfbundle --map wrote");
	}
	if (table->names.len == PFZ_MAX_NAMES)
		return pfz_fail(err, PFZ_LIMIT, "past the limit of %u names", PFZ_MAX_NAMES);
	pfz_pseudonyms_add(table, line, name.data);
	return true;
}

bool pfz_pseudonyms_read(struct pfz_pseudonyms *table, struct pfz_source *source,
			 struct pfz_error *err)
{
	AUTO_LINES struct pfz_lines lines = { .source = source };
	while (pfz_lines_next(&lines, err)) {
		if (strlen(lines.text) != lines.len)
			pfz_error_set(err, PFZ_CORRUPT, "this is not text");
		else if (read_entry(table, pfz_text_trim(lines.text), err))
			continue;
		return pfz_within(err, "%s:%" PRIu64, source->name, lines.number);
	}
	return !lines.failed || pfz_within(err, "%s", source->name);
}

bool pfz_pseudonyms_read_file(struct pfz_pseudonyms *table, const char *path, struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	return pfz_source_open(&source, path, err) && pfz_pseudonyms_read(table, &source, err);
}

struct restoring {
	const struct pfz_pseudonyms *table;
	const struct pfz_profile *from;
	struct pfz_profile *to;
	size_t restored;
};

// Copies a string. If `flag` marks it as a pseudonym that is known, copies the name instead.
static uint32_t restore(struct restoring *work, uint32_t string, uint32_t *flags, uint32_t flag)
{
	const char *text = pfz_text(work->from, string);
	const char *name = *flags & flag ? pfz_pseudonyms_find(work->table, text) : NULL;
	if (name) {
		*flags &= ~flag;
		work->restored++;
	}
	return pfz_profile_string(work->to, name ? name : text);
}

static uint32_t restore_frame(struct restoring *work, uint32_t id)
{
	struct pfz_module module = *pfz_frame_module(work->from, id);
	module.name = restore(work, module.name, &module.flags, PFZ_MODULE_PSEUDONYM);
	module.path = pfz_copy_string(work->to, work->from, module.path);
	module.build_id = pfz_copy_string(work->to, work->from, module.build_id);
	struct pfz_frame frame =
		pfz_frame_copy(work->to, work->from, id, pfz_profile_module(work->to, module));
	if (frame.origin == PFZ_ORIGIN_UNNAMED)
		return pfz_frame_at(work->to,
				    pfz_profile_unnamed(work->to, frame.module, frame.start),
				    frame.location, frame.flags & PFZ_LOCATION_FLAGS);
	frame.name =
		restore(work, work->from->frames.at[id].name, &frame.flags, PFZ_FRAME_PSEUDONYM);
	return pfz_profile_frame(work->to, frame);
}

static uint32_t restore_thread(struct restoring *work, uint32_t id)
{
	struct pfz_thread thread = work->from->threads.at[id];
	thread.program = restore(work, thread.program, &thread.flags, PFZ_THREAD_PROGRAM_PSEUDONYM);
	thread.name = restore(work, thread.name, &thread.flags, PFZ_THREAD_LABELLED);
	return pfz_profile_thread(work->to, thread);
}

struct pfz_profile *pfz_pseudonyms_restore(const struct pfz_pseudonyms *table,
					   const struct pfz_profile *from, struct pfz_error *err)
{
	AUTO_RESHAPE struct pfz_reshape plan = { 0 };
	AUTO_PROFILE struct pfz_profile *to = pfz_profile_new_like(from, err);
	if (!to)
		return NULL;
	pfz_reshape_init(&plan, from);
	struct restoring work = { .table = table, .from = from, .to = to };
	for (uint32_t id = 0; id < from->threads.len; id++)
		plan.threads[id].thread = restore_thread(&work, id);
	pfz_reshape_reach(&plan);
	for (uint32_t id = 0; id < from->frames.len; id++)
		if (plan.frames[id].used)
			plan.frames[id].frame = restore_frame(&work, id);
	if (!work.restored)
		pfz_profile_warn(
			to,
			"the map has none of this bundle's pseudonyms; it may be from another run of pfbundle");
	return pfz_reshape_run(&plan, to, err) ? TAKE(to) : NULL;
}
