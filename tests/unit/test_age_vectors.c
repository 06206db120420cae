// The conformance vectors of age (C2SP CCTV), against the strict layers of src/age.
#include <dirent.h>
#include <sodium.h>
#include <stdio.h>
#include <zlib.h>

#include "age/armor.h"
#include "age/envelope.h"
#include "age/identities.h"
#include "base/source.h"
#include "unit.h"

#define VECTORS "../shared/data/age"
#define CLASSICAL_VECTORS 124
#define MAX_VECTOR ((size_t)32 << 20)

struct vector {
	struct cursor expect, payload_hash, passphrase;
	bool armored, compressed, post_quantum;
	struct pfz_identities *identities;
	struct cursor file;
};

static bool give_passphrase(void *context, const char *key_file PFZ_UNUSED,
			    char passphrase[PFZ_PASSPHRASE_SIZE], struct pfz_error *err PFZ_UNUSED)
{
	const struct cursor *text = context;
	snprintf(passphrase, PFZ_PASSPHRASE_SIZE, "%.*s", (int)text->len, text->base);
	return true;
}

static void parse_vector(struct cursor text, struct vector *vector)
{
	struct pfz_error err;
	vector->passphrase = pfz_age_text("");
	vector->identities = pfz_identities_new(give_passphrase, &vector->passphrase, &err);
	assert_non_null(vector->identities);
	for (struct cursor line; (line = pfz_age_until(&text, '\n')).len;) {
		struct cursor key = pfz_age_until(&line, ':');
		struct cursor value = cursor_slice(line, line.pos + 1, cursor_left(&line) - 1);
		if (pfz_age_is(key, "expect"))
			vector->expect = value;
		if (pfz_age_is(key, "payload"))
			vector->payload_hash = value;
		if (pfz_age_is(key, "passphrase"))
			vector->passphrase = value;
		if (pfz_age_is(key, "identity"))
			assert_true(
				pfz_identities_add_text(vector->identities, value, "key", &err));
		vector->armored |= pfz_age_is(key, "armored");
		vector->compressed |= pfz_age_is(key, "compressed");
		vector->post_quantum |= pfz_age_skip(&value, "AGE-SECRET-KEY-PQ-");
	}
	vector->file = cursor_split(&text, cursor_left(&text));
}

// What became of the file, in the words of the vectors.
static const char *outcome_of(const struct vector *vector, struct pfz_buf *plain)
{
	struct pfz_error err;
	struct cursor file = vector->file;
	AUTO_BUF struct pfz_buf inflated = { 0 }, binary = { 0 };
	if (vector->compressed) {
		uLongf len = MAX_VECTOR;
		Bytef *room = (Bytef *)pfz_buf_room(&inflated, len);
		assert_int_equal(uncompress(room, &len, file.base, file.len), Z_OK);
		file = pfz_age_bytes(room, len);
	}
	if (vector->armored) {
		if (!pfz_armor_decode(file, &binary, &err))
			return "armor failure";
		file = pfz_age_bytes(binary.data, binary.len);
	}
	if (pfz_envelope_decrypt(file, NULL, pfz_identities_unwrap, vector->identities, plain,
				 &err))
		return "success";
	if (strstr(err.text, "MAC"))
		return "HMAC failure";
	if (strstr(err.text, "encryption header"))
		return "header failure";
	return strstr(err.text, "encrypted data") ? "payload failure" : "no match";
}

static void check_vector(const char *name, const struct vector *vector)
{
	AUTO_BUF struct pfz_buf plain = { 0 };
	const char *outcome = outcome_of(vector, &plain);
	if (!pfz_age_is(vector->expect, outcome))
		fail_msg("%s: %s", name, outcome);
	if (strcmp(outcome, "success") != 0) {
		assert_int_equal(plain.len, 0);
		return;
	}
	uint8_t hash[crypto_hash_sha256_BYTES];
	char hex[2 * sizeof(hash) + 1];
	crypto_hash_sha256(hash, (const uint8_t *)plain.data, plain.len);
	if (!pfz_age_is(vector->payload_hash, sodium_bin2hex(hex, sizeof(hex), hash, sizeof(hash))))
		fail_msg("%s: wrong plaintext", name);
}

// Returns whether the vector is one for us.
static bool run_vector(const char *name)
{
	struct pfz_error err;
	AUTO_BUF struct pfz_buf path = { 0 }, text = { 0 };
	AUTO_SOURCE struct pfz_source source = { 0 };
	pfz_buf_printf(&path, VECTORS "/%s", name);
	assert_true(pfz_source_open(&source, path.data, &err));
	assert_true(pfz_source_read_all(&source, MAX_VECTOR, &text, &err));
	struct vector vector = { 0 };
	parse_vector(pfz_age_bytes(text.data, text.len), &vector);
	if (!vector.post_quantum)
		check_vector(name, &vector);
	pfz_identities_free(vector.identities);
	return !vector.post_quantum;
}

TEST(every_classical_vector_ends_as_stated)
{
	DIR *folder = opendir(VECTORS);
	if (!folder) {
		print_message(VECTORS " is absent\n");
		skip();
		return;
	}
	size_t count = 0;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (!strchr(entry->d_name, '.'))
			count += run_vector(entry->d_name);
	closedir(folder);
	assert_int_equal(count, CLASSICAL_VECTORS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_classical_vector_ends_as_stated),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
