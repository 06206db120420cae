// Finding a function in the tree that is shown.
import { NONE, calls } from "./data.js";
import { follow } from "./branch.js";
import { state } from "./state.js";

/** @typedef {import("./branch.js").Branch} Branch */

const MOST_SEARCHED = 20000; // branches

/** The heaviest branch of `fn` among those with a hundredth of its weight, if a short search finds it.
 * @param {Branch} root @param {number} fn */
function heaviestBranch(root, fn) {
	let best = null;
	const least = root.growth.sizeOf(state.selection.measured[fn].total) / 100;
	const queue = [root];
	for (let at = 0; at < queue.length && at < MOST_SEARCHED; at++) {
		const branch = queue[at];
		if (best && branch.size <= best.size)
			continue;
		if (branch.fn === fn) {
			best = branch;
			continue;
		}
		for (const child of branch.children)
			if (child.size >= least)
				queue.push(child);
	}
	return best;
}

/** The functions from a call up to one above it, without the latter's.
 * @param {number} from @param {number} to */
function climb(from, to) {
	const path = [];
	for (let node = from; node !== to; node = calls.parent[node])
		path.push(calls.fn[node]);
	return path;
}

/** The way to the heaviest single call of `fn`. It takes one pass, and grows no branch.
 * @param {number} fn @returns {number[] | null} */
function pathToCall(fn) {
	const { selection, focus, inverted, root } = state;
	const starts = focus === NONE ? [0] : selection.outermost((other) => other === focus);
	const weights = inverted && focus === NONE ? selection.self : selection.total;
	const nearest = new Int32Array(calls.count); // the call of fn at or above each call, or 0
	for (let node = 1; node < calls.count; node++)
		nearest[node] = calls.fn[node] === fn ? node : nearest[calls.parent[node]];
	let most = -1, best = 0, top = 0;
	for (const start of starts) {
		const end = inverted && focus !== NONE ? start + 1 : calls.end[start];
		for (let node = start; node < end; node++) {
			const leads = (inverted ? nearest[node] > 0 : calls.fn[node] === fn) && weights.has(node);
			const size = leads ? root.growth.sizeOf(weights.read(node)) : -1;
			if (size > most)
				[most, best, top] = [size, node, start];
		}
	}
	if (most < 0)
		return null;
	return inverted
		? climb(best, calls.parent[nearest[best]]).slice(focus === NONE ? 0 : 1)
		: climb(best, top).reverse();
}

/** Null if the tree does not hold the function.
 * @param {number} fn */
export function locate(fn) {
	const best = heaviestBranch(state.root, fn), path = best ? null : pathToCall(fn);
	return path ? follow(state.root, path) : best;
}
