#include "record/futex.h"

#include <linux/futex.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/hash.h"
#include "record/proc.h"

#define LOCK_PI2 13		// FUTEX_LOCK_PI2, which older headers lack
#define CONTENDED 2		// a mutex's word while someone waits for it
#define WRITE_PHASE 3		// either word of glibc's read-write lock, behind a writer
#define RUST_WAITERS (3U << 30) // in the word of Rust's read-write lock
#define MAX_TID (1U << 22)
#define MAX_SMALL 65535 // a count of threads, or a mutex's flags

// Where each sort has its owner, in words from the one that is waited on.
enum {
	MUTEX_OWNER = 2,
	WRITER_OWNER = 3,
	READER_OWNER = 4,
	WORDS = 5,
};

static bool read_words(pid_t tid, uint64_t address, uint32_t words[WORDS])
{
	memset(words, 0, WORDS * sizeof(*words));
	return pfz_proc_memory(tid, address, words, WORDS * sizeof(*words)) > 0;
}

// glibc's mutex goes on with a count of recursions, the owner, and then its kind and its number of
// users in either order. Any other lock with that value is followed by data of any kind.
static bool looks_like_mutex(const uint32_t words[WORDS])
{
	return words[1] <= MAX_SMALL && words[MUTEX_OWNER] && words[MUTEX_OWNER] < MAX_TID &&
	       words[3] <= MAX_SMALL && words[4] <= MAX_SMALL && (words[3] || words[4]);
}

// glibc's semaphore goes on with its number of waiters, and a flag for sharing.
static bool looks_like_semaphore(const uint32_t words[WORDS], bool shared)
{
	return words[1] && words[1] <= MAX_SMALL && words[2] == (shared ? FUTEX_PRIVATE_FLAG : 0);
}

static enum pfz_lock_sort sort_of_futex(unsigned operation, uint32_t expected, bool shared,
					const uint32_t words[WORDS])
{
	if (operation == FUTEX_LOCK_PI || operation == LOCK_PI2)
		return PFZ_LOCK_ID_IN_WORD;
	if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
		return PFZ_LOCK_NONE;
	uint32_t id = expected & FUTEX_TID_MASK;
	if (expected == CONTENDED)
		return PFZ_LOCK_MUTEX;
	// A reader's word is followed by the writers' word, and that by two of padding.
	if (expected == WRITE_PHASE && !words[1] && !words[2] && words[WRITER_OWNER])
		return PFZ_LOCK_WRITER;
	if (expected == WRITE_PHASE && words[1] && words[1] <= WRITE_PHASE && !words[2] &&
	    !words[3])
		return PFZ_LOCK_READER;
	if (!expected)
		return looks_like_semaphore(words, shared) ? PFZ_LOCK_SEMAPHORE : PFZ_LOCK_NONE;
	if (expected == UINT32_MAX) // a parked thread of Rust
		return PFZ_LOCK_NONE;
	if ((expected & FUTEX_WAITERS) && shared && id < MAX_TID)
		return PFZ_LOCK_ID_IN_WORD;
	if (expected & RUST_WAITERS)
		return PFZ_LOCK_PLAIN;
	// The kernel clears the word that holds a thread's id when the thread ends.
	return shared && expected < MAX_TID ? PFZ_LOCK_JOIN : PFZ_LOCK_NONE;
}

static struct pfz_awaited identify_futex(const struct pfz_call *call, pid_t pid, pid_t tid)
{
	struct pfz_awaited lock = { .address = call->arguments[0],
				    .shared = !(call->arguments[1] & FUTEX_PRIVATE_FLAG),
				    .timed = call->arguments[3] != 0 };
	uint32_t words[WORDS];
	if (read_words(tid, lock.address, words))
		lock.sort = sort_of_futex((unsigned)call->arguments[1] & FUTEX_CMD_MASK,
					  (uint32_t)call->arguments[2], lock.shared, words);
	// Processes that share a lock usually have it at one address, for they were forked.
	lock.key = lock.address ^ (lock.shared ? 0 : pfz_hash_u64((uint64_t)pid));
	return lock;
}

// The file is known by its mount and inode. Asking /proc for those cannot hang, as stat() can.
static uint64_t key_of_file(pid_t tid, int file)
{
	char text[256];
	AUTO_CLOSE int fd = pfz_proc_open("%d/fdinfo/%d", tid, file);
	const char *mount = pfz_proc_read(fd, text, sizeof(text)) ? strstr(text, "mnt_id:") : NULL;
	const char *inode = mount ? strstr(mount, "\nino:") : NULL;
	return inode ? pfz_hash_bytes(mount, (size_t)(inode - mount) + 1 + strcspn(inode + 1, "\n"))
		     : 0;
}

struct pfz_awaited pfz_lock_identify(const struct pfz_call *call, pid_t pid, pid_t tid)
{
	struct pfz_awaited lock = { .shared = true };
	switch (pfz_call_lock(call)) {
	case PFZ_CALL_FUTEX:
		return identify_futex(call, pid, tid);
	case PFZ_CALL_FILE_LOCK:
		lock.key = key_of_file(tid, (int)call->arguments[0]);
		lock.sort = lock.key ? PFZ_LOCK_PLAIN : PFZ_LOCK_NONE;
		break;
	case PFZ_CALL_SEMAPHORE:
		lock.key = pfz_hash_u64(call->arguments[0] + 1);
		lock.sort = PFZ_LOCK_SEMAPHORE;
		break;
	case PFZ_CALL_OTHER:
		break;
	}
	return lock;
}

pid_t pfz_lock_owner(const struct pfz_awaited *lock, pid_t tid)
{
	uint32_t words[WORDS];
	if (lock->sort >= PFZ_LOCK_PLAIN || !read_words(tid, lock->address, words))
		return PFZ_NO_OWNER;
	// A mutex that does not show its waiters has been released since they went to sleep.
	if (lock->sort == PFZ_LOCK_MUTEX)
		return words[0] != CONTENDED	 ? 0
		       : looks_like_mutex(words) ? (pid_t)words[MUTEX_OWNER]
						 : PFZ_NO_OWNER;
	if (lock->sort == PFZ_LOCK_READER || lock->sort == PFZ_LOCK_WRITER)
		return (pid_t)words[lock->sort == PFZ_LOCK_READER ? READER_OWNER : WRITER_OWNER];
	return (pid_t)(words[0] & FUTEX_TID_MASK);
}
