// The reader's choices in the fragment of the page's address, for reload, Back and links.
//
// It holds names and not numbers, so it means the same in a report that was made again. Anyone can
// write a link: a value is only ever looked up among the report's own, or put in the search box.
import { EVENTS, data, isFunction, nameOf } from "./data.js";
import { ACTIVITIES, hasActivity } from "./activity.js";
import { follow, pathOf } from "./branch.js";
import { isQuick } from "./pattern.js";
import { FIRST_CHOICES, VIEWS, state, update, watch } from "./state.js";
import { byId } from "./dom.js";
import { listOpened, readOpened } from "./opened.js";
import { hasThread } from "./pickers.js";

const QUIET_MILLISECONDS = 100; // browsers refuse an address that changes at every key
const FARTHEST_SCROLL = 1e7; // pixels

/** @typedef {keyof typeof FIRST_CHOICES} Choice */
/** @typedef {{key: string, write: (value: any) => string, read: (text: string) => unknown}} Field */

/** @param {string} key @param {string[]} names @param {(index: number) => boolean} fits @returns {Field} */
const indexField = (key, names, fits = () => true) => ({
	key,
	write: (index) => names[index],
	read(text) {
		const index = names.findIndex((name, at) => name === text && fits(at));
		return index < 0 ? undefined : index;
	},
});

/** @param {string} key @returns {Field} */
const textField = (key) => ({ key, write: String, read: String });
/** @param {string} key @returns {Field} */
const switchField = (key) => ({ key, write: (on) => (on ? "1" : "0"), read: (text) => text !== "0" });

/** @param {string} key @param {string[]} words @returns {Field} */
const wordField = (key, words) => ({ key, write: String, read: (text) => words.find((word) => word === text) });

/** @type {Field} */
const TIMES_FIELD = {
	key: "time",
	write: (times) => ACTIVITIES.filter((_, activity) => hasActivity(times, activity)).join("."),
	read: (text) => ACTIVITIES.reduce((set, name, at) => set | Number(text.includes(name)) << at, 0) || undefined,
};

/** @type {[Choice, Field][]} read() gives undefined for what the report lacks */
const FIELDS = [
	["view", wordField("view", VIEWS)],
	["event", indexField("event", EVENTS.map(({ name }) => name))],
	["program", textField("program")],
	["thread", textField("thread")],
	["times", TIMES_FIELD],
	["inverted", switchField("inverted")],
	["prefersBefore", switchField("before")],
	["focus", indexField("focus", data.names, isFunction)],
	["chosen", indexField("function", data.names, isFunction)],
	["search", textField("search")],
	["regex", switchField("regex")],
	["matchCase", switchField("case")],
	["sort", textField("sort")],
	["reversed", switchField("reversed")],
	["lineSort", textField("lines")],
	["allLines", switchField("all-lines")],
	["sidebar", switchField("panel")],
	["theme", wordField("theme", ["light", "dark"])],
];

/** A step of a path. Whole names would make a deep zoom too long to send. (FNV-1a)
 * @param {number} fn */
function stepFor(fn) {
	let hash = 0x811c9dc5;
	for (const character of nameOf(fn) + (isFunction(fn) ? "" : "/"))
		hash = Math.imul(hash ^ Number(character.codePointAt(0)), 0x01000193);
	return (hash >>> 0).toString(36);
}

function writeFragment() {
	const fields = new URLSearchParams(), { zoom, cursor } = state;
	for (const [choice, { key, write }] of FIELDS)
		if (state[choice] !== FIRST_CHOICES[choice])
			fields.set(key, write(state[choice]));
	if (zoom.parent)
		fields.set("zoom", pathOf(zoom).map(stepFor).join("."));
	if (cursor && (cursor !== zoom || !zoom.parent))
		fields.set("call", pathOf(cursor).map(stepFor).join("."));
	if (state.view === "tree" && state.opened)
		fields.set("open", listOpened(state.opened, stepFor));
	return `#${fields}`;
}

