// The rows of the call tree: their order, which of them are open, and how a link lists those.
import { state } from "./state.js";

/** @typedef {import("./branch.js").Branch} Branch */

const MOST_OPENED = 200; // levels at one go

/** The largest first or, in a comparison, the one that changed most.
 * @param {Branch} branch */
function rowsUnder({ children }) {
	const { selection } = state;
	return selection.compared
		? children.map((child) => ({ child, rank: selection.rankOfChange(child.total) }))
			.sort((a, b) => b.rank - a.rank).map(({ child }) => child)
		: children;
}

/** Opens a branch, and goes on down while one child holds at least `part` of its parent. In a
 * comparison it follows the largest change first.
 * @param {Set<Branch>} opened @param {Branch} from @param {number} part */
export function openHotPath(opened, from, part) {
	const { selection } = state;
	for (let branch = from; branch.depth < from.depth + MOST_OPENED;) {
		opened.add(branch);
		const [first] = rowsUnder(branch), [largest] = branch.children;
		if (first && selection.compared && selection.beyondNoise(first.total))
			branch = first;
		else if (largest && largest.size >= part * branch.size)
			branch = largest;
		else
			break;
	}
	return opened;
}

/** @param {Set<Branch>} opened */
export function visibleRows(opened) {
	const rows = [], pending = [state.root];
	for (let branch = pending.pop(); branch; branch = pending.pop()) {
		rows.push(branch);
		const under = opened.has(branch) ? rowsUnder(branch) : [];
		for (let i = under.length; i > 0; i--)
			pending.push(under[i - 1]);
	}
	return rows;
}

/** The open rows from the top down. An empty step goes back up by one level.
 * @param {Set<Branch>} opened @param {(fn: number) => string} stepOf */
export function listOpened(opened, stepOf) {
	const rows = visibleRows(opened).filter((row) => opened.has(row));
	return rows.map(({ fn, depth }, at) => ".".repeat(at && rows[at - 1].depth + 1 - depth) + stepOf(fn)).join(".");
}

/** The reverse. It skips the rows that this tree lacks.
 * @param {Branch} root @param {string} list @param {(fn: number) => string} stepOf */
export function readOpened(root, list, stepOf) {
	const opened = new Set(list ? [root] : []);
	/** @type {(Branch | undefined)[]} */
	const path = [root];
	for (const step of list.split(".").slice(1)) {
		const above = path[path.length - 1], row = above && above.children.find(({ fn }) => stepOf(fn) === step);
		if (step)
			path.push(row);
		else
			path.pop();
		if (row)
			opened.add(row);
	}
	return opened;
}
