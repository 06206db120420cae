// Recording: taking samples into a pipe, so that stack memory never reaches a file.
//
// recorder.c runs in the caller's process. It forks the supervisor (supervisor.c), which starts the
// command (children.c), follows the processes (family.c), and has either `perf record` (perf_run.c)
// or the built-in sampler take the samples. runtimes.c tells the user early of a runtime whose code
// will have no names. This header is the built-in sampler's. It writes what
// `perf record -o -` would, and its parts are:
//
//   rings, drain  perf events, which sample running threads and report each switch, fork and exit
//   threads       the table of threads, which the other parts share
//   waits         the rounds in which blocked threads are read through /proc
//   tracer        ptrace stops instead of perf events, if the user asks for them
//   python/       the frames of CPython, which are read in the same rounds
//   accounts      the weights, which add up to the time that the kernel counted
//   locks, deadlocks, stalls, spawns, growth
//                 the further events that say who is to blame
//   describe      the machine, names and code that were there before the kernel began to report
//   stream        the queue in front of the pipe
//   refusal       the one command that mends a lack of permission
//
// Unless the user asks for ptrace, no part stops, wakes or signals a recorded thread.
#ifndef PFZ_RECORD_SAMPLER_H
#define PFZ_RECORD_SAMPLER_H

#include "record/growth.h"
#include "record/locks.h"
#include "record/report.h"
#include "record/rings.h"
#include "record/tracer.h"

// Set the first four, and leave the rest zero.
struct pfz_sampler {
	struct pfz_plan plan;
	struct pfz_family *family;
	struct pfz_stream *stream;
	int notices; // a packet socket, for strings that the user should see at once

	struct pfz_rings rings;
	struct pfz_threads threads;
	struct pfz_tracer tracer;
	struct pfz_locks locks;
	struct pfz_growths growths;
	uint64_t next_round, next_pass, next_send;
};

// Attaches, and writes the start of the stream. Fails with the report's `failure` set, and nothing
// written.
bool pfz_sampler_start(struct pfz_sampler *sampler, const struct pfz_record_options *options,
		       struct pfz_record_report *report);
// For the moment before a command makes its exec, from which its time counts.
void pfz_sampler_start_command(struct pfz_sampler *sampler);
// Whether only a scan of the family can find a new thread.
bool pfz_sampler_needs_scans(const struct pfz_sampler *sampler);
// For after each scan of the family.
void pfz_sampler_update(struct pfz_sampler *sampler);
// Readable when there is work; or -1.
int pfz_sampler_fd(const struct pfz_sampler *sampler);
// Does what is due, and returns when more will be.
uint64_t pfz_sampler_work(struct pfz_sampler *sampler);
// Takes the last samples.
void pfz_sampler_finish(struct pfz_sampler *sampler, struct pfz_record_report *report);

#endif
