// The noise test, against simulated recordings.
#include "query/significance.h"

#include <math.h>

#include "unit.h"

#define FUNCTIONS 200
#define TRIALS 200

struct recording {
	struct pfz_tally whole, functions[FUNCTIONS];
};

static double uniform(void)
{
	static uint64_t state = 1;
	state = state * 6364136223846793005U + 1442695040888963407U;
	return (double)(state >> 11) / 0x1p53;
}

// A few functions are heavy and most are rare. Periods vary by a factor of up to `spread`, and the
// last function also gets the share `planted`.
static void simulate(struct recording *recording, unsigned samples, double spread, double planted)
{
	*recording = (struct recording){ 0 };
	for (unsigned i = 0; i < samples; i++) {
		size_t function = (size_t)pow(FUNCTIONS, uniform()) - 1;
		struct pfz_stack stack = { .samples = 1,
					   .weight = (uint64_t)(1000 * pow(spread, uniform())) };
		function = uniform() < planted ? FUNCTIONS - 1 : function;
		pfz_tally_add(&recording->functions[function], pfz_tally_of(&stack, false));
		pfz_tally_add(&recording->whole, pfz_tally_of(&stack, false));
	}
}

static bool any_change(const struct recording *after, const struct recording *before, bool absolute)
{
	struct pfz_comparison comparison = { { after->whole, before->whole },
					     absolute,
					     pfz_critical_value(FUNCTIONS) };
	for (size_t i = 0; i < FUNCTIONS; i++) {
		struct pfz_tally part[PFZ_SIDES] = { after->functions[i], before->functions[i] };
		if (pfz_compare(&comparison, part).significant)
			return true;
	}
	return false;
}

TEST(the_limit_grows_with_the_number_of_tests)
{
	assert_true(fabs(pfz_critical_value(1) - 2.5758) < 1e-4);
	assert_true(fabs(pfz_critical_value(100) - 3.8906) < 1e-4);
}

TEST(noise_is_seldom_called_a_change_and_a_change_mostly_is)
{
	static const struct {
		const char *label;
		unsigned after, before;
		double spread, planted;
		bool absolute;
		unsigned least, most; // alarms
	} rows[] = {
		{ "equal periods", 2000, 2000, 1, 0, false, 0, TRIALS / 100 },
		{ "unequal periods", 2000, 2000, 1000, 0, false, 0, TRIALS / 100 },
		{ "unequal sizes", 50, 5000, 1, 0, false, 0, TRIALS / 100 },
		{ "weights", 2000, 2000, 1000, 0, true, 0, TRIALS / 100 },
		{ "two points planted", 2000, 2000, 1, 0.02, false, TRIALS * 9 / 10, TRIALS },
		{ "planted among unequal periods", 2000, 2000, 1000, 0.08, false, TRIALS * 9 / 10,
		  TRIALS },
		{ "planted weight", 2000, 2000, 1, 0.02, true, TRIALS * 9 / 10, TRIALS },
	};
	static struct recording after, before;
	for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
		unsigned alarms = 0;
		for (unsigned trial = 0; trial < TRIALS; trial++) {
			simulate(&after, rows[i].after, rows[i].spread, rows[i].planted);
			simulate(&before, rows[i].before, rows[i].spread, 0);
			alarms += any_change(&after, &before, rows[i].absolute);
		}
		if (alarms < rows[i].least || alarms > rows[i].most)
			fail_msg("%s: %u alarms in %d trials", rows[i].label, alarms, TRIALS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_limit_grows_with_the_number_of_tests),
		cmocka_unit_test(noise_is_seldom_called_a_change_and_a_change_mostly_is),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
