// The call tree.
import { NONE, isFunction } from "./data.js";
import { state, update, watch } from "./state.js";
import { byId, having, make, onKeys } from "./dom.js";
import { Grid, amountColumns, moduleColumn, nameColumn } from "./grid.js";

/** @typedef {import("./branch.js").Branch} Branch */

const WIDEST_INDENT = 14;
const MOST_OPENED = 200; // levels at one go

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

export class TreeView {
	constructor() {
		/** @type {Grid<Branch>} */
		this.grid = new Grid(byId("tree"), {
			role: "treegrid",
			choose: ({ fn }) => update({ chosen: isFunction(fn) ? fn : NONE }),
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
		watch(["view", "root", "matches", "dark"], () => this.show());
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

	show() {
		const { grid } = this;
		if (state.view !== "tree")
			return;
		this.width = grid.element.clientWidth;
		if (this.root === state.root) {
			grid.draw();
			return;
		}
		this.root = state.root;
		openHotPath(state.root, state.inverted ? 0.95 : 0.4);
		grid.setColumns([...amountColumns("total", "Total"), ...amountColumns("self", "Self"),
			state.inverted ? { ...nameColumn, title: "Function, then its callers" } : nameColumn,
			moduleColumn]);
		grid.element.scrollTop = 0;
		grid.setRows(openBranches(state.root), -1);
	}
}
