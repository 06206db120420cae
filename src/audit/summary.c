// The few lines that every run shows. People paste them, so they name nothing that was removed.
#include "audit/audit.h"
#include "base/escape.h"
#include "profile/locations.h"
#include "profile/public.h"
#include "profile/quality.h"
#include "profile/roots.h"
#include "redact/gate.h"

#define LABEL_WIDTH 10
#define LINE_WIDTH 80
#define MAX_ROOTS 40

// Labelled paragraphs, broken between words.
struct page {
	struct pfz_buf text, item;
	size_t column;
};

static void start_row(struct page *page, const char *label)
{
	pfz_buf_printf(&page->text, "%s%-*s", page->text.len ? "\n" : "", LABEL_WIDTH, label);
	page->column = LABEL_WIDTH;
}

static void put_word(struct page *page, const char *word, size_t len)
{
	if (page->column > LABEL_WIDTH && page->column + 1 + len > LINE_WIDTH)
		start_row(page, "");
	if (page->column > LABEL_WIDTH) {
		pfz_buf_putc(&page->text, ' ');
		page->column++;
	}
	pfz_buf_add(&page->text, word, len);
	page->column += len;
}

// Writes `item` and then `end` as one piece, so that a name or a phrase is never broken.
static void put_item(struct page *page, const char *end)
{
	pfz_buf_puts(&page->item, end);
	put_word(page, pfz_buf_text(&page->item), page->item.len);
	pfz_buf_cut(&page->item, 0);
}

static void put_words(struct page *page, const char *text)
{
	while (*text) {
		size_t len = strcspn(text, " ");
		put_word(page, text, len);
		text += len + (text[len] == ' ');
	}
}

static void put_names(struct page *page, const struct pfz_listing *listing, size_t most)
{
	for (size_t i = 0; i < PFZ_MIN(listing->names.len, most); i++) {
		pfz_escape_visible(&page->item, listing->names.at[i]);
		put_item(page, i + 1 < listing->names.len ? "," : "");
	}
	if (listing->names.len > most) {
		pfz_buf_printf(&page->item, "and %zu more", listing->names.len - most);
		put_item(page, "");
	}
}

static bool is_code(const struct pfz_frame *frame)
{
	return frame->origin > PFZ_ORIGIN_UNNAMED;
}

// The distinct names, but for pseudonyms, of the frames whose origin has its bit in `origins`.
static size_t count_names(const struct pfz_profile *safe, unsigned origins)
{
	AUTO_FREE bool *seen = pfz_array(safe->strings.items.len, sizeof(*seen));
	size_t count = 0;
	for (size_t i = 0; i < safe->frames.len; i++) {
		const struct pfz_frame *frame = &safe->frames.at[i];
		if (is_code(frame) && (origins >> frame->origin & 1) &&
		    !(frame->flags & PFZ_FRAME_PSEUDONYM) && !seen[frame->name]) {
			seen[frame->name] = true;
			count++;
		}
	}
	return count;
}

// A row of its own for `text`, which is never broken.
static void put_row(struct page *page, const char *label, const char *text)
{
	start_row(page, label);
	pfz_escape_visible(&page->item, text);
	put_item(page, "");
}

static void put_policy(struct page *page, const struct pfz_redaction *log)
{
	const struct pfz_profile *safe = log->safe;
	start_row(page, "Policy");
	put_words(page, pfz_text(safe, safe->about.policy));
	put_words(page, safe->about.policy_changed ? "(changed)" : "");
	put_words(page, pfz_policy_lists_names(log->policy) ? "with only public names" : "");
	for (unsigned i = 1; i < log->policy->layer_count; i++)
		put_row(page, "Site", log->policy->layers[i].site);
}

static void put_note(struct page *page, const struct pfz_profile *safe)
{
	AUTO_FREE char *notes = pfz_require_memory(strdup(pfz_text(safe, safe->about.note)));
	for (char *rest = notes; rest && *rest;) {
		const char *label = rest == notes ? "Note" : "";
		put_row(page, label, strsep(&rest, "\n"));
	}
}

static void put_count(struct page *page, uint64_t count, const char *noun, bool more)
{
	if (!count)
		return;
	pfz_listing_count(&page->item, count, noun);
	put_item(page, more ? "," : "");
}

static void put_kept(struct page *page, const struct pfz_profile *safe)
{
	size_t pseudonyms = 0, build_ids = 0;
	for (size_t i = 0; i < safe->modules.len; i++)
		build_ids += safe->modules.at[i].build_id != PFZ_NO_TEXT;
	for (uint32_t i = 0; i < safe->strings.items.len; i++)
		pseudonyms += pfz_is_pseudonym(pfz_text(safe, i));
	start_row(page, "Kept");
	pfz_listing_count(&page->item, pfz_profile_samples(safe), "sample");
	put_item(page, ",");
	pfz_listing_count(&page->item, safe->stacks.len, "stack");
	put_item(page, ",");
	pfz_listing_count(&page->item, count_names(safe, ~0U), "function name");
	put_item(page, pseudonyms || build_ids ? "," : "");
	put_count(page, pseudonyms, "pseudonym", build_ids);
	put_count(page, build_ids, "build-id", false);
}

