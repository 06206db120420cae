// Which functions a search matches. It starts as pfopen's {regex} does: case counts, and a function's
// plain exported name is tried too.
import { data, isFunction } from "./data.js";

/**
 * @typedef {object} Found
 * @property {Uint8Array | null} matches by function; null if nothing was searched for
 * @property {string} remark how the text was read, where that is not as the switches say
 */

const SPECIAL = /[\\^$.*+?()[\]{}|]/;
const MARKER = /^\[[\w.]{3,}\]$/; // as a class of characters, it would match nearly every name
const PERL_ONLY = /\\[AEGHKNPQRXZehpz]|\[:\w+:\]/; // JavaScript would take these for plain letters
const EMPTY_GROUP = /^[^\\]*\(\)[^\\]*$/; // as in operator(): nobody means that as a pattern
const PART_OF_A_NAME = /[()[*+|]|operator\^/; // taken as text if a name holds the whole search
const LONGEST_QUICK = 4000;

const aliases = new Map(data.aliases);

/** @param {(name: string) => boolean} test */
function matching(test) {
	return Uint8Array.from(data.names, (name, fn) => {
		const alias = aliases.get(fn);
		return Number(isFunction(fn) && (test(name) || (alias !== undefined && test(alias))));
	});
}

/** @param {number} fn @param {string} text */
export const isNamed = (fn, text) => data.names[fn] === text || aliases.get(fn) === text;

/** @param {string} text @param {boolean} matchCase @returns {RegExp | string} or what is wrong */
function compile(text, matchCase) {
	const [foreign] = text.replace(/\\\\/g, "").match(PERL_ONLY) || [];
	if (foreign)
		return `JavaScript has no ${foreign}`;
	try {
		return new RegExp(alternativesOf(text).join("|"), matchCase ? "" : "i");
	} catch (error) {
		return String(error).replace(/^.*: /s, "").toLowerCase();
	}
}

/** The pattern's alternatives, where they are plain to see. They lose any ".*" at their ends, which
 * changes no match and only costs time.
 * @param {string} text */
function alternativesOf(text) {
	return (/[\\([]/.test(text) ? [text] : text.split("|")).map((part) =>
		part.replace(/^\^?\.\*(?![?*+{])/, "").replace(/(^|[^\\])\.\*\$?$/, "$1"));
}

/** Whether a pattern has too few ways to backtrack to hang the page.
 * @param {string} text */
export function isQuick(text) {
	return text.length <= LONGEST_QUICK && alternativesOf(text).every((part) => {
		const bare = part.replace(/\\\D/g, "x");
		/** @param {RegExp} kind */
		const count = (kind) => (bare.match(kind) || []).length;
		const repeats = count(/[*+{]/g);
		return !/\)[*+{]|\\/.test(bare) && count(/[(?]/g) <= 2 && repeats <= Number(part.length <= 200);
	});
}

/** A pattern for exactly these names.
 * @param {string[]} names */
export const patternFor = (names) =>
	`^(${names.map((name) => name.replace(new RegExp(SPECIAL, "g"), "\\$&")).join("|")})$`;

/** @param {{search: string, regex: boolean, matchCase: boolean, held: boolean}} choices @returns {Found} */
export function findMatches({ search, regex, matchCase, held }) {
	if (!search || held)
		return { matches: null, remark: held ? "This link's pattern could be slow. Press Enter here to run it." : "" };
	/** @param {string} text */
	const folded = (text) => (matchCase ? text : text.toLowerCase());
	const wanted = folded(search), asText = matching((name) => folded(name).includes(wanted));
	if (!regex || !SPECIAL.test(search))
		return { matches: asText, remark: "" };
	const exact = matching((name) => folded(name) === wanted);
	if (exact.includes(1) || MARKER.test(search))
		return { matches: exact, remark: "Read as an exact name, not as a pattern." };

	const pattern = compile(search, matchCase), bad = typeof pattern === "string";
	if (EMPTY_GROUP.test(search) && !/[|^$*]/.test(search) ||
		(!bad && PART_OF_A_NAME.test(search) && asText.includes(1)))
		return { matches: asText, remark: "Read as plain text, not as a pattern." };
	const matches = bad ? null : matching((name) => pattern.test(name));
	if (matches && (matches.includes(1) || !asText.includes(1)))
		return { matches, remark: "" };
	const why = bad ? `Bad pattern: ${pattern}.` : "No match as a pattern.";
	return asText.includes(1) ? { matches: asText, remark: `${why} Read as plain text.` } : { matches, remark: why };
}
