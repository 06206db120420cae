#include <pfz/bundle.h>

#include "bundle/compress.h"
#include "bundle/format.h"
#include "bundle/read.h"
#include "profile/removal.h"
#include "unit.h"
#include "unjudged.h"

#define AUTO_BYTES AUTO(pfz_bytes_fini)
#define ODD_NAME "tab\there\nline \\x41 \xff\x1b[0m caf\xc3\xa9"

static struct pfz_error err;

static struct pfz_bytes written(struct pfz_profile *profile)
{
	struct pfz_bytes bytes = { 0 };
	if (!write_unjudged(profile, &bytes, &err))
		fail_msg("%s", err.text);
	return bytes;
}

static struct pfz_profile *round_trip(struct pfz_profile *profile)
{
	AUTO_BYTES struct pfz_bytes bytes = written(profile);
	struct pfz_profile *back = pfz_bundle_read(bytes.data, bytes.len, NULL, &err);
	if (!back)
		fail_msg("%s", err.text);
	return back;
}

static bool holds(const struct pfz_bytes *bundle, const char *text)
{
	AUTO_BUF struct pfz_buf tar = { 0 };
	assert_true(
		pfz_zstd_decompress(cursor_of(bundle->data, bundle->len, false), true, &tar, &err));
	return memmem(pfz_buf_text(&tar), tar.len, text, strlen(text)) != NULL;
}

static uint32_t call(struct pfz_profile *profile, uint32_t parent, const char *name)
{
	uint32_t frame = pfz_profile_named(profile, name, PFZ_NO_MODULE, PFZ_ORIGIN_SYMBOL);
	return pfz_profile_node(profile, parent, frame);
}

// A profile with one event, one thread and no stacks.
static struct pfz_profile *start(void)
{
	struct pfz_profile *profile = pfz_profile_new();
	pfz_profile_event(profile,
			  (struct pfz_event){ .name = pfz_profile_string(profile, "cycles"),
					      .weighted = true });
	pfz_profile_thread(profile, (struct pfz_thread){ 0 });
	return profile;
}

static void count(struct pfz_profile *profile, uint32_t node, uint64_t samples, uint64_t weight)
{
	pfz_profile_count(profile,
			  (struct pfz_stack){ .node = node, .samples = samples, .weight = weight });
}

TEST(every_origin_and_flag_of_a_frame_comes_back)
{
	for (unsigned i = 0; i < 8; i++) {
		AUTO_PROFILE struct pfz_profile *profile = start();
		struct pfz_module module = { .name = pfz_profile_string(profile, ODD_NAME),
					     .build_id = pfz_profile_string(profile, "00ff"),
					     .flags = 1U << i };
		const char *name = i % PFZ_ORIGIN_COUNT ? ODD_NAME : PFZ_MARK_OTHER;
		struct pfz_frame frame = { .name = pfz_profile_string(profile, name),
					   .module = pfz_profile_module(profile, module),
					   .origin = (enum pfz_origin)(i % PFZ_ORIGIN_COUNT),
					   .flags = i % 4,
					   .start = UINT64_MAX - 1 };
		count(profile,
		      pfz_profile_node(profile, PFZ_ROOT, pfz_profile_frame(profile, frame)), 1, 1);
		AUTO_PROFILE struct pfz_profile *back = round_trip(profile);
		assert_string_equal(pfz_frame_name(back, 0), name);
		assert_int_equal(back->frames.at[0].origin, frame.origin);
		assert_int_equal(back->frames.at[0].flags, frame.flags);
		assert_int_equal(back->frames.at[0].start, profile->frames.at[0].start);
		assert_string_equal(pfz_text(back, pfz_frame_module(back, 0)->name), ODD_NAME);
		assert_string_equal(pfz_text(back, pfz_frame_module(back, 0)->build_id), "00ff");
		assert_int_equal(pfz_frame_module(back, 0)->flags, module.flags);
	}
}

TEST(every_flag_of_a_thread_and_unit_of_an_event_comes_back)
{
	for (unsigned i = 0; i < 5; i++) {
		AUTO_PROFILE struct pfz_profile *profile = start();
		uint32_t odd = pfz_profile_string(profile, ODD_NAME);
		struct pfz_thread thread = { odd, pfz_profile_string(profile, "io"), 1U << i };
		struct pfz_event event = { .name = odd,
					   .unit = (enum pfz_unit)(i % PFZ_UNIT_KINDS),
					   .weighted = i % 2,
					   .rate = i };
		pfz_profile_count(profile, (struct pfz_stack){ pfz_profile_event(profile, event),
							       pfz_profile_thread(profile, thread),
							       PFZ_ROOT, 2, 9 });
		AUTO_PROFILE struct pfz_profile *back = round_trip(profile);
		assert_string_equal(pfz_text(back, back->threads.at[0].program), ODD_NAME);
		assert_string_equal(pfz_text(back, back->threads.at[0].name), "io");
		assert_int_equal(back->threads.at[0].flags, thread.flags);
		assert_string_equal(pfz_text(back, back->events.at[0].name), ODD_NAME);
		assert_int_equal(back->events.at[0].unit, event.unit);
		assert_int_equal(back->events.at[0].rate, event.rate);
		assert_int_equal(back->events.at[0].weight, event.weighted ? 9 : 2);
	}
}

