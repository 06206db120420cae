// The whole answer to "what is in that file?". What leaves is read from the decoded bundle alone.
#include <inttypes.h>

#include "audit/audit.h"
#include "base/escape.h"
#include "profile/locations.h"

static void put_listing(struct pfz_buf *out, const char *title, struct pfz_listing *listing)
{
	size_t count = pfz_listing_sort(listing);
	if (count)
		pfz_buf_printf(out, "\n%s (%zu)\n", title, count);
	for (size_t i = 0; i < count; i++)
		pfz_listing_line(out, "  ", listing->names.at[i]);
}

static void put_fact(struct pfz_buf *out, const char *label, const char *text)
{
	if (!*text)
		return;
	pfz_buf_printf(out, "  %-18s", label);
	pfz_listing_line(out, "", text);
}

static void put_about(struct pfz_buf *out, const struct pfz_profile *bundle)
{
	const struct pfz_about *about = &bundle->about;
	pfz_buf_puts(out, "\nAbout the run\n");
	pfz_buf_printf(out, "  %-18s", "policy");
	pfz_escape_visible(out, pfz_text(bundle, about->policy));
	pfz_buf_puts(out, about->policy_changed ? " (changed)\n" : "\n");
	put_fact(out, "architecture", pfz_text(bundle, about->arch));
	put_fact(out, "kernel release", pfz_text(bundle, about->kernel_release));
	put_fact(out, "CPU model", pfz_text(bundle, about->cpu_model));
	if (about->duration_ns)
		pfz_buf_printf(out, "  %-18s%g s\n", "duration", (double)about->duration_ns / 1e9);
	put_fact(out, "imported", about->imported ? "yes" : "");
	put_fact(out, "approximate", about->approximate ? "yes" : "");
	for (size_t i = 0; i < PFZ_FIGURE_COUNT; i++)
		pfz_buf_printf(out, "  %-18s%" PRIu64 "\n", pfz_figure_keys[i], about->figures[i]);
	if (about->removed)
		pfz_buf_printf(out, "  %-17s", "kinds removed");
	for (uint64_t left = about->removed; left; left &= left - 1)
		pfz_buf_printf(out, " %s%s", pfz_removals[__builtin_ctzll(left)].key,
			       left & (left - 1) ? "," : "\n");
	if (about->note != PFZ_NO_TEXT)
		pfz_buf_puts(out, "\nNote\n");
	AUTO_FREE char *notes = pfz_require_memory(strdup(pfz_text(bundle, about->note)));
	for (char *rest = notes; rest && *rest;)
		pfz_listing_line(out, "  ", strsep(&rest, "\n"));
}

static void put_events(struct pfz_buf *out, const struct pfz_profile *bundle)
{
	static const char *const units[PFZ_UNIT_KINDS] = { "", " ns", " bytes" };
	pfz_buf_printf(out, "\nEvents (%zu)\n", bundle->events.len);
	for (size_t i = 0; i < bundle->events.len; i++) {
		const struct pfz_event *event = &bundle->events.at[i];
		pfz_buf_puts(out, "  ");
		pfz_escape_visible(out, pfz_text(bundle, event->name));
		pfz_buf_puts(out, ": ");
		pfz_listing_count(out, event->samples, "sample");
		if (event->weighted)
			pfz_buf_printf(out, ", weight %" PRIu64 "%s", event->weight,
				       units[event->unit]);
		if (event->rate)
			pfz_buf_printf(out, ", %" PRIu64 " a second", event->rate);
		pfz_buf_putc(out, '\n');
	}
}

static void put_threads(struct pfz_buf *out, const struct pfz_profile *bundle)
{
	AUTO_LISTING struct pfz_listing programs = { 0 }, threads = { 0 };
	for (size_t i = 0; i < bundle->threads.len; i++) {
		pfz_listing_add(&programs, pfz_text(bundle, bundle->threads.at[i].program));
		pfz_listing_add(&threads, pfz_text(bundle, bundle->threads.at[i].name));
	}
	put_listing(out, "Programs", &programs);
	put_listing(out, "Threads", &threads);
}

