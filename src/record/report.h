// What the supervisor and its children leave for the recorder, in memory that they share.
#ifndef PFZ_RECORD_REPORT_H
#define PFZ_RECORD_REPORT_H

#include <pfz/record.h>

struct pfz_record_report {
	// Each is an errno, or 0.
	int system_error;	       // a pipe, a process or memory could not be had
	int command_error, perf_error; // from exec
	struct pfz_error failure;      // of the built-in sampler, unless its code is PFZ_OK

	bool began;	      // samples were being taken
	bool perf_stopped;    // it was told to end, or made to
	bool perf_killed;     // because nothing more was wanted of it
	int perf_status;      // as from waitpid()
	char perf_said[4096]; // the start of its standard error, and a NUL
	struct pfz_record_result result;
	bool complete; // the supervisor saw it all through
};

#endif
