// Labels are what a redaction puts in the place of names. A rule is written for real names, and
// would meet labels by chance: `db` is in one pseudonym of 25, and `read` is in `thread-1`.
#include "rules/verdict.h"

#include "base/span.h"
#include "profile/classify.h"
#include "rules/pseudonyms.h"

// These stand for whole stacks, of which nothing is left to remove.
static bool is_remainder(const char *name)
{
	return strcmp(name, PFZ_MARK_REDACTED) == 0 || strcmp(name, PFZ_MARK_OTHER) == 0;
}

// Unnamed code goes by its module: [mod-3fa9c2d1e07b].
static bool holds_pseudonym(const char *name)
{
	char word[sizeof(PFZ_PSEUDONYM_MODULE) + PFZ_PSEUDONYM_DIGITS] = "";
	name += *name == '[';
	size_t len = strcspn(name, "]");
	if (len >= sizeof(word) || (name[len] && name[len + 1]))
		return false;
	memcpy(word, name, len);
	return pfz_is_pseudonym(word);
}

bool pfz_is_label(const char *name)
{
	return holds_pseudonym(name) || is_remainder(name) || strcmp(name, PFZ_LABEL_THREAD) == 0 ||
	       strcmp(name, PFZ_PROGRAM_UNKNOWN) == 0;
}

bool pfz_rule_means_label(const struct pfz_rule *rule, const char *label)
{
	const char *word = label + (*label == '[');
	size_t len = strcspn(word, "-]");
	if (memmem(rule->pattern, strlen(rule->pattern), word, len + (word[len] == '-')))
		return true;
	return !is_remainder(label) &&
	       pfz_regex_find(rule->regex, "_", &(struct pfz_error){ 0 }) != PFZ_MATCH_NO;
}
