// The trees that are shown: top-down or inverted, of everything or of one function. A branch works
// out its children when it is first asked, so the cost follows what is on the screen.
import { NONE, calls, isFunction, nameOf } from "./data.js";
import { Amount } from "./selection.js";

/** @typedef {import("./selection.js").Selection} Selection */

/**
 * @typedef {object} Growth what all the branches of one tree share
 * @property {(branch: Branch) => Iterable<Branch>} childrenOf
 * @property {(amount: Amount) => number} sizeOf
 */

export class Branch {
	/** @param {number} fn @param {Branch | null} parent @param {Growth} growth */
	constructor(fn, parent, growth) {
		this.fn = fn;
		this.parent = parent;
		this.growth = growth;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.total = new Amount();
		this.self = new Amount();
		/** @type {number[]} the calls that were merged into it */
		this.members = [];
		/** @type {Branch[] | null} */
		this.grown = null;
	}

	get size() {
		return this.growth.sizeOf(this.total);
	}

	/** @returns {Branch[]} the largest first */
	get children() {
		this.grown = this.grown || [...this.growth.childrenOf(this)].sort(
			(a, b) => b.size - a.size || (nameOf(a.fn) < nameOf(b.fn) ? -1 : 1));
		return this.grown;
	}

	/** @param {Map<number, Branch>} children those so far @param {number} fn */
	childIn(children, fn) {
		let child = children.get(fn);
		if (!child)
			children.set(fn, child = new Branch(fn, this, this.growth));
		return child;
	}
}

/**
 * Each member is a call, and the children are what it calls.
 * @param {Selection} selection @param {number} focus @param {Growth["sizeOf"]} sizeOf
 */
function growDown(selection, focus, sizeOf) {
	/** @param {Branch} branch @param {number} node */
	function join(branch, node) {
		branch.members.push(node);
		selection.total.read(node, branch.total);
		selection.self.read(node, branch.self);
	}

	/** @param {Branch} branch */
	function childrenOf(branch) {
		const children = new Map();
		for (const member of branch.members)
			for (let node = member + 1; node < calls.end[member]; node = calls.end[node])
				if (selection.total.has(node))
					join(branch.childIn(children, calls.fn[node]), node);
		return children.values();
	}

	const root = new Branch(focus, null, { childrenOf, sizeOf });
	for (const node of focus === NONE ? [0] : selection.outermost((fn) => fn === focus))
		join(root, node);
	return root;
}

/**
 * Members come in pairs: the call that a walk towards the root goes to next, and the one where it
 * began, which gives the weight. Only the function where the walks begin has self weight.
 * @param {Selection} selection @param {number} focus @param {Growth["sizeOf"]} sizeOf
 */
function growUp(selection, focus, sizeOf) {
	const weights = focus === NONE ? selection.self : selection.total;

	/** @param {Branch} branch */
	function childrenOf(branch) {
		const children = new Map();
		const members = branch.members.splice(0); // every level would otherwise hold every stack
		for (let at = 0; at < members.length; at += 2) {
			const node = members[at], start = members[at + 1];
			if (node === 0)
				continue;
			const child = branch.childIn(children, calls.fn[node]);
			child.members.push(calls.parent[node], start);
			weights.read(start, child.total);
			if (node === start && isFunction(child.fn))
				child.self = child.total;
		}
		return children.values();
	}

	const root = new Branch(focus, null, { childrenOf, sizeOf });
	if (focus === NONE) {
		root.total = selection.shown;
		for (let node = 1; node < calls.count; node++)
			if (weights.has(node))
				root.members.push(node, node);
	} else {
		root.total = selection.measured[focus].total;
		root.self = selection.measured[focus].self;
		for (const node of selection.outermost((fn) => fn === focus))
			root.members.push(calls.parent[node], node);
	}
	return root;
}

/** @param {{selection: Selection, focus: number, inverted: boolean, before: boolean}} choices */
export function growTree({ selection, focus, inverted, before }) {
	/** @type {Growth["sizeOf"]} */
	const sizeOf = before ? (amount) => amount.baseWeight : (amount) => amount.weight;
	return (inverted ? growUp : growDown)(selection, focus, sizeOf);
}

/** @param {Branch} branch @param {Branch} outer */
export function isWithin(branch, outer) {
	let above = branch;
	while (above.parent && above !== outer)
		above = above.parent;
	return above === outer;
}

/** The functions on the way from the root to a branch, without the root's.
 * @param {Branch} branch */
export function pathOf(branch) {
	const path = [];
	for (let step = branch; step.parent; step = step.parent)
		path.push(step.fn);
	return path.reverse();
}

/** As far along a path as the tree goes.
 * @param {Branch} root @param {unknown[]} path @param {(fn: number) => unknown} stepOf how it names a function */
export function follow(root, path, stepOf = (fn) => fn) {
	let branch = root;
	for (const step of path) {
		const child = branch.children.find(({ fn }) => stepOf(fn) === step);
		if (!child)
			break;
		branch = child;
	}
	return branch;
}
