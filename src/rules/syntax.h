// The lines of a policy or rules file: comments, `KEY = VALUE` and `ACTION FIELD REGEX`.
#ifndef PFZ_RULES_SYNTAX_H
#define PFZ_RULES_SYNTAX_H

#include "base/source.h"
#include "rules/rules.h"

#define PFZ_MAX_RULES 10000U
_Static_assert(PFZ_MAX_RULES < UINT16_MAX, "a verdict numbers rules in 16 bits");

// A setting has a `key`; a rule has none.
struct pfz_statement {
	const char *key;
	enum pfz_action action;
	enum pfz_field field;
	const char *value; // a setting's value or a rule's pattern; never empty
	const char *where;
};

// An error is left without the file and line, which the reader adds.
typedef bool pfz_statement_handler(const struct pfz_statement *statement, void *context,
				   struct pfz_error *err);

// These hand over each statement, and put its `where` before any error.
bool pfz_syntax_read(struct pfz_source *source, pfz_statement_handler *handle, void *context,
		     struct pfz_error *err);
bool pfz_syntax_read_line(const char *line, const char *where, pfz_statement_handler *handle,
			  void *context, struct pfz_error *err);

// Finds `word`, in any letter case, among the first `count` of `words`, which may end early with
// NULL. The error calls it an unknown `what`, and lists the choices.
bool pfz_syntax_choose(const char *word, const char *const *words, size_t count, const char *what,
		       unsigned *choice, struct pfz_error *err);
bool pfz_syntax_count(const struct pfz_statement *setting, uint64_t *count, struct pfz_error *err);
// Appends the rule to `rules`.
bool pfz_syntax_take_rule(const struct pfz_statement *rule, struct pfz_rules *rules,
			  struct pfz_error *err);

#endif