static void put_removed(struct page *page, uint64_t removed)
{
	start_row(page, "Left out");
	put_words(page,
		  "as always: stack memory, registers, addresses, pids, times, command lines, "
		  "environment, directories, host and user names");
	if (removed)
		start_row(page, "Removed");
	for (; removed; removed &= removed - 1) {
		pfz_buf_puts(&page->item, pfz_removals[__builtin_ctzll(removed)].words);
		put_item(page, removed & (removed - 1) ? "," : "");
	}
}

static bool has_renamed_program(const struct pfz_profile *safe)
{
	for (size_t i = 0; i < safe->threads.len; i++)
		if (safe->threads.at[i].flags & PFZ_THREAD_PROGRAM_PSEUDONYM)
			return true;
	return false;
}

static void put_programs(struct page *page, const struct pfz_redaction *log)
{
	const char *const reasons[] = {
		[PFZ_CHOSE_ALL] = "every program stays; choose some with --process REGEX.",
		[PFZ_CHOSE_NAMED] = "those that were asked for stay.",
		[PFZ_CHOSE_COMMAND] = "the recorded command and its children stay.",
	};
	const struct pfz_profile *safe = log->safe;
	AUTO_LISTING struct pfz_listing programs = { 0 };
	for (size_t i = 0; i < safe->threads.len; i++)
		if (strcmp(pfz_text(safe, safe->threads.at[i].program), PFZ_MARK_OTHER) != 0)
			pfz_listing_add(&programs, pfz_text(safe, safe->threads.at[i].program));
	if (!pfz_listing_sort(&programs) && !log->system_wide)
		return;
	start_row(page, "Programs");
	put_names(page, &programs, SIZE_MAX);
	put_words(page, programs.names.len ? "" : "none");
	if (log->choice != PFZ_CHOSE_NAMED && log->renamed[PFZ_SET_PRIVATE_MODULES] &&
	    has_renamed_program(safe)) {
		start_row(page, "");
		put_words(page,
			  "Only the recorded program keeps its names; --process names others.");
	}
	if (!log->system_wide && !log->other_samples)
		return;
	start_row(page, "");
	put_words(page, log->system_wide ? "The recording is system-wide:" : "Of its programs,");
	put_words(page, reasons[log->choice]);
	if (!log->other_samples)
		return;
	pfz_buf_printf(&page->item, "The rest, %.1f%%,",
		       pfz_percent(log->other_samples, pfz_profile_samples(safe)));
	put_item(page, "");
	put_words(page, "is one " PFZ_MARK_OTHER ". Choose others with");
	pfz_buf_puts(&page->item, "--process REGEX");
	put_item(page, ".");
}

static void put_modules(struct page *page, const struct pfz_profile *safe)
{
	AUTO_LISTING struct pfz_listing modules = { 0 };
	for (size_t i = 0; i < safe->modules.len; i++)
		if (!(safe->modules.at[i].flags & (PFZ_MODULE_JIT | PFZ_MODULE_PSEUDONYM)) &&
		    !pfz_is_marker(pfz_text(safe, safe->modules.at[i].name)) &&
		    strcmp(pfz_text(safe, safe->modules.at[i].name), PFZ_PYTHON_LIBRARY) != 0 &&
		    !((safe->modules.at[i].flags & (PFZ_MODULE_SYSTEM | PFZ_MODULE_KERNEL)) &&
		      pfz_is_public_name(pfz_text(safe, safe->modules.at[i].name))))
			pfz_listing_add(&modules, pfz_text(safe, safe->modules.at[i].name));
	if (!pfz_listing_sort(&modules))
		return;
	start_row(page, "Modules");
	put_words(page, "not known to be public:");
	put_names(page, &modules, SIZE_MAX);
}

static void put_origin(struct page *page, const struct pfz_profile *safe, enum pfz_origin origin,
		       const char *noun, const char *caution)
{
	size_t count = count_names(safe, 1U << origin);
	if (!count)
		return;
	start_row(page, "Check");
	pfz_listing_count(&page->item, count, noun);
	put_item(page, count == 1 ? " was kept." : " were kept.");
	put_words(page, caution);
}

static void put_merged_jit(struct page *page, const struct pfz_profile *safe)
{
	if (!(safe->about.removed & PFZ_REMOVAL_BIT(PFZ_REMOVED_JIT_NAMES)))
		return;
	start_row(page, "Check");
	put_words(
		page,
		"The policy made each JIT function [jit]. --set jit=pseudonyms tells them apart, without their names.");
}

