#include "profile/quality.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hints.h"

#define FEW_SAMPLES 200

enum trait {
	TRUNCATED = 1 << 0,
	REPLACED = 1 << 1,
	MISSING = 1 << 2,
	UNNAMED = 1 << 3,
	STRIPPED = 1 << 4,
	INHERITED = TRUNCATED | REPLACED | MISSING, // these hold for everything that a frame calls
};

static uint8_t traits_of(const struct pfz_profile *profile, uint32_t id)
{
	const struct pfz_frame *frame = &profile->frames.at[id];
	const char *name = pfz_frame_name(profile, id);
	if (frame->origin == PFZ_ORIGIN_MARKER) {
		if (strcmp(name, PFZ_MARK_TRUNCATED) == 0)
			return TRUNCATED;
		return strcmp(name, PFZ_MARK_UNKNOWN) == 0 || strcmp(name, PFZ_MARK_JIT) == 0
			       ? UNNAMED
			       : 0;
	}
	if (frame->origin != PFZ_ORIGIN_UNNAMED)
		return 0;
	uint32_t flags = pfz_frame_module(profile, id)->flags;
	if (flags & PFZ_MODULE_REPLACED)
		return UNNAMED | REPLACED;
	return UNNAMED | (flags & PFZ_MODULE_MISSING ? MISSING : STRIPPED);
}

bool pfz_quality_measure(const struct pfz_profile *profile, struct pfz_quality *quality,
			 struct pfz_error *err)
{
	AUTO_FREE uint8_t *frames = pfz_array(profile->frames.len, 1);
	AUTO_FREE uint8_t *nodes = pfz_array(profile->tree.nodes.len, 1);
	if (!frames || !nodes)
		return pfz_fail_nomem(err);
	for (uint32_t i = 0; i < profile->frames.len; i++)
		frames[i] = traits_of(profile, i);
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		nodes[i] = frames[node->key] | (nodes[node->parent] & INHERITED);
	}
	*quality = (struct pfz_quality){ .samples = pfz_profile_samples(profile),
					 .lost = profile->about.figures[PFZ_FIGURE_LOST] };
	uint64_t *const totals[] = { &quality->truncated, &quality->replaced, &quality->missing,
				     &quality->unnamed,
				     &quality->stripped }; // in the order of the traits
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		for (size_t bit = 0; bit < PFZ_COUNT(totals); bit++)
			if (nodes[stack->node] >> bit & 1)
				*totals[bit] = pfz_add_saturating(*totals[bit], stack->samples);
	}
	return true;
}

bool pfz_profile_sees_waits(const struct pfz_profile *profile)
{
	for (size_t i = 0; i < profile->events.len; i++) {
		const char *name = pfz_text(profile, profile->events.at[i].name);
		if (pfz_starts_with(name, "wall") || pfz_starts_with(name, "offcpu-time"))
			return true;
	}
	return false;
}

static uint64_t busy_time(const struct pfz_about *about)
{
	return about->figures[PFZ_FIGURE_ON_CPU] + about->figures[PFZ_FIGURE_UNSAMPLED_KERNEL];
}

static uint64_t all_time(const struct pfz_about *about)
{
	return pfz_add_saturating(busy_time(about), about->figures[PFZ_FIGURE_RUNNABLE] +
							    about->figures[PFZ_FIGURE_WAITING]);
}

// A merge adds the figures, so this is the mean of its recordings.
static double time_percent(const struct pfz_about *about, enum pfz_figure figure)
{
	return pfz_percent(about->figures[figure], all_time(about));
}

void pfz_quality_put_times(const struct pfz_about *about, struct pfz_buf *out)
{
	if (!all_time(about))
		return;
	pfz_buf_printf(out, "%.0f%% on a CPU, ", time_percent(about, PFZ_FIGURE_ON_CPU));
	if (about->figures[PFZ_FIGURE_RUNNABLE])
		pfz_buf_printf(out, "%.0f%% queued for one, ",
			       time_percent(about, PFZ_FIGURE_RUNNABLE));
	pfz_buf_printf(out, "%.0f%% waiting, %.0f%% in the kernel but unsampled",
		       time_percent(about, PFZ_FIGURE_WAITING),
		       time_percent(about, PFZ_FIGURE_UNSAMPLED_KERNEL));
}

// What the samples cannot show comes first, for it can make all the rest beside the point.
static size_t advise_on_time(const struct pfz_profile *profile, struct pfz_advice *advice)
{
	const struct pfz_about *about = &profile->about;
	double waiting = time_percent(about, PFZ_FIGURE_WAITING);
	double in_kernel =
		pfz_percent(about->figures[PFZ_FIGURE_UNSAMPLED_KERNEL], busy_time(about));
	size_t count = 0;
	if (waiting > 50 && !pfz_profile_sees_waits(profile)) {
		advice[count] = (struct pfz_advice){ "waiting", "", pfz_wording(PFZ_WHY_WAITING) };
		snprintf(advice[count++].problem, sizeof(advice->problem),
			 "this program was mostly waiting, for %.0f%% of the time", waiting);
	}
	if (in_kernel >= 20 && time_percent(about, PFZ_FIGURE_UNSAMPLED_KERNEL) >= 5) {
		advice[count] = (struct pfz_advice){ "kernel-unsampled", "",
						     pfz_wording(PFZ_WHY_KERNEL_UNSAMPLED) };
		snprintf(advice[count++].problem, sizeof(advice->problem),
			 "%.0f%% of its CPU time was in the kernel, which needs root", in_kernel);
	}
	if (about->figures[PFZ_FIGURE_TRACED])
		advice[count++] = (struct pfz_advice){
			"ptrace", "perf events were refused, so it was sampled through ptrace",
			pfz_wording(PFZ_WHY_TRACED)
		};
	return count;
}

