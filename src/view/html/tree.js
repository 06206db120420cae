// The call tree.
import { NONE } from "./data.js";
import { chooseBranch, state, watch } from "./state.js";
import { byId, having, make, onKeys } from "./dom.js";
import { locate } from "./locate.js";
import { Grid, amountColumns, moduleColumn, nameColumn } from "./grid.js";

/** @typedef {import("./branch.js").Branch} Branch */

const WIDEST_INDENT = 14;
const MOST_OPENED = 200; // levels at one go
const INDENTED_PART = 0.4; // of the column of names, at most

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
			choose: (branch) => chooseBranch(branch),
			arrange: (elements, branches) => this.indent(elements, branches),
		});
		/** @type {Branch | null} */
		this.root = null;

		const { grid } = this;
		grid.body.addEventListener("click", ({ target, detail }) => {
			// A double click on a name selects it.
			if (target instanceof Element && (target.matches(".twisty") || (detail === 2 && !target.matches(".label"))))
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
		watch(["view", "root", "chosen", "cursor", "matches", "dark"], () => this.show());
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
	 * @param {HTMLElement[]} elements @param {Branch[]} branches */
	indent(elements, branches) {
		const depths = branches.map(({ depth }) => depth), least = Math.min(...depths);
		const step = `min(${WIDEST_INDENT}px, ${100 * INDENTED_PART / (Math.max(...depths) - least + 1)}%)`;
		for (const [index, branch] of branches.entries()) {
			const element = elements[index], cell = element.getElementsByClassName("name")[0];
			if (!cell.querySelector(".twisty"))
				cell.prepend(make("span", "twisty"));
			/** @type {HTMLElement} */ (cell.firstChild).style.marginLeft = `calc(${branch.depth - least} * ${step})`;
			having(element, { "aria-level": branch.depth + 1 });
			if (branch.children.length > 0)
				having(element, { "aria-expanded": branch.open });
		}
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
		const target = state.cursor || (state.chosen === NONE ? null : locate(state.chosen));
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
		if (this.root !== state.root)
			this.startTree();
		this.reveal();
		this.grid.draw();
	}
}