static void put_roots(struct page *page, const struct pfz_profile *safe)
{
	AUTO_FREE bool *is_root = pfz_profile_folded_roots(safe);
	AUTO_LISTING struct pfz_listing roots = { 0 };
	for (uint32_t i = 0; i < safe->frames.len; i++)
		if (is_root[i] && safe->frames.at[i].origin == PFZ_ORIGIN_IMPORTED &&
		    !(safe->frames.at[i].flags & PFZ_FRAME_PSEUDONYM) &&
		    !pfz_is_own_word(pfz_frame_name(safe, i)))
			pfz_listing_add(&roots, pfz_frame_name(safe, i));
	if (!pfz_listing_sort(&roots))
		return;
	start_row(page, "Check");
	put_words(page, "The root frames of folded text may be thread names:");
	put_names(page, &roots, MAX_ROOTS);
}

static void put_locations(struct page *page, const struct pfz_redaction *log)
{
	const struct pfz_profile *safe = log->safe;
	uint64_t lines = 0, offsets = 0, all = pfz_profile_samples(safe);
	if (!pfz_policy_keeps_lines(log->policy))
		return;
	start_row(page, "Lines");
	if (!pfz_profile_has_locations(safe)) {
		put_words(
			page,
			log->removed & PFZ_REMOVAL_BIT(PFZ_REMOVED_LOCATIONS)
				? "none: the policy lets none of those in the input leave."
				: "none: the input gives no lines, and no offsets in a file with a build-id.");
		return;
	}
	for (size_t i = 0; i < safe->stacks.len; i++) {
		const struct pfz_stack *stack = &safe->stacks.at[i];
		uint32_t node = stack->node;
		// A wait has the location of the code that waits.
		while (node != PFZ_ROOT &&
		       pfz_is_wait_marker(pfz_frame_name(safe, safe->tree.nodes.at[node].key)))
			node = safe->tree.nodes.at[node].parent;
		if (node == PFZ_ROOT)
			continue;
		const struct pfz_source_location *location =
			&safe->frames.at[safe->tree.nodes.at[node].key].location;
		lines += location->line ? stack->samples : 0;
		offsets += location->offset ? stack->samples : 0;
	}
	pfz_buf_printf(&page->item,
		       "%.1f%% of the samples have a source line, and %.1f%% an offset.",
		       pfz_percent(lines, all), pfz_percent(offsets, all));
	put_item(page, "");
	put_words(page, "Counts by line show which branches ran.");
}

static void put_quality(struct page *page, const struct pfz_profile *safe,
			const struct pfz_quality *quality)
{
	start_row(page, "Quality");
	pfz_quality_put_figures(quality, &page->item);
	put_item(page, safe->about.approximate ? "; approximate, from rounded shares" : "");
	AUTO_BUF struct pfz_buf times = { 0 };
	pfz_quality_put_times(&safe->about, &times);
	if (times.len)
		start_row(page, "Time");
	put_words(page, pfz_buf_text(&times));
	struct pfz_advice advice[PFZ_MAX_ADVICE];
	size_t count = pfz_quality_advise(safe, quality, advice);
	for (size_t i = 0; i < count; i++) {
		start_row(page, i ? "" : "Advice");
		pfz_buf_puts(&page->item, advice[i].problem);
		put_item(page, ":");
		start_row(page, "");
		pfz_buf_puts(&page->item, "  ");
		put_item(page, advice[i].remedy);
	}
}

bool pfz_redaction_summary(const struct pfz_redaction *log, struct pfz_bytes *text,
			   struct pfz_error *err PFZ_UNUSED)
{
	const struct pfz_profile *safe = log->safe;
	struct pfz_quality quality = pfz_quality_of(safe);
	struct page page = { 0 };
	put_policy(&page, log);
	put_kept(&page, safe);
	put_note(&page, safe);
	put_programs(&page, log);
	put_modules(&page, safe);
	put_locations(&page, log);
	put_removed(&page, pfz_removals_to_tell(safe, log->removed));
	put_origin(&page, safe, PFZ_ORIGIN_JIT, "JIT name",
		   "A script can compute such a name from its data; --preview lists them.");
	put_merged_jit(&page, safe);
	// A recording has no names of that origin but Python's.
	if (!safe->about.imported)
		put_origin(
			&page, safe, PFZ_ORIGIN_IMPORTED, "Python name",
			"Each is defined in a source file of the program; --preview lists them.");
	else
		put_origin(&page, safe, PFZ_ORIGIN_IMPORTED, "imported name",
			   "Only their shape shows what they are; --preview lists them.");
	put_roots(&page, safe);
	put_quality(&page, safe, &quality);
	pfz_buf_putc(&page.text, '\n');
	pfz_buf_finish(&page.text, text);
	pfz_buf_fini(&page.item);
	return true;
}
