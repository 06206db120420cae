// The result of a check, for people and for programs.
#include "audit/audit.h"
#include "base/json.h"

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

// Leaves `listing` empty.
static void put_names(struct pfz_json *json, const char *key, struct pfz_listing *listing)
{
	pfz_json_array(json, key);
	for (size_t i = 0, count = pfz_listing_sort(listing); i < count; i++)
		pfz_json_text(json, NULL, listing->names.at[i]);
	pfz_json_end(json);
	listing->names.len = 0;
}

static void put_contents(struct pfz_json *json, const struct pfz_profile *held)
{
	AUTO_LISTING struct pfz_listing one = { 0 }, other = { 0 };
	pfz_json_object(json, "holds");
	pfz_json_number(json, "samples", PFZ_MIN(pfz_profile_samples(held), PFZ_MAX_TOTAL));
	pfz_json_number(json, "stacks", held->stacks.len);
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
		pfz_json_text(json, facts[i].key, pfz_text(held, facts[i].text));
	for (size_t i = 0; i < held->events.len; i++)
		pfz_listing_add(&one, pfz_text(held, held->events.at[i].name));
	put_names(json, "events", &one);
	for (size_t i = 0; i < held->threads.len; i++) {
		pfz_listing_add(&one, pfz_text(held, held->threads.at[i].program));
		pfz_listing_add(&other, pfz_text(held, held->threads.at[i].name));
	}
	put_names(json, "programs", &one);
	put_names(json, "threads", &other);
	for (size_t i = 0; i < held->modules.len; i++) {
		pfz_listing_add(&one, pfz_text(held, held->modules.at[i].name));
		pfz_listing_add(&other, pfz_text(held, held->modules.at[i].build_id));
	}
	put_names(json, "modules", &one);
	put_names(json, "build_ids", &other);
	for (uint32_t i = 0; i < held->frames.len; i++) {
		pfz_listing_add(&one, pfz_frame_name(held, i));
		pfz_listing_add(&one, pfz_text(held, held->frames.at[i].alias));
	}
	put_names(json, "functions", &one);
	pfz_json_end(json);
}

static void put_json(struct pfz_buf *out, const struct pfz_check *check)
{
	const struct pfz_policy *policy = check->log->policy;
	struct pfz_json json = { out, pfz_escape_exact, .indented = true };
	pfz_json_object(&json, NULL);
	pfz_json_flag(&json, "passed", pfz_check_passed(check));
	pfz_json_object(&json, "policy");
	pfz_json_text(&json, "base", policy->base);
	pfz_json_flag(&json, "changed", policy->changed);
	pfz_json_array(&json, "site");
	for (unsigned i = 1; i < policy->layer_count; i++)
		pfz_json_text(&json, NULL, policy->layers[i].site);
	pfz_json_end(&json);
	pfz_json_end(&json);
	pfz_json_array(&json, "offences");
	for (size_t i = 0; i < check->offences.len; i++) {
		pfz_json_object(&json, NULL);
		pfz_json_text(&json, "kind", check->offences.at[i].kind);
		pfz_json_text(&json, "text", check->offences.at[i].text);
		pfz_json_end(&json);
	}
	pfz_json_end(&json);
	pfz_json_array(&json, "warnings");
	const char *warning;
	for (size_t i = 0; (warning = pfz_redaction_warning(check->log, i)); i++)
		pfz_json_text(&json, NULL, warning);
	pfz_json_end(&json);
	put_contents(&json, check->held);
	pfz_json_end(&json);
	pfz_buf_putc(out, '\n');
}

bool pfz_check_report(const struct pfz_check *check, bool json, struct pfz_bytes *text,
		      struct pfz_error *err PFZ_UNUSED)
{
	AUTO_BUF struct pfz_buf out = { 0 };
	(json ? put_json : put_lines)(&out, check);
	pfz_buf_finish(&out, text);
	return true;
}
