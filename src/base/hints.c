#include "base/hints.h"

#include "base/limits.h"

#define QUOTED(text) #text
#define NUMBER(macro) QUOTED(macro)

const char *pfz_wording(enum pfz_reason reason)
{
	static const char *const table[] = {
#define WORDS(reason, words) [reason] = (words),
#include "base/hints.def"
	};
	return table[reason];
}
