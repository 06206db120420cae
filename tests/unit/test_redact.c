// Properties of redaction over seeded random profiles, judged by the bytes of their bundles.
#include <pfz/bundle.h>
#include <pfz/redact.h>

#include <stdio.h>

#include "bundle/compress.h"
#include "profile/module.h"
#include "redact/gate.h"
#include "unit.h"
#include "unjudged.h"

#define SEEDS 18
#define SAMPLES 60
#define DEEPEST 9
#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct {
	const char *name, *path;
	enum pfz_origin origin;
	uint32_t module_flags;
} places[] = {
	{ "main", "/opt/demo/app", PFZ_ORIGIN_SYMBOL, PFZ_MODULE_PROGRAM },
	{ "work(int)", "/opt/demo/app", PFZ_ORIGIN_SYMBOL, PFZ_MODULE_PROGRAM },
	{ "work(long)", "/opt/demo/app", PFZ_ORIGIN_SYMBOL, PFZ_MODULE_PROGRAM },
	{ "spell<(char)67, T>::run()", "/opt/demo/app", PFZ_ORIGIN_SYMBOL, PFZ_MODULE_PROGRAM },
	{ "malloc", "/usr/lib/libc.so.6", PFZ_ORIGIN_SYMBOL },
	{ "", "/usr/lib/libc.so.6", PFZ_ORIGIN_UNNAMED },
	{ "acme::Order::place()", "/opt/acme/libacme.so", PFZ_ORIGIN_SYMBOL },
	{ "", "/opt/acme/libacme.so", PFZ_ORIGIN_UNNAMED },
	{ "plug", "/tmp/plug.so", PFZ_ORIGIN_SYMBOL },
	{ "", "/tmp/plug.so", PFZ_ORIGIN_UNNAMED },
	{ "sys_read", "[kernel.kallsyms]", PFZ_ORIGIN_KERNEL },
	{ "vfs_read", "[kernel.kallsyms]", PFZ_ORIGIN_KERNEL },
	{ "bpf_prog_0123456789abcdef_filter", "[bpf]", PFZ_ORIGIN_BPF },
	{ "JS:*fib /srv/a.js:1:1", "[jit]", PFZ_ORIGIN_JIT },
	{ "RegExp:a+", "[jit]", PFZ_ORIGIN_JIT },
	{ "py::run:/srv/a.py", "", PFZ_ORIGIN_IMPORTED },
	{ "get (/srv/b.py:3)", "", PFZ_ORIGIN_IMPORTED },
	{ PFZ_MARK_UNKNOWN, "", PFZ_ORIGIN_MARKER },
};
static const char *const programs[] = { "app", "helper", "sshd" };
static const char *const threads[] = { "app", "pool-1", "pool-2", "io", "peer 192.0.2.1" };
static const char *const events[] = { "cycles:u", "probe_app:login", "probe_app:logout" };

static char key_path[] = "/tmp/pfz-key-XXXXXX";

static const struct pfz_policy_options policies[] = {
	{ .policy = "strict", .processes = LIST("^(app|helper)$") },
	{ .policy = "default" },
	{ .policy = "internal" },
	{ .settings = LIST("min-samples=4", "recursion=collapse", "system-wide=all") },
	{ .rules = LIST("pseudonym module ^libacme", "fold function ^malloc$",
			"hide function ^plug$", "drop function ^vfs_", "drop thread ^io$") },
	{ .policy = "internal",
	  .rules = LIST("keep function ^main$", "pseudonym function .", "pseudonym thread ^pool",
			"pseudonym program ^app$", "fold program ^sshd$") },
};

static uint32_t pick(uint64_t *state, size_t count)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((*state >> 33) % count);
}

static uint32_t random_frame(struct pfz_profile *profile, uint64_t *state, size_t variety)
{
	uint32_t at = pick(state, variety);
	uint32_t module = pfz_profile_module_at(profile, places[at].path, "0123456789abcdef",
						places[at].module_flags);
	return places[at].origin == PFZ_ORIGIN_UNNAMED
		       ? pfz_profile_unnamed(profile, module, 0x1000 + pick(state, 2))
		       : pfz_profile_named(profile, places[at].name, module, places[at].origin);
}

