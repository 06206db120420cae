// The test for outliers, against simulated senders.
#include "query/outliers.h"

#include <math.h>
#include <stdio.h>

#include "unit.h"

#define FUNCTIONS 60
#define MOST_SENDERS 20
#define TRIALS 200

struct crowd {
	const char *label;
	unsigned senders, least_samples, most_samples;
	double drift;	// of each function's weight from run to run, as a standard deviation of its
			// log
	unsigned slow;	// so many senders also spend
	double planted; // this share in the third function
	unsigned least,
		most; // trials with a false alarm or, with slow senders, that ranked them first
};

static double uniform(void)
{
	static uint64_t state = 1;
	state = state * 6364136223846793005U + 1442695040888963407U;
	return ((double)(state >> 11) + 0.5) / 0x1p53;
}

static void simulate(struct pfz_member *member, const struct crowd *crowd, double planted)
{
	double bounds[FUNCTIONS], sum = 0;
	uint64_t samples =
		(uint64_t)(crowd->least_samples *
			   pow((double)crowd->most_samples / crowd->least_samples, uniform()));
	for (uint32_t i = 0; i < FUNCTIONS; i++) {
		double normal = sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
		bounds[i] = sum += exp(crowd->drift * normal) / pow(i + 1, 1.3);
		member->parts.at[i] = (struct pfz_part){ .frame = i, .kind = PFZ_PART_SELF };
	}
	for (uint64_t i = 0; i < samples; i++) {
		size_t function = 0;
		for (double pick = uniform() * sum; bounds[function] < pick;)
			function++;
		member->parts.at[uniform() < planted ? 2 : function].weight++;
	}
	member->whole = (struct pfz_tally){ samples, samples, (double)samples };
}

static bool trial(const struct crowd *crowd, const struct pfz_profile *names)
{
	static struct pfz_part parts[MOST_SENDERS][FUNCTIONS];
	struct pfz_member senders[MOST_SENDERS];
	const struct pfz_member *list[MOST_SENDERS];
	struct pfz_alike alike = { 0 };
	struct pfz_members members = { { list, crowd->senders }, names, &alike };
	for (size_t i = 0; i < crowd->senders; i++) {
		senders[i] = (struct pfz_member){ .name = "", .parts = { parts[i], FUNCTIONS } };
		simulate(&senders[i], crowd, i < crowd->slow ? crowd->planted : 0);
		list[i] = &senders[i];
	}
	struct pfz_error err;
	AUTO_OUTLIERS struct pfz_outliers outliers = { 0 };
	assert_true(pfz_outliers_find(&outliers, &members, &err));
	unsigned first = 0;
	const struct pfz_deviation *found = outliers.deviations.at;
	for (size_t i = 0; i < outliers.deviations.len && found[i].member < senders + crowd->slow;
	     i++)
		first += !i || found[i].member != found[i - 1].member;
	return crowd->slow ? first == crowd->slow : outliers.deviations.len > 0;
}

TEST(alike_senders_are_seldom_reported_and_slow_ones_mostly_are)
{
	static const struct crowd crowds[] = {
		{ "sampling alone", 20, 1000, 1000, 0, 0, 0, 0, TRIALS / 100 },
		{ "unequal lengths", 20, 20, 5000, 0, 0, 0, 0, TRIALS / 100 },
		{ "runs that drift", 20, 2000, 2000, 0.1, 0, 0, 0, TRIALS / 100 },
		{ "runs that drift far", 20, 100, 5000, 0.25, 0, 0, 0, TRIALS / 50 },
		{ "five senders", 5, 1000, 1000, 0, 0, 0, 0, TRIALS / 100 },
		{ "two slow by 10%", 20, 1000, 1000, 0, 2, 0.1, TRIALS * 9 / 10, TRIALS },
		{ "two slow among drift", 20, 1000, 1000, 0.1, 2, 0.2, TRIALS * 9 / 10, TRIALS },
		{ "six slow", 20, 1000, 1000, 0.1, 6, 0.3, TRIALS * 9 / 10, TRIALS },
		{ "one slow of three", 3, 1000, 1000, 0, 1, 0.3, TRIALS * 9 / 10, TRIALS },
	};
	AUTO_PROFILE struct pfz_profile *names = pfz_profile_new();
	for (unsigned i = 0; i < FUNCTIONS; i++) {
		char name[16];
		snprintf(name, sizeof(name), "f%u", i);
		assert_int_equal(pfz_profile_named(names, name, PFZ_NO_MODULE, PFZ_ORIGIN_SYMBOL),
				 i);
	}
	unsigned wrong = 0;
	for (size_t i = 0; i < PFZ_COUNT(crowds); i++) {
		unsigned count = 0;
		for (unsigned j = 0; j < TRIALS; j++)
			count += trial(&crowds[i], names);
		print_message("%s: %u of %u\n", crowds[i].label, count, TRIALS);
		wrong += count < crowds[i].least || count > crowds[i].most;
	}
	assert_int_equal(wrong, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(alike_senders_are_seldom_reported_and_slow_ones_mostly_are),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
