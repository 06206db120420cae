#include "bundle/strays.h"

#include <stdarg.h>
#include <stdio.h>

#define MOST_OF_A_KIND 1000

void pfz_strays_fini(struct pfz_strays *strays)
{
	for (size_t i = 0; i < PFZ_STRAY_KINDS; i++)
		pfz_intern_fini(&strays->texts[i]);
}

void pfz_stray(struct pfz_strays *strays, enum pfz_stray_kind kind, const char *fmt, ...)
{
	char text[300];
	va_list args;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	if (strays->texts[kind].items.len < MOST_OF_A_KIND)
		pfz_intern_add(&strays->texts[kind], text, strlen(text));
}
