// Which stacks count: those of some threads, in some of the three activities. profile/waits.h has
// judged each stack, so this module only picks among the verdicts.
import { EVENTS, data } from "./data.js";

/** As in enum pfz_state. A set of activities is a number with one bit for each. */
export const ACTIVITIES = ["running", "waiting", "idle"];
export const ONLY_RUNNING = 1, NOT_IDLE = 3, ANY_ACTIVITY = 7;

/** @typedef {{program: string | null, thread: string | null}} Threads null stands for all */
/** @typedef {Threads & {activities: number}} Filter */

/** @type {Threads} */
export const ALL_THREADS = { program: null, thread: null };

/** @param {import("./data.js").ThreadData} candidate @param {Threads} choice */
export function isPicked([program, thread], choice) {
	return choice.program === null || (choice.program === program && [null, thread].includes(choice.thread));
}

/** @param {number} activities @param {number} activity */
export const hasActivity = (activities, activity) => (activities >> activity & 1) === 1;

/** @param {import("./data.js").SideData | null} side @param {number} event @param {Filter} filter */
export function sumWholes(side, event, filter) {
	const sum = { weight: 0, samples: 0, squares: 0 };
	for (const whole of side ? side.wholes : []) {
		if (whole.event === event && isPicked(whole.thread, filter) && hasActivity(filter.activities, whole.activity)) {
			sum.weight += whole.weight;
			sum.samples += whole.samples;
			sum.squares += whole.squares;
		}
	}
	return sum;
}

/** Until the reader chooses, idle time is left out as in pfopen's tables: not with a matcher, and
 * not if a side has nothing else.
 * @param {Threads & {event: number, times: number | null}} choices @returns {Filter} */
export function filterOf({ event, program, thread, times }) {
	/** @param {number} activities */
	const filter = (activities) => ({ program, thread, activities });
	if (!EVENTS[event].hasWaits)
		return filter(ANY_ACTIVITY);
	/** @param {import("./data.js").SideData | null} side @param {number} id */
	const onlyIdles = (side, id) =>
		!sumWholes(side, id, filter(NOT_IDLE)).weight && sumWholes(side, id, filter(ANY_ACTIVITY)).weight > 0;
	const needsIdle = data.matcher || onlyIdles(data.now, event) || onlyIdles(data.base, data.baseEvents[event]);
	return filter(times || (needsIdle ? ANY_ACTIVITY : NOT_IDLE));
}
