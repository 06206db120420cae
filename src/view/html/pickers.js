// Choosing the event and the threads. The pickers only ever show what the state says.
import { EVENTS, data } from "./data.js";
import { ALL_THREADS, filterOf, hasActivity, isPicked, sumWholes } from "./activity.js";
import { state, update, watch } from "./state.js";
import { byId } from "./dom.js";
import { bounded, formatShare } from "./format.js";

/** @typedef {import("./activity.js").Threads} Threads */
/** @typedef {Threads & {weight: number, baseWeight: number, gone: boolean}} ThreadOption */

const MOST_THREADS = 1000;

/** What each side has of an event, by thread: the newer side first.
 * @param {number} event */
function wholesOf(event) {
	return [data.now.wholes.filter((whole) => whole.event === event),
		data.base ? data.base.wholes.filter((whole) => whole.event === data.baseEvents[event]) : []];
}

/** @param {Threads & {event: number}} choices */
export function hasThread(choices) {
	return choices.program === null
		? choices.thread === null
		: wholesOf(choices.event).flat().some((whole) => isPicked(whole.thread, choices));
}

/** The programs of both sides, each followed by its threads, heaviest first.
 * @param {number} event @param {number} activities those that count @returns {ThreadOption[]} */
function threadOptions(event, activities) {
	/** @type {Map<string, {all: ThreadOption, threads: Map<string, ThreadOption>}>} */
	const programs = new Map();
	for (const [side, wholes] of wholesOf(event).entries()) {
		for (const { thread: [program, thread], activity, weight } of wholes) {
			const blank = { program, thread: null, weight: 0, baseWeight: 0, gone: true };
			const entry = programs.get(program) || { all: { ...blank }, threads: new Map() };
			const option = entry.threads.get(thread) || { ...blank, thread };
			programs.set(program, entry);
			entry.threads.set(thread, option);
			for (const sum of [entry.all, option]) {
				sum[side === 0 ? "weight" : "baseWeight"] += hasActivity(activities, activity) ? weight : 0;
				sum.gone = sum.gone && side > 0;
			}
		}
	}
	/** @param {ThreadOption} a @param {ThreadOption} b */
	const heavier = (a, b) => b.weight - a.weight || b.baseWeight - a.baseWeight;
	return [...programs.values()].sort((a, b) => heavier(a.all, b.all)).flatMap(({ all, threads }) => [
		...((programs.size > 1 && threads.size > 1) || isCurrent(all) ? [all] : []),
		...[...threads.values()].sort(heavier)]);
}

/** @param {Threads} threads */
function isCurrent({ program, thread }) {
	return program === state.program && thread === state.thread;
}

/** @param {number} event @param {import("./activity.js").Filter} filter
 * @returns {(option: ThreadOption) => string} */
function labeller(event, filter) {
	const all = sumWholes(data.now, event, filter).weight;
	const baseAll = sumWholes(data.base, data.baseEvents[event], filter).weight;
	return ({ program, thread, weight, baseWeight, gone }) => {
		const before = baseAll ? `${formatShare(baseWeight / baseAll)} → ` : "";
		const after = gone ? "gone" : formatShare(weight / all || 0);
		return `${bounded([program, thread].filter(Boolean).join("/")) || "unnamed"} · ${before}${after}`;
	};
}

export function startPickers() {
	const events = /** @type {HTMLSelectElement} */ (byId("event"));
	const threads = /** @type {HTMLSelectElement} */ (byId("thread"));
	/** @type {Threads[]} */
	let listed = [];

	events.append(...EVENTS.map(({ name }) => new Option(bounded(name))));
	events.hidden = EVENTS.length < 2;
	events.addEventListener("change", () => {
		const event = events.selectedIndex;
		update({ event, ...(hasThread({ ...state, event }) ? {} : ALL_THREADS) });
	});
	threads.addEventListener("change", () => {
		const { program, thread } = listed[threads.selectedIndex];
		update({ program, thread });
	});
	watch(["selection"], () => {
		const filter = filterOf({ ...state, ...ALL_THREADS });
		const options = threadOptions(state.event, filter.activities)
			.filter((option, at) => at < MOST_THREADS || isCurrent(option));
		listed = [ALL_THREADS, ...options];
		threads.replaceChildren(
			...["All threads", ...options.map(labeller(state.event, filter))].map((label) => new Option(label)));
		threads.selectedIndex = listed.findIndex(isCurrent);
		threads.hidden = options.length < 2 && state.program === null;
		events.selectedIndex = state.event;
	});
}