TEST(all_that_is_said_about_the_run_comes_back)
{
	AUTO_PROFILE struct pfz_profile *profile = start();
	count(profile, PFZ_ROOT, 1, 1);
	profile->about = (struct pfz_about){
		.arch = pfz_profile_string(profile, "riscv64"),
		.kernel_release = pfz_profile_string(profile, "6.1.0"),
		.cpu_model = pfz_profile_string(profile, ODD_NAME),
		.policy = pfz_profile_string(profile, "strict"),
		.note = pfz_profile_string(profile, "\n" ODD_NAME "\n"),
		.duration_ns = 12000000000,
		.approximate = true,
		.imported = true,
		.policy_changed = true,
		.removed = ((uint64_t)1 << PFZ_REMOVED_COUNT) - 1,
	};
	for (size_t i = 0; i < PFZ_FIGURE_COUNT; i++)
		profile->about.figures[i] = i + 1;
	AUTO_PROFILE struct pfz_profile *back = round_trip(profile);
	const struct pfz_about *about = &back->about;
	assert_string_equal(pfz_text(back, about->arch), "riscv64");
	assert_string_equal(pfz_text(back, about->kernel_release), "6.1.0");
	assert_string_equal(pfz_text(back, about->cpu_model), ODD_NAME);
	assert_string_equal(pfz_text(back, about->policy), "strict");
	assert_string_equal(pfz_text(back, about->note), "\n" ODD_NAME "\n");
	assert_int_equal(about->duration_ns, 12000000000);
	assert_true(about->approximate && about->imported && about->policy_changed);
	assert_int_equal(about->removed, profile->about.removed);
	assert_memory_equal(about->figures, profile->about.figures, sizeof(about->figures));
}

TEST(weights_are_exact_whatever_the_common_period)
{
	static const struct {
		const char *name;
		uint64_t samples, weight;
	} rows[] = {
		{ "a usual", 3, 3000 },
		{ "b usual", 1, 1000 },
		{ "c usual", 7, 7000 },
		{ "d one over", 2, 2001 },
		{ "e weightless", 4, 0 },
		{ "f no samples", 0, 5 },
		{ "g many", 1ULL << 62, 1ULL << 62 },
	};
	AUTO_PROFILE struct pfz_profile *profile = start();
	for (size_t i = 0; i < PFZ_COUNT(rows); i++)
		count(profile, call(profile, PFZ_ROOT, rows[i].name), rows[i].samples,
		      rows[i].weight);
	AUTO_PROFILE struct pfz_profile *back = round_trip(profile);
	assert_int_equal(back->stacks.len, PFZ_COUNT(rows));
	for (size_t i = 0; i < PFZ_COUNT(rows); i++)
		if (back->stacks.at[i].samples != rows[i].samples ||
		    back->stacks.at[i].weight != rows[i].weight)
			fail_msg("%s", rows[i].name);
}

TEST(paths_remarks_and_what_no_stack_reaches_stay_behind)
{
	AUTO_PROFILE struct pfz_profile *profile = start();
	uint32_t secret = pfz_profile_string(profile, "SECRET");
	struct pfz_module used = { pfz_profile_string(profile, "libkept.so"), secret };
	uint32_t frame = pfz_profile_named(profile, "kept", pfz_profile_module(profile, used),
					   PFZ_ORIGIN_SYMBOL);
	uint32_t node = pfz_profile_node(profile, PFZ_ROOT, frame);
	count(profile, node, 1, 1);
	call(profile, call(profile, node, "SECRET"), "SECRET");
	pfz_profile_module(profile, (struct pfz_module){ .name = secret });
	pfz_profile_thread(profile, (struct pfz_thread){ secret, secret });
	pfz_profile_event(profile, (struct pfz_event){ .name = secret });
	pfz_profile_warn(profile, "SECRET");
	pfz_profile_private_word(profile, "SECRET", 6);
	AUTO_BYTES struct pfz_bytes bytes = written(profile);
	assert_true(holds(&bytes, "libkept.so"));
	assert_false(holds(&bytes, "SECRET"));
}

static uint32_t next_random(uint64_t *state, uint32_t below)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*state >> 33) % below;
}

