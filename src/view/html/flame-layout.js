// Where the frames of a flame graph go.

/** @typedef {import("./branch.js").Branch} Branch */

/**
 * @typedef {object} Box
 * @property {Branch} branch
 * @property {number} x
 * @property {number} width
 * @property {"frame" | "above" | "crowd"} role above the zoom, or the first of many too narrow to draw
 */

/** @typedef {{anchor: Branch, left: number, right: number}} Viewport the part of `anchor` in view */

const NARROWEST = 1.5;

/** @param {Box} box @param {number} width of the graph @param {Box[]} row gains the children */
function placeChildren(box, width, row) {
	const { children } = box.branch;
	const scale = box.width / box.branch.size;
	let { x } = box;
	for (let i = 0; i < children.length && x < width; i++) {
		const branch = children[i], size = branch.size * scale;
		if (!(size >= NARROWEST)) {
			let rest = 0;
			while (i < children.length)
				rest += children[i++].size * scale;
			if (rest >= NARROWEST)
				row.push({ branch, x, width: rest, role: "crowd" });
			return;
		}
		if (x + size > 0)
			row.push({ branch, x, width: size, role: "frame" });
		x += size;
	}
}

/** The rows from the root down, and no more than `limit` of them.
 * @param {Viewport} viewport @param {number} width @param {number} limit */
export function layOut({ anchor, left, right }, width, limit) {
	/** @type {Box[][]} */
	const rows = [];
	for (let branch = anchor.parent; branch; branch = branch.parent)
		rows.push([{ branch, x: 0, width, role: "above" }]);
	rows.reverse();

	const scale = width / (right - left);
	/** @type {Box[]} */
	let row = [{ branch: anchor, x: -left * scale, width: scale, role: "frame" }];
	while (row.length > 0 && rows.length < limit) {
		rows.push(row);
		const parents = row.filter((box) => box.role === "frame");
		row = [];
		for (const box of parents)
			placeChildren(box, width, row);
	}
	return rows;
}

/** The same view, as a part of the parent.
 * @param {Viewport} viewport @returns {Viewport} */
function widen({ anchor, left, right }) {
	const parent = /** @type {Branch} */ (anchor.parent);
	const start = parent.children.slice(0, parent.children.indexOf(anchor))
		.reduce((sum, sibling) => sum + sibling.size, 0);
	return {
		anchor: parent,
		left: (start + left * anchor.size) / parent.size,
		right: (start + right * anchor.size) / parent.size,
	};
}

/** @param {Branch} anchor @returns {Viewport} */
export const wholeOf = (anchor) => ({ anchor, left: 0, right: 1 });

/**
 * The views on the way from one zoom to another in the same tree.
 * @param {Branch} from @param {Branch} to @returns {(progress: number) => Viewport}
 */
export function journey(from, to) {
	let start = wholeOf(from), end = wholeOf(to);
	while (start.anchor !== end.anchor) {
		if (start.anchor.depth > end.anchor.depth)
			start = widen(start);
		else
			end = widen(end);
	}
	return (progress) => ({
		anchor: start.anchor,
		left: start.left + (end.left - start.left) * progress,
		right: start.right + (end.right - start.right) * progress,
	});
}
