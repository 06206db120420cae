/** Policies, and reducing a profile to what one of them allows. See docs/reference/policies.md. */
#ifndef PFZ_REDACT_H
#define PFZ_REDACT_H

#include <pfz/profile.h>

struct pfz_recipients;
struct pfz_policy;    /**< The settings and rules for what may leave the machine. */
struct pfz_redaction; /**< The private redaction log: what a policy did. */

/**
 * Zero gives the default policy. Each list is NULL, or ends with NULL. Initialise it by name.
 */
struct pfz_policy_options {
	const char *policy;	      /**< A built-in policy's name, or else a file's path. */
	const char *const *settings;  /**< Each is "KEY=VALUE". */
	const char *const *rules;     /**< Each is "ACTION FIELD REGEX". */
	const char *const *processes; /**< Patterns for the programs to keep. */
	const char *pseudonym_key;    /**< A file with a secret; NULL takes a fresh random key. */
	const char *const *notes;     /**< The sender's own words, which leave unchanged. */
	/** ELF files, folders of them, or lists of names. With any, only their names may leave. */
	const char *const *allow;
	bool fatal_warnings; /**< A warning about the policy is an error. */
	bool lines;	     /**< As the setting "detail=lines". */
};

/**
 * Read and check a policy. Do this before reading a large input, so that a typo fails at once.
 * The site's policies, /etc/pfz/site.policy and $PFZ_SITE_POLICY, are added to it.
 * @return A policy for pfz_policy_free(), to be used by one thread at a time; or NULL with @p err
 *         set. It holds nothing of @p options.
 */
struct pfz_policy *pfz_policy_new(const struct pfz_policy_options *options, struct pfz_error *err);

/** Release @p policy and wipe its key. NULL is fine. */
void pfz_policy_free(struct pfz_policy *policy);

/** A file that @p policy was read from, or NULL when @p index is past the last. */
const char *pfz_policy_file(const struct pfz_policy *policy, size_t index);

/** Whether @p policy lets lines leave, so that inputs are worth reading with @c lines. */
bool pfz_policy_keeps_lines(const struct pfz_policy *policy);

/** Whether @p policy lets the recorder stop threads with ptrace to read their stacks. */
bool pfz_policy_allows_ptrace(const struct pfz_policy *policy);

/** Whether @p policy lets the recorder read an interpreter's frames from a process's memory. */
bool pfz_policy_allows_interpreter_frames(const struct pfz_policy *policy);

/**
 * The keys that @p policy requires a bundle to be encrypted to, with no other; or NULL if it has no
 * such demand. Pass them to pfz_bundle_encrypt(). They live as long as @p policy.
 */
const struct pfz_recipients *pfz_policy_recipients(const struct pfz_policy *policy);

/** The name of a built-in policy, or NULL when @p index is past the last. */
const char *pfz_policy_builtin(size_t index);

/** The key of a setting, or NULL when @p index is past the last. */
const char *pfz_policy_setting(size_t index);

/**
 * Build a new profile from the parts of @p raw that @p policy allows. No sample is lost.
 * @param log If not NULL, receives a redaction log for pfz_redaction_free() on success. It refers
 * to
 *               @p raw, @p policy and the result, so it is of use only while all three live.
 * @return A profile that shares no memory with @p raw, for pfz_safe_profile_free(); or NULL with
 *         @p err set. A rule that cannot finish, or that nearly matches a name, is an error.
 */
struct pfz_safe_profile *pfz_redact(const struct pfz_profile *raw, const struct pfz_policy *policy,
				    struct pfz_redaction **log, struct pfz_error *err);

/**
 * For a recording that pfz_redact() refused, and that cannot be made again. Every setting and rule
 * still applies, no rule is checked for mistakes, and every name that is left gets a pseudonym.
 * A mistaken rule may have left stacks that were meant to go, so the result is private.
 * @param log Receives the redaction log on success, from which the map is made.
 */
struct pfz_safe_profile *pfz_redact_to_rescue(const struct pfz_profile *raw,
					      const struct pfz_policy *policy,
					      struct pfz_redaction **log, struct pfz_error *err);

/** Release @p log, before or after what it refers to. NULL is fine. */
void pfz_redaction_free(struct pfz_redaction *log);

/**
 * A warning from redaction, such as of text that survived a rule. The warnings from reading stay
 * with pfz_profile_warning(). Like those, it may quote a name, so escape it before showing it.
 * @return Text that lives as long as @p log, or NULL when @p index is past the last.
 */
const char *pfz_redaction_warning(const struct pfz_redaction *log, size_t index);

/**
 * A few whole lines, fit for a terminal: the policy, what was kept and removed, the profile's
 * quality and advice on it. They hold no warnings, and nothing about files or sizes.
 */
bool pfz_redaction_summary(const struct pfz_redaction *log, struct pfz_bytes *text,
			   struct pfz_error *err);

/**
 * Every string and figure that would leave, then what was removed and by which setting or rule, as
 * whole lines that are fit for a terminal.
 * @param decoded The finished bundle, read back. All that is said to leave comes from it.
 */
bool pfz_redaction_preview(const struct pfz_redaction *log, const struct pfz_profile *decoded,
			   struct pfz_bytes *text, struct pfz_error *err);

/** The table from pseudonyms to names. It is private: save it with mode 0600. */
bool pfz_redaction_map(const struct pfz_redaction *log, struct pfz_bytes *text,
		       struct pfz_error *err);

/** The same, with the entries of the map file at @p path too, which earlier bundles still need. */
bool pfz_redaction_extend_map(const struct pfz_redaction *log, const char *path,
			      struct pfz_bytes *text, struct pfz_error *err);

#endif
