// Having `perf record` take the samples, for the events and stacks that the built-in sampler lacks.
#ifndef PFZ_RECORD_PERF_RUN_H
#define PFZ_RECORD_PERF_RUN_H

#include "record/family.h"
#include "record/report.h"

// With `pid` 0 and `messages` -1 there is no perf, and all but the first function do nothing.
struct pfz_perf_run {
	pid_t pid;
	int gate;     // the input of perf's cat; closing it ends the recording
	int messages; // perf's standard error
};

// False with one of the errors in the task's report set.
bool pfz_perf_run_start(struct pfz_perf_run *perf, const struct pfz_supervision *task,
			const struct pfz_family *family);
// Takes in what perf has said. True when that shows that it has just begun to sample.
bool pfz_perf_run_hear(struct pfz_perf_run *perf, struct pfz_record_report *report);
void pfz_perf_run_stop(const struct pfz_perf_run *perf, struct pfz_record_report *report);
void pfz_perf_run_kill(const struct pfz_perf_run *perf, struct pfz_record_report *report);
// Whether it wrote all that it had.
bool pfz_perf_run_ended_well(const struct pfz_record_report *report);

#endif
