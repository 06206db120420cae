// More files open at once than a process may have maps.
#include <sys/mman.h>

#include "base/mapping.h"
#include "unit.h"

#define FILES 34000

static void each_reads_as_the_file(void **state PFZ_UNUSED)
{
	static struct pfz_mapping all[FILES];
	AUTO_CLOSE int fd = memfd_create("text", 0);
	assert_int_equal(write(fd, "text", 4), 4);
	for (size_t i = 0; i < FILES; i++)
		assert_true(pfz_mapping_open(&all[i], fd, 4));
	for (size_t i = 0; i < FILES; i += 100) {
		assert_string_equal((const char *)all[i].data, "text");
		assert_false(pfz_mapping_shrank(&all[i]));
	}
	for (size_t i = 0; i < FILES; i++)
		pfz_mapping_close(&all[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_reads_as_the_file) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
