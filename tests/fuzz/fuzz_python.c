// Any bytes as the memory of a process that runs CPython, and as a file of Python source. The
// process does not exist, so it has no files, and no name of it may be accepted.
#include "fuzz.h"
#include "record/python/exports.h"
#include "record/python/frames.h"

#define BASE 0x10000
#define MAX_THREADS 4
#define MAX_LOOKUPS 64

static struct span memory;

static ssize_t read_memory(pid_t tid PFZ_UNUSED, uint64_t address, void *into, size_t len)
{
	if (address - BASE >= memory.len)
		return -1;
	len = PFZ_MIN(len, memory.len - (size_t)(address - BASE));
	memcpy(into, memory.at + (address - BASE), len);
	return (ssize_t)len;
}

// The runtime is at the start of the memory, and the types are the numbers 1 to 3.
static void read_as(unsigned minor)
{
	struct pfz_py_process process = {
		.target = { read_memory, .runtime = BASE, .code_type = 1, .string_type = 2,
			    .bytes_type = 3 },
		.binary = "",
	};
	if (!pfz_py_choose_layout(&process.target, 0x030009f0 | minor << 16))
		return;
	AUTO(pfz_py_codes_fini) struct pfz_py_codes codes = { 0 };
	AUTO_VEC struct pfz_py_states states = { 0 };
	AUTO_VEC struct pfz_py_reading reading = { 0 };
	pfz_py_list_states(&process.target, &states);
	for (size_t i = 0; i < 2 * PFZ_MIN(states.all.len, MAX_THREADS); i++) {
		pfz_py_read_frames(&codes, &process, &states.all.at[i / 2], i % 2, &reading);
		for (size_t j = 0; j < reading.frames.len; j++)
			if (reading.frames.at[j] >> 1 != PFZ_PY_UNPROVEN)
				abort();
	}
}

static void scan_as_source(void)
{
	AUTO(pfz_py_source_fini) struct pfz_py_source source = { 0 };
	AUTO_BUF struct pfz_buf qualified = { 0 };
	pfz_py_source_scan(&source, memory);
	for (size_t i = 1; i < PFZ_MIN(source.definitions.len, MAX_LOOKUPS); i++) {
		const struct pfz_py_definition *it = &source.definitions.at[i];
		const char *name = source.names.data + it->name;
		if (*name && (!span_find(memory, name) ||
			      pfz_py_source_find(&source, name, it->first_line) != it))
			abort();
		pfz_py_source_qualify(&source, it, name, &qualified);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	memory = (struct span){ (const char *)data, size };
	pfz_py_recognise(&(struct pfz_py_target){ read_memory }, &(uint64_t){ BASE }, 1);
	for (unsigned minor = 10; minor <= 14; minor++)
		read_as(minor);
	scan_as_source();
	return 0;
}
