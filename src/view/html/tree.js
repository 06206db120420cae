// The call tree.
import { NONE } from "./data.js";
import { chooseBranch, state, update, watch } from "./state.js";
import { byId, having, make, onKeys } from "./dom.js";
import { locate } from "./locate.js";
import { openHotPath, visibleRows } from "./opened.js";
import { Grid, amountColumns, moduleColumn, nameColumn } from "./grid.js";

/** @typedef {import("./branch.js").Branch} Branch */

const WIDEST_INDENT = 14;
const INDENTED_PART = 0.4; // of the column of names, at most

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
		/** @type {Set<Branch>} */
		this.opened = new Set();

		const { grid } = this;
		grid.body.addEventListener("click", ({ target, detail }) => {
			// A double click on a name selects it.
			if (target instanceof Element && (target.matches(".twisty") || (detail === 2 && !target.matches(".label"))))
				this.withCurrent((branch) => this.toggle(branch));
		});
		onKeys(grid.element, {
			Enter: () => this.withCurrent((branch) => this.toggle(branch)),
			ArrowRight: () => this.withCurrent((branch) =>
				(this.opened.has(branch) ? grid.moveTo(grid.current + 1) : this.toggle(branch))),
			ArrowLeft: () => this.withCurrent((branch) =>
				(this.opened.has(branch) && branch.children.length > 0
					? this.toggle(branch)
					: grid.moveTo(grid.rows.indexOf(branch.parent || branch)))),
		});
		watch(["view", "root", "opened", "chosen", "cursor", "matches", "dark"], () => this.show());
		watch(["linked"], () => grid.followLink());
	}

	/** @param {(branch: Branch) => void} act */
	withCurrent(act) {
		if (this.grid.current < 0)
			this.grid.moveTo(0);
		act(this.grid.rows[this.grid.current]);
	}

	/** @param {Branch} branch */
	toggle(branch) {
		const opened = new Set(this.opened);
		if (!opened.delete(branch))
			openHotPath(opened, branch, 0.95);
		update({ opened });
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
				having(element, { "aria-expanded": this.opened.has(branch) });
		}
	}

	startTree() {
		const { grid } = this;
		this.root = state.root;
		grid.setColumns([...amountColumns("total", "Total"), ...amountColumns("self", "Self"),
			state.inverted ? { ...nameColumn, title: "Function, then its callers" } : nameColumn,
			moduleColumn]);
		grid.element.scrollTop = 0;
	}

	/** It opens the way to what was chosen in another view. */
	show() {
		if (state.view !== "tree")
			return;
		if (this.root !== state.root)
			this.startTree();
		const { grid } = this;
		const target = state.cursor || (state.chosen === NONE ? null : locate(state.chosen));
		const moved = target !== (grid.rows[grid.current] || null);
		if (moved || state.opened !== this.opened) {
			this.opened = state.opened || openHotPath(new Set(), state.root, state.inverted ? 0.95 : 0.4);
			state.opened = this.opened;
			for (let above = target && target.parent; above; above = above.parent)
				this.opened.add(above);
			const rows = visibleRows(this.opened);
			grid.setRows(rows, target ? rows.indexOf(target) : -1);
		}
		if (moved)
			grid.centerCurrent();
		grid.draw();
	}
}
