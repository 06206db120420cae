// The importers: readers of other profilers' files.
//
// Each has a sniffer and a reader, as reader.h describes, and a row in the table of input/input.c.
// Names are another profiler's choice, so all of them enter the profile through imported.h, which
// drops addresses and gives each its origin. The readers of text share text.h. Those whose files
// hold bare addresses have the engine name them, through engine/resolve.h.
#ifndef PFZ_IMPORT_FORMATS_H
#define PFZ_IMPORT_FORMATS_H

#include "import/reader.h"

pfz_sniffer pfz_folded_sniff, pfz_gperftools_sniff, pfz_oprofile_sniff, pfz_perf_report_sniff,
	pfz_perf_script_sniff, pfz_pprof_sniff, pfz_sample_sniff, pfz_xctrace_sniff,
	pfz_bpftrace_sniff, pfz_chrome_trace_sniff, pfz_cpuprofile_sniff, pfz_heap_sniff,
	pfz_jfr_sniff;

pfz_reader pfz_folded_read, pfz_gperftools_read, pfz_oprofile_read, pfz_perf_report_read,
	pfz_perf_script_read, pfz_pprof_read, pfz_sample_read, pfz_xctrace_read, pfz_bpftrace_read,
	pfz_heap_read, pfz_jfr_read, pfz_v8_read;

#endif
