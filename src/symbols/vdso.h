// The image of the vDSO, which has no file, and for which many recordings give no build-id.
#ifndef PFZ_SYMBOLS_VDSO_H
#define PFZ_SYMBOLS_VDSO_H

#include "symbols/locate.h"

// For where perf's cache has none by build-id: this process's own, if it is the same build or of
// the same kernel release; or else the only one under --symfs that was built for that version.
// `machine` is as in an ELF header, or 0. Gives NULL where there is none.
struct pfz_elf *pfz_locate_vdso(struct pfz_locator *locator, const struct pfz_wanted *wanted,
				const char *release, uint16_t machine);

#endif
