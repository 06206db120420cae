// A source gives all of its bytes, or an error.
#include <sys/mman.h>
#include <zstd.h>

#include "base/lines.h"
#include "unit.h"

#define SIZE ((size_t)1 << 20)

TEST(a_text_file_that_shrinks_is_an_error)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_buf_repeat(&text, '\n', SIZE);
	for (size_t left = SIZE / 2; left <= SIZE; left += SIZE / 2) {
		AUTO_CLOSE int fd = memfd_create("text", 0);
		assert_int_equal(pwrite(fd, text.data, text.len, 0), SIZE);
		AUTO_SOURCE struct pfz_source source = { 0 };
		pfz_source_from_fd(&source, fd, "text");
		AUTO_LINES struct pfz_lines lines = { .source = &source };
		struct pfz_error err = { 0 };
		assert_true(pfz_lines_next(&lines, &err));
		assert_int_equal(ftruncate(fd, (off_t)left), 0);
		while (pfz_lines_next(&lines, &err))
			continue;
		assert_int_equal(lines.failed, left < SIZE);
		assert_int_equal(strstr(err.text, "shrank") != NULL, left < SIZE);
	}
}

TEST(damage_after_the_place_where_a_reader_stops_is_found)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	char packed[1024];
	pfz_buf_repeat(&text, 'a', SIZE);
	size_t len = ZSTD_compress(packed, sizeof(packed), text.data, text.len, 1);
	for (size_t cut = 0; cut < 2; cut++) {
		AUTO_SOURCE struct pfz_source source = { 0 };
		struct pfz_error err;
		pfz_source_from_memory(&source, packed, len - cut, "packed");
		assert_true(pfz_source_unwrap(&source, &err));
		assert_int_equal(pfz_source_verify(&source, &err), !cut);
	}
}

TEST(utf16_keeps_pairs_wherever_a_chunk_ends)
{
	for (size_t lead = (128 << 10) / 2 - 3; lead <= (128 << 10) / 2; lead++) {
		AUTO_BUF struct pfz_buf text = { 0 };
		pfz_buf_puts(&text, "\xff\xfe");
		for (size_t i = 0; i < lead; i++)
			pfz_buf_add(&text, "a", 2);
		pfz_buf_add(&text, "\x3d\xd8\x00\xde\xac\x20\x3d\xd8", 8);
		AUTO_CLOSE int fd = memfd_create("text", 0);
		assert_int_equal(pwrite(fd, text.data, text.len, 0), text.len);
		AUTO_SOURCE struct pfz_source source = { 0 };
		pfz_source_from_fd(&source, fd, "text");
		AUTO_LINES struct pfz_lines lines = { .source = &source };
		assert_true(pfz_lines_next(&lines, &(struct pfz_error){ 0 }));
		assert_string_equal(lines.text + lead, "\U0001f600\u20ac");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_text_file_that_shrinks_is_an_error),
		cmocka_unit_test(damage_after_the_place_where_a_reader_stops_is_found),
		cmocka_unit_test(utf16_keeps_pairs_wherever_a_chunk_ends),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
