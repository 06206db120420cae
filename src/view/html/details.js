// The side panel: the callers and callees of the chosen function or, until then, where to start.
import { NONE, isFunction, nameOf } from "./data.js";
import { growTree } from "./branch.js";
import { state, update, watch } from "./state.js";
import { button, byId, having, make } from "./dom.js";
import { bounded, formatCount } from "./format.js";
import { spellings } from "./names.js";
import { changeCell, figuresOf, nameParts, shareCell } from "./figures.js";
import { HAS_SOURCE, linesOf } from "./lines.js";
import { copyChosen } from "./copy.js";
import { functionsNamed, shownFinding } from "./evidence.js";

/** @typedef {{fn: number, amount: import("./selection.js").Amount}} Entry */

const FIRST_ENTRIES = 12, MORE_ENTRIES = 100, ROOMY_NAME = 36;

/** @param {Entry} entry @param {number} fullBar the weight that fills the bar */
function entryItem({ fn, amount }, fullBar) {
	const { selection } = state;
	const choices = spellings(nameOf(fn));
	const name = choices.slice(0, 3).find(({ length }) => length <= ROOMY_NAME) ||
		choices[Math.min(2, choices.length - 1)];
	const item = button("", () => update({ chosen: fn }),
		shareCell(amount, amount.weight / fullBar || 0),
		...(selection.compared ? [changeCell(amount)] : []), ...nameParts(fn, name));
	item.toggleAttribute("disabled", !isFunction(fn));
	return make("li", "", item);
}

/** @param {string} id @param {Entry[]} entries @param {number} fullBar @param {number} first */
function entryList(id, entries, fullBar, first = FIRST_ENTRIES) {
	const list = having(make("ul"), { id });
	/** @param {number} from @param {number} to */
	function extend(from, to) {
		list.append(...entries.slice(from, to).map((entry) => entryItem(entry, fullBar)));
		if (to >= entries.length)
			return;
		const more = make("li", "", button("faint", () => {
			more.remove();
			extend(to, to + MORE_ENTRIES);
			list.getElementsByTagName("button")[to].focus();
		}, `${formatCount(entries.length - to)} more…`));
		list.append(more);
	}
	extend(0, first);
	return entries.length > 0 ? list : make("p", "faint", "None");
}

function overview() {
	const { selection, matches } = state;
	const entries = state.scope.functions.filter(({ fn }) => !matches || matches[fn])
		.map(({ fn, self, total }) => ({ fn, amount: matches ? total : self }));
	const byChange = selection.compared && !matches;
	/** @param {Entry} entry */
	const rank = ({ amount }) => (byChange ? selection.rankOfChange(amount) : amount.weight);
	const ranked = entries.filter((entry) => matches || rank(entry) > 0).sort((a, b) => rank(b) - rank(a));
	const heaviest = ranked.reduce((most, { amount }) => Math.max(most, amount.weight), 0);
	const where = state.focus === NONE ? "" : ", within the focus";
	const title = byChange ? "Largest changes" : "Hottest functions";
	return [make("h2", "", matches ? "Matches" : title),
		make("p", "faint", `By ${matches ? "total" : "self"} share${where}. Choose one to see its calls.`),
		entryList("overview", ranked, heaviest, 2 * FIRST_ENTRIES), ...namedInFinding()];
}

/** The first row of the graph of callers or callees, so a stack counts at its outermost call.
 * @param {number} focus @param {boolean} inverted @returns {Entry[]} */
function neighbours(focus, inverted) {
	return growTree({ ...state, focus, inverted }).children.map(({ fn, total }) => ({ fn, amount: total }));
}

/** Says why the figures of a recursive function add up to more than its total.
 * @param {number} fn */
function recursionNote(fn) {
	const outermost = growTree({ ...state, focus: fn, inverted: false }).self, { self } = state.selection.measured[fn];
	const words = "This function is in some stacks more than once, as under recursion. Self counts all its calls, " +
		"and this list counts all that is below its outermost call. The inner calls are in both, so Self and " +
		"Calls add up to more than Total.";
	return self.samples > outermost.samples ? [having(make("p", "faint", words), { id: "recursion" })] : [];
}

/** The other functions that the shown finding names, such as the holder of a lock. */
function namedInFinding() {
	const finding = shownFinding(), { measured, shown } = state.selection;
	const entries = functionsNamed(finding ? finding.functions.slice(finding.subjects) : [])
		.map((fn) => ({ fn, amount: measured[fn].total })).filter(({ amount }) => amount.weight > 0);
	return entries.length > 0
		? [make("h3", "", "Named in the finding"), entryList("named", entries, shown.weight)]
		: [];
}

/** @param {number} fn */
function neighbourhood(fn) {
	const measured = state.selection.measured[fn];
	/** @param {boolean} inverted */
	const focus = (inverted) => () => {
		update({ focus: fn, inverted, view: "flame" }, (root) => ({ zoom: root, cursor: root }));
		byId("flame-scroller").focus();
	};
	const close = having(button("icon", () => update({ chosen: NONE }), "×"), { "aria-label": "Close" });
	return [make("div", "title", make("h2", "code", bounded(nameOf(fn))), close),
		...figuresOf(measured),
		make("div", "actions", button("action", focus(true), "Graph callers"),
			button("action", focus(false), "Graph callees"),
			having(button("action", copyChosen, "Copy name"), { id: "copy" })),
		...namedInFinding(),
		make("h3", "", "Called by"), entryList("callers", neighbours(fn, true), measured.total.weight),
		...linesOf(fn),
		make("h3", "", "Calls"), ...recursionNote(fn),
		entryList("callees", neighbours(fn, false), measured.total.weight)];
}

function showDetails() {
	const panel = byId("details");
	panel.hidden = !state.sidebar || state.view === "about";
	if (panel.hidden)
		return;
	const { activeElement } = document, hadFocus = panel.contains(activeElement), { scrollTop } = panel;
	panel.replaceChildren(...(state.chosen === NONE ? overview() : neighbourhood(state.chosen)));
	panel.scrollTop = scrollTop;
	if (hadFocus && activeElement)
		(byId(activeElement.id) || panel).focus({ preventScroll: true });
}

export function startDetails() {
	const panel = byId("details");
	panel.classList.toggle("roomy", HAS_SOURCE);
	watch(["view", "scope", "chosen", "matches", "dark", "sidebar", "lineSort", "allLines"], showDetails);
	watch(["scope", "chosen", "matches"], () => (panel.scrollTop = 0));
	// The first click of a double click replaces the panel. The second must not act on what came.
	/** @type {EventTarget | null} */
	let clicked = null;
	for (const type of /** @type {const} */ (["mousedown", "click"])) {
		panel.addEventListener(type, (event) => {
			if (event.detail < 2) {
				clicked = event.target;
			} else if (event.target !== clicked) {
				event.preventDefault();
				event.stopPropagation();
			}
		}, true);
	}
}
