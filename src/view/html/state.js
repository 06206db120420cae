// What the reader has chosen. Views change it through update(), and follow it through watch().
//
// The choices are plain values, which address.js keeps in the page's address. All else is derived
// from them in derive(), so a view never holds a choice of its own.
import { NONE, data, isFunction } from "./data.js";
import { Selection } from "./selection.js";
import { follow, growTree, pathOf } from "./branch.js";
import { findMatches } from "./pattern.js";

/** @typedef {import("./branch.js").Branch} Branch */

export const VIEWS = ["flame", "tree", "functions", "about"];

export const FIRST_CHOICES = {
	view: VIEWS[0],
	event: data.event,
	/** @type {string | null} null for all */
	program: null,
	/** @type {string | null} null for all of the program's */
	thread: null,
	/** @type {number | null} a set of activities; null until the reader chooses */
	times: null,
	focus: NONE,
	inverted: false,
	prefersBefore: false,
	chosen: NONE,
	search: "",
	regex: true,
	matchCase: true,
	held: false, // the search came with a link, and waits for the reader's word
	sort: "", // the column that orders the table of functions, or "" for its first order
	reversed: false,
	lineSort: "", // the same for a function's lines
	allLines: false,
	sidebar: true,
	theme: "", // "light" or "dark", or "" for the system's
};

const firstSelection = new Selection(FIRST_CHOICES);
const firstRoot = growTree({ ...FIRST_CHOICES, selection: firstSelection, before: false });

export const state = {
	...FIRST_CHOICES,
	systemIsDark: false,
	dark: false,
	selection: firstSelection,
	scope: firstSelection.within(NONE, false), // what the focus leaves of it
	before: false, // widths come from the older side
	root: firstRoot,
	zoom: firstRoot,
	/** @type {Branch | null} the call at which the function was chosen */
	cursor: null,
	/** @type {Set<Branch> | null} the open rows of the call tree, once that has been shown */
	opened: null,
	/** @type {{top: number} | null} how far down the last link or finding asked to scroll */
	linked: null,
	found: findMatches(FIRST_CHOICES),
	/** @type {Uint8Array | null} by function, during a search */
	matches: null,
	/** @type {import("./selection.js").Amounts | null} by call, during a search */
	matchedBelow: null,
};

/** @typedef {keyof typeof state} StateKey */
/** @typedef {(root: Branch) => Partial<typeof state>} Placer gives the zoom and the cursor in a tree */

/** @type {{keys: StateKey[], react: () => void}[]} */
const watchers = [];

/** Calls `react` now, and whenever one of `keys` changes.
 * @param {StateKey[]} keys @param {() => void} react */
export function watch(keys, react) {
	watchers.push({ keys, react });
	react();
}

/** Whether each side has anything to draw. */
export function sidesInUse() {
	const { selection, focus } = state;
	const { weight, baseWeight } = focus === NONE ? selection.shown : selection.measured[focus].total;
	return { before: baseWeight > 0, after: weight > 0 };
}

/** The same calls in a tree with other weights. The zoom goes as far in as there is any width.
 * @param {typeof state} old */
function keepPlace({ zoom, cursor }) {
	const here = cursor && follow(state.root, pathOf(cursor));
	state.cursor = here && cursor && here.depth === cursor.depth ? here : null;
	state.zoom = follow(state.root, pathOf(zoom));
}

/** @param {typeof state} old @param {(...keys: StateKey[]) => boolean} changed */
function derive(old, changed) {
	state.dark = state.theme ? state.theme === "dark" : state.systemIsDark;
	if (changed("event", "program", "thread", "times"))
		state.selection = new Selection(state);
	if (changed("selection", "focus", "inverted"))
		state.scope = state.selection.within(state.focus, state.inverted);
	const sides = sidesInUse();
	state.before = sides.before && (state.prefersBefore || !sides.after);
	if (changed("selection", "focus", "inverted", "before")) {
		state.root = state.zoom = growTree(state);
		state.cursor = state.opened = null;
		if (!changed("focus", "inverted"))
			keepPlace(old);
	}
	if (changed("search", "regex", "matchCase", "held")) {
		state.found = findMatches(state);
		state.matches = state.found.matches;
	}
	if (changed("selection", "matches"))
		state.matchedBelow = state.matches && state.selection.matchedBelow(state.matches);
}

/** @param {Partial<typeof state>} changes @param {Placer} [place] for a tree that the changes may replace */
export function update(changes, place) {
	const old = { ...state };
	/** @param {StateKey[]} keys */
	const changed = (...keys) => keys.some((key) => state[key] !== old[key]);
	Object.assign(state, changes);
	derive(old, changed);
	if (place)
		Object.assign(state, place(state.root));
	if (state.cursor && functionAt(state.cursor) !== state.chosen)
		state.cursor = null;
	while (state.zoom.parent && !state.zoom.size)
		state.zoom = state.zoom.parent;
	for (const { react } of watchers.filter(({ keys }) => changed(...keys)))
		react();
}

/** @param {Branch} branch */
function functionAt({ fn }) {
	return isFunction(fn) ? fn : NONE;
}

/** @param {Branch} branch @param {Branch} zoom */
export function chooseBranch(branch, zoom = state.zoom) {
	update({ cursor: branch, chosen: functionAt(branch), zoom });
}
