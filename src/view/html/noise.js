// The test of query/significance.c, which explains it. It has to run here too, for the reader picks the threads.
import { data } from "./data.js";

/** @typedef {{weight: number, squares: number, whole: import("./data.js").Tally}} Part one side's */

/** @param {Part[]} parts */
function spreadOfShares(parts) {
	let observed = 0, step = 0, pooled = 0, count = 0;
	for (const { weight, squares, whole } of parts) {
		const share = weight / whole.weight, outside = Math.max(whole.squares - squares, 0);
		const effective = whole.weight ** 2 / whole.squares;
		observed += ((1 - share) ** 2 * squares + share ** 2 * outside) / whole.weight ** 2;
		step += 1 / effective;
		pooled += share * effective;
		count += effective;
	}
	return { observed, step, supposed: pooled / count * (1 - pooled / count) * step };
}

/** @param {Part[]} parts */
function spreadOfWeights([after, before]) {
	const step = after.whole.squares / after.whole.weight + before.whole.squares / before.whole.weight;
	return { observed: after.squares + before.squares, step, supposed: (after.weight + before.weight) / 2 * step };
}

/** @param {Part[]} parts after and before */
export function isSignificant(parts) {
	const [after, before] = parts.map(({ weight, whole }) => (data.absolute ? weight : weight / whole.weight));
	const { observed, supposed, step } = (data.absolute ? spreadOfWeights : spreadOfShares)(parts);
	return Math.abs(after - before) - step / 2 > data.noiseLimit * Math.sqrt(Math.max(observed, supposed));
}
