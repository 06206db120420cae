// Taking a lock that is held only briefly.
#ifndef PFZ_BASE_LOCK_H
#define PFZ_BASE_LOCK_H

#include <pthread.h>

#define PFZ_LOCK_TRIES 4000 // about 100 microseconds

// Going to sleep and being woken takes longer than such a wait, most of all in a virtual machine.
static inline void pfz_lock_soon(pthread_mutex_t *lock)
{
	for (int i = 0; i < PFZ_LOCK_TRIES; i++) {
		if (pthread_mutex_trylock(lock) == 0)
			return;
#if defined(__x86_64__) || defined(__i386__)
		__builtin_ia32_pause();
#endif
	}
	pthread_mutex_lock(lock);
}

#endif
