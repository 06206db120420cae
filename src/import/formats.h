// The importers: readers of other profilers' files.
//
// Each has a sniffer and a reader, as reader.h describes, and a row in the table of input/input.c.
// The larger readers have a folder each. They share these parts:
//
//   imported    puts names into the profile, with their origins and without addresses
//   text        reads lines, and accounts for those that a reader does not understand
//   frame_text  takes one frame apart, as BPF tools and folded stacks spell it
//   stack_text  finds where the frames of "root;caller;leaf" end
//   locations   finds a source file and line in a text
//   perf_text   the header and the event names of perf's two kinds of text
//   tasks       holds samples back until it is known which programs the input shows
//   vetting     removes the names that a false frame may have taken from data
//
// The readers of thread dumps have an overview of their own, in dumps/dumps.h.
//
// A reader whose files hold bare addresses has the engine name them, through engine/resolve.h.
#ifndef PFZ_IMPORT_FORMATS_H
#define PFZ_IMPORT_FORMATS_H

#include "import/reader.h"

pfz_sniffer pfz_folded_sniff, pfz_gperftools_sniff, pfz_oprofile_sniff, pfz_perf_report_sniff,
	pfz_perf_script_sniff, pfz_pprof_sniff, pfz_sample_sniff, pfz_xctrace_sniff,
	pfz_bpftrace_sniff, pfz_chrome_trace_sniff, pfz_cpuprofile_sniff, pfz_heap_sniff,
	pfz_jfr_sniff, pfz_thread_dump_sniff, pfz_java_json_sniff;

pfz_reader pfz_folded_read, pfz_gperftools_read, pfz_oprofile_read, pfz_perf_report_read,
	pfz_perf_script_read, pfz_pprof_read, pfz_sample_read, pfz_xctrace_read, pfz_bpftrace_read,
	pfz_heap_read, pfz_jfr_read, pfz_v8_read, pfz_thread_dump_read, pfz_java_json_read;

#endif
