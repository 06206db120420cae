#ifndef PFZ_CLI_HEAP_H
#define PFZ_CLI_HEAP_H

// A run is short, and faulting in fresh pages is a good part of it. This makes all threads share
// one heap that keeps what is freed, so that each stage reuses the pages of the one before.
void cli_prepare_heap(void);

#endif
