// The tables that addresses are looked up in, each against a model that is too plain to be wrong.
#include <sys/mman.h>

#include "base/mapping.h"
#include "engine/process/space.h"
#include "symbols/table.h"
#include "unit.h"

#define ADDRESSES 20000

static uint32_t next_random(uint64_t *seed, uint32_t below)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33) % below;
}

TEST(a_symbol_is_found_at_each_of_its_addresses_and_no_other)
{
	static uint32_t starts[ADDRESSES];
	uint64_t seed = 1;
	AUTO(pfz_symbols_fini) struct pfz_symbols table = { 0 };
	for (uint32_t end = ADDRESSES - 50; end > 50; end -= next_random(&seed, 3)) {
		uint32_t size = 1 + next_random(&seed, 20);
		end -= size;
		pfz_symbols_add_copy(&table, end, size, "f", 1);
		for (uint32_t i = 0; i < size; i++)
			starts[end + i] = end;
	}
	pfz_symbols_finish(&table);
	for (uint32_t address = 0; address < ADDRESSES; address++) {
		const struct pfz_symbol *symbol = pfz_symbols_find(&table, address);
		assert_int_equal(symbol ? symbol->address : 0, starts[address]);
	}
	assert_null(pfz_symbols_find(&table, UINT64_MAX));
}

TEST(aliases_are_chosen_as_perf_chooses)
{
	enum {
		WEAK = PFZ_SYMBOL_SIZED,
		LOCAL = WEAK | PFZ_SYMBOL_STRONG,
		GLOBAL = LOCAL | PFZ_SYMBOL_GLOBAL
	};
	static const struct pfz_symbol winners_and_losers[][2] = {
		{ { 0, "sized", 1, WEAK }, { 0, "label", 1, GLOBAL & ~PFZ_SYMBOL_SIZED } },
		{ { 0, "__strong", 1, LOCAL }, { 0, "weak", 1, WEAK } },
		{ { 0, "__global", 1, GLOBAL }, { 0, "local", 1, LOCAL } },
		{ { 0, "read", 1, GLOBAL }, { 0, "__libc_read", 1, GLOBAL } },
		{ { 0, "longer", 1, GLOBAL }, { 0, "short", 1, GLOBAL } },
	};
	for (size_t i = 0; i < 2 * PFZ_COUNT(winners_and_losers); i++) {
		const struct pfz_symbol *pair = winners_and_losers[i / 2];
		AUTO(pfz_symbols_fini) struct pfz_symbols table = { 0 };
		pfz_symbols_add(&table, pair[i % 2]);
		pfz_symbols_add(&table, pair[1 - i % 2]);
		pfz_symbols_finish(&table);
		assert_string_equal(pfz_symbols_find(&table, 0)->name, pair[0].name);
	}
}

static void assert_space(const struct perf_space *space, const uint64_t biases[256])
{
	for (uint64_t address = 0; address < 256; address++) {
		const struct perf_map *map = perf_space_find(space, address);
		assert_int_equal(map ? map->bias : 0, biases[address]);
	}
}

TEST(the_newest_map_wins_and_a_shared_space_never_changes)
{
	uint64_t seed = 2, biases[256] = { 0 }, before[256];
	struct perf_space *space = perf_space_new();
	for (uint64_t round = 1; round < 500; round++) {
		struct perf_space *held = perf_space_share(space);
		memcpy(before, biases, sizeof(before));
		uint64_t start = next_random(&seed, 200), end = start + next_random(&seed, 56);
		uint64_t bias = round % 4 ? round : 0;
		if (bias)
			perf_space_map(&space, (struct perf_map){ start, end, bias });
		else
			perf_space_cut(&space, start, end, false);
		while (start < end)
			biases[start++] = bias;
		assert_space(space, biases);
		assert_space(held, before);
		perf_space_drop(held);
	}
	perf_space_drop(space);
}

TEST(thousands_of_maps_agree_with_a_plain_array)
{
	enum {
		SIZE = 8192
	};
	static struct perf_map now[SIZE], before[SIZE]; // at each address; a bias of 0 is no map
	static struct pfz_object object;
	uint64_t seed = 3;
	struct perf_space *space = perf_space_new();
	for (uint64_t bias = 1; bias < 40000;) {
		struct perf_space *held = perf_space_share(space);
		memcpy(before, now, sizeof(now));
		for (unsigned i = 0; i < 1000; i++, bias++) {
			uint64_t start = next_random(&seed, SIZE),
				 size = 1 + next_random(&seed, bias % 1500 ? 3 : SIZE);
			struct perf_map map = { start, PFZ_MIN(start + size, SIZE),
						bias % 7 ? bias : 0, bias % 11 ? NULL : &object };
			bool keep_jit = !map.bias && bias % 2, changes = !keep_jit;
			if (map.bias)
				perf_space_map(&space, map);
			else
				perf_space_cut(&space, start, map.end, keep_jit);
			for (uint64_t at = start; at < map.end; at++)
				changes |= now[at].bias && now[at].object;
			for (uint64_t at = start; changes && at < map.end; at++)
				now[at] = map;
		}
		uint64_t end = 0;
		for (uint64_t at = 0; at < SIZE; at++) {
			const struct perf_map *map = perf_space_find(space, at),
					      *old = perf_space_find(held, at);
			assert_int_equal(map ? map->bias : 0, now[at].bias);
			assert_int_equal(old ? old->bias : 0, before[at].bias);
			end = map ? at + 1 : end;
		}
		assert_int_equal(perf_space_end(space), end);
		perf_space_drop(held);
	}
	perf_space_drop(space);
}

TEST(a_mapped_file_that_shrinks_reads_as_zeros_and_says_so)
{
	const size_t size = 1 << 20;
	AUTO_CLOSE int fd = memfd_create("file", MFD_CLOEXEC);
	AUTO(pfz_mapping_close) struct pfz_mapping mapping = { 0 };
	assert_int_equal(pwrite(fd, "x", 1, (off_t)size - 1), 1);
	assert_true(pfz_mapping_open(&mapping, fd, size));
	const volatile uint8_t *last = &mapping.data[size - 1];
	assert_int_equal(*last, 'x');
	assert_false(pfz_mapping_shrank(&mapping));
	assert_int_equal(ftruncate(fd, 1), 0);
	assert_int_equal(*last, 0);
	assert_true(pfz_mapping_shrank(&mapping));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_symbol_is_found_at_each_of_its_addresses_and_no_other),
		cmocka_unit_test(aliases_are_chosen_as_perf_chooses),
		cmocka_unit_test(the_newest_map_wins_and_a_shared_space_never_changes),
		cmocka_unit_test(thousands_of_maps_agree_with_a_plain_array),
		cmocka_unit_test(a_mapped_file_that_shrinks_reads_as_zeros_and_says_so),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
