// Makes an encrypted bundle with libpfz, under the strict policy.
//
//	cc example.c $(pkg-config --cflags --libs pfz) -o example
//	./example perf.data age1... safe.pfz
#include <inttypes.h>
#include <stdio.h>

#include <pfz/bundle.h>
#include <pfz/input.h>
#include <pfz/keys.h>
#include <pfz/output.h>
#include <pfz/redact.h>

static bool seal(const struct pfz_safe_profile *safe, const char *key, const char *path,
		 struct pfz_error *err)
{
	struct pfz_bytes plain = { 0 }, sealed = { 0 };
	struct pfz_recipients *recipients = pfz_recipients_new(err);
	bool ok = recipients && pfz_recipients_add(recipients, key, err) &&
		  pfz_bundle_write(safe, &plain, err) &&
		  pfz_bundle_encrypt(&plain, recipients, false, &sealed, err);
	struct pfz_output output = { path, PFZ_OUTPUT_BINARY, sealed.data, sealed.len };
	ok = ok && pfz_output_publish(&output, 1, NULL, err);
	pfz_bytes_fini(&sealed);
	pfz_bytes_fini(&plain);
	pfz_recipients_free(recipients);
	return ok;
}

struct tally {
	uint64_t samples;
	size_t deepest;
};

static bool count(void *context, const struct pfz_stack_info *stack, struct pfz_error *err)
{
	(void)err;
	struct tally *tally = context;
	tally->samples += stack->samples;
	if (stack->depth > tally->deepest)
		tally->deepest = stack->depth;
	return true;
}

int main(int argc, char **argv)
{
	if (argc != 4) {
		fprintf(stderr, "usage: example INPUT RECIPIENT OUTPUT\n");
		return 2;
	}
	struct pfz_error err = { 0 };
	struct pfz_policy_options strict = { .policy = "strict" };
	struct pfz_read_options reading = { 0 };
	struct pfz_policy *policy = pfz_policy_new(&strict, &err);
	struct pfz_profile *raw = policy ? pfz_read_file(argv[1], &reading, &err) : NULL;
	struct pfz_safe_profile *safe = raw ? pfz_redact(raw, policy, NULL, &err) : NULL;
	struct tally tally = { 0 };
	bool ok = safe && pfz_profile_walk(raw, count, &tally, &err) &&
		  seal(safe, argv[2], argv[3], &err);
	if (ok)
		printf("bundled %" PRIu64 " samples, up to %zu frames deep\n", tally.samples,
		       tally.deepest);
	else
		fprintf(stderr, "%s\n%s\n", err.text, err.hint);
	pfz_safe_profile_free(safe);
	pfz_profile_free(raw);
	pfz_policy_free(policy);
	return ok ? 0 : 1;
}
