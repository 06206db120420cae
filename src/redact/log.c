// The redaction log: what each setting and rule did, for the summary, the preview and the map.
#include <stdarg.h>
#include <stdio.h>

#include "redact/redaction.h"

void pfz_redaction_warn(struct pfz_redaction *log, const char *fmt, ...)
{
	char text[2048];
	va_list args;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	pfz_intern_add(&log->warnings, text, strlen(text));
}

void pfz_redactor_removed(struct pfz_redactor *work, uint64_t kinds)
{
	work->log->removed |= kinds;
	for (; kinds; kinds &= kinds - 1)
		work->log->counts[__builtin_ctzll(kinds)]++;
}

void pfz_redactor_hit(struct pfz_redactor *work, const struct pfz_verdict *verdict,
		      const char *name)
{
	struct pfz_redaction *log = work->log;
	for (unsigned i = 0; work->policy->rules.list.len && i < PFZ_MAX_LAYERS * PFZ_ACTION_COUNT;
	     i++) {
		struct pfz_hit hit = { pfz_verdict_rule(verdict, i / PFZ_ACTION_COUNT,
							i % PFZ_ACTION_COUNT) };
		if (hit.rule == PFZ_NONE)
			continue;
		hit.name = pfz_intern_add(&log->hit_names, name, strlen(name));
		VEC_PUSH(&log->hits, hit);
	}
}

void pfz_redactor_renamed(struct pfz_redactor *work, const char *pseudonym, const char *name,
			  enum pfz_setting setting)
{
	struct pfz_redaction *log = work->log;
	size_t known = log->pseudonyms.names.len;
	pfz_pseudonyms_add(&log->pseudonyms, pseudonym, name);
	if (log->pseudonyms.names.len > known && setting != PFZ_SET_COUNT)
		log->renamed[setting]++;
	log->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_PSEUDONYMS);
}

static int compare_hits(const void *left, const void *right)
{
	const struct pfz_hit *one = left, *other = right;
	return PFZ_COMPARE(pfz_pair(one->rule, one->name), pfz_pair(other->rule, other->name));
}

struct pfz_redaction *pfz_redactor_close_log(struct pfz_redactor *work)
{
	struct pfz_redaction *log = TAKE(work->log);
	log->safe = TAKE(work->to);
	log->left_out = pfz_array(work->raw->threads.len, sizeof(*log->left_out));
	for (size_t i = 0; i < work->raw->threads.len; i++)
		log->left_out[i] = work->plan.threads[i].instead != NULL;
	VEC_SORT(&log->hits, compare_hits);
	size_t distinct = 0;
	for (size_t i = 0; i < log->hits.len; i++)
		if (!distinct || compare_hits(&log->hits.at[distinct - 1], &log->hits.at[i]))
			log->hits.at[distinct++] = log->hits.at[i];
	log->hits.len = distinct;
	return log;
}

const char *pfz_redaction_warning(const struct pfz_redaction *log, size_t index)
{
	return index < log->warnings.items.len ? log->warnings.items.at[index].data : NULL;
}

void pfz_redaction_free(struct pfz_redaction *log)
{
	if (!log)
		return;
	pfz_intern_fini(&log->warnings);
	pfz_intern_fini(&log->hit_names);
	pfz_pseudonyms_fini(&log->pseudonyms);
	pfz_profile_free(log->safe);
	free(log->judge.matched);
	pfz_judge_fini(&log->judge);
	free(log->unseen);
	free(log->left_out);
	free(log->hits.at);
	free(log);
}

// Pseudonyms of what was folded away afterwards stand for nothing in the bundle, and stay out.
bool pfz_redaction_extend_map(const struct pfz_redaction *log, const char *path,
			      struct pfz_bytes *text, struct pfz_error *err)
{
	AUTO_PSEUDONYMS struct pfz_pseudonyms used = { 0 };
	AUTO_BUF struct pfz_buf out = { 0 };
	// A file that is no map at all has nothing to keep.
	if (path && !pfz_pseudonyms_read_file(&used, path, err) &&
	    (err->code != PFZ_CORRUPT || used.has_heading || used.names.len))
		return false;
	for (uint32_t i = 0; i < log->safe->strings.items.len; i++) {
		const char *pseudonym = pfz_text(log->safe, i);
		const char *name = pfz_pseudonyms_find(&log->pseudonyms, pseudonym);
		if (name)
			pfz_pseudonyms_add(&used, pseudonym, name);
	}
	pfz_pseudonyms_write(&used, &out);
	pfz_buf_finish(&out, text);
	return true;
}

bool pfz_redaction_map(const struct pfz_redaction *log, struct pfz_bytes *text,
		       struct pfz_error *err)
{
	return pfz_redaction_extend_map(log, NULL, text, err);
}
