#include "age/age.h"
#include "age/bech32.h"
#include "age/identities.h"
#include "age/limits.h"
#include "age/recipients.h"
#include "unit.h"

// The key whose every byte is 0x42, as the specification spells it.
#define IDENTITY "AGE-SECRET-KEY-1GFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPQ4EGAEX"
#define RECIPIENT "age1zvkyg2lqzraa2lnjvqej32nkuu0ues2s82hzrye869xeexvn73equnujwj"
#define ZEROS_16 "AAAAAAAAAAAAAAAAAAAAAA"
#define ZEROS_32 "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
#define CHUNK ((size_t)65536)

static struct pfz_recipients *recipients;
static struct pfz_identities *identities;
static struct pfz_error err;

static int make_keys(void **state PFZ_UNUSED)
{
	recipients = pfz_recipients_new(&err);
	identities = pfz_identities_new(NULL, NULL, &err);
	return !pfz_recipients_add(recipients, RECIPIENT, &err) ||
	       !pfz_identities_add_text(identities, pfz_age_text(IDENTITY), "key", &err);
}

static int free_keys(void **state PFZ_UNUSED)
{
	pfz_recipients_free(recipients);
	pfz_identities_free(identities);
	return 0;
}

static struct pfz_buf sealed_bytes(size_t len, bool armor)
{
	AUTO_BUF struct pfz_buf plain = { 0 };
	struct pfz_buf sealed = { 0 };
	pfz_buf_repeat(&plain, 'p', len);
	assert_true(
		pfz_age_encrypt(pfz_age_bytes(plain.data, len), recipients, armor, &sealed, &err));
	return sealed;
}

// The length of the plaintext, or SIZE_MAX if the file is refused.
static size_t opened_length(const struct pfz_buf *file)
{
	AUTO_BUF struct pfz_buf plain = { 0 };
	bool opened =
		pfz_age_open(pfz_age_bytes(file->data, file->len), NULL, identities, &plain, &err);
	assert_int_equal(strspn(pfz_buf_text(&plain), "p"), plain.len);
	if (!opened)
		assert_int_equal(plain.len, 0);
	return opened ? plain.len : SIZE_MAX;
}

TEST(keys_are_spelled_as_in_the_specification)
{
	struct pfz_secret_key key;
	char text[sizeof(IDENTITY)];
	memset(key.scalar, 0x42, sizeof(key.scalar));
	pfz_secret_key_complete(&key);
	pfz_bech32_encode(text, PFZ_AGE_IDENTITY_PREFIX, key.scalar);
	assert_string_equal(text, IDENTITY);
	pfz_bech32_encode(text, PFZ_AGE_RECIPIENT_PREFIX, key.public.point);
	assert_string_equal(text, RECIPIENT);
}

TEST(no_typing_slip_in_a_public_key_passes)
{
	for (size_t at = 0; at < strlen(RECIPIENT); at++) {
		for (int slip = '!'; slip <= '~'; slip++) {
			char text[] = RECIPIENT;
			text[at] = (char)slip;
			assert_int_equal(pfz_recipients_add(recipients, text, &err),
					 slip == RECIPIENT[at]);
		}
	}
	assert_int_equal(pfz_recipients_count(recipients), 1);
}

TEST(a_key_that_would_protect_nothing_is_refused)
{
	char text[PFZ_RECIPIENT_SIZE];
	pfz_bech32_encode(text, PFZ_AGE_RECIPIENT_PREFIX, (uint8_t[PFZ_AGE_KEY_BYTES]){ 1 });
	assert_false(pfz_recipients_add(recipients, text, &err));
	assert_non_null(strstr(err.text, "not safe"));
}

TEST(every_length_around_a_line_or_a_chunk_comes_back)
{
	static const size_t starts[] = { 0, CHUNK - 25, 2 * CHUNK - 25 };
	for (size_t i = 0; i < PFZ_COUNT(starts); i++) {
		for (size_t len = starts[i]; len < starts[i] + 50; len++) {
			AUTO_BUF struct pfz_buf binary = sealed_bytes(len, false);
			AUTO_BUF struct pfz_buf armored = sealed_bytes(len, true);
			assert_int_equal(opened_length(&binary), len);
			assert_int_equal(opened_length(&armored), len);
		}
	}
}

static void check_damage_at(const struct pfz_buf *sound, size_t at, bool needed)
{
	AUTO_BUF struct pfz_buf copy = { 0 };
	pfz_buf_add(&copy, sound->data, sound->len);
	for (unsigned bit = 1; bit < 0x100; bit <<= 1) {
		copy.data[at] = (char)(sound->data[at] ^ bit);
		// After the END line, a visible character is just the text of the message.
		bool is_text = !needed && (uint8_t)copy.data[at] >= ' ';
		if (!is_text && opened_length(&copy) != SIZE_MAX)
			fail_msg("flipping 0x%x in byte %zu went unseen", bit, at);
	}
	pfz_buf_cut(&copy, at);
	if (needed && opened_length(&copy) != SIZE_MAX)
		fail_msg("the cut at byte %zu went unseen", at);
	pfz_buf_add(&copy, sound->data + at + 1, sound->len - at - 1);
	if (needed && opened_length(&copy) != SIZE_MAX)
		fail_msg("the loss of byte %zu went unseen", at);
}