static void describe_module(struct pfz_buf *line, const struct pfz_profile *bundle,
			    const struct pfz_module *module)
{
	static const struct {
		uint32_t flag;
		const char *word;
	} traits[] = {
		{ PFZ_MODULE_PROGRAM, "program" },	  { PFZ_MODULE_SYSTEM, "system" },
		{ PFZ_MODULE_KERNEL, "kernel" },	  { PFZ_MODULE_TEMPORARY, "temporary" },
		{ PFZ_MODULE_PSEUDONYM, "pseudonym" },	  { PFZ_MODULE_MISSING, "file not found" },
		{ PFZ_MODULE_REPLACED, "file replaced" },
	};
	const char *gap = "  ";
	pfz_buf_printf(line, module->flags & ~PFZ_MODULE_JIT || module->build_id ? "%-28s" : "%s",
		       pfz_text(bundle, module->name));
	for (size_t i = 0; i < PFZ_COUNT(traits); i++) {
		if (module->flags & traits[i].flag) {
			pfz_buf_printf(line, "%s%s", gap, traits[i].word);
			gap = ", ";
		}
	}
	if (module->build_id != PFZ_NO_TEXT)
		pfz_buf_printf(line, "%sbuild-id %s", gap, pfz_text(bundle, module->build_id));
}

static void put_modules(struct pfz_buf *out, const struct pfz_profile *bundle)
{
	AUTO(pfz_arena_fini) struct pfz_arena lines = { 0 };
	AUTO_LISTING struct pfz_listing modules = { 0 };
	AUTO_BUF struct pfz_buf line = { 0 };
	for (size_t i = 0; i < bundle->modules.len; i++) {
		pfz_buf_cut(&line, 0);
		describe_module(&line, bundle, &bundle->modules.at[i]);
		const char *copy = pfz_arena_copy(&lines, pfz_buf_text(&line), line.len);
		pfz_listing_add(&modules, copy);
	}
	put_listing(out, "Modules", &modules);
}

static void put_frames(struct pfz_buf *out, const struct pfz_profile *bundle)
{
	// Those that deserve the closest look come first. The last row is not an origin.
	static const struct {
		enum pfz_origin origin;
		const char *title;
	} groups[] = {
		{ PFZ_ORIGIN_JIT, "JIT names" },
		{ PFZ_ORIGIN_IMPORTED, "Names from imported text" },
		{ PFZ_ORIGIN_BPF, "BPF programs" },
		{ PFZ_ORIGIN_SYMBOL, "Names from symbol tables" },
		{ PFZ_ORIGIN_KERNEL, "Kernel names" },
		{ PFZ_ORIGIN_UNNAMED, "Code without a name" },
		{ PFZ_ORIGIN_MARKER, "Markers" },
		{ PFZ_ORIGIN_COUNT, "Pseudonyms of functions" },
	};
	for (size_t i = 0; i < PFZ_COUNT(groups); i++) {
		AUTO_LISTING struct pfz_listing names = { 0 };
		for (uint32_t id = 0; id < bundle->frames.len; id++) {
			const struct pfz_frame *frame = &bundle->frames.at[id];
			if ((frame->flags & PFZ_FRAME_PSEUDONYM
				     ? PFZ_ORIGIN_COUNT
				     : frame->origin) == groups[i].origin)
				pfz_listing_add(&names, pfz_frame_name(bundle, id));
			if (frame->origin == groups[i].origin)
				pfz_listing_add(&names, pfz_text(bundle, frame->alias));
		}
		bool is_python = groups[i].origin == PFZ_ORIGIN_IMPORTED && !bundle->about.imported;
		put_listing(out, is_python ? "Names of Python functions" : groups[i].title, &names);
	}
}

