// The numbers of the perf.data format. They are here, and not taken from the kernel's headers,
// because a recording may be newer than the machine that this was built on.
#ifndef PFZ_ENGINE_RECORDS_FORMAT_H
#define PFZ_ENGINE_RECORDS_FORMAT_H

#include "base/cursor.h"
#include "base/sampled.h"

enum perf_record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_LOST_SAMPLES = 13,
	RECORD_KSYMBOL = 17,
	RECORD_CALLCHAIN_DEFERRED = 22,
	// From here on perf wrote them itself, and they have no time.
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	// simpleperf's own, whose sizes go on in `misc`.
	RECORD_SIMPLEPERF = 32768,
	RECORD_KERNEL_SYMBOLS = 32769,
	RECORD_DSO = 32770,
	RECORD_SYMBOL = 32771,
	RECORD_SPLIT = 32772,
	RECORD_SPLIT_END = 32773,
	RECORD_EVENT_ID = 32774,
};

#define RECORD_HEADER_BYTES 8

enum perf_misc {
	MISC_MODE = 7,
	MISC_KERNEL = 1,
	MISC_USER = 2,
	MISC_GUEST_KERNEL = 4,
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_MADE_UP = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_BY_FILTER = 1 << 15,
};

enum perf_sample_field {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_BRANCH_STACK = 1 << 11,
	SAMPLE_REGS_USER = 1 << 12,
	SAMPLE_STACK_USER = 1 << 13,
	SAMPLE_IDENTIFIER = 1 << 16,
	SAMPLE_KNOWN_BITS = 25,
};

enum perf_read_field {
	READ_ENABLED = 1 << 0,
	READ_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
};

enum perf_branch_option {
	BRANCH_CALL_STACK = 1 << 11,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
};

enum perf_event_kind {
	TYPE_HARDWARE,
	TYPE_SOFTWARE,
	TYPE_TRACEPOINT,
	TYPE_CACHE,
	TYPE_RAW,
	TYPE_BREAKPOINT
};

enum perf_attr_flag { // bit numbers
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_FREQ = 10,
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_COMM_EXEC = 24,
	ATTR_USE_CLOCKID = 25,
	ATTR_WRITE_BACKWARD = 27,
	ATTR_DEFER_CALLCHAIN = 38,
};

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPUDESC = 8,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_E_MACHINE = 33,
	FEATURE_SIMPLEPERF_FILES = 128,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_SIMPLEPERF_FILES2 = 132,
	FEATURE_COUNT = 256,
};

// Words of a call chain from CONTEXT_FIRST up say whose addresses follow.
#define CONTEXT_FIRST ((uint64_t)-4095)
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_DEFERRED ((uint64_t)-640)

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;
	struct perf_chunk *chunk; // what keeps `body` in memory
	uint64_t
		offset; // in the file; for one that was compressed, of the record that held its end
};

#endif