TEST(a_flipped_or_missing_byte_anywhere_is_refused)
{
	AUTO_BUF struct pfz_buf binary = sealed_bytes(40, false), armored = sealed_bytes(40, true);
	for (size_t at = 0; at < binary.len; at++)
		check_damage_at(&binary, at, true);
	for (size_t at = 0; at < armored.len; at++) // the last line break is optional
		check_damage_at(&armored, at, at + 1 < armored.len);
}

TEST(sound_chunks_are_withheld_when_a_later_one_is_not)
{
	AUTO_BUF struct pfz_buf file = sealed_bytes(2 * CHUNK + 1, false);
	size_t last_chunk = file.len - 1 - PFZ_AGE_TAG_BYTES;
	for (size_t at = last_chunk - 2; at < file.len; at++)
		check_damage_at(&file, at, true);
}

static void expect_limit(struct pfz_buf *header, const char *limit)
{
	pfz_buf_puts(header, "--- " ZEROS_32 "\n");
	assert_int_equal(opened_length(header), SIZE_MAX);
	assert_int_equal(err.code, PFZ_LIMIT);
	assert_non_null(strstr(err.text, limit));
	pfz_buf_cut(header, strlen(PFZ_AGE_MAGIC "v1\n"));
}

TEST(a_header_past_a_limit_is_refused_by_name)
{
	AUTO_BUF struct pfz_buf header = { 0 };
	pfz_buf_puts(&header, PFZ_AGE_MAGIC "v1\n-> scrypt " ZEROS_16 " 21\n" ZEROS_32 "\n");
	expect_limit(&header, "limit of 20");
	for (unsigned i = 0; i <= PFZ_AGE_MAX_RECIPIENTS; i++)
		pfz_buf_puts(&header, "-> X25519 " ZEROS_32 "\n" ZEROS_32 "\n");
	expect_limit(&header, "limit of 1024 recipients");
	pfz_buf_puts(&header, "-> ");
	pfz_buf_repeat(&header, 'x', PFZ_AGE_MAX_HEADER);
	expect_limit(&header, "limit of 2 MiB");
}

TEST(as_many_recipients_as_may_be_written_can_be_read)
{
	struct pfz_recipients *many = pfz_recipients_new(&err);
	struct pfz_secret_key key = { 0 };
	char text[PFZ_RECIPIENT_SIZE];
	for (uint32_t i = 0; i <= PFZ_AGE_MAX_RECIPIENTS; i++) {
		memcpy(key.scalar + 8, &i, sizeof(i));
		pfz_secret_key_complete(&key);
		pfz_bech32_encode(text, PFZ_AGE_RECIPIENT_PREFIX, key.public.point);
		bool ours = i == PFZ_AGE_MAX_RECIPIENTS - 1;
		assert_int_equal(pfz_recipients_add(many, ours ? RECIPIENT : text, &err),
				 i < PFZ_AGE_MAX_RECIPIENTS);
	}
	assert_int_equal(err.code, PFZ_LIMIT);
	AUTO_BUF struct pfz_buf file = { 0 };
	assert_true(pfz_age_encrypt(pfz_age_text("ppp"), many, false, &file, &err));
	assert_int_equal(opened_length(&file), 3);
	pfz_recipients_free(many);
}

TEST(a_passphrase_and_keys_do_not_mix)
{
	assert_false(pfz_recipients_set_passphrase(recipients, "words", &err));
	struct pfz_recipients *other = pfz_recipients_new(&err);
	AUTO_BUF struct pfz_buf file = { 0 };
	assert_false(pfz_age_encrypt(pfz_age_text("p"), other, false, &file, &err));
	assert_true(pfz_recipients_set_passphrase(other, "words", &err));
	assert_false(pfz_recipients_add(other, RECIPIENT, &err));
	assert_int_equal(err.code, PFZ_USAGE);
	pfz_recipients_free(other);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_are_spelled_as_in_the_specification),
		cmocka_unit_test(no_typing_slip_in_a_public_key_passes),
		cmocka_unit_test(a_key_that_would_protect_nothing_is_refused),
		cmocka_unit_test(every_length_around_a_line_or_a_chunk_comes_back),
		cmocka_unit_test(a_flipped_or_missing_byte_anywhere_is_refused),
		cmocka_unit_test(sound_chunks_are_withheld_when_a_later_one_is_not),
		cmocka_unit_test(a_header_past_a_limit_is_refused_by_name),
		cmocka_unit_test(as_many_recipients_as_may_be_written_can_be_read),
		cmocka_unit_test(a_passphrase_and_keys_do_not_mix),
	};
	return cmocka_run_group_tests(tests, make_keys, free_keys);
}
