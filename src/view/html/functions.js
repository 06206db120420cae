// The table of functions, which sorts by any column and shows only what a search matches.
import { state, update, watch } from "./state.js";
import { button, byId } from "./dom.js";
import { Grid, amountColumns, moduleColumn, nameColumn } from "./grid.js";

/** @typedef {import("./grid.js").Column} Column */
/** @typedef {import("./selection.js").Measured} Measured */

/** The first order of a comparison, as in pfopen's histogram.
 * @param {Measured} row */
const largestChange = ({ total, self }) =>
	Math.max(state.selection.rankOfChange(total), state.selection.rankOfChange(self));

export class FunctionsView {
	constructor() {
		/** @type {Grid<Measured>} */
		this.grid = new Grid(byId("functions"),
			{ role: "grid", choose: ({ fn }) => update({ chosen: fn }) });
		this.isNewList = true; // it is then shown from its start
		watch(["selection"], () => this.grid.setColumns(
			[...amountColumns("self", "Self"), ...amountColumns("total", "Total"), nameColumn, moduleColumn],
			(column) => button("", () => this.sortBy(column), column.title)));
		watch(["matches", "scope", "sort", "reversed"], () => (this.isNewList = true));
		watch(["view", "scope", "matches", "dark", "sort", "reversed"], () => this.show());
		watch(["view", "chosen"], () => {
			this.setRows(this.grid.rows);
			this.grid.centerCurrent();
		});
		watch(["linked"], () => this.grid.followLink());
	}

	/** A comparison has no such column until the reader chooses one. */
	sortedColumn() {
		const { columns } = this.grid;
		return columns.find(({ id }) => id === state.sort) || (state.selection.compared ? undefined : columns[0]);
	}

	/** @param {Column} column */
	sortBy(column) {
		update({ sort: column.id, reversed: column === this.sortedColumn() && !state.reversed });
	}

	/** @param {Measured[]} rows */
	setRows(rows) {
		this.grid.setRows(rows, rows.findIndex(({ fn }) => fn === state.chosen));
	}

	show() {
		if (state.view !== "functions")
			return;
		const { grid } = this, { matches, selection } = state, column = this.sortedColumn();
		const descending = !column || column.classes.includes("number") !== state.reversed;
		for (const [index, heading] of [...grid.head.children].entries()) {
			heading.removeAttribute("aria-sort");
			if (grid.columns[index] === column)
				heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
		}
		const key = column ? column.key : largestChange, sign = descending ? -1 : 1;
		const keyed = state.scope.functions.filter(({ fn }) => !matches || matches[fn])
			.map((row) => ({ row, key: key(row), own: column ? row.self.weight : selection.rankOfChange(row.self) }));
		keyed.sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)) ||
			b.own - a.own || b.row.total.weight - a.row.total.weight);
		if (this.isNewList)
			grid.element.scrollTop = 0;
		this.isNewList = false;
		this.setRows(keyed.map(({ row }) => row));
	}
}
