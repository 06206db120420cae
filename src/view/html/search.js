// The search box, and the share of the profile that it matches.
import { NONE, data, isFunction } from "./data.js";
import { Amount } from "./selection.js";
import { state, update, watch } from "./state.js";
import { byId, onKeys } from "./dom.js";
import { formatShare, plural } from "./format.js";

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

/**
 * Case counts only if the text has a capital. A pasted name such as "operator[](int" finds itself
 * even where it is no regular expression, or means something else as one.
 * @param {string} text @returns {(name: string) => boolean}
 */
function testFor(text) {
	try {
		const pattern = new RegExp(text, /[A-Z]/.test(text.replace(/\\./g, "")) ? "" : "i");
		return (name) => name === text || pattern.test(name);
	} catch {
		return (name) => name.includes(text);
	}
}

/** @param {string} text */
export function search(text) {
	const test = testFor(text);
	if (searchBox.value !== text)
		searchBox.value = text;
	update({
		chosen: text ? NONE : state.chosen, // which leaves the side panel to list the matches
		matches: text ? Uint8Array.from(data.names, (name, fn) => Number(isFunction(fn) && test(name))) : null,
	});
}

function matchedFunctions() {
	const { matches, selection } = state;
	return matches ? selection.functions.filter(({ fn }) => matches[fn]) : [];
}

function describeMatches() {
	const { matches, selection } = state, count = matchedFunctions().length;
	if (!matches || count === 0)
		return matches ? "no match" : "";
	const amount = new Amount();
	for (const node of selection.outermost((fn) => matches[fn] === 1))
		selection.total.read(node, amount);
	const before = selection.compared ? `${formatShare(selection.baseShare(amount))} → ` : "";
	return `${before}${formatShare(selection.share(amount))} in ${plural(count, "function")}`;
}

/** @param {() => void} leave gives the keyboard back to the view */
export function startSearch(leave) {
	searchBox.addEventListener("input", () => search(searchBox.value));
	onKeys(searchBox, {
		Escape() {
			search("");
			leave();
		},
		Enter() {
			const [heaviest] = matchedFunctions().sort((a, b) => b.total.weight - a.total.weight);
			if (heaviest) {
				update({ chosen: heaviest.fn });
				leave();
			}
		},
	});
	watch(["matches", "selection"], () => {
		byId("matched").textContent = describeMatches();
	});
}

export function focusSearch() {
	searchBox.focus();
	searchBox.select();
}
