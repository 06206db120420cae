// The call tree.
import { NONE } from "./data.js";
import { chooseBranch, state, watch } from "./state.js";
import { byId, having, make, onKeys } from "./dom.js";
import { Grid, amountColumns, moduleColumn, nameColumn } from "./grid.js";

/** @typedef {import("./branch.js").Branch} Branch */

const WIDEST_INDENT = 14;
const MOST_OPENED = 200; // levels at one go
const MOST_SEARCHED = 20000; // branches

/** Opens a branch, and goes on down while one child holds at least `part` of its parent.
 * @param {Branch} from @param {number} part */
function openHotPath(from, part) {
	for (let branch = from; branch.depth < from.depth + MOST_OPENED; [branch] = branch.children) {
		branch.open = true;
		if (branch.children.length === 0 || branch.children[0].size < part * branch.size)
			return;
	}
}

/** @param {Branch} root */
function openBranches(root) {
	const rows = [], pending = [root];
	for (let branch = pending.pop(); branch; branch = pending.pop()) {
		rows.push(branch);
		for (let i = branch.open ? branch.children.length : 0; i > 0; i--)
			pending.push(branch.children[i - 1]);
	}
	return rows;
}

/** The heaviest call of `fn` among those with a hundredth of its weight, if a short search finds it.
 * @param {Branch} root @param {number} fn */
function heaviestCall(root, fn) {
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

export class TreeView {
	constructor() {
		/** @type {Grid<Branch>} */
		this.grid = new Grid(byId("tree"), {
			role: "treegrid",
			choose: chooseBranch,
			finishRow: (element, branch, inView) => this.indent(element, branch, inView),
		});
		/** @type {Branch | null} */
		this.root = null;
		this.width = 0;

		const { grid } = this;
		grid.body.addEventListener("click", ({ target, detail }) => {
			const onTwisty = target instanceof Element && target.matches(".twisty");
			if (onTwisty || detail === 2)
				this.withCurrent((branch) => this.setOpen(branch, !branch.open));
		});
		onKeys(grid.element, {
			Enter: () => this.withCurrent((branch) => this.setOpen(branch, !branch.open)),
			ArrowRight: () => this.withCurrent((branch) =>
				(branch.open ? grid.moveTo(grid.current + 1) : this.setOpen(branch, true))),
			ArrowLeft: () => this.withCurrent((branch) =>
				(branch.open && branch.children.length > 0
					? this.setOpen(branch, false)
					: grid.moveTo(grid.rows.indexOf(branch.parent || branch)))),
		});
		watch(["view", "root", "chosen", "matches", "dark"], () => this.show());
	}

	/** @param {(branch: Branch) => void} act */
	withCurrent(act) {
		if (this.grid.current < 0)
			this.grid.moveTo(0);
		act(this.grid.rows[this.grid.current]);
	}

	/** @param {Branch} branch @param {boolean} open */
	setOpen(branch, open) {
		branch.open = false;
		if (open)
			openHotPath(branch, 0.95);
		this.grid.setRows(openBranches(state.root), this.grid.current);
	}

	/** Depths count from the shallowest row in view, and crowd together where they must.
	 * @param {HTMLElement} element @param {Branch} branch @param {Branch[]} inView */
	indent(element, branch, inView) {
		const depths = inView.map(({ depth }) => depth), least = Math.min(...depths);
		const step = Math.min(WIDEST_INDENT, 0.3 * this.width / (Math.max(...depths) - least + 1));
		const twisty = make("span", "twisty");
		twisty.style.marginLeft = `${(branch.depth - least) * step}px`;
		element.getElementsByClassName("name")[0].prepend(twisty);
		having(element, { "aria-level": branch.depth + 1 });
		if (branch.children.length > 0)
			having(element, { "aria-expanded": branch.open });
	}

	startTree() {
		const { grid } = this;
		this.root = state.root;
		openHotPath(state.root, state.inverted ? 0.95 : 0.4);
		grid.setColumns([...amountColumns("total", "Total"), ...amountColumns("self", "Self"),
			state.inverted ? { ...nameColumn, title: "Function, then its callers" } : nameColumn,
			moduleColumn]);
		grid.element.scrollTop = 0;
		grid.setRows(openBranches(state.root), -1);
	}

	/** Opens the way to what was chosen in another view. */
	reveal() {
		const { grid } = this;
		const target = state.cursor || (state.chosen === NONE ? null : heaviestCall(state.root, state.chosen));
		if (target === grid.rows[grid.current])
			return;
		for (let above = target && target.parent; above; above = above.parent)
			above.open = true;
		const rows = openBranches(state.root);
		grid.setRows(rows, target ? rows.indexOf(target) : -1);
		grid.centerCurrent();
	}

	show() {
		if (state.view !== "tree")
			return;
		this.width = this.grid.element.clientWidth;
		if (this.root !== state.root)
			this.startTree();
		this.reveal();
		this.grid.draw();
	}
}
