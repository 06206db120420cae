// What passes between the recorder and the supervisor, other than the samples.
#ifndef PFZ_RECORD_REPORT_H
#define PFZ_RECORD_REPORT_H

#include "record/plan.h"

// What the supervisor and its children leave for the recorder, in memory that they share.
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
	bool complete; // the supervisor saw the recording through
};

// What the recorder sends on the control socket, as one byte. A value below these is a signal from
// the user, which ends the recording and is passed on to the command.
enum pfz_order {
	PFZ_ORDER_GO = 250, // the command may run
	PFZ_ORDER_STOP,	    // end the recording
	PFZ_ORDER_CLEAN_UP, // the stream has been read, and so have the files that it names
};

struct pfz_supervision {
	const struct pfz_record_options *options;
	const struct pfz_plan *plan;
	unsigned extras; // of enum pfz_perf_extra
	int stream;	 // for the records. It ends last, so that JIT maps are whole by then.
	// A packet socket. The supervisor sends each notice for the user as a string, and an empty
	// string once samples are being taken. It shuts its side when the report is complete.
	int control;
	struct pfz_record_report *report;
};

#endif
