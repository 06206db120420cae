// The readers of other profilers' output.
#ifndef PFZ_IMPORT_FORMATS_H
#define PFZ_IMPORT_FORMATS_H

#include "import/reader.h"

pfz_sniffer pfz_folded_sniff, pfz_gperftools_sniff, pfz_oprofile_sniff, pfz_perf_report_sniff,
	pfz_perf_script_sniff, pfz_pprof_sniff, pfz_sample_sniff, pfz_xctrace_sniff;

pfz_reader pfz_folded_read, pfz_gperftools_read, pfz_oprofile_read, pfz_perf_report_read,
	pfz_perf_script_read, pfz_pprof_read, pfz_sample_read, pfz_xctrace_read;

#endif
