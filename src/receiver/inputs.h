// What is kept of each input beside the sum: its events, and for some views a column of categories
// or its functions' weights. An input is reduced as it is added, so that memory does not hold every
// profile. Its event and its spellings can be settled only when all inputs are known.
#ifndef PFZ_RECEIVER_INPUTS_H
#define PFZ_RECEIVER_INPUTS_H

#include "query/breakdown.h"
#include "query/members.h"
#include "query/spellings.h"
#include "receiver/pipeline.h"

// Its strings and frames are in a profile of names that all inputs share.
struct pfz_input {
	char *name;
	size_t side;
	struct pfz_event *events; // as they were added
	size_t event_count;
	uint32_t event;	      // the one that is shown, or PFZ_NONE
	double scale;	      // if not 0, what turns that event's weights into nanoseconds
	uint64_t duration_ns; // if shares and this are all that is known
	uint32_t policy;
	bool policy_changed, has_kernel, names_kernel;

	// The rest is there only if it was reduced, to a column or to a member.
	struct pfz_input_totals {
		struct pfz_tally all[2], matched[2]; // outside the kernel, and in it
	} * totals;				     // by event, after the filters
	struct pfz_column column;
	struct pfz_member member;
};

typedef VEC(struct pfz_input) pfz_inputs;

// How the inputs are weighed, which is known only when all of them are.
struct pfz_weighing {
	bool by_samples;
	bool no_kernel; // samples in the kernel are left out
};

void pfz_inputs_fini(pfz_inputs *inputs);
// Notes the events and the policy of `profile`.
bool pfz_input_outline(struct pfz_input *input, struct pfz_profile *names,
		       const struct pfz_profile *profile, struct pfz_error *err);
// Makes its column or its member, and surveys a member for `alike`. Takes `profile` over, even on
// failure.
bool pfz_input_reduce(struct pfz_input *input, struct pfz_pipeline *pipeline,
		      struct pfz_profile *names, struct pfz_alike *alike,
		      struct pfz_profile *profile, struct pfz_error *err);
bool pfz_inputs_respell(pfz_inputs *inputs, struct pfz_profile *names,
			struct pfz_spellings *spellings, struct pfz_error *err);

// These four are for an input that was reduced, once its event is chosen. Call the first only once.
void pfz_input_settle_column(struct pfz_input *input, struct pfz_weighing weighing);
struct pfz_tally pfz_input_tally(const struct pfz_input *input, struct pfz_weighing weighing,
				 bool matched);
const struct pfz_column *pfz_input_column(struct pfz_input *input, const struct pfz_profile *names,
					  struct pfz_weighing weighing, bool relative);
const struct pfz_member *pfz_input_member(struct pfz_input *input, const struct pfz_profile *names,
					  struct pfz_weighing weighing, bool relative);

// A `scale` of 0 changes nothing.
static inline uint64_t pfz_scaled(uint64_t weight, double scale)
{
	return scale > 0 ? (uint64_t)PFZ_MIN((double)weight * scale + 0.5, 0x1p62) : weight;
}

#endif
