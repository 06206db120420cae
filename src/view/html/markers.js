// What the markers of profile/profile.h mean. They are frames that stand for something other than a function.
import { nameOf } from "./data.js";

const MEANINGS = new Map([
	["[unknown]", "Code that belongs to no known file, so it has no name."],
	["[truncated]", "The stack was cut short here, so its outer callers are missing."],
	["[jit]", "Code that a JIT compiler made. Its names were not available, or the policy removed them."],
	["[kernel]", "Time in the kernel or its own threads, with no names for the kernel's functions."],
	["[bpf]", "A BPF program, whose name is not shown."],
	["[redacted]", "Stacks that the sender's policy removed. Their weight still counts."],
	["[other]", "The rest: programs, stacks or frames that were left out. Their weight still counts."],
	["[unsampled]", "The thread ran on a CPU at a time that no sample covers."],
	["[python]", "Python code whose name could not be checked against a source file, so it is not shown."],
	["[gil]", "The thread waited for Python's global interpreter lock."],
	["[runnable]", "The thread was ready to run, and waited for a free CPU."],
	["[blocked]", "The thread waited, and the reason is not known."],
	["[blocked:lock]", "The thread waited for a lock, a condition or another thread."],
	["[blocked:io]", "The thread waited to read or write, or for a page of memory."],
	["[blocked:sleep]", "The thread was asleep."],
	["[blocked:poll]", "The thread waited for an event, a connection or a signal."],
	["[blocked:child]", "The thread waited for a child process."],
	["[long-wait]", "A single wait lasted a second or more, or nearly all of a shorter recording."],
	["[held-by]", "Before this frame is the thread that waited for a lock. After it is the thread that held the lock."],
	["[likely-held-by]", "Before this frame is the thread that waited for a lock. After it is the likely holder."],
	["[deadlocked]", "The thread is in a cycle of threads that wait for each other's locks."],
	["[behind-deadlock]", "The thread waits for a lock that a deadlocked thread holds."],
	["[new-thread]", "A thread was started."],
	["[new-process]", "A process was started."],
	["[growing]", "The program's memory grew. The weight is in bytes a second."],
	["[program]", "A program whose name is not known."],
	["[idle]", "The CPU had nothing to run."],
]);

/** It is "" for an ordinary function.
 * @param {number} fn */
export const meaningOf = (fn) => MEANINGS.get(nameOf(fn)) || "";
