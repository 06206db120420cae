// A table of any length: only the rows in view are elements. They last while they are in view, and
// so does any text that the reader has selected in them.
import { moduleOf, nameOf } from "./data.js";
import { state, watch } from "./state.js";
import { having, make, onKeys } from "./dom.js";
import { bounded } from "./format.js";
import { meaningOf } from "./markers.js";
import { beforeCell, changeCell, nameParts, shareCell, weightCell } from "./figures.js";

/** @typedef {import("./selection.js").Measured} Measured */

/**
 * @typedef {object} Column
 * @property {string} id what a link calls it
 * @property {string} title
 * @property {string} classes "spare" ones give way in a narrow window
 * @property {(row: Measured) => HTMLElement} cell
 * @property {(row: Measured) => number | string} key what it sorts by
 */

const GRID_ROW = 26; // as in style.css
const GRID_HEAD = 30;

/** @param {"total" | "self"} part @param {string} title @returns {Column[]} */
export function amountColumns(part, title) {
	const { selection } = state;
	/** @type {Column} */
	const share = {
		id: part,
		title,
		classes: "number",
		cell: (row) => shareCell(row[part]),
		key: (row) => row[part].weight,
	};
	if (!selection.compared) {
		/** @type {Record<string, string>} */
		const nouns = { nanoseconds: "time", bytes: "size" };
		const noun = nouns[selection.event.unit] || (selection.event.weighted ? "count" : "samples");
		const cell = (/** @type {Measured} */ row) => weightCell(row[part]);
		return [share, { id: `${part}-weight`, title: noun, classes: "number spare", cell, key: share.key }];
	}
	return [{
		id: `${part}-before`,
		title: `${title} before`,
		classes: "number spare",
		cell: (row) => beforeCell(row[part]),
		key: (row) => row[part].baseWeight,
	}, share, {
		id: `${part}-change`,
		title: `Δ ${part}`,
		classes: "number",
		cell: (row) => changeCell(row[part]),
		key: (row) => selection.change(row[part]),
	}];
}

/** @type {Column} */
export const nameColumn = {
	id: "name",
	title: "Function",
	classes: "name",
	cell: ({ fn }) => make("span", "", ...nameParts(fn),
		...(meaningOf(fn) ? [having(make("span", "meaning clipped", meaningOf(fn)), { title: meaningOf(fn) })] : [])),
	key: ({ fn }) => nameOf(fn),
};

/** @type {Column} */
export const moduleColumn = {
	id: "module",
	title: "Module",
	classes: "module",
	cell: ({ fn }) => make("span", "faint clipped", bounded(moduleOf(fn))),
	key: ({ fn }) => moduleOf(fn),
};

/** @template {Measured} Row */
export class Grid {
	/**
	 * @param {HTMLElement} panel
	 * @param {object} owner
	 * @param {string} owner.role
	 * @param {(row: Row) => void} owner.choose
	 * @param {(elements: HTMLElement[], rows: Row[]) => void} [owner.arrange] gets those in view
	 */
	constructor(panel, owner) {
		this.owner = owner;
		/** @type {Column[]} */
		this.columns = [];
		/** @type {Row[]} */
		this.rows = [];
		this.current = -1;
		/** @type {Map<Row, HTMLElement>} */
		this.drawn = new Map();
		this.head = having(make("div", "row head"), { role: "row", "aria-rowindex": 1 });
		this.window = make("div", "window");
		this.body = having(make("div", "rows", this.window), { role: "rowgroup" });
		this.empty = make("p", "empty", "No function to show.");
		this.element = having(make("div", "grid", this.head, this.body, this.empty),
			{ role: owner.role, tabindex: 0, "aria-labelledby": `tab-${panel.id}` });
		this.rowId = `${panel.id}-current`;
		panel.append(this.element);

		watch(["matches", "dark"], () => this.drawn.clear());
		this.element.addEventListener("scroll", () => this.draw());
		new ResizeObserver(() => this.draw()).observe(this.element);
		this.body.addEventListener("click", (event) => this.moveTo(this.indexAt(event)));
		const page = () => Math.floor(this.element.clientHeight / GRID_ROW) - 2;
		onKeys(this.element, {
			ArrowUp: () => this.moveTo(this.current - 1),
			ArrowDown: () => this.moveTo(this.current + 1),
			PageUp: () => this.moveTo(this.current - page()),
			PageDown: () => this.moveTo(this.current + page()),
			Home: () => this.moveTo(0),
			End: () => this.moveTo(Infinity),
		});
	}

