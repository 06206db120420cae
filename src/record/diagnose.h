// Making sense of a recording that failed.
#ifndef PFZ_RECORD_DIAGNOSE_H
#define PFZ_RECORD_DIAGNOSE_H

#include "record/report.h"

// Of `extras`, the one that perf may have refused to start for; or 0 if no other try would help.
unsigned pfz_record_blame(const struct pfz_record_report *report, unsigned extras);

// Whether all went well. `report` is of a supervisor that has ended.
bool pfz_record_check(const struct pfz_record_report *report, const char *program,
		      struct pfz_error *err);

// Sets `err` for a recording that never began. `program` is the command's first word, or NULL.
void pfz_record_explain(const struct pfz_record_report *report, const char *program,
			const char *event, struct pfz_error *err);

#endif
