// Turning each thread's time into samples, so that the totals are true.
//
// The kernel counts how long a thread has run, and how long it has waited for a CPU. For the rest
// of its life it was blocked. Those counts give the weights, and snapshots only say where the time
// went. So a late look or a lost sample costs detail, and never time:
//
// - CPU time beyond that of the samples is written with a marker and no stack.
// - Time in the run queue goes under the code that lost the CPU, or the wait that had ended.
// - Blocked time goes under the next wait in which the thread is seen.
#ifndef PFZ_RECORD_ACCOUNTS_H
#define PFZ_RECORD_ACCOUNTS_H

#include "record/threads.h"

// A sample of a running thread, which takes over `stack`.
void pfz_account_sample(struct pfz_threads *threads, struct pfz_watched *thread,
			struct pfz_snapshot *stack, uint64_t weight);
// The thread got or lost a CPU.
void pfz_account_turn(struct pfz_watched *thread, enum pfz_turn turn, uint64_t time);
// The thread has run since its counts were last read, which ends any wait that it was in.
void pfz_account_counts(struct pfz_threads *threads, struct pfz_watched *thread,
			const struct pfz_schedule *counts, uint64_t now);
// The thread has made an exec, so its old stacks will soon mean nothing.
void pfz_account_exec(struct pfz_threads *threads, struct pfz_watched *thread, uint64_t time);
// Closes the accounts of the threads that have ended, or with `last` of all, and releases them.
// Then writes the CPU time that the family's last scan found and no thread explains.
void pfz_accounts_settle(struct pfz_threads *threads, bool last);

#endif
