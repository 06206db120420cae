// The choices that show a finding's evidence.
import { EVENTS, NONE, data, isFunction } from "./data.js";
import { ALL_THREADS, ANY_ACTIVITY, NOT_IDLE, ONLY_RUNNING } from "./activity.js";
import { Amount, Selection } from "./selection.js";
import { follow, growTree, pathOf } from "./branch.js";
import { patternFor } from "./pattern.js";
import { FLAME_ROW } from "./flame-paint.js";
import { state, update } from "./state.js";

/** @typedef {import("./data.js").Finding} Finding */
/** @typedef {import("./branch.js").Branch} Branch */

const NEARLY_ALL = 0.9;
/** @type {Record<string, number>} */
const FILTERS = { "--no-waits": ONLY_RUNNING, "--no-idle": NOT_IDLE };

/** @param {string[]} names */
export const functionsNamed = (names) =>
	names.map((name) => data.names.findIndex((it, fn) => it === name && isFunction(fn))).filter((fn) => fn !== NONE);

/** The innermost call that holds nearly all the weight of the subjects, or the call of one of them.
 * @param {Selection} selection @param {number[]} subjects @param {boolean} before */
function commonCall(selection, subjects, before) {
	const below = selection.matchedBelow(Uint8Array.from(data.names, (_, fn) => Number(subjects.includes(fn))));
	/** @param {Branch} branch */
	const held = ({ fn, size, members, growth }) => (subjects.includes(fn)
		? size
		: growth.sizeOf(members.reduce((sum, node) => below.read(node, sum), new Amount())));
	let branch = growTree({ selection, focus: NONE, inverted: false, before });
	const enough = NEARLY_ALL * held(branch);
	for (let next; enough > 0 && !subjects.includes(branch.fn); branch = next) {
		next = branch.children.find((child) => held(child) >= enough);
		if (!next)
			break;
	}
	return branch;
}

/** One subject is chosen, and several are searched for. A subject that is called from many places
 * has no single frame to zoom in to, so its calls are merged. A search dims all else, so the one for
 * the waiters of a lock takes in its holder.
 * @param {Finding} finding */
function planFor(finding) {
	const names = finding.functions.slice(0, finding.subjects), subjects = functionsNamed(names);
	const event = EVENTS.findIndex(({ name }) => name === finding.event);
	const times = FILTERS[String(finding.filter)] || (subjects.length > 0 ? ANY_ACTIVITY : null);
	const picks = { event, ...ALL_THREADS, times: EVENTS[event].hasWaits ? times : null };
	const selection = new Selection(picks), chosen = subjects.length === 1 ? subjects[0] : NONE;
	const prefersBefore = subjects.length > 0 && subjects.every((fn) => !selection.measured[fn].total.weight);
	const call = commonCall(selection, subjects, prefersBefore), focus = call.fn === chosen ? NONE : chosen;
	return {
		path: focus === NONE ? pathOf(call) : [],
		choices: {
			...picks,
			view: finding.view === "hist" ? "functions" : "flame",
			chosen,
			focus,
			inverted: focus !== NONE && finding.view === "tree-callers",
			search: subjects.length > 1 ? patternFor(finding.kind === "lock" ? finding.functions : names) : "",
		},
		settings: { prefersBefore, regex: true, held: false, sidebar: true, sort: "", reversed: false },
	};
}

/** @type {Map<Finding, ReturnType<typeof planFor>>} */
const plans = new Map();

/** @param {Finding} finding */
function planOf(finding) {
	const plan = plans.get(finding) || planFor(finding);
	plans.set(finding, plan);
	return plan;
}

/** Advice on quality has its figures in About.
 * @param {Finding} finding */
export function showEvidence(finding) {
	if (finding.event === null) {
		update({ view: "about" });
		return;
	}
	const { choices, settings, path } = planOf(finding);
	update({ ...choices, ...settings }, (root) => {
		const zoom = follow(root, path);
		// The holder of a lock is drawn below its waiters, and needs the room.
		const top = Math.max(zoom.depth - 1, 0) * FLAME_ROW;
		return { zoom, cursor: zoom, linked: finding.kind === "lock" ? { top } : null };
	});
}

/** The finding whose evidence is on the screen, if there is one. */
export function shownFinding() {
	return data.findings.find((finding) => finding.event === EVENTS[state.event].name &&
		(finding.subjects > 0 ? state.chosen !== NONE || state.search : state.event !== data.event) &&
		Object.entries(planOf(finding).choices).every(([key, value]) => Reflect.get(state, key) === value));
}
