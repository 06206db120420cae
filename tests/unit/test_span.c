#include "base/span.h"
#include "unit.h"

TEST(numbers_are_whole_words_that_fit)
{
	static const struct {
		const char *text;
		bool decimal, real;
		double value;
	} rows[] = {
		{ "0", true, true, 0 },
		{ "12.5", false, true, 12.5 },
		{ "12,5", false, true, 12.5 },
		{ ".5", false, true, 0.5 },
		{ "1.5e+03", false, true, 1500 },
		{ "18446744073709551616", false, true, 0x1p64 },
		{ "" },
		{ "." },
		{ "-1" },
		{ "1e" },
		{ "1e999" },
		{ "12a" },
	};
	for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
		double value = 0;
		bool decimal = span_decimal(span_of(rows[i].text), &(uint64_t){ 0 });
		bool real = span_real(span_of(rows[i].text), &value);
		if (decimal != rows[i].decimal || real != rows[i].real ||
		    (real &&
		     (value < rows[i].value * 0.999999 || value > rows[i].value * 1.000001)))
			fail_msg("'%s': decimal=%d, real=%d, value=%g", rows[i].text, decimal, real,
				 value);
	}
}

TEST(the_last_group_is_balanced_and_a_word_of_its_own)
{
	static const struct {
		const char *text, *left, *inside;
	} rows[] = {
		{ "f (/a b/x (deleted))", "f", "/a b/x (deleted)" },
		{ "f(int) (m)", "f(int)", "m" },
		{ "(m)", "", "m" },
		{ "f(int)", "f(int)", "" },
		{ "f m)", "f m)", "" },
	};
	for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
		struct span text = span_of(rows[i].text), inside = span_of("");
		span_drop_group(&text, &inside);
		if (!span_is(text, rows[i].left) || !span_is(inside, rows[i].inside))
			fail_msg("'%s'", rows[i].text);
	}
}

TEST(a_search_stays_inside_its_span)
{
	const char *line = "a (/b) (/c)";
	assert_ptr_equal(span_find(span_of(line), " (/"), line + 1);
	assert_ptr_equal(span_find(span_after(span_of(line), 2), " (/"), line + 6);
	assert_null(span_find((struct span){ line, 3 }, " (/"));
	assert_null(span_find((struct span){ line, 0 }, "a"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_whole_words_that_fit),
		cmocka_unit_test(the_last_group_is_balanced_and_a_word_of_its_own),
		cmocka_unit_test(a_search_stays_inside_its_span),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
