// Counting the threads and processes that are started: by their program, and by who started them.
//
// An ordinary user gets no stack at a fork. But code that starts a child mostly waits for it next,
// or reads from it, so the stack of that wait stands for the code that started it.
#ifndef PFZ_RECORD_SPAWNS_H
#define PFZ_RECORD_SPAWNS_H

#include "record/threads.h"

// `creator` may be NULL.
void pfz_spawn_note(struct pfz_threads *threads, struct pfz_watched *creator,
		    struct pfz_watched *child);
// For each new wait in which a thread is seen.
void pfz_spawn_see_wait(struct pfz_threads *threads, struct pfz_watched *thread);
// For the thread's end, when it is known which program it ran.
void pfz_spawn_close(struct pfz_threads *threads, struct pfz_watched *thread);

#endif
