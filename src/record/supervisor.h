// The process that takes the samples, or has perf take them. It outlives a recorder that is killed,
// and adopts the command's orphans, so nothing is left behind; and the recorder's own process keeps
// its signals and children to itself.
#ifndef PFZ_RECORD_SUPERVISOR_H
#define PFZ_RECORD_SUPERVISOR_H

#include "record/plan.h"
#include "record/report.h"

struct pfz_supervision {
	const struct pfz_record_options *options;
	const struct pfz_plan *plan;
	unsigned extras; // of enum pfz_perf_extra
	int stream; // for the records. It ends when all else has, so JIT maps are whole by then.
	// A socket. The supervisor sends a byte once samples are being taken, and a byte in answer
	// lets the command run. The end of its input ends the recording.
	int control;
	struct pfz_record_report *report;
};

// For a child of fork() in which every signal is blocked.
_Noreturn void pfz_supervise(const struct pfz_supervision *task);

#endif
