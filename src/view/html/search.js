// The search box, and the share of the profile that it matches.
import { NONE } from "./data.js";
import { Amount } from "./selection.js";
import { isNamed } from "./pattern.js";
import { state, update, watch } from "./state.js";
import { byId, having, onKeys } from "./dom.js";
import { plural } from "./format.js";
import { sizeText } from "./figures.js";
import { locate } from "./locate.js";

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {string} search */
export function searchFor(search) {
	// With nothing chosen, the side panel lists the matches.
	update({ search, held: false, chosen: search ? NONE : state.chosen });
}

/** @param {{functions: import("./selection.js").Measured[]}} scope */
function matchedIn({ functions }) {
	const { matches } = state;
	return matches ? functions.filter(({ fn }) => matches[fn]) : [];
}

/** With a focus, only the matches in its graph count. */
function describeMatches() {
	const { matches, selection, scope } = state, count = matchedIn(scope).length;
	if (!matches)
		return "";
	const outside = matchedIn(selection).length - count, rest = outside ? `, ${outside} outside the focus` : "";
	if (count === 0)
		return `no match${rest}`;
	const amount = new Amount();
	for (const node of selection.outermost((fn) => matches[fn] === 1, scope.total))
		scope.total.read(node, amount);
	const before = selection.compared ? `${sizeText(amount, true)} → ` : "";
	return `${before}${sizeText(amount)} in ${plural(count, "function")}${rest}`;
}

function showSearch() {
	if (searchBox.value !== state.search)
		searchBox.value = state.search;
	having(searchBox, { "aria-invalid": Boolean(state.search) && !state.matches && !state.held });
	having(byId("match-case"), { "aria-pressed": state.matchCase });
	having(byId("regex"), { "aria-pressed": state.regex });
	byId("matched").textContent = describeMatches();
	byId("remark").textContent = state.found.remark;
}

/** The match with the very name that was typed, or else the heaviest. Those in the focus come first. */
function bestMatch() {
	const { sizeOf } = state.root.growth, near = matchedIn(state.scope);
	const all = near.length > 0 ? near : matchedIn(state.selection);
	const named = all.filter(({ fn }) => isNamed(fn, state.search));
	return (named.length > 0 ? named : all).sort((a, b) => sizeOf(b.total) - sizeOf(a.total) ||
		b.total.weight + b.total.baseWeight - a.total.weight - a.total.baseWeight)[0];
}

/** Leaves the focus, or the side, that does not hold the function.
 * @param {import("./selection.js").Measured} match */
function makeRoomFor({ fn, total }) {
	if (state.focus !== NONE && !locate(fn))
		update({ focus: NONE });
	if (!state.root.growth.sizeOf(total))
		update({ prefersBefore: !state.before });
}

/** @param {(fn: number) => void} show chooses a function, and gives the keyboard back to the view
 * @param {() => void} leave does only the latter */
export function startSearch(show, leave) {
	searchBox.addEventListener("input", () => searchFor(searchBox.value));
	byId("match-case").addEventListener("click", () => update({ matchCase: !state.matchCase }));
	byId("regex").addEventListener("click", () => update({ regex: !state.regex, held: false }));
	onKeys(searchBox, {
		Escape() {
			searchFor("");
			leave();
		},
		Enter() {
			update({ held: false });
			const match = bestMatch();
			if (match) {
				makeRoomFor(match);
				show(match.fn);
			}
		},
	});
	watch(["found", "scope"], showSearch);
}

export function focusSearch() {
	searchBox.focus();
	searchBox.select();
}