// Few distinct weights, so that threads and events often tie.
static void add_sample(struct pfz_profile *profile, uint64_t seed, uint64_t index)
{
	uint64_t state = seed << 32 | index * 7919;
	pick(&state, 1);
	uint32_t program = pick(&state, PFZ_COUNT(programs));
	struct pfz_thread thread = { pfz_profile_string(profile, programs[program]),
				     pfz_profile_string(
					     profile, threads[pick(&state, PFZ_COUNT(threads))]) };
	if (seed % 2)
		thread.flags = program ? PFZ_THREAD_BYSTANDER : PFZ_THREAD_COMMAND;
	struct pfz_event event = { .name = pfz_profile_string(profile,
							      events[index % PFZ_COUNT(events)]),
				   .weighted = true,
				   .rate = 999 };
	struct pfz_stack stack = { .event = pfz_profile_event(profile, event),
				   .thread = pfz_profile_thread(profile, thread),
				   .samples = seed % 3 ? 1 : 1 + pick(&state, 4),
				   .weight = seed % 3 ? 10 : 1 + pick(&state, 1000) };
	for (uint32_t depth = 0, end = pick(&state, DEEPEST); depth < end; depth++)
		stack.node = pfz_profile_node(
			profile, stack.node,
			random_frame(profile, &state, depth < 2 ? 3 : PFZ_COUNT(places)));
	pfz_profile_count(profile, stack);
}

// The same samples for one seed, in an order that `stride` decides.
static struct pfz_profile *random_profile(uint64_t seed, uint64_t stride)
{
	struct pfz_profile *profile = pfz_profile_new();
	for (uint64_t i = 1; i <= SAMPLES; i++)
		add_sample(profile, seed, i * stride % SAMPLES);
	profile->about.duration_ns = 1234567 * seed;
	return profile;
}

static struct pfz_safe_profile *redact(const struct pfz_profile *raw,
				       struct pfz_policy_options options)
{
	struct pfz_error err;
	options.pseudonym_key = key_path;
	struct pfz_policy *policy = pfz_policy_new(&options, &err);
	struct pfz_safe_profile *safe = policy ? pfz_redact(raw, policy, NULL, &err) : NULL;
	pfz_policy_free(policy);
	if (!safe)
		fail_msg("%s", err.text);
	return safe;
}

static struct pfz_bytes bundle_of(const struct pfz_profile *raw, struct pfz_policy_options options)
{
	struct pfz_error err;
	struct pfz_bytes bytes = { 0 };
	struct pfz_safe_profile *safe = redact(raw, options);
	assert_true(pfz_bundle_write(safe, &bytes, &err));
	pfz_safe_profile_free(safe);
	return bytes;
}

static struct pfz_profile *through_bundle(const struct pfz_profile *raw,
					  struct pfz_policy_options options)
{
	struct pfz_error err;
	AUTO(pfz_bytes_fini) struct pfz_bytes bytes = bundle_of(raw, options);
	struct pfz_profile *read = pfz_bundle_read(bytes.data, bytes.len, NULL, &err);
	if (!read)
		fail_msg("%s", err.text);
	return read;
}

static bool same_bundle(const struct pfz_profile *left, const struct pfz_profile *right,
			struct pfz_policy_options options)
{
	AUTO(pfz_bytes_fini) struct pfz_bytes first = bundle_of(left, options);
	AUTO(pfz_bytes_fini) struct pfz_bytes second = bundle_of(right, options);
	return first.len == second.len && memcmp(first.data, second.data, first.len) == 0;
}

static bool has_twin(const struct pfz_profile *profile, const struct pfz_event *event)
{
	for (size_t i = 0; i < profile->events.len; i++)
		if (profile->events.at[i].samples == event->samples &&
		    (profile->events.at[i].weight == event->weight ||
		     !profile->events.at[i].weighted))
			return true;
	return false;
}

static bool keeps_totals(uint64_t seed, struct pfz_policy_options options)
{
	AUTO_PROFILE struct pfz_profile *raw = random_profile(seed, 1);
	AUTO_PROFILE struct pfz_profile *read = through_bundle(raw, options);
	bool ok = read->events.len == raw->events.len &&
		  pfz_profile_samples(read) == pfz_profile_samples(raw);
	for (size_t i = 0; i < raw->events.len; i++)
		ok &= has_twin(read, &raw->events.at[i]);
	return ok;
}

static bool is_idempotent(uint64_t seed, struct pfz_policy_options options)
{
	AUTO_PROFILE struct pfz_profile *raw = random_profile(seed, 1);
	AUTO_PROFILE struct pfz_profile *once = through_bundle(raw, options);
	return same_bundle(raw, once, options);
}

static bool ignores_order(uint64_t seed, struct pfz_policy_options options)
{
	AUTO_PROFILE struct pfz_profile *raw = random_profile(seed, 1);
	AUTO_PROFILE struct pfz_profile *shuffled = random_profile(seed, seed % 2 ? 23 : 59);
	return same_bundle(raw, shuffled, options);
}

