// The result of a check, for people and for programs.
#include "audit/audit.h"
#include "bundle/json.h"

static void put_lines(struct pfz_buf *out, const struct pfz_check *check)
{
	const struct pfz_policy *policy = check->log->policy;
	const char *warning;
	pfz_buf_puts(
		out,
		"== What the file holds ==\n\nThe policy that it names is its own word, and counts for nothing here.\n");
	pfz_list_contents(out, check->held);
	pfz_buf_printf(out, "\n== Judged by the policy %s%s ==\n\n", policy->base,
		       policy->changed ? " (changed)" : "");
	pfz_listing_sites(out, policy, "With the site's policy ");
	for (size_t i = 0; (warning = pfz_redaction_warning(check->log, i)); i++)
		pfz_listing_line(out, "Warning: ", warning);
	for (size_t i = 0; i < check->offences.len; i++)
		pfz_listing_line(out, "  ", check->offences.at[i].text);
	if (!check->offences.len) {
		pfz_buf_puts(
			out,
			"PASSED: the policy would remove nothing, and the file holds nothing else.\n");
		return;
	}
	pfz_buf_puts(out, "\nFAILED: ");
	pfz_listing_count(out, check->offences.len, "offence");
	pfz_buf_puts(out, ".\n");
}

// Takes over the names of `listing`.
static void put_names(json_t **to, const char *key, struct pfz_listing *listing)
{
	json_t *names = json_array();
	for (size_t i = 0, count = pfz_listing_sort(listing); i < count; i++)
		pfz_json_append(&names, pfz_json_text(listing->names.at[i]));
	pfz_json_put(to, key, names);
	listing->names.len = 0;
}

static json_t *make_contents(const struct pfz_profile *held)
{
	AUTO_LISTING struct pfz_listing one = { 0 }, other = { 0 };
	json_t *contents = json_pack("{sIsI}", "samples",
				     (json_int_t)PFZ_MIN(pfz_profile_samples(held), PFZ_MAX_TOTAL),
				     "stacks", (json_int_t)held->stacks.len);
	const struct pfz_about *about = &held->about;
	const struct {
		const char *key;
		uint32_t text;
	} facts[] = { { "claimed_policy", about->policy },
		      { "arch", about->arch },
		      { "kernel_release", about->kernel_release },
		      { "cpu_model", about->cpu_model },
		      { "note", about->note } };
	for (size_t i = 0; i < PFZ_COUNT(facts); i++)
		pfz_json_put(&contents, facts[i].key, pfz_json_text(pfz_text(held, facts[i].text)));
	for (size_t i = 0; i < held->events.len; i++)
		pfz_listing_add(&one, pfz_text(held, held->events.at[i].name));
	put_names(&contents, "events", &one);
	for (size_t i = 0; i < held->threads.len; i++) {
		pfz_listing_add(&one, pfz_text(held, held->threads.at[i].program));
		pfz_listing_add(&other, pfz_text(held, held->threads.at[i].name));
	}
	put_names(&contents, "programs", &one);
	put_names(&contents, "threads", &other);
	for (size_t i = 0; i < held->modules.len; i++) {
		pfz_listing_add(&one, pfz_text(held, held->modules.at[i].name));
		pfz_listing_add(&other, pfz_text(held, held->modules.at[i].build_id));
	}
	put_names(&contents, "modules", &one);
	put_names(&contents, "build_ids", &other);
	for (uint32_t i = 0; i < held->frames.len; i++) {
		pfz_listing_add(&one, pfz_frame_name(held, i));
		pfz_listing_add(&one, pfz_text(held, held->frames.at[i].alias));
	}
	put_names(&contents, "functions", &one);
	return contents;
}

static void put_json(struct pfz_buf *out, const struct pfz_check *check)
{
	const struct pfz_policy *policy = check->log->policy;
	json_t *offences = json_array(), *warnings = json_array(), *sites = json_array();
	const char *warning;
	for (size_t i = 0; i < check->offences.len; i++)
		pfz_json_append(&offences,
				json_pack("{ssso}", "kind", check->offences.at[i].kind, "text",
					  pfz_json_text(check->offences.at[i].text)));
	for (size_t i = 0; (warning = pfz_redaction_warning(check->log, i)); i++)
		pfz_json_append(&warnings, pfz_json_text(warning));
	for (unsigned i = 1; i < policy->layer_count; i++)
		pfz_json_append(&sites, pfz_json_text(policy->layers[i].site));
	json_auto_t *report = json_pack("{sbs{sssbso}sososo}", "passed", pfz_check_passed(check),
					"policy", "base", policy->base, "changed", policy->changed,
					"site", sites, "offences", offences, "warnings", warnings,
					"holds", make_contents(check->held));
	pfz_json_dump(report, out);
}

bool pfz_check_report(const struct pfz_check *check, bool json, struct pfz_bytes *text,
		      struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf out = { 0 };
	(json ? put_json : put_lines)(&out, check);
	return pfz_buf_finish(&out, text, err);
}
