// Any text as a policy file, and as a view's rules. What is accepted must keep the totals.
#include <pfz/redact.h>

#include <fcntl.h>
#include <stdio.h>

#include "fuzz.h"
#include "profile/module.h"
#include "redact/redaction.h"
#include "rules/rules.h"

static struct pfz_profile *small_profile(void)
{
	static const char *const names[] = { "main", "acme::run(int)", "acme::run(int)",
					     "std::vector<acme::Order>::at()", "malloc" };
	struct pfz_profile *profile = pfz_profile_new();
	uint32_t app = pfz_profile_string(profile, "app");
	struct pfz_stack stack = {
		.event = pfz_profile_event(profile, (struct pfz_event){ .name = app }),
		.thread = pfz_profile_thread(profile,
					     (struct pfz_thread){ app, app, PFZ_THREAD_COMMAND }),
		.samples = 2,
	};
	for (size_t i = 0; i < PFZ_COUNT(names); i++) {
		uint32_t module =
			pfz_profile_module_at(profile, i % 2 ? "/tmp/libacme.so" : "/app", NULL, 0);
		stack.node = pfz_profile_node(
			profile, stack.node,
			pfz_profile_named(profile, names[i], module, PFZ_ORIGIN_SYMBOL));
		pfz_profile_count(profile, stack);
	}
	return profile;
}

static void as_policy(const char *path, const struct pfz_profile *raw, struct pfz_error *err)
{
	struct pfz_policy *policy =
		pfz_policy_new(&(struct pfz_policy_options){ .policy = path }, err);
	struct pfz_redaction *record = NULL;
	struct pfz_safe_profile *safe = policy ? pfz_redact(raw, policy, &record, err) : NULL;
	AUTO(pfz_bytes_fini) struct pfz_bytes summary = { 0 }, preview = { 0 };
	if (safe && (pfz_profile_samples(record->safe) != pfz_profile_samples(raw) ||
		     !pfz_redaction_summary(record, &summary, err) ||
		     !pfz_redaction_preview(record, record->safe, &preview, err)))
		abort();
	pfz_redaction_free(record);
	pfz_safe_profile_free(safe);
	pfz_policy_free(policy);
}

static void as_rules(const char *path, const struct pfz_profile *raw, struct pfz_error *err)
{
	AUTO_RULES struct pfz_rules rules = { 0 };
	AUTO_PROFILE struct pfz_profile *view = pfz_rules_read_file(&rules, path, err)
							? pfz_rules_apply(&rules, raw, NULL, err)
							: NULL;
	if (view && pfz_profile_samples(view) != pfz_profile_samples(raw))
		abort();
}

static char folder[] = "/tmp/pfz-fuzz-XXXXXX", file[sizeof(folder) + sizeof("/policy")];

static void remove_folder(void)
{
	unlink(file);
	rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc PFZ_UNUSED, char ***argv PFZ_UNUSED)
{
	if (!mkdtemp(folder) || atexit(remove_folder) != 0)
		abort();
	snprintf(file, sizeof(file), "%s/policy", folder);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	// With no slash, `extends` reaches no file but this one.
	if (size && memchr(data, '/', size))
		return 0;
	AUTO_CLOSE int fd = open(file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	struct pfz_error err;
	AUTO_PROFILE struct pfz_profile *raw = small_profile();
	as_policy(file, raw, &err);
	as_rules(file, raw, &err);
	return 0;
}