// The loosest policy finds nothing in a bundle that was not there.
static bool brings_nothing_back(uint64_t seed, struct pfz_policy_options options)
{
	AUTO_PROFILE struct pfz_profile *raw = random_profile(seed, 1);
	AUTO_PROFILE struct pfz_profile *tight = through_bundle(raw, options);
	AUTO_PROFILE struct pfz_profile *loose =
		through_bundle(tight, (struct pfz_policy_options){ .policy = "internal" });
	bool ok = loose->stacks.len == tight->stacks.len;
	for (uint32_t i = 0; i < loose->strings.items.len; i++) {
		const char *text = pfz_text(loose, i);
		ok &= i == loose->about.policy ||
		      pfz_intern_find(&tight->strings, text, strlen(text)) != PFZ_NONE;
	}
	return ok;
}

// Not even in a table that the bundle writer would pass over.
static bool holds_only_what_leaves(uint64_t seed, struct pfz_policy_options options)
{
	AUTO_PROFILE struct pfz_profile *raw = random_profile(seed, 1);
	AUTO_PROFILE struct pfz_profile *read = through_bundle(raw, options);
	struct pfz_safe_profile *safe = redact(raw, options);
	bool ok = safe->frames.len == read->frames.len && safe->modules.len == read->modules.len &&
		  safe->threads.len == read->threads.len;
	pfz_safe_profile_free(safe);
	return ok;
}

#define SECRET "hunter2"

// A path, a URL or an address: no policy lets such a thing out, wherever it stands.
static uint32_t private_text(struct pfz_profile *profile, uint64_t *state, const char *before)
{
	static const char *const forms[] = { "/home/" SECRET "/x", "https://" SECRET ".example/",
					     SECRET "@example.org", "/srv/" SECRET "/lib.so" };
	char text[128];
	snprintf(text, sizeof(text), "%s%s", before, forms[pick(state, PFZ_COUNT(forms))]);
	return pfz_profile_string(profile, text);
}

static uint32_t planted_frame(struct pfz_profile *profile, uint64_t *state)
{
	struct pfz_module module = { private_text(profile, state, "lib "),
				     pfz_profile_string(profile, "/" SECRET "/lib"),
				     pfz_profile_string(profile, SECRET), pick(state, 256) };
	struct pfz_frame frame = { .name = private_text(profile, state, "f ") };
	frame.alias = private_text(profile, state, "g ");
	frame.module = pfz_profile_module(profile, module);
	frame.origin = pick(state, PFZ_ORIGIN_COUNT);
	frame.flags = pick(state, 4);
	frame.start = 0x7f00005ec2e7;
	return pfz_profile_frame(profile, frame);
}

// Every field that can hold text holds the secret, whatever its flags claim.
static struct pfz_profile *planted_profile(uint64_t seed)
{
	struct pfz_profile *profile = random_profile(seed, 1);
	for (uint64_t i = 0, state = seed; i < SAMPLES; i++) {
		struct pfz_thread thread = { i % 2 ? pfz_profile_string(profile, "app")
						   : private_text(profile, &state, "run ") };
		thread.name = private_text(profile, &state, "for ");
		thread.flags = pick(&state, 16) * PFZ_THREAD_KERNEL;
		struct pfz_event event = { .name = private_text(profile, &state, "probe:at ") };
		event.generic = pfz_profile_string(profile, SECRET);
		struct pfz_stack stack = { pfz_profile_event(profile, event),
					   pfz_profile_thread(profile, thread), .samples = 9 };
		for (uint32_t depth = 1 + pick(&state, 3); depth; depth--)
			stack.node = pfz_profile_node(profile, stack.node,
						      planted_frame(profile, &state));
		pfz_profile_count(profile, stack);
	}
	profile->about.arch = profile->about.policy = pfz_profile_string(profile, SECRET);
	profile->about.kernel_release = private_text(profile, &seed, "6.1 ");
	profile->about.cpu_model = private_text(profile, &seed, "CPU ");
	pfz_profile_private_word(profile, "x" SECRET, strlen(SECRET) + 1);
	pfz_profile_warn(profile, SECRET);
	return profile;
}

static bool holds_secret(const struct pfz_bytes *bundle)
{
	AUTO_BUF struct pfz_buf tar = { 0 };
	assert_true(pfz_zstd_decompress(cursor_of(bundle->data, bundle->len, false), true, &tar,
					&(struct pfz_error){ 0 }));
	return memmem(tar.data, tar.len, SECRET, strlen(SECRET)) ||
	       memmem(tar.data, tar.len, "5ec2e7", 6);
}

