// Telling a script's anonymous functions apart without saying where they are.
//
// In a bundle each has a tag after its name: "(anonymous) #9c41d2e07a55". The tag is a keyed hash
// of the function's location, so it shows only which frames are one function. It starts with a mark
// of the key, for tags made with different keys cannot be compared.
#ifndef PFZ_PROFILE_ANONYMOUS_H
#define PFZ_PROFILE_ANONYMOUS_H

#include "base/span.h"

#define PFZ_ANONYMOUS "(anonymous)"
#define PFZ_TAG_START " #"
#define PFZ_TAG_KEY_DIGITS 4
#define PFZ_TAG_LOCATION_DIGITS 8
#define PFZ_TAG_BYTES (sizeof(PFZ_TAG_START) - 1 + PFZ_TAG_KEY_DIGITS + PFZ_TAG_LOCATION_DIGITS)

// Python qualifies a lambda by the function around it, if there is one. C# makes up names for
// lambdas, local functions and async methods, of which no more than a class may be an identifier.
static inline bool pfz_is_anonymous(struct span name)
{
	return span_starts(name, PFZ_ANONYMOUS) || span_starts(name, "<lambda>") ||
	       span_starts(name, "<genexpr>") || span_ends(name, "+") || span_ends(name, "::") ||
	       span_ends(name, "+::MoveNext");
}

// The tag that ends `name`, from PFZ_TAG_START on; or NULL.
static inline const char *pfz_anonymous_tag(const char *name)
{
	if (strlen(name) < PFZ_TAG_BYTES)
		return NULL;
	const char *tag = name + strlen(name) - PFZ_TAG_BYTES,
		   *digits = tag + strlen(PFZ_TAG_START);
	return pfz_starts_with(tag, PFZ_TAG_START) && !digits[strspn(digits, "0123456789abcdef")] &&
			       pfz_is_anonymous(span_between(name, tag))
		       ? tag
		       : NULL;
}

#endif
