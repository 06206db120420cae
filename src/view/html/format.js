// Numbers and names as text.

/** @type {Record<string, [number, string][]>} */
const SCALES = {
	nanoseconds: [[1e9, " s"], [1e6, " ms"], [1e3, " µs"], [1, " ns"]],
	bytes: [[2 ** 40, " TiB"], [2 ** 30, " GiB"], [2 ** 20, " MiB"], [2 ** 10, " KiB"], [1, " B"]],
	count: [[1e15, " P"], [1e12, " T"], [1e9, " G"], [1e6, " M"], [1, ""]],
};
const LONGEST_NAME = 2000;
const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

/** @param {number | bigint} count */
export const formatCount = (count) => wholeNumbers.format(count);

/** @param {number | bigint} count @param {string} noun */
export const plural = (count, noun) => `${formatCount(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;

/** @param {number} weight @param {string} unit */
export function formatWeight(weight, unit) {
	const [size, suffix] = SCALES[unit].find(([least]) => weight >= least) || [1, ""];
	return (size === 1 ? wholeNumbers : threeDigits).format(weight / size) + suffix;
}

/** @param {number} share of 1 */
export function formatShare(share) {
	if (share > 0 && share < 0.00005)
		return "<0.01%";
	return `${(100 * share).toFixed(share > 0 && share < 0.00095 ? 2 : 1)}%`;
}

/** In percentage points.
 * @param {number} change of a share */
export function formatChange(change) {
	const size = Math.abs(100 * change).toFixed(Math.abs(change) < 0.00095 ? 2 : 1);
	return Number(size) === 0 ? "0.0" : (change > 0 ? "+" : "−") + size;
}

/** A name of a length that a browser lays out at once.
 * @param {string} name */
export const bounded = (name) => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name);

/** @param {string} text a clause, as pfopen writes them */
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
