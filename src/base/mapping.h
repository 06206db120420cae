// A file in memory that may shrink under us without a crash: its lost pages read as zeros, and
// pfz_mapping_shrank() says so. A page of zeros follows the file, so any string in it ends.
//
// For that, the first mapping installs a SIGBUS handler, which passes on faults that are not its
// own.
#ifndef PFZ_BASE_MAPPING_H
#define PFZ_BASE_MAPPING_H

#include "base/util.h"

struct pfz_mapping {
	uint8_t *data;
	size_t len;
	struct pfz_guard *guard;
	bool copied; // it was read into memory instead
};

// The bytes are read-only. `fd` may be closed afterwards. False with errno set.
bool pfz_mapping_open(struct pfz_mapping *mapping, int fd, uint64_t size);
// A zeroed one is fine.
void pfz_mapping_close(struct pfz_mapping *mapping);
bool pfz_mapping_shrank(const struct pfz_mapping *mapping);
// Takes the whole pages between two offsets out of resident memory. They can still be read.
void pfz_mapping_release(const struct pfz_mapping *mapping, size_t from, size_t to);

#endif