/** How far the view is scrolled down. It is kept apart, as scrolling is no step for Back. */
function writeScroll() {
	const top = Math.round((byId(state.view).querySelector("[tabindex]") || { scrollTop: 0 }).scrollTop);
	return top ? `&top=${top}` : "";
}

/** @param {URLSearchParams} fields @param {string[]} lacking gains the keys that cannot be obeyed */
function readChoices(fields, lacking) {
	const choices = { ...FIRST_CHOICES };
	for (const [choice, { key, read }] of FIELDS) {
		const text = fields.get(key), value = text === null ? choices[choice] : read(text);
		if (value === undefined)
			lacking.push(key);
		else
			Object.assign(choices, { [choice]: value });
	}
	if (!hasThread(choices)) {
		lacking.push(choices.thread === null ? "program" : "thread");
		choices.program = choices.thread = null;
	}
	// An entry that this page wrote says what it has run. A link cannot.
	choices.held = choices.regex && !isQuick(choices.search) && history.state !== choices.search;
	return choices;
}

export function obeyFragment() {
	const fields = new URLSearchParams(location.hash.slice(1));
	/** @type {string[]} */
	const lacking = [];
	update(readChoices(fields, lacking), (root) => {
		const [zoom, cursor] = ["zoom", "call"].map((key) => {
			const steps = (fields.get(key) || "").split(".").filter(Boolean), branch = follow(root, steps, stepFor);
			if (branch.depth < steps.length)
				lacking.push(key);
			return branch;
		});
		const open = fields.get("open"), top = Math.min(Number(fields.get("top")), FARTHEST_SCROLL);
		return {
			zoom,
			cursor: fields.has("call") ? cursor : zoom.parent && zoom,
			opened: open === null ? null : readOpened(root, open, stepFor),
			linked: top > 0 ? { top } : null,
		};
	});
	byId("notice").textContent =
		lacking.length > 0 ? `This report lacks what the link asks for: its ${lacking.join(", ")}.` : "";
}

/** Each act of the reader's is a step for Back. A run of typing, or of arrow keys, is one.
 * It is started after the views, so that it writes what they have made of a change. */
export function startAddress() {
	let written = writeFragment(), { search } = state, run = "", key = "", timer = 0, obeying = false;
	/** @type {(() => void) | null} */
	let waiting = null;

	/** @param {"pushState" | "replaceState"} method */
	function writer(method) {
		const fragment = written, scroll = writeScroll(), ran = state.held ? null : state.search;
		return () => {
			try {
				history[method](ran, "", fragment + scroll);
			} catch {
				// In a sandboxed frame the report has no address of its own, and works without.
			}
		};
	}

	function flush() {
		if (waiting)
			waiting();
		waiting = null;
	}

	function amend() {
		clearTimeout(timer);
		waiting = writer("replaceState");
		timer = setTimeout(flush, QUIET_MILLISECONDS);
	}

	function obey() {
		waiting = null;
		obeying = true;
		obeyFragment();
		obeying = false;
		[written, search, run] = [writeFragment(), state.search, ""];
	}

	function record() {
		const fragment = writeFragment();
		if (obeying || (fragment === written && history.state === (state.held ? null : state.search)))
			return;
		const moving = /^(Arrow|Page|Home|End)/.test(key) ? "moving" : "";
		const kind = state.search === search ? moving : "typing";
		const continues = fragment === written || (kind && kind === run);
		if (fragment !== written)
			byId("notice").textContent = "";
		[written, search, run] = [fragment, state.search, kind];
		if (continues) {
			amend();
		} else {
			flush();
			writer("pushState")();
		}
	}

	addEventListener("keydown", (event) => (key = event.key), true);
	addEventListener("pointerdown", () => (key = ""), true);
	addEventListener("popstate", obey);
	byId("stage").addEventListener("scroll", amend, true);
	obeying = true; // the first call of a watcher is no act
	watch([...FIELDS.map(([choice]) => choice), "held", "zoom", "cursor", "opened"], record);
	obeying = false;
}
