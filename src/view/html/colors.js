// The colour of a frame: by where its code lives or, in a comparison, by how its share changed.
import { data, isFunction, kindOf, nameOf } from "./data.js";
import { state } from "./state.js";

const [GREW, SHRANK, UNCHANGED] = data.styles.slice(-3);
const MATCHED = { hue: 312, saturation: 90 };
const SHADES = 16;

/** @param {{hue: number, saturation: number}} style @param {number} strength from 0, pale, to 1 */
function tint({ hue, saturation }, strength) {
	return state.dark
		? `hsl(${hue} ${saturation * 0.68}% ${24 + 20 * strength}%)`
		: `hsl(${hue} ${saturation}% ${90 - 24 * strength}%)`;
}

/** @type {number[]} by function, from 0 to 1 */
const shades = [];

/** Tells neighbours apart, and is the same in every report.
 * @param {number} fn */
function shadeOf(fn) {
	if (shades[fn] === undefined) {
		let hash = 0;
		for (const character of nameOf(fn).slice(0, 200))
			hash = (hash * 31 + character.charCodeAt(0)) % 65521;
		shades[fn] = (hash % SHADES) / (SHADES - 1);
	}
	return shades[fn];
}

/** @param {number} kind @param {number} shade */
function kindColor(kind, shade) {
	const { hue, saturation } = data.styles[kind];
	return tint({ hue: hue + 18 * (0.5 - shade), saturation }, 0.35 + 0.4 * shade);
}

/** @param {number} fn */
export function functionColor(fn) {
	return kindColor(kindOf(fn), isFunction(fn) ? shadeOf(fn) : 0);
}

const unchangedColor = () => tint(UNCHANGED, 0.1);

/** @param {import("./selection.js").Amount} amount */
function changeColor(amount) {
	const { selection } = state;
	if (!selection.beyondNoise(amount))
		return unchangedColor();
	const change = selection.change(amount);
	const larger = Math.max(selection.share(amount), selection.baseShare(amount));
	return tint(change > 0 ? GREW : SHRANK, Math.sqrt(Math.abs(change) / larger || 0));
}

/** @param {import("./branch.js").Branch} branch */
export function branchColor(branch) {
	if (state.matches && state.matches[branch.fn])
		return tint(MATCHED, 0.8);
	return state.selection.compared ? changeColor(branch.total) : functionColor(branch.fn);
}

/** @returns {[string, string][]} the words and colour of each entry */
export function legendEntries() {
	if (state.selection.compared) {
		return [[GREW.legend, tint(GREW, 0.8)], [SHRANK.legend, tint(SHRANK, 0.8)],
			[UNCHANGED.legend, unchangedColor()]];
	}
	const kinds = [...new Set(state.selection.functions.map(({ fn }) => kindOf(fn)))].sort();
	return kinds.length < 2 ? [] : kinds.map((kind) => [data.styles[kind].legend, kindColor(kind, 0.6)]);
}
