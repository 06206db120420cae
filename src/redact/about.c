// What is left of the facts about the run, and the sender's notes.
#include "redact/gate.h"

#define LONGEST_DETAIL 128

static bool is_architecture(const char *name)
{
	static const char *const known[] = {
		"x86_64",   "x86",     "amd64",	     "i386",	"i486",	       "i586",
		"i686",	    "aarch64", "aarch64_be", "arm64",	"arm64e",      "arm",
		"armv5tel", "armv6l",  "armv7",	     "armv7l",	"armv8l",      "riscv32",
		"riscv64",  "ppc",     "ppc64",	     "ppc64le", "powerpc",     "s390",
		"s390x",    "mips",    "mips64",     "sparc64", "loongarch64",
	};
	for (size_t i = 0; i < PFZ_COUNT(known); i++)
		if (strcmp(name, known[i]) == 0)
			return true;
	return false;
}

static uint64_t two_digits(uint64_t value)
{
	uint64_t unit = 1;
	while (value / unit >= 100)
		unit *= 10;
	uint64_t digits = value / unit + (unit > 1 && value % unit >= unit / 2);
	return PFZ_MIN(digits, PFZ_MAX_TOTAL / unit) * unit;
}

static uint32_t copy_detail(struct pfz_redactor *work, uint32_t string)
{
	const char *text = pfz_text(work->raw, string);
	if (!*text)
		return PFZ_NO_TEXT;
	if (pfz_policy_keeps(work->policy, PFZ_SET_ABOUT) && strlen(text) <= LONGEST_DETAIL)
		return pfz_gate_name(work, &(struct pfz_name){ PFZ_KIND_DETAIL, text });
	work->log->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_RUN_DETAILS);
	return PFZ_NO_TEXT;
}

// Adds each line that `notes` does not have yet.
static void add_notes(struct pfz_redactor *work, struct pfz_buf *notes, struct pfz_intern *seen,
		      const char *text)
{
	while (*(text += strspn(text, "\r\n"))) {
		size_t len = strcspn(text, "\r\n"), known = seen->items.len;
		uint32_t id = pfz_intern_add(seen, text, len);
		text += len;
		if (id != known)
			continue;
		const char *line = pfz_intern_text(seen, id);
		pfz_buf_printf(notes, "%s%s", id ? "\n" : "", line);
		pfz_clean(&work->cleaner, line, PFZ_SHAPE_PLAIN, PFZ_TEXT_FREE);
		if (work->cleaner.caught)
			pfz_redaction_warn(work->log,
					   "the note seems to hold %s, and leaves as it is",
					   work->cleaner.caught);
	}
}

static uint32_t copy_notes(struct pfz_redactor *work)
{
	AUTO_BUF struct pfz_buf notes = { 0 };
	AUTO(pfz_intern_fini) struct pfz_intern seen = { 0 };
	AUTO_FREE char *earlier = pfz_profile_notes(work->raw);
	// A note that was written for a looser bundle was not written for the public. A check does
	// not ask which policy the bundle names, because that is only the bundle's own claim.
	bool was_looser = work->log->removed ||
			  (work->purpose != PFZ_FOR_CHECK &&
			   strcmp(pfz_text(work->raw, work->raw->about.policy), "strict") != 0);
	if (*earlier && (!pfz_policy_keeps(work->policy, PFZ_SET_NOTES) ||
			 (was_looser && strcmp(work->policy->base, "strict") == 0)))
		work->log->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_NOTE);
	else
		add_notes(work, &notes, &seen, earlier);
	add_notes(work, &notes, &seen, pfz_buf_text(&work->policy->note));
	return pfz_gate_note(work, pfz_buf_text(&notes));
}

void pfz_redact_about(struct pfz_redactor *work)
{
	const struct pfz_about *raw = &work->raw->about;
	const char *arch = pfz_text(work->raw, raw->arch);
	struct pfz_about about = {
		.arch = is_architecture(arch)
				? pfz_gate_name(work, &(struct pfz_name){ PFZ_KIND_EVENT, arch,
									  .is_public = true })
				: PFZ_NO_TEXT,
		.approximate = raw->approximate,
		.imported = raw->imported,
		.mapped_runtimes = raw->mapped_runtimes,
		.own_recording = raw->own_recording,
		.policy = pfz_profile_string(work->to, work->policy->base),
		.policy_changed = raw->policy_changed || work->policy->changed,
	};
	about.kernel_release = copy_detail(work, raw->kernel_release);
	about.cpu_model = copy_detail(work, raw->cpu_model);
	memcpy(about.figures, raw->figures, sizeof(about.figures));
	if (!pfz_policy_keeps_least(work->policy, PFZ_SET_ABOUT))
		about.duration_ns = two_digits(raw->duration_ns);
	else if (raw->duration_ns)
		work->log->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_RUN_DETAILS);
	about.note = copy_notes(work);
	about.removed =
		(raw->removed | work->log->removed) & (PFZ_REMOVAL_BIT(PFZ_REMOVED_COUNT) - 1);
	work->to->about = about;
}
