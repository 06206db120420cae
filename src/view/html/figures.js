// The small parts that several views show: shares, changes and names.
import { moduleOf, nameOf } from "./data.js";
import { state } from "./state.js";
import { having, make } from "./dom.js";
import { bounded, formatChange, formatShare, formatWeight, plural } from "./format.js";
import { functionColor } from "./colors.js";

/** @typedef {import("./selection.js").Amount} Amount */

/** @param {string} color */
export function swatch(color) {
	const element = make("span", "swatch");
	element.style.background = color;
	return element;
}

/** A swatch and the name, for one line.
 * @param {number} fn @param {string} text */
export function nameParts(fn, text = bounded(nameOf(fn))) {
	const matched = state.matches && state.matches[fn];
	const name = make("span", matched ? "label clipped match" : "label clipped", text);
	return [swatch(functionColor(fn)), having(name, { title: bounded(nameOf(fn)) })];
}

/** @param {number} share @param {number} filled how much of the bar */
export function shareCell(share, filled = share) {
	const cell = make("span", share ? "number bar" : "number faint", share ? formatShare(share) : "·");
	cell.style.setProperty("--share", `${100 * filled}%`);
	return cell;
}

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
		return make("span", change > 0 ? "number grew" : "number shrank", formatChange(change));
	const cell = make("span", "number faint", change ? `~ ${formatChange(change)}` : "·");
	const title = state.selection.whole.weight ? "Within sampling noise" : "Not tested: one side has no samples";
	return having(cell, { title });
}

/** @param {string} label @param {Amount} amount */
function figuresRow(label, amount) {
	const { selection } = state;
	const share = make("strong", "", formatShare(selection.share(amount)));
	const cells = selection.compared
		? [formatShare(selection.baseShare(amount)), make("span", "faint", "→"), share, changeCell(amount)]
		: [share, ...(selection.event.weighted ? [formatWeight(amount.weight, selection.event.unit)] : []),
			make("span", "faint", plural(amount.samples, "sample"))];
	return make("tr", "", make("th", "", label), ...cells.map((cell) => make("td", "number", cell)));
}

/** The module, the total and the self weight.
 * @param {import("./selection.js").Measured} measured */
export function figuresOf({ fn, total, self }) {
	return [make("p", "faint clipped", bounded(moduleOf(fn))),
		make("table", "figures", figuresRow("Total", total), figuresRow("Self", self))];
}
