// Cleaning a name of any shape under each policy; cleaning the result must change nothing.
#include <stdio.h>

#include "fuzz.h"
#include "redact/clean.h"
#include "redact/policy.h"

#define POLICIES 3

static struct pfz_cleaner cleaners[POLICIES];

int LLVMFuzzerInitialize(int *argc PFZ_UNUSED, char ***argv PFZ_UNUSED)
{
	struct pfz_error err;
	AUTO_PROFILE struct pfz_profile *raw = pfz_profile_new();
	pfz_profile_private_word(raw, "mallory", 7);
	pfz_profile_private_word(raw, "removed", 7);
	for (size_t i = 0; i < POLICIES; i++) {
		struct pfz_policy_options options = { .policy = pfz_policy_builtin(i) };
		struct pfz_policy *policy = pfz_policy_new(&options, &err);
		if (!policy)
			abort();
		pfz_cleaner_init(&cleaners[i], policy, raw);
	}
	return 0;
}

static void check(struct pfz_cleaner *cleaner, const char *name, enum pfz_shape shape,
		  enum pfz_text_kind kind)
{
	AUTO_FREE char *once = strdup(pfz_clean(cleaner, name, shape, kind));
	const char *twice = once ? pfz_clean(cleaner, once, shape, kind) : NULL;
	if (twice && cleaner->fault.code == PFZ_OK && strcmp(once, twice) == 0)
		return;
	fprintf(stderr, "%s\n%s\n%s\n", name, pfz_buf_text(&cleaner->name), cleaner->fault.text);
	abort();
}

// A name of words alone is spared the patterns. With a number after it, it is not.
static void check_shortcut(struct pfz_cleaner *cleaner, const char *name)
{
	AUTO_BUF struct pfz_buf longer = { 0 };
	pfz_buf_printf(&longer, "%s 0", name);
	if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz_:<>(), *&~")])
		return;
	bool kept = strcmp(pfz_clean(cleaner, name, PFZ_SHAPE_PLAIN, PFZ_TEXT_FREE), name) == 0;
	if (kept && strcmp(pfz_clean(cleaner, longer.data, PFZ_SHAPE_PLAIN, PFZ_TEXT_FREE),
			   longer.data) != 0)
		abort();
}

// A list of public names must allow each name that it holds.
static void check_listed(const struct pfz_policy *policy, const char *name)
{
	AUTO_PROFILE struct pfz_profile *raw = pfz_profile_new();
	AUTO(pfz_intern_fini) struct pfz_intern shown = { 0 };
	const struct pfz_buf list = { .data = (char *)name, .len = strlen(name) + 1 };
	pfz_profile_string(raw, name);
	pfz_allow_select(&list, pfz_policy_symbols(policy), raw, &shown);
	if (!pfz_starts_with(name, "_Z") && pfz_intern_find(&shown, name, strlen(name)) == PFZ_NONE)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *names = strndup(size ? (const char *)data : "", size);
	for (char *rest = names, *name; (name = strsep(&rest, "\n"));) {
		for (size_t i = 0; i < POLICIES; i++) {
			check(&cleaners[i], name, PFZ_SHAPE_IMPORTED, PFZ_TEXT_SYMBOL);
			check(&cleaners[i], name, PFZ_SHAPE_JIT, PFZ_TEXT_SCRIPT);
		}
		check(&cleaners[0], name, PFZ_SHAPE_PLAIN, PFZ_TEXT_FILE);
		check(&cleaners[0], name, PFZ_SHAPE_ROOT, PFZ_TEXT_FREE);
		check(&cleaners[0], name, PFZ_SHAPE_PLAIN, PFZ_TEXT_FREE);
		check_listed(cleaners[0].policy, name);
		check_shortcut(&cleaners[0], name);
	}
	return 0;
}
