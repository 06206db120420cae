// The colour of a frame: by where its code lives or, in a comparison, by how its share changed.
import { data, isFunction, kindOf, moduleOf, nameOf } from "./data.js";
import { state } from "./state.js";

const [GREW, SHRANK, UNCHANGED] = data.styles.slice(-3);
const MATCHED = { hue: 312, saturation: 90 };
const SHADES = 16;
const LIBRARY_KIND = 2;
const LIBRARY_TONES = [data.styles[LIBRARY_KIND], { hue: 172, saturation: 50 }, { hue: 54, saturation: 70 }];
const OTHER_LIBRARIES = { legend: "other libraries", hue: 228, saturation: 45 };

/** The libraries with the most self weight get a colour each, which stays whatever is picked later. */
function styleLibraries() {
	/** @type {Map<string, number>} */
	const weights = new Map();
	for (const { fn, self } of state.selection.functions)
		if (kindOf(fn) === LIBRARY_KIND && moduleOf(fn))
			weights.set(moduleOf(fn), (weights.get(moduleOf(fn)) || 0) + self.weight);
	const heaviest = [...weights].sort((a, b) => b[1] - a[1]).slice(0, LIBRARY_TONES.length);
	return new Map(heaviest.map(([legend], i) => [legend, { ...LIBRARY_TONES[i], legend }]));
}

const libraryStyles = styleLibraries();

/** @param {number} fn */
function styleOf(fn) {
	return kindOf(fn) === LIBRARY_KIND ? libraryStyles.get(moduleOf(fn)) || OTHER_LIBRARIES : data.styles[kindOf(fn)];
}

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

/** @param {number} fn */
export function functionColor(fn) {
	const { hue, saturation } = styleOf(fn), shade = isFunction(fn) ? shadeOf(fn) : 0;
	return tint({ hue: hue + 10 * (0.5 - shade), saturation }, 0.3 + 0.45 * shade);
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
	const { functions, shown } = state.selection;
	const used = new Set(functions.filter(({ total }) => total.weight >= shown.weight / 1000)
		.map(({ fn }) => styleOf(fn)));
	const order = data.styles.flatMap((style, kind) =>
		(kind === LIBRARY_KIND ? [...libraryStyles.values(), OTHER_LIBRARIES] : [style]));
	const listed = used.size < 2 ? [] : order.filter((style) => used.has(style));
	return listed.map((style) => [style.legend, tint(style, 0.6)]);
}
