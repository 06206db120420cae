#ifndef PFZ_CLI_HEAP_H
#define PFZ_CLI_HEAP_H

// A run is short, and faulting in its heap page by page takes a tenth of it. So the first part of
// the heap is one stretch of huge pages, which all threads and all but the largest blocks share.
void cli_prepare_heap(void);

#endif
