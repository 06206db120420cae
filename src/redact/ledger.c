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
	for (unsigned i = 0; work->policy->rules.list.len && i < PFZ_MAX_LAYERS * PFZ_ACTION_COUNT;
	     i++) {
		struct pfz_hit hit = { pfz_verdict_rule(verdict, i / PFZ_ACTION_COUNT,
							i % PFZ_ACTION_COUNT) };
		if (hit.rule == PFZ_NONE)
			continue;
		hit.name = pfz_intern_add(&record->hit_names, name, strlen(name));
		if (hit.name == PFZ_NONE || !VEC_PUSH(&record->hits, hit))
			pfz_profile_out_of_memory(work->to);
	}
}

void pfz_redactor_renamed(struct pfz_redactor *work, const char *pseudonym, const char *name,
			  enum pfz_setting setting)
{
	struct pfz_redaction *record = work->record;
	size_t known = record->pseudonyms.names.len;
	if (!pfz_pseudonyms_add(&record->pseudonyms, pseudonym, name))
		pfz_profile_out_of_memory(work->to);
	if (record->pseudonyms.names.len > known && setting != PFZ_SET_COUNT)
		record->renamed[setting]++;
	record->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_PSEUDONYMS);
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
	pfz_profile_free(record->safe);
	free(record->hits.at);
	free(record);
}

// Pseudonyms of what was folded away afterwards stand for nothing in the bundle, and stay out.
bool pfz_redaction_extend_map(const struct pfz_redaction *record, const char *path,
			      struct pfz_bytes *text, struct pfz_error *err)
{
	AUTO_PSEUDONYMS struct pfz_pseudonyms used = { 0 };
	AUTO_BUF struct pfz_buf out = { 0 };
	// A file that is no map at all has nothing to keep.
	if (path && !pfz_pseudonyms_read_file(&used, path, err) &&
	    (err->code != PFZ_CORRUPT || used.has_heading || used.names.len))
		return false;
	for (uint32_t i = 0; i < record->safe->strings.items.len; i++) {
		const char *pseudonym = pfz_text(record->safe, i);
		const char *name = pfz_pseudonyms_find(&record->pseudonyms, pseudonym);
		if (name && !pfz_pseudonyms_add(&used, pseudonym, name))
			return pfz_fail_nomem(err);
	}
	pfz_pseudonyms_write(&used, &out);
	return pfz_buf_finish(&out, text, err);
}

bool pfz_redaction_map(const struct pfz_redaction *record, struct pfz_bytes *text,
		       struct pfz_error *err)
{
	return pfz_redaction_extend_map(record, NULL, text, err);
}
