// Keeping the record of a redaction.
#include <stdarg.h>
#include <stdio.h>

#include "redact/redaction.h"

void pfz_redactor_warn(struct pfz_redactor *work, const char *fmt, ...)
{
	char text[2048];
	va_list args;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	if (pfz_intern_add(&work->record->warnings, text, strlen(text)) == PFZ_NONE)
		pfz_profile_out_of_memory(work->to);
}

void pfz_redactor_removed(struct pfz_redactor *work, uint64_t kinds)
{
	work->record->removed |= kinds;
	for (; kinds; kinds &= kinds - 1)
		work->record->counts[__builtin_ctzll(kinds)]++;
}

void pfz_redactor_hit(struct pfz_redactor *work, const struct pfz_verdict *verdict,
		      const char *name)
{
	struct pfz_redaction *record = work->record;
	for (unsigned action = 0; action < PFZ_ACTION_COUNT; action++) {
		if (!pfz_verdict_says(verdict, action))
			continue;
		struct pfz_hit hit = { verdict->first[action],
				       pfz_intern_add(&record->hit_names, name, strlen(name)) };
		if (hit.name == PFZ_NONE || !VEC_PUSH(&record->hits, hit))
			pfz_profile_out_of_memory(work->to);
	}
}

uint32_t pfz_redactor_pseudonym(struct pfz_redactor *work, const char *kind, const char *name,
				enum pfz_setting setting)
{
	struct pfz_redaction *record = work->record;
	struct pfz_pseudonym pseudonym = pfz_pseudonym_of(work->policy->key, kind, name);
	size_t known = record->pseudonyms.names.len;
	if (!pfz_pseudonyms_add(&record->pseudonyms, pseudonym.text, name))
		pfz_profile_out_of_memory(work->to);
	if (record->pseudonyms.names.len > known && setting != PFZ_SET_COUNT)
		record->renamed[setting]++;
	record->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_PSEUDONYMS);
	return pfz_profile_string(work->to, pseudonym.text);
}

const char *pfz_redactor_clean(struct pfz_redactor *work, const char *name, enum pfz_text_kind kind)
{
	const char *clean = pfz_clean(&work->cleaner, name, PFZ_SHAPE_PLAIN, kind);
	pfz_redactor_removed(work, work->cleaner.removed);
	return *clean ? clean : PFZ_REMOVED_TEXT;
}

const char *pfz_redaction_warning(const struct pfz_redaction *record, size_t index)
{
	return index < record->warnings.items.len ? record->warnings.items.at[index].data : NULL;
}

void pfz_redaction_free(struct pfz_redaction *record)
{
	if (!record)
		return;
	pfz_intern_fini(&record->warnings);
	pfz_intern_fini(&record->hit_names);
	pfz_pseudonyms_fini(&record->pseudonyms);
	free(record->hits.at);
	free(record);
}

// Pseudonyms of what was folded away afterwards stand for nothing in the bundle, and stay out.
bool pfz_redaction_map(const struct pfz_redaction *record, struct pfz_bytes *text,
		       struct pfz_error *err)
{
	AUTO_PSEUDONYMS struct pfz_pseudonyms used = { 0 };
	AUTO_BUF struct pfz_buf out = { 0 };
	for (uint32_t i = 0; i < record->safe->strings.items.len; i++) {
		const char *pseudonym = pfz_text(record->safe, i);
		const char *name = pfz_pseudonyms_find(&record->pseudonyms, pseudonym);
		if (name && !pfz_pseudonyms_add(&used, pseudonym, name))
			return pfz_fail_nomem(err);
	}
	pfz_pseudonyms_write(&used, &out);
	return pfz_buf_finish(&out, text, err);
}