static void put_locations(struct pfz_buf *out, const struct pfz_profile *bundle)
{
	AUTO(pfz_arena_fini) struct pfz_arena texts = { 0 };
	AUTO_LISTING struct pfz_listing lines = { 0 }, offsets = { 0 };
	AUTO_BUF struct pfz_buf text = { 0 };
	for (uint32_t id = 0; id < bundle->frames.len; id++) {
		const struct pfz_source_location *location = &bundle->frames.at[id].location;
		if (!pfz_has_location(&bundle->frames.at[id]))
			continue;
		pfz_buf_cut(&text, 0);
		pfz_put_location(&text, bundle, id, location->file_number);
		pfz_buf_printf(&text, "  in %s", pfz_frame_name(bundle, id));
		const char *copy = pfz_arena_copy(&texts, pfz_buf_text(&text), text.len);
		pfz_listing_add(location->offset ? &offsets : &lines, copy);
	}
	put_listing(out, "Source lines", &lines);
	put_listing(out, "Offsets in code", &offsets);
}

static void put_loss(struct pfz_buf *out, const char *what, uint64_t count, const char *noun)
{
	pfz_buf_printf(out, "  %s", what);
	if (count) {
		pfz_buf_puts(out, " (");
		pfz_listing_count(out, count, noun);
		pfz_buf_putc(out, ')');
	}
	pfz_buf_puts(out, ", by ");
}

// What settings remove is counted and not quoted: it is the very text that must not be passed on.
static void put_settings(struct pfz_buf *out, const struct pfz_redaction *log)
{
	static const struct {
		enum pfz_removal kind;
		enum pfz_setting setting;
	} causes[] = {
		{ PFZ_REMOVED_PARAMETERS, PFZ_SET_SYMBOLS },
		{ PFZ_REMOVED_TEMPLATE_LITERALS, PFZ_SET_SYMBOLS },
		{ PFZ_REMOVED_TEMPLATE_ARGUMENTS, PFZ_SET_SYMBOLS },
		{ PFZ_REMOVED_FUNCTION_STARTS, PFZ_SET_UNNAMED },
		{ PFZ_REMOVED_BUILD_IDS, PFZ_SET_BUILD_IDS },
		{ PFZ_REMOVED_KERNEL_NAMES, PFZ_SET_KERNEL },
		{ PFZ_REMOVED_BPF_NAMES, PFZ_SET_BPF },
		{ PFZ_REMOVED_JIT_NAMES, PFZ_SET_JIT },
		{ PFZ_REMOVED_JIT_SOURCES, PFZ_SET_JIT },
		{ PFZ_REMOVED_THREAD_NAMES, PFZ_SET_THREADS },
		{ PFZ_REMOVED_OTHER_PROGRAMS, PFZ_SET_SYSTEM_WIDE },
		{ PFZ_REMOVED_RARE_STACKS, PFZ_SET_MIN_SAMPLES },
		{ PFZ_REMOVED_RECURSION, PFZ_SET_RECURSION },
		{ PFZ_REMOVED_EVENT_NAMES, PFZ_SET_EVENTS },
		{ PFZ_REMOVED_PERIODS, PFZ_SET_WEIGHTS },
		{ PFZ_REMOVED_EXACT_AMOUNTS, PFZ_SET_AMOUNTS },
		{ PFZ_REMOVED_RUN_DETAILS, PFZ_SET_ABOUT },
		{ PFZ_REMOVED_LOCATIONS, PFZ_SET_DETAIL },
		{ PFZ_REMOVED_ODD_TEXT, PFZ_SET_COUNT },
		{ PFZ_REMOVED_PRIVATE_TEXT, PFZ_SET_COUNT },
		{ PFZ_REMOVED_NOTE, PFZ_SET_NOTES },
	};
	for (size_t i = 0; i < PFZ_COUNT(causes); i++) {
		enum pfz_removal kind = causes[i].kind;
		bool programs = kind == PFZ_REMOVED_OTHER_PROGRAMS;
		if (!(log->removed & PFZ_REMOVAL_BIT(kind)))
			continue;
		put_loss(out, pfz_removals[kind].words,
			 programs ? log->other_samples : log->counts[kind],
			 programs			 ? "sample"
			 : kind == PFZ_REMOVED_BUILD_IDS ? "module"
							 : "name");
		if (causes[i].setting == PFZ_SET_COUNT)
			pfz_buf_puts(out, "scrubbing");
		else if (kind == PFZ_REMOVED_NOTE && pfz_policy_keeps(log->policy, PFZ_SET_NOTES))
			pfz_buf_puts(out, "strict");
		else if (kind == PFZ_REMOVED_LOCATIONS && pfz_policy_keeps_lines(log->policy))
			pfz_buf_puts(out, "what hides their functions, or by min-samples");
		else if (programs && log->choice == PFZ_CHOSE_NAMED)
			pfz_buf_puts(out, log->policy->processes.list.at[0].where);
		else if (kind != PFZ_REMOVED_JIT_SOURCES && kind != PFZ_REMOVED_RARE_STACKS &&
			 pfz_policy_keeps(log->policy, causes[i].setting))
			pfz_buf_puts(out, "a rule");
		else
			pfz_policy_spell(log->policy, causes[i].setting, out);
		pfz_buf_putc(out, '\n');
	}
	for (unsigned setting = 0; setting < PFZ_SET_COUNT; setting++) {
		if (!log->renamed[setting])
			continue;
		put_loss(out, "names behind pseudonyms", log->renamed[setting], "name");
		if (setting == PFZ_SET_ALLOW_SYSTEM)
			pfz_buf_puts(out, "the list of public names");
		else
			pfz_policy_spell(log->policy, setting, out);
		pfz_buf_putc(out, '\n');
	}
}

