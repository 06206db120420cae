// What the reader has chosen. Views change it through update(), and follow it through watch().
import { NONE, data, isFunction } from "./data.js";
import { Selection } from "./selection.js";
import { growTree } from "./branch.js";

const firstSelection = new Selection(data.event, null);
const firstShape = { selection: firstSelection, focus: NONE, inverted: false, before: false };
const firstRoot = growTree(firstShape);

export const state = {
	...firstShape,
	root: firstRoot,
	zoom: firstRoot,
	view: "flame",
	chosen: NONE,
	/** @type {import("./branch.js").Branch | null} the call at which the function was chosen */
	cursor: null,
	/** @type {Uint8Array | null} by function, during a search */
	matches: null,
	/** @type {import("./selection.js").Amounts | null} by call, during a search */
	matchedBelow: null,
	dark: false,
	sidebar: true,
};

/** @typedef {keyof typeof state} StateKey */

/** @type {{keys: StateKey[], react: () => void}[]} */
const watchers = [];

/** Calls `react` now, and whenever one of `keys` changes.
 * @param {StateKey[]} keys @param {() => void} react */
export function watch(keys, react) {
	watchers.push({ keys, react });
	react();
}

/** @param {Partial<typeof state>} changes */
export function update(changes) {
	const old = { ...state };
	/** @param {StateKey} key */
	const changed = (key) => state[key] !== old[key];
	Object.assign(state, changes);
	state.before = state.before && state.selection.compared;
	if (changed("selection") || changed("focus") || changed("inverted") || changed("before"))
		state.root = state.zoom = growTree(state);
	if (changed("selection") || changed("matches"))
		state.matchedBelow = state.matches && state.selection.matchedBelow(state.matches);
	if (changed("root") || (changed("chosen") && !changes.cursor))
		state.cursor = null;
	for (const { react } of watchers.filter(({ keys }) => keys.some(changed)))
		react();
}

/** @param {import("./branch.js").Branch} branch */
export function chooseBranch(branch) {
	update({ cursor: branch, chosen: isFunction(branch.fn) ? branch.fn : NONE });
}