// The same stacks for any `stride` that is prime to their number, added in another order.
static struct pfz_profile *scattered(uint32_t stride)
{
	static const char *const names[] = { "a", "b", "ab", "c", "" };
	const uint32_t stacks = 2000;
	struct pfz_profile *profile = pfz_profile_new();
	for (uint32_t i = 0; i < stacks; i++) {
		uint64_t seed = (i + 1) * stride % stacks;
		uint32_t texts[4];
		for (size_t j = 0; j < PFZ_COUNT(texts); j++)
			texts[j] = pfz_profile_string(profile, names[next_random(&seed, 5)]);
		struct pfz_stack stack = { .samples = 1, .weight = 10 + next_random(&seed, 2) };
		stack.event = pfz_profile_event(
			profile, (struct pfz_event){ .name = texts[0], .weighted = true });
		stack.thread =
			pfz_profile_thread(profile, (struct pfz_thread){ texts[1], texts[3] });
		struct pfz_module module = { .name = texts[2], .flags = next_random(&seed, 2) };
		for (uint32_t depth = next_random(&seed, 7); depth; depth--) {
			struct pfz_frame frame = { .name = texts[depth % 2 + 2],
						   .module = pfz_profile_module(profile, module),
						   .origin = PFZ_ORIGIN_SYMBOL,
						   .flags = next_random(&seed, 2) };
			stack.node = pfz_profile_node(profile, stack.node,
						      pfz_profile_frame(profile, frame));
		}
		pfz_profile_count(profile, stack);
	}
	return profile;
}

TEST(the_order_of_insertion_does_not_change_the_bytes)
{
	static const uint32_t strides[] = { 7, 901, 1999 };
	AUTO_PROFILE struct pfz_profile *first = scattered(1);
	AUTO_BYTES struct pfz_bytes want = written(first);
	for (size_t i = 0; i <= PFZ_COUNT(strides); i++) {
		AUTO_PROFILE struct pfz_profile *other =
			i < PFZ_COUNT(strides) ? scattered(strides[i]) : round_trip(first);
		AUTO_BYTES struct pfz_bytes got = written(other);
		assert_int_equal(other->stacks.len, first->stacks.len);
		assert_int_equal(got.len, want.len);
		assert_memory_equal(got.data, want.data, want.len);
	}
}

TEST(the_deepest_stack_comes_back)
{
	AUTO_PROFILE struct pfz_profile *profile = start();
	uint32_t node = PFZ_ROOT;
	for (uint32_t i = 0; i < PFZ_MAX_DEPTH; i++)
		node = call(profile, node, "again");
	count(profile, node, 1, 1);
	AUTO_PROFILE struct pfz_profile *back = round_trip(profile);
	assert_int_equal(back->tree.nodes.at[back->stacks.at[0].node].depth, PFZ_MAX_DEPTH);
}

TEST(a_cut_bundle_is_refused_and_a_flipped_bit_never_changes_the_profile)
{
	AUTO_PROFILE struct pfz_profile *profile = start();
	count(profile, call(profile, call(profile, PFZ_ROOT, "main"), "work"), 3, 30);
	AUTO_BYTES struct pfz_bytes bytes = written(profile);
	assert_true(pfz_bundle_sniff(cursor_of(bytes.data, bytes.len, false)));
	for (size_t i = 0; i < bytes.len; i++) {
		assert_null(pfz_bundle_read(bytes.data, i, NULL, &err));
		assert_true(err.code == PFZ_CORRUPT && err.hint[0]);
		bytes.data[i] ^= (uint8_t)(1U << i % 8);
		AUTO_PROFILE struct pfz_profile *back =
			pfz_bundle_read(bytes.data, bytes.len, NULL, &err);
		bytes.data[i] ^= (uint8_t)(1U << i % 8);
		if (!back)
			continue;
		AUTO_BYTES struct pfz_bytes again = written(back);
		assert_memory_equal(again.data, bytes.data, bytes.len);
	}
}

TEST(padding_gives_padme_lengths)
{
	static const size_t rows[][2] = {
		{ 1, 10 },	{ 492, 512 },	    { 504, 512 },	  { 505, 544 },
		{ 9000, 9216 }, { 100000, 100352 }, { 1000000, 1015808 },
	};
	for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
		AUTO_BUF struct pfz_buf frames = { 0 };
		pfz_buf_repeat(&frames, 'x', rows[i][0]);
		pfz_zstd_pad(&frames);
		assert_int_equal(frames.len, rows[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_origin_and_flag_of_a_frame_comes_back),
		cmocka_unit_test(every_flag_of_a_thread_and_unit_of_an_event_comes_back),
		cmocka_unit_test(all_that_is_said_about_the_run_comes_back),
		cmocka_unit_test(weights_are_exact_whatever_the_common_period),
		cmocka_unit_test(paths_remarks_and_what_no_stack_reaches_stay_behind),
		cmocka_unit_test(the_order_of_insertion_does_not_change_the_bytes),
		cmocka_unit_test(the_deepest_stack_comes_back),
		cmocka_unit_test(
			a_cut_bundle_is_refused_and_a_flipped_bit_never_changes_the_profile),
		cmocka_unit_test(padding_gives_padme_lengths),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
