#include "base/json_load.h"

#include <pthread.h>

#include "base/util.h"

static void *allocate(size_t size)
{
	return pfz_require_memory(malloc(size));
}

// A program that links this library may have chosen jansson's allocator already.
static void choose_allocator(void)
{
	json_malloc_t chosen;
	json_get_alloc_funcs(&chosen, NULL);
	if (chosen == malloc)
		json_set_alloc_funcs(allocate, free);
}

json_t *pfz_json_load(const void *text, size_t len, size_t flags, json_error_t *fault)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, choose_allocator);
	return json_loadb(text, len, flags, fault);
}
