// Labels are what a redaction puts in the place of names. A rule is written for real names, and
// would meet labels by chance: `db` is in one pseudonym of 25, and `read` is in `thread-1`.
#ifndef PFZ_RULES_LABELS_H
#define PFZ_RULES_LABELS_H

#include "rules/rules.h"

// Whether the shape of `name` shows it to be one. A thread's number could be a real name.
bool pfz_is_label(const char *name);
// For a rule that matches `label`: whether it spells the label's first word, or is for any name.
bool pfz_rule_means_label(const struct pfz_rule *rule, const char *label);

#endif
