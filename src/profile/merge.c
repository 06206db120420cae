// Adding one profile to another, so that the order of the inputs does not show in the result.
#include "base/buf.h"
#include "profile/copy.h"

// With no build-id, nothing tells whether a start in two inputs is the same function.
static bool has_ambiguous_start(const struct pfz_profile *profile, uint32_t frame)
{
	return profile->frames.at[frame].start != PFZ_NO_START &&
	       pfz_frame_module(profile, frame)->build_id == PFZ_NO_TEXT;
}

// A file's number holds only in its own bundle.
static bool is_ambiguous(const struct pfz_profile *profile, uint32_t frame)
{
	return has_ambiguous_start(profile, frame) ||
	       profile->frames.at[frame].location.file_number;
}

static uint32_t copy_unambiguous(struct pfz_profile *to, const struct pfz_profile *from,
				 uint32_t frame, void *context PFZ_UNUSED)
{
	if (!is_ambiguous(from, frame))
		return pfz_copy_frame(to, from, frame);
	uint32_t module = pfz_copy_module(to, from, from->frames.at[frame].module);
	if (has_ambiguous_start(from, frame))
		return pfz_profile_unnamed(to, module, PFZ_NO_START);
	struct pfz_frame copy = pfz_frame_copy(to, from, frame, module);
	copy.location.file_number = 0;
	return pfz_profile_frame(to, copy);
}

static bool forget_ambiguous_starts(struct pfz_profile *profile, struct pfz_error *err)
{
	for (uint32_t frame = profile->merged_frames; frame < profile->frames.len; frame++)
		if (is_ambiguous(profile, frame))
			return pfz_profile_remap(profile, copy_unambiguous, NULL, err);
	return true;
}

// Periods cannot be added to plain counts, or to another unit. Sample counts always can.
static void reconcile_weights(struct pfz_profile *into, const struct pfz_profile *from)
{
	for (uint32_t i = 0; i < from->events.len; i++) {
		const struct pfz_event *theirs = &from->events.at[i];
		uint32_t id = pfz_copy_event(into, from, i);
		struct pfz_event *ours = &into->events.at[id];
		if (ours->weighted == theirs->weighted && ours->unit == theirs->unit)
			continue;
		for (size_t j = 0; ours->weighted && j < into->stacks.len; j++)
			if (into->stacks.at[j].event == id)
				into->stacks.at[j].weight = into->stacks.at[j].samples;
		ours->weighted = false;
		ours->unit = PFZ_UNIT_COUNT;
		ours->weight = ours->samples;
		pfz_profile_warn(
			into,
			"the inputs weigh %s in different ways, so its samples are counted instead",
			pfz_text(into, ours->name));
	}
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

char *pfz_profile_notes(const struct pfz_profile *profile)
{
	size_t count = profile->merged_notes.items.len;
	AUTO_BUF struct pfz_buf text = { 0 };
	AUTO_FREE const char **lines = pfz_array(count, sizeof(*lines));
	for (uint32_t i = 0; i < count; i++)
		lines[i] = pfz_intern_text(&profile->merged_notes, i);
	pfz_sort(lines, count, sizeof(*lines), compare_lines);
	pfz_buf_puts(&text, pfz_text(profile, profile->about.note));
	for (size_t i = 0; i < count; i++)
		pfz_buf_printf(&text, "%s%s", text.len ? "\n" : "", lines[i]);
	return TAKE(text.data);
}

static void add_note_lines(struct pfz_profile *into, const char *text)
{
	for (size_t len; *(text += strspn(text, "\n")); text += len) {
		len = strcspn(text, "\n");
		pfz_intern_add(&into->merged_notes, text, len);
	}
}

static uint32_t agreed(struct pfz_profile *into, uint32_t ours, const char *theirs,
		       const char *otherwise)
{
	return strcmp(pfz_text(into, ours), theirs) == 0 ? ours
							 : pfz_profile_string(into, otherwise);
}

static void merge_about(struct pfz_profile *into, const struct pfz_profile *from)
{
	struct pfz_about *ours = &into->about;
	const struct pfz_about *theirs = &from->about;
	ours->arch = agreed(into, ours->arch, pfz_text(from, theirs->arch), "");
	ours->kernel_release =
		agreed(into, ours->kernel_release, pfz_text(from, theirs->kernel_release), "");
	ours->cpu_model = agreed(into, ours->cpu_model, pfz_text(from, theirs->cpu_model), "");
	ours->policy = agreed(into, ours->policy, pfz_text(from, theirs->policy), "mixed");
	// A sum that leaves one input out would be wrong, so one unknown duration makes all
	// unknown.
	ours->duration_ns = ours->duration_ns && theirs->duration_ns
				    ? pfz_add_saturating(ours->duration_ns, theirs->duration_ns)
				    : 0;
	ours->duration_ns = PFZ_MIN(ours->duration_ns, PFZ_MAX_TOTAL);
	for (size_t i = 0; i < PFZ_FIGURE_COUNT; i++)
		ours->figures[i] = PFZ_MIN(pfz_add_saturating(ours->figures[i], theirs->figures[i]),
					   PFZ_MAX_TOTAL);
	ours->approximate |= theirs->approximate;
	ours->imported |= theirs->imported;
	ours->mapped_runtimes |= theirs->mapped_runtimes;
	ours->policy_changed |= theirs->policy_changed;
	ours->removed |= theirs->removed;
	add_note_lines(into, pfz_text(into, ours->note));
	add_note_lines(into, pfz_text(from, theirs->note));
	ours->note = PFZ_NO_TEXT;
}

bool pfz_profile_merge(struct pfz_profile *into, const struct pfz_profile *from,
		       struct pfz_error *err)
{
	if (!forget_ambiguous_starts(into, err))
		return false;
	into->merged_frames = (uint32_t)into->frames.len;
	merge_about(into, from);
	pfz_copy_remarks(into, from);
	reconcile_weights(into, from);
	return pfz_copy_stacks(into, from, copy_unambiguous, NULL, err);
}
