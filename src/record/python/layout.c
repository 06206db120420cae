#include "record/python/layout.h"

#define CANDIDATE 0xc	    // the release level from which a version's layout is settled
#define FORK_FIX 0x030b0200 // before this, a forked child keeps its parent's thread id
#define FREE_THREADED 16    // in the published table
#define MAX_OFFSET (1 << 20)

static const struct pfz_py_layout layouts[] = {
	{ .minor = 10,
	  .links = { 32, 0, 8, 352 },
	  .thread = { .pthread = 176, .c_frame = 48, .frame = 24 },
	  .frame = { 24, 32, 96, 108 },
	  .code = { 36, 40, 104, 112, 120, 48 },
	  .ascii_data = 48,
	  .wide_data = 72,
	  .returns = { 83, 83, 83 } },
	{ .minor = 11,
	  .links = { 40, 0, 16, 360 },
	  .thread = { .pthread = 152, .id = 160, .c_frame = 56, .frame = 8 },
	  .frame = { 48, 32, 56, 68 },
	  .code = { 48, 72, 112, 120, 136, 184 },
	  .ascii_data = 48,
	  .wide_data = 72,
	  .returns = { 83, 75, 83 } },
	{ .minor = 12,
	  .links = { 40, 0, 72, 384 },
	  .thread = { .pthread = 136, .id = 144, .c_frame = 56, .frame = 0 },
	  .frame = { 8, 0, 56, 70 },
	  .code = { 48, 68, 112, 120, 136, 192 },
	  .ascii_data = 40,
	  .wide_data = 56,
	  .returns = { 83, 75, 121 } },
	{ .minor = 13,
	  .published = { 40, 64, 72, 112 },
	  .thread = { .pthread = 152, .id = 160, .frame = 72 },
	  .frame = { 8, 0, 56, 70 },
	  .code = { 48, 68, 112, 120, 136, 200 },
	  .ascii_data = 40,
	  .wide_data = 56,
	  .returns = { 36, 35, 103 } },
	{ .minor = 14,
	  .published = { 40, 64, 72, 120 },
	  .thread = { .pthread = 152, .id = 160, .frame = 72 },
	  .frame = { 8, 0, 56, 74 },
	  .code = { 48, 68, 112, 120, 136, 208 },
	  .ascii_data = 40,
	  .wide_data = 56,
	  .returns = { 35, 34, 35 } },
};

// A build without the GIL has larger objects, which the rows above do not describe.
static bool read_published(struct pfz_py_target *target)
{
	uint8_t table[128];
	if (!pfz_py_read(target, target->runtime, table, sizeof(table)) ||
	    memcmp(table, "xdebugpy", 8) != 0 || pfz_py_word(table, FREE_THREADED))
		return false;
	const struct pfz_py_links *at = &target->layout.published;
	uint64_t first = pfz_py_word(table, at->first_interpreter),
		 next = pfz_py_word(table, at->next_interpreter),
		 thread = pfz_py_word(table, at->first_thread), gil = pfz_py_word(table, at->gil);
	target->layout.links = (struct pfz_py_links){ (uint32_t)first, (uint32_t)next,
						      (uint32_t)thread, (uint32_t)gil };
	return (first | next | thread | gil) < MAX_OFFSET;
}

bool pfz_py_choose_layout(struct pfz_py_target *target, uint32_t version)
{
	for (size_t i = 0; i < sizeof(layouts) / sizeof(*layouts); i++) {
		if (version >> 16 != (3 << 8 | layouts[i].minor) || (version >> 4 & 15) < CANDIDATE)
			continue;
		target->layout = layouts[i];
		if (version < FORK_FIX)
			target->layout.thread.id = 0;
		return !layouts[i].published.first_interpreter || read_published(target);
	}
	return false;
}
