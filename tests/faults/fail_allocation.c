// For LD_PRELOAD: makes allocation number $FAIL_ALLOCATION fail, counting from 1. With 0 none
// fails, and the number that were made is printed at exit.
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static atomic_long made;
static long doomed = -1; // until the libraries have started, which cannot report a failure

__attribute__((constructor)) static void start(void)
{
	const char *number = getenv("FAIL_ALLOCATION");
	doomed = number ? strtol(number, NULL, 10) : -1;
}

__attribute__((destructor)) static void finish(void)
{
	if (doomed == 0)
		fprintf(stderr, "allocations: %ld\n", (long)made);
}

static bool fails(const void *caller)
{
	if (doomed < 0 || ++made != doomed)
		return false;
	Dl_info place;
	if (dladdr(caller, &place))
		fprintf(stderr, "failed an allocation of %s\n", place.dli_fname);
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(ptr, size);
}