size_t pfz_quality_advise(const struct pfz_profile *profile, const struct pfz_quality *quality,
			  struct pfz_advice advice[PFZ_MAX_ADVICE])
{
	const uint64_t *figures = profile->about.figures, all = quality->samples;
	bool unreadable = figures[PFZ_FIGURE_UNREADABLE_FILES];
	const struct {
		double share, matters_from;
		const char *key, *problem, *remedy;
	} rows[] = {
		{ pfz_lost_percent(quality), 0.5, "lost",
		  "of the samples were lost while recording",
		  "record at a lower rate (-F 499), or give perf a larger buffer (-m 1024)" },
		{ pfz_percent(figures[PFZ_FIGURE_CUT_BY_DUMP], all), 1, "dump-size",
		  "of the stacks were cut by the size of the stack dump",
		  pfz_wording(PFZ_WHY_DUMP_SIZE) },
		{ pfz_percent(figures[PFZ_FIGURE_BROKEN_CHAIN], all), 5, "frame-pointers",
		  "of the stacks break off in code with no frame pointers",
		  pfz_wording(PFZ_WHY_FRAME_POINTERS) },
		{ pfz_percent(figures[PFZ_FIGURE_NO_UNWIND_INFO], all), 5, "unwind-tables",
		  "of the stacks stop in code with no unwind table at hand",
		  pfz_wording(PFZ_WHY_UNWIND_TABLES) },
		{ pfz_percent(figures[PFZ_FIGURE_CUT_IN_JIT], all), 5, "jit-frames",
		  "of the stacks stop in JIT code that keeps no frame pointer",
		  "have the runtime keep them, as java -XX:+PreserveFramePointer does, and record with -g" },
		{ pfz_percent(figures[PFZ_FIGURE_NO_CHAIN], all), 5, "call-chains",
		  "of the samples have no call chain", pfz_wording(PFZ_WHY_NO_CHAINS) },
		{ pfz_percent(quality->replaced, all), 1, "replaced",
		  "of the stacks pass through a binary that was replaced after it was loaded",
		  pfz_wording(PFZ_WHY_REPLACED) },
		{ pfz_percent(quality->missing, all), 5, "missing-files",
		  unreadable
			  ? "of the stacks pass through a binary that could not be opened or found"
			  : "of the stacks pass through a binary or kernel whose symbols were not found",
		  unreadable ? pfz_wording(PFZ_WHY_UNREADABLE_FILES)
			     : pfz_wording(PFZ_WHY_MISSING_FILES) },
		{ pfz_percent(quality->stripped, all), 5, "debug-symbols",
		  "of the samples are in code with no debug symbols",
		  pfz_wording(PFZ_WHY_STRIPPED) },
	};
	size_t count = advise_on_time(profile, advice);
	for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
		if (rows[i].share < rows[i].matters_from)
			continue;
		advice[count] = (struct pfz_advice){ .key = rows[i].key, .remedy = rows[i].remedy };
		snprintf(advice[count].problem, sizeof(advice->problem), "%.1f%% %s", rows[i].share,
			 rows[i].problem);
		count++;
	}
	if (figures[PFZ_FIGURE_UNVERIFIED_FILES]) {
		advice[count] = (struct pfz_advice){ .key = "unverified-files",
						     .remedy = pfz_wording(PFZ_WHY_UNVERIFIED) };
		snprintf(advice[count].problem, sizeof(advice->problem),
			 "names come from %" PRIu64
			 " file%s that could not be verified as what ran",
			 figures[PFZ_FIGURE_UNVERIFIED_FILES],
			 figures[PFZ_FIGURE_UNVERIFIED_FILES] == 1 ? "" : "s");
		count++;
	}
	if (figures[PFZ_FIGURE_CUT_INPUTS])
		advice[count++] = (struct pfz_advice){
			"cut-input", "the recording was killed or cut short",
			"stop perf with Ctrl-C, and check that the disk has room"
		};
	if (all < FEW_SAMPLES && !profile->about.approximate) {
		advice[count] = (struct pfz_advice){
			.key = "few-samples",
			.remedy =
				"record for longer, or at a higher rate (-F 4000), while the program is busy"
		};
		snprintf(advice[count].problem, sizeof(advice->problem),
			 "only %" PRIu64 " sample%s, so the shares are rough", all,
			 all == 1 ? "" : "s");
		count++;
	}
	return count;
}