static bool keeps_secrets(uint64_t seed, struct pfz_policy_options options)
{
	AUTO_PROFILE struct pfz_profile *raw = planted_profile(seed);
	AUTO(pfz_bytes_fini) struct pfz_bytes bytes = bundle_of(raw, options);
	return !holds_secret(&bytes);
}

static void for_all(bool (*holds)(uint64_t, struct pfz_policy_options))
{
	for (size_t policy = 0; policy < PFZ_COUNT(policies); policy++)
		for (unsigned seed = 1; seed <= SEEDS; seed++)
			if (!holds(seed, policies[policy]))
				fail_msg("policy %zu, seed %u", policy, seed);
}

TEST(every_policy_keeps_totals)
{
	for_all(keeps_totals);
}

TEST(redacting_twice_changes_nothing_more)
{
	for_all(is_idempotent);
}

TEST(sample_order_does_not_change_the_bytes)
{
	for_all(ignores_order);
}

TEST(loosening_brings_nothing_back)
{
	for_all(brings_nothing_back);
}

TEST(a_safe_profile_holds_only_what_leaves)
{
	for_all(holds_only_what_leaves);
}

TEST(no_field_carries_a_secret_out)
{
	for_all(keeps_secrets);
}

// The control: a redactor that copies is stopped by the gate, and seen by the search without it.
TEST(a_redactor_that_copies_is_caught)
{
	struct pfz_error err;
	AUTO_PROFILE struct pfz_profile *raw = planted_profile(1);
	AUTO(pfz_bytes_fini) struct pfz_bytes copy = { 0 };
	assert_null(pfz_gate_seal(&(struct pfz_redactor){ .to = raw }, &err));
	assert_non_null(strstr(err.text, "unjudged"));
	assert_true(write_unjudged(raw, &copy, &err));
	assert_true(holds_secret(&copy));
}

TEST(tightening_gives_what_the_recording_would)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		AUTO_PROFILE struct pfz_profile *raw = random_profile(seed, 1);
		AUTO_PROFILE struct pfz_profile *loose =
			through_bundle(raw, (struct pfz_policy_options){ .policy = "internal" });
		// What was removed on the way may be told in other words.
		raw->about.removed = loose->about.removed = UINT64_MAX;
		if (!same_bundle(raw, loose, policies[0]))
			fail_msg("seed %u", seed);
	}
}

TEST(a_site_can_forbid_ptrace_and_interpreter_frames)
{
	struct pfz_error err;
	char path[] = "/tmp/pfz-site-XXXXXX";
	AUTO_CLOSE int fd = mkstemp(path);
	const struct pfz_policy_options asked = { .settings = LIST("ptrace=allowed",
								   "interpreter-frames=read") };
	struct pfz_policy *policy = pfz_policy_new(&asked, &err);
	assert_true(pfz_policy_allows_ptrace(policy) &&
		    pfz_policy_allows_interpreter_frames(policy));
	pfz_policy_free(policy);
	assert_true(dprintf(fd, "ptrace = forbidden\ninterpreter-frames = forbidden\n") > 0);
	setenv("PFZ_SITE_POLICY", path, 1);
	policy = pfz_policy_new(&asked, &err);
	unsetenv("PFZ_SITE_POLICY");
	unlink(path);
	assert_false(pfz_policy_allows_ptrace(policy) ||
		     pfz_policy_allows_interpreter_frames(policy));
	pfz_policy_free(policy);
}

static int make_key(void **state PFZ_UNUSED)
{
	AUTO_CLOSE int fd = mkstemp(key_path);
	return fd >= 0 && dprintf(fd, "a key for tests, and for nothing else\n") > 0 ? 0 : -1;
}

static int remove_key(void **state PFZ_UNUSED)
{
	return unlink(key_path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_policy_keeps_totals),
		cmocka_unit_test(a_site_can_forbid_ptrace_and_interpreter_frames),
		cmocka_unit_test(redacting_twice_changes_nothing_more),
		cmocka_unit_test(sample_order_does_not_change_the_bytes),
		cmocka_unit_test(loosening_brings_nothing_back),
		cmocka_unit_test(a_safe_profile_holds_only_what_leaves),
		cmocka_unit_test(no_field_carries_a_secret_out),
		cmocka_unit_test(a_redactor_that_copies_is_caught),
		cmocka_unit_test(tightening_gives_what_the_recording_would),
	};
	return cmocka_run_group_tests(tests, make_key, remove_key);
}
