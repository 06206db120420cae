// The small parts that several views show: shares, changes and names.
import { data, moduleOf, nameOf } from "./data.js";
import { state } from "./state.js";
import { having, make } from "./dom.js";
import { bounded, formatChange, formatShare, formatWeight, plural } from "./format.js";
import { differenceOf } from "./names.js";
import { meaningOf } from "./markers.js";
import { functionColor } from "./colors.js";

/** @typedef {import("./selection.js").Amount} Amount */

const NEVER_CLIPPED = 20; // characters

/** @param {string} color */
export function swatch(color) {
	const element = make("span", "swatch");
	element.style.background = color;
	return element;
}

/** A swatch and the name, for one line. What sets the name apart follows it, and is never clipped with it.
 * @param {number} fn @param {string} text */
export function nameParts(fn, text = bounded(nameOf(fn))) {
	const matched = state.matches && state.matches[fn];
	const name = make("span", matched ? "label clipped match" : "label clipped", text);
	const difference = text !== nameOf(fn) || text.length > NEVER_CLIPPED ? differenceOf(fn) : "";
	return [swatch(functionColor(fn)), having(name, { title: meaningOf(fn) || bounded(nameOf(fn)) }),
		...(difference ? [make("span", "difference clipped", difference)] : [])];
}

/** With --absolute, a comparison is in the event's unit and not in percent. */
export const showsWeights = () => data.absolute && state.selection.compared;

/** An amount's share or weight, on the newer side or on the older.
 * @param {Amount} amount */
export function sizeText(amount, before = false) {
	const { selection } = state;
	return showsWeights()
		? formatWeight(before ? amount.baseWeight : amount.weight, selection.event.unit)
		: formatShare(before ? selection.baseShare(amount) : selection.share(amount));
}

/** @param {Amount} amount */
export function changeText(amount) {
	const { selection } = state, more = amount.weight - amount.baseWeight;
	return showsWeights()
		? (more < 0 ? "−" : "+") + formatWeight(Math.abs(more), selection.event.unit)
		: formatChange(selection.change(amount));
}

/** @param {Amount} amount @param {number} filled how much of the bar */
export function shareCell(amount, filled = state.selection.share(amount)) {
	const cell = amount.weight ? make("span", "number bar", sizeText(amount)) : make("span", "number faint", "·");
	cell.style.setProperty("--share", `${100 * filled}%`);
	return cell;
}

/** @param {Amount} amount */
export const beforeCell = (amount) =>
	(amount.baseWeight ? make("span", "number", sizeText(amount, true)) : make("span", "number faint", "·"));

/** @param {Amount} amount */
export function weightCell(amount) {
	const text = amount.weight ? formatWeight(amount.weight, state.selection.event.unit) : "·";
	return make("span", "number faint", text);
}

/** A change that chance explains is faint, and says so with a tilde.
 * @param {Amount} amount */
export function changeCell(amount) {
	const change = state.selection.change(amount);
	if (state.selection.beyondNoise(amount))
		return make("span", change > 0 ? "number grew" : "number shrank", changeText(amount));
	const cell = make("span", "number faint", change ? `~ ${changeText(amount)}` : "·");
	const title = state.selection.whole.weight ? "Within sampling noise" : "Not tested: one side has no samples";
	return having(cell, { title });
}

/** @param {string} label @param {Amount} amount */
function figuresRow(label, amount) {
	const { selection } = state;
	const share = make("strong", "", sizeText(amount));
	const cells = selection.compared
		? [sizeText(amount, true), make("span", "faint", "→"), share, changeCell(amount)]
		: [share, ...(selection.event.weighted ? [formatWeight(amount.weight, selection.event.unit)] : []),
			make("span", "faint", plural(amount.samples, "sample"))];
	return make("tr", "", make("th", "", label), ...cells.map((cell) => make("td", "number", cell)));
}

/** The module or a marker's meaning, and the total and the self weight.
 * @param {import("./selection.js").Measured} measured */
export function figuresOf({ fn, total, self }) {
	return [meaningOf(fn) ? make("p", "meaning", meaningOf(fn)) : make("p", "faint clipped", bounded(moduleOf(fn))),
		make("table", "figures", figuresRow("Total", total), figuresRow("Self", self))];
}
