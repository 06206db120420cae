// The limits that every profile obeys, whatever it was read from. A refusal names its limit.
#ifndef PFZ_BASE_LIMITS_H
#define PFZ_BASE_LIMITS_H

#include <stddef.h>
#include <stdint.h>

#define PFZ_MAX_NAMES (2U << 20)	       // distinct strings; frames; modules
#define PFZ_MAX_NAME_LENGTH (1U << 20)	       // bytes in one name
#define PFZ_MAX_NAME_BYTES ((size_t)256 << 20) // bytes in all names
#define PFZ_MAX_NODES (16U << 20)	       // nodes of the call tree
#define PFZ_MAX_STACKS (6U << 20)	       // distinct (event, thread, stack) entries
#define PFZ_MAX_DEPTH 65536U		       // frames in one stack
#define PFZ_MAX_THREADS (1U << 20)	       // distinct (program, thread name) pairs
#define PFZ_MAX_EVENTS 4096U		       // distinct events
#define PFZ_MAX_TOTAL ((uint64_t)INT64_MAX)    // one event's samples, or its weight
#define PFZ_MAX_LINE ((size_t)16 << 20)	       // bytes in a line of text
#define PFZ_MAX_INFLATED ((size_t)256 << 20)   // decompressed bytes that are held whole

// A compressed ELF section may grow to the larger of these. Honest ones of some size grow about
// fivefold.
#define PFZ_SECTION_FREE_MIB 64
#define PFZ_SECTION_RATIO 100

#endif
