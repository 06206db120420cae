// The built-in sampler. It runs in the supervisor, and writes what `perf record -o -` would.
//
//   rings     running threads, through perf events
//   threads   blocked threads, from /proc; running ones through ptrace, if the first is refused
//   describe  what was there before either began
//   stream    the queue in front of the pipe
#ifndef PFZ_RECORD_SAMPLER_H
#define PFZ_RECORD_SAMPLER_H

#include "record/report.h"
#include "record/rings.h"
#include "record/threads.h"

// Set the first three, and leave the rest zero.
struct pfz_sampler {
	struct pfz_plan plan;
	struct pfz_family *family;
	struct pfz_stream *stream;

	struct pfz_rings rings;
	struct pfz_threads threads;
	uint64_t next_round; // or 0
	unsigned seed;
};

// Attaches, and writes the start of the stream. With `at_exec` the family is a command that has yet
// to be loaded. Fails with the report's `failure` set, and nothing written.
bool pfz_sampler_start(struct pfz_sampler *sampler, bool at_exec, struct pfz_record_report *report);
void pfz_sampler_fini(struct pfz_sampler *sampler);
// Whether it goes round the threads, and so must hear of new ones soon.
bool pfz_sampler_polls(const struct pfz_sampler *sampler);
// For after each scan of the family. False when memory runs out.
bool pfz_sampler_update(struct pfz_sampler *sampler);
// Readable when there is work; or -1.
int pfz_sampler_fd(const struct pfz_sampler *sampler);
// Does what is due, and returns when more will be.
uint64_t pfz_sampler_work(struct pfz_sampler *sampler);
// Takes the last samples, once no thread is `stopping`.
void pfz_sampler_finish(struct pfz_sampler *sampler, struct pfz_record_report *report);

#endif
