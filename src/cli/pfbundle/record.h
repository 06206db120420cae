// pfbundle --record, from its options to the profile.
#ifndef PFZ_CLI_PFBUNDLE_RECORD_H
#define PFZ_CLI_PFBUNDLE_RECORD_H

#include <pfz/input.h>
#include <pfz/redact.h>

// Each option's value as it was typed, or NULL.
struct cli_record_request {
	const char *pid, *service, *duration, *frequency, *call_graph, *event;
	bool wall, perfmap, ptrace;
	const char *const *command; // the words after --, ended by NULL
	const char *output;	    // where the bundle goes, so that the command keeps out of it
};

// Fails with PFZ_USAGE if the request makes no sense. Call it before anything asks for a
// passphrase.
bool cli_record_check(const struct cli_record_request *request, struct pfz_error *err);

// Records until the target ends, the duration passes, or a signal arrives. Says
// when recording has begun, and how the command ended. Call it once keys, policy and output path
// have been checked. NULL with `err` set.
struct pfz_profile *cli_record(const struct cli_record_request *request,
			       const struct pfz_policy *policy,
			       const struct pfz_read_options *reading, struct pfz_error *err);
// For when all else is done. It waits for a command that has outlasted the recording, because a
// terminal, a container or sudo would end the command together with this program.
void cli_record_end(void);

#endif