static void put_rules(struct pfz_buf *out, const struct pfz_redaction *log)
{
	const struct pfz_rules *rules = &log->policy->rules;
	size_t hit = 0; // they are sorted by rule
	for (size_t i = 0; i < rules->list.len; i++) {
		const struct pfz_rule *rule = &rules->list.at[i];
		AUTO_LISTING struct pfz_listing names = { 0 };
		for (; hit < log->hits.len && log->hits.at[hit].rule == i; hit++)
			pfz_listing_add(&names,
					pfz_intern_text(&log->hit_names, log->hits.at[hit].name));
		size_t count = pfz_listing_sort(&names);
		pfz_buf_printf(out, "\nBy the rule: %s %s ", pfz_action_words[rule->action],
			       pfz_field_words[rule->field]);
		pfz_escape_visible(out, rule->pattern);
		pfz_buf_puts(out, "  (");
		pfz_escape_visible(out, rule->where);
		pfz_buf_puts(out, "; ");
		pfz_listing_count(out, count, "name");
		pfz_buf_puts(out, ")\n");
		for (size_t j = 0; rule->action != PFZ_ACTION_KEEP && j < count; j++)
			pfz_listing_line(out, "  ", names.names.at[j]);
	}
}

void pfz_list_contents(struct pfz_buf *out, const struct pfz_profile *bundle)
{
	pfz_buf_puts(out, "The strings and figures below, and the counts of ");
	pfz_listing_count(out, bundle->stacks.len, "stack");
	pfz_buf_puts(out, " made of these names.\n");
	put_about(out, bundle);
	put_events(out, bundle);
	put_threads(out, bundle);
	put_modules(out, bundle);
	put_frames(out, bundle);
	put_locations(out, bundle);
}

bool pfz_redaction_preview(const struct pfz_redaction *log, const struct pfz_profile *decoded,
			   struct pfz_bytes *text, struct pfz_error *err PFZ_UNUSED)
{
	AUTO_BUF struct pfz_buf out = { 0 };
	if (log->again)
		pfz_buf_printf(
			&out,
			"The input is a bundle already. This shows a NEW bundle, made by redacting it a second\ntime, and not what that file holds. To see and judge the file itself: pfbundle --check FILE\n\n");
	pfz_buf_puts(&out, "== What would leave ==\n\n");
	pfz_listing_sites(&out, log->policy, "Under the site's policy ");
	pfz_list_contents(&out, decoded);
	pfz_buf_puts(
		&out,
		"\n== What was removed ==\n\n"
		"Under every policy\n"
		"  stack memory, registers, run-time addresses, pids,\n"
		"  timestamps, sample order, command lines, environment, host and user names,\n"
		"  directories, event payloads\n");
	AUTO_BUF struct pfz_buf settings = { 0 };
	put_settings(&settings, log);
	if (settings.len)
		pfz_buf_printf(&out, "\nUnder this policy\n%s", settings.data);
	put_rules(&out, log);
	pfz_buf_finish(&out, text);
	return true;
}