	/** @param {MouseEvent} event */
	indexAt(event) {
		return Math.floor((event.clientY - this.body.getBoundingClientRect().top) / GRID_ROW);
	}

	/** @param {Column[]} columns @param {(column: Column) => Node | string} heading */
	setColumns(columns, heading = (column) => column.title) {
		this.columns = columns;
		this.drawn.clear();
		this.element.classList.toggle("compared", state.selection.compared);
		this.head.replaceChildren(...columns.map((column) =>
			having(make("span", column.classes, heading(column)), { role: "columnheader" })));
	}

	/** @param {Row[]} rows @param {number} current an index, or -1 */
	setRows(rows, current) {
		this.rows = rows;
		this.current = current;
		this.empty.hidden = rows.length > 0;
		this.body.style.height = `${rows.length * GRID_ROW}px`;
		having(this.element, { "aria-rowcount": rows.length + 1 });
		this.draw();
	}

	/** @param {number} index */
	moveTo(index) {
		if (this.rows.length === 0)
			return;
		this.current = Math.max(0, Math.min(index, this.rows.length - 1));
		const { element } = this, y = this.current * GRID_ROW;
		element.scrollTop = Math.max(Math.min(element.scrollTop, y),
			y + GRID_ROW + GRID_HEAD - element.clientHeight);
		this.owner.choose(this.rows[this.current]);
		this.draw();
	}

	/** Scrolls as far as a link says, if the link is to this table. */
	followLink() {
		if (state.linked && this.element.clientHeight)
			this.element.scrollTop = state.linked.top;
	}

	/** Brings the current row to the middle, unless it is in view. */
	centerCurrent() {
		const { element } = this, y = this.current * GRID_ROW, room = element.clientHeight - GRID_HEAD;
		if (this.current >= 0 && (y < element.scrollTop || y + GRID_ROW > element.scrollTop + room))
			element.scrollTop = y - room / 2;
	}

	/** @param {Row} row */
	makeRow(row) {
		const cells = this.columns.map((column) => {
			const cell = column.cell(row);
			cell.classList.add(...column.classes.split(" "));
			return having(cell, { role: "gridcell" });
		});
		return having(make("div", "row", ...cells), { role: "row" });
	}

	/** Moves no element that can stay.
	 * @param {HTMLElement[]} elements */
	fillWindow(elements) {
		for (const old of [...this.window.children])
			if (!elements.some((element) => element === old))
				old.remove();
		for (const [index, element] of elements.entries())
			if (this.window.children[index] !== element)
				this.window.insertBefore(element, this.window.children[index] || null);
	}

	draw() {
		const first = Math.floor(this.element.scrollTop / GRID_ROW);
		const inView = this.rows.slice(first, first + this.element.clientHeight / GRID_ROW + 2);
		this.drawn = new Map(inView.map((row) => [row, this.drawn.get(row) || this.makeRow(row)]));
		const elements = [...this.drawn.values()];
		this.element.removeAttribute("aria-activedescendant");
		for (const [index, element] of elements.entries()) {
			const current = first + index === this.current;
			having(element, { "aria-rowindex": first + index + 2, "aria-selected": current }).removeAttribute("id");
			if (current)
				having(this.element, { "aria-activedescendant": element.id = this.rowId });
		}
		if (this.owner.arrange)
			this.owner.arrange(elements, inView);
		this.window.style.top = `${first * GRID_ROW}px`;
		this.fillWindow(elements);
	}
}
