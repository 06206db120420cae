// The side panel: the callers and callees of the chosen function or, until then, where to start.
import { NONE, isFunction, nameOf } from "./data.js";
import { growTree } from "./branch.js";
import { state, update } from "./state.js";
import { button, byId, having, make } from "./dom.js";
import { bounded, formatCount, spellings } from "./format.js";
import { changeCell, figuresOf, nameParts, shareCell } from "./figures.js";
import { linesOf } from "./lines.js";

/** @typedef {{fn: number, amount: import("./selection.js").Amount}} Entry */

const FIRST_ENTRIES = 12, MORE_ENTRIES = 100, ROOMY_NAME = 36;

/** @param {Entry} entry @param {number} fullBar the weight that fills the bar */
function entryItem({ fn, amount }, fullBar) {
	const { selection } = state;
	const choices = spellings(nameOf(fn));
	const name = choices.slice(0, 3).find(({ length }) => length <= ROOMY_NAME) ||
		choices[Math.min(2, choices.length - 1)];
	const item = button("", () => update({ chosen: fn }),
		shareCell(selection.share(amount), amount.weight / fullBar || 0),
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
	const entries = selection.functions.filter(({ fn }) => !matches || matches[fn])
		.map(({ fn, self, total }) => ({ fn, amount: matches ? total : self }));
	const byChange = selection.compared && !matches;
	/** @param {Entry} entry */
	const rank = ({ amount }) => (byChange
		? Math.abs(selection.change(amount)) * (selection.beyondNoise(amount) ? 1 : 1e-9)
		: amount.weight);
	const ranked = entries.filter((entry) => matches || rank(entry) > 0).sort((a, b) => rank(b) - rank(a));
	const heaviest = ranked.reduce((most, { amount }) => Math.max(most, amount.weight), 0);
	const title = byChange ? "Largest changes" : "Hottest functions";
	return [make("h2", "", matches ? "Matches" : title),
		make("p", "faint", `By ${matches ? "total" : "self"} share. Choose one to see its calls.`),
		entryList("overview", ranked, heaviest, 2 * FIRST_ENTRIES)];
}

/** The first row of the graph of callers or callees, so a stack counts at its outermost call.
 * @param {number} focus @param {boolean} inverted @returns {Entry[]} */
function neighbours(focus, inverted) {
	return growTree({ ...state, focus, inverted }).children.map(({ fn, total }) => ({ fn, amount: total }));
}

function copyChosen() {
	/** @type {globalThis.Selection} */ (getSelection()).removeAllRanges();
	document.execCommand("copy"); // navigator.clipboard is missing from a page that came over plain HTTP
}

/** With no text selected, copying takes the chosen function's whole name.
 * @param {ClipboardEvent} event */
export function onCopy(event) {
	const typing = document.activeElement instanceof HTMLInputElement;
	if (state.chosen === NONE || typing || String(getSelection()) || !event.clipboardData)
		return;
	event.clipboardData.setData("text/plain", nameOf(state.chosen));
	event.preventDefault();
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
		...linesOf(fn),
		make("h3", "", "Called by"), entryList("callers", neighbours(fn, true), measured.total.weight),
		make("h3", "", "Calls"), entryList("callees", neighbours(fn, false), measured.total.weight)];
}

export function showDetails() {
	const panel = byId("details");
	panel.hidden = !state.sidebar || state.view === "about";
	if (panel.hidden)
		return;
	const hadFocus = panel.contains(document.activeElement);
	panel.replaceChildren(...(state.chosen === NONE ? overview() : neighbourhood(state.chosen)));
	panel.scrollTop = 0;
	if (hadFocus)
		panel.focus({ preventScroll: true });
}
