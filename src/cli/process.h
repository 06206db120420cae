// The state of the process itself.
#ifndef PFZ_CLI_PROCESS_H
#define PFZ_CLI_PROCESS_H

// Turns core dumps off, makes a closed pipe end the program quietly and a file-size limit an
// ordinary error, fills any closed standard descriptor, and has all threads share one heap. A child
// of fork() gets the usual core limit back, and exec() undoes the rest.
void cli_harden_process(void);
// Has the start of the heap come in huge pages, where the kernel offers them. Call it before any
// thread starts.
void cli_use_huge_pages(void);

#endif
