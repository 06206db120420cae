// The part of a check that upholds a list of public names.
//
// The redactor asks the same of each name, so this says nothing new while that is right. It is here
// so that whoever relies on `--check --allow` need not read the redactor. It looks at the strings
// themselves, and at no flag.
#include "audit/audit.h"
#include "profile/public.h"

struct list {
	struct pfz_check *check;
	struct pfz_intern names;
	bool with_system; // the setting `allow-system`
};

static bool has(const struct list *list, struct span name)
{
	return pfz_intern_find(&list->names, name.at, name.len) != PFZ_NONE;
}

static void require(const struct list *list, const char *what, uint32_t string, bool admitted)
{
	const char *text = pfz_text(list->check->held, string);
	if (!admitted && !pfz_is_pseudonym(text) && !pfz_is_own_word(text) &&
	    !has(list, span_of(text)))
		pfz_check_refuse(list->check, what, text);
}

static bool is_system(const struct list *list, uint32_t file)
{
	return list->with_system && pfz_is_public_name(pfz_text(list->check->held, file));
}

// "[libfoo.so]" or "libfoo.so+0x1a2b0" says no more than its module does.
static bool names_its_module(struct span name, const char *module)
{
	if (span_take(&name, module))
		return !name.len ||
		       (span_take(&name, "+0x") && name.len <= 8 && span_all(name, is_hex));
	return span_take(&name, "[") && span_drop(&name, "]") && span_is(name, module);
}

static void require_function(const struct list *list, const struct pfz_frame *frame,
			     uint32_t string)
{
	const struct pfz_profile *held = list->check->held;
	const char *text = pfz_text(held, string), *tag = pfz_anonymous_tag(text);
	uint32_t module = held->modules.at[frame->module].name;
	struct span name = tag ? span_between(text, tag) : span_of(text);
	span_drop(&name, "@plt");
	require(list, "function", string,
		has(list, name) || span_is(name, PFZ_ANONYMOUS) ||
			names_its_module(span_of(text), pfz_text(held, module)) ||
			(is_system(list, module) && (frame->origin == PFZ_ORIGIN_SYMBOL ||
						     frame->origin == PFZ_ORIGIN_KERNEL)));
}

void pfz_check_listed(struct pfz_check *check, const struct pfz_policy *policy,
		      const struct pfz_buf *public_names)
{
	const struct pfz_profile *held = check->held;
	struct list list = { check, .with_system = pfz_policy_keeps(policy, PFZ_SET_ALLOW_SYSTEM) };
	pfz_allow_select(public_names, pfz_policy_symbols(policy), held, &list.names);
	for (size_t i = 0; i < held->threads.len; i++) {
		const struct pfz_thread *thread = &held->threads.at[i];
		struct span number = span_of(pfz_text(held, thread->name));
		require(&list, "program", thread->program, is_system(&list, thread->program));
		require(&list, "thread", thread->name,
			span_take(&number, PFZ_THREAD_NUMBER) && span_all(number, is_digit));
	}
	for (size_t i = 0; i < held->modules.len; i++) {
		const struct pfz_module *module = &held->modules.at[i];
		require(&list, "module", module->name, is_system(&list, module->name));
		require(&list, "build-id", module->build_id, is_system(&list, module->name));
	}
	for (size_t i = 0; i < held->frames.len; i++) {
		require_function(&list, &held->frames.at[i], held->frames.at[i].name);
		require_function(&list, &held->frames.at[i], held->frames.at[i].alias);
	}
	if (held->about.note != PFZ_NO_TEXT && !pfz_policy_keeps(policy, PFZ_SET_NOTES))
		pfz_check_refuse(check, "note", pfz_text(held, held->about.note));
	pfz_intern_fini(&list.names);
}
