// The table of functions, which sorts by any column and shows only what a search matches.
import { state, update, watch } from "./state.js";
import { button, byId, having } from "./dom.js";
import { Grid, amountColumns, moduleColumn, nameColumn } from "./grid.js";

/** @typedef {import("./grid.js").Column} Column */

export class FunctionsView {
	constructor() {
		/** @type {Grid<import("./selection.js").Measured>} */
		this.grid = new Grid(byId("functions"),
			{ role: "grid", choose: ({ fn }) => update({ chosen: fn }) });
		this.sorted = 0; // the column
		this.descending = true;
		watch(["selection"], () => this.setColumns());
		watch(["view", "selection", "matches", "dark"], () => this.show());
		watch(["view", "chosen"], () => {
			this.setRows(this.grid.rows);
			this.grid.centerCurrent();
		});
	}

	setColumns() {
		const columns = [...amountColumns("self", "Self"), ...amountColumns("total", "Total"),
			nameColumn, moduleColumn];
		if (columns.length !== this.grid.columns.length)
			this.sorted = state.selection.compared ? 2 : 0; // self weight, or its change
		this.grid.setColumns(columns,
			(column) => button("", () => this.sortBy(column), column.title));
	}

	/** @param {Column} column */
	sortBy(column) {
		const index = this.grid.columns.indexOf(column);
		this.descending = index === this.sorted ? !this.descending : column.classes.includes("number");
		this.sorted = index;
		this.grid.element.scrollTop = 0;
		this.show();
	}

	/** @param {import("./selection.js").Measured[]} rows */
	setRows(rows) {
		this.grid.setRows(rows, rows.findIndex(({ fn }) => fn === state.chosen));
	}

	show() {
		if (state.view !== "functions")
			return;
		const { grid } = this, { matches } = state;
		const headings = /** @type {HTMLElement[]} */ ([...grid.head.children]);
		for (const heading of headings)
			heading.removeAttribute("aria-sort");
		having(headings[this.sorted], { "aria-sort": this.descending ? "descending" : "ascending" });

		const { key } = grid.columns[this.sorted], sign = this.descending ? -1 : 1;
		const keyed = state.selection.functions.filter(({ fn }) => !matches || matches[fn])
			.map((row) => ({ row, key: key(row) }));
		keyed.sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)) ||
			b.row.self.weight - a.row.self.weight || b.row.total.weight - a.row.total.weight);
		this.setRows(keyed.map(({ row }) => row));
	}
}
