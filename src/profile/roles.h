// What well-known functions and libraries do, as far as their names tell.
//
// The findings and --no-idle need to know whose code a frame is, and what sort of call it is. This
// is the one table of such knowledge. It lists the functions of system libraries and language
// runtimes, and a few words that programmers everywhere use, such as "sleep" and "loop".
#ifndef PFZ_PROFILE_ROLES_H
#define PFZ_PROFILE_ROLES_H

#include "base/regex.h"
#include "profile/profile.h"

// Whose code a frame is.
enum pfz_role {
	PFZ_ROLE_MARKER,
	PFZ_ROLE_HELPER,  // the kernel, libc and their like, which only do what they are asked
	PFZ_ROLE_RUNTIME, // a language's standard library, interpreter or virtual machine
	PFZ_ROLE_LIBRARY, // any other shared library of the system
	PFZ_ROLE_OWN,	  // the program's own code
	PFZ_ROLE_UNNAMED, // the program's own code or a library's, without a name
};

// What a function's name says about it. A function can have several traits.
enum pfz_trait {
	PFZ_TRAIT_HELPER,
	PFZ_TRAIT_RUNTIME,
	PFZ_TRAIT_GLUE, // it starts a thread, runs a loop or passes a call on
	PFZ_TRAIT_ENTERS_KERNEL,
	PFZ_TRAIT_ALLOCATES, // or frees, or collects garbage
	PFZ_TRAIT_COPIES,
	PFZ_TRAIT_THROWS,
	PFZ_TRAIT_TAKES_LOCK,
	PFZ_TRAIT_TAKES_SCRIPT_LOCK, // Python builds its conditions and joins on the same call
	PFZ_TRAIT_AWAITS_SIGNAL,     // from another thread: a condition, a semaphore or a join
	PFZ_TRAIT_AWAITS_EVENT,	     // on any of many files, a new connection, or a key
	PFZ_TRAIT_AWAITS_REPLY,	     // a client's call to a server
	PFZ_TRAIT_AWAITS_COMMAND,
	PFZ_TRAIT_POLLS,
	PFZ_TRAIT_SLEEPS,
	PFZ_TRAIT_USES_SOCKET,
	PFZ_TRAIT_USES_DISK,
	PFZ_TRAIT_READS,
	PFZ_TRAIT_WRITES,
	// The rest are common words in the names of a program's own functions.
	PFZ_TRAIT_WRAPS_WAIT,
	PFZ_TRAIT_SEEKS_WORK,
	PFZ_TRAIT_SEEKS_RESOURCE,
	PFZ_TRAIT_COUNT,
};

// The answers for one profile. Each is worked out when it is first asked for.
struct pfz_roles {
	const struct pfz_profile *profile;
	struct pfz_regex *patterns[PFZ_TRAIT_COUNT];
	struct pfz_known_traits {
		uint32_t asked, held; // a bit for each trait
		uint8_t role;
		bool has_role;
	} * frames;
	uint8_t *modules; // the role of each module's code
};

#define AUTO_ROLES AUTO(pfz_roles_fini)

struct pfz_roles pfz_roles_of(const struct pfz_profile *profile);
void pfz_roles_fini(struct pfz_roles *roles);
enum pfz_role pfz_frame_role(struct pfz_roles *roles, uint32_t frame);
bool pfz_frame_has(struct pfz_roles *roles, uint32_t frame, enum pfz_trait trait);
// Those of the traits in `wanted` that the frame has, with a bit for each.
uint32_t pfz_frame_traits(struct pfz_roles *roles, uint32_t frame, uint32_t wanted);

#endif
