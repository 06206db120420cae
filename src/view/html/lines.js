// The chosen function's lines, with their source if the report was given any.
import { data, nameOf } from "./data.js";
import { hasActivity, isPicked } from "./activity.js";
import { Amount } from "./selection.js";
import { state, update } from "./state.js";
import { button, having, make } from "./dom.js";
import { bounded, plural } from "./format.js";
import { beforeCell, changeText, shareCell } from "./figures.js";

/** @typedef {{number: number, text: string, total: Amount, self: Amount}} Line */
/** @typedef {{title: string, remark: string, lines: Map<number, Line>}} Listing one file's lines, of both sides */
/** @typedef {{title: string, cell: (line: Line) => HTMLElement, rank: (line: Line) => number}} LineColumn */

const MOST_LINES = 16, HEAVIEST_LINES = 10; // a longer listing starts with only its heaviest lines

export const HAS_SOURCE = (data.now.passages || []).some(({ lines }) => lines.some(([, text]) => text));

const comparesLines = () => state.selection.compared && Boolean(data.base && data.base.passages);

/** Adds what the picked threads and activities spent on a function's lines, on one side.
 * @param {Map<string, Listing>} listings @param {number} fn @param {import("./data.js").SideData} side */
function addLines(listings, fn, side) {
	const { filter } = state.selection, isBase = side === data.base;
	const event = isBase ? data.baseEvents[state.event] : state.event, weight = isBase ? "baseWeight" : "weight";
	const picked = (side.lineThreads || []).map((thread) => isPicked(thread, filter));
	for (const passage of (side.passages || []).filter((it) => it.event === event && it.name === nameOf(fn))) {
		const key = comparesLines() ? passage.file : passage.title;
		const listing = listings.get(key) || { title: passage.title, remark: passage.remark, lines: new Map() };
		listings.set(key, listing);
		for (const [number, text, parts] of passage.lines) {
			const line = listing.lines.get(number) || { number, text, total: new Amount(), self: new Amount() };
			listing.lines.set(number, line);
			for (let at = 0; at < parts.length; at += 4) {
				if (picked[parts[at]] && hasActivity(filter.activities, parts[at + 1])) {
					line.total[weight] += parts[at + 2];
					line.self[weight] += parts[at + 3];
				}
			}
		}
	}
}

/** @param {Line} line */
const hasRun = ({ total }) => total.weight + total.baseWeight > 0;

/** The first column is the one that says most.
 * @param {number} fullBar the weight that fills a bar @returns {[string, LineColumn][]} by what a link calls them */
function lineColumns(fullBar) {
	/** @param {"total" | "self"} part @param {string} title @returns {[string, LineColumn]} */
	const share = (part, title) => [part, {
		title,
		cell: (line) => shareCell(line[part], line[part].weight / fullBar),
		rank: (line) => line[part].weight,
	}];
	/** @type {[string, LineColumn][]} */
	const changes = [["change", {
		title: "Δ total",
		cell: (line) => make("span", "number", state.selection.change(line.total) ? changeText(line.total) : "·"),
		rank: ({ total }) => Math.abs(state.selection.change(total)),
	}], ["before", { title: "Before", cell: ({ total }) => beforeCell(total), rank: ({ total }) => total.baseWeight }]];
	// Source text needs the room of the column Before.
	const compared = comparesLines() ? changes.slice(0, HAS_SOURCE ? 1 : 2) : [];
	return [...compared, share("total", "Total"), share("self", "Self"), ["line", {
		title: "Line",
		cell: ({ number }) => make("span", "", String(number || "?")),
		rank: ({ number }) => -number,
	}]];
}

/** @param {Line[]} lines @param {[string, LineColumn][]} columns @param {string} sorted */
function lineTable(lines, columns, sorted) {
	const table = make("table", "lines", make("tr", "", ...columns.map(([id, { title }]) =>
		having(make("th", "", having(button("", () => update({ lineSort: id }), title), { id: `lines-by-${id}` })),
			id === sorted ? { "aria-sort": id === "line" ? "ascending" : "descending" } : {}))));
	const indent = lines.reduce((least, { text }) => (text.trim() ? Math.min(least, text.search(/\S/)) : least), 99);
	for (const [at, line] of lines.entries()) {
		const skips = sorted === "line" && at > 0 && line.text && line.number > lines[at - 1].number + 1;
		const text = sorted === "line" ? line.text.slice(indent) : line.text.trim();
		const isGone = hasRun(line) && !line.total.weight && !line.text;
		table.append(make("tr", `${hasRun(line) ? "" : "faint"} ${skips ? "skips" : ""}`,
			...columns.map(([, { cell }]) => make("td", "number", cell(line))),
			isGone ? make("td", "faint", "only before") : make("td", "code", bounded(text))));
	}
	return table;
}

/** @param {Listing} listing @param {[string, LineColumn][]} columns */
function listingParts({ title, remark, lines }, columns) {
	const [[, telling]] = columns;
	const [sorted, { rank }] = columns.find(([id]) => id === state.lineSort) ||
		columns[comparesLines() ? 0 : columns.length - 1];
	const hasText = [...lines.values()].some(({ text }) => text);
	// The lines around those that ran make sense only in the order of the file.
	const all = [...lines.values()].filter((line) => hasRun(line) || (sorted === "line" && hasText));
	const isLong = all.length > MOST_LINES, weigh = sorted === "line" ? telling.rank : rank;
	const shown = isLong && !state.allLines
		? all.filter(hasRun).sort((a, b) => weigh(b) - weigh(a)).slice(0, HEAVIEST_LINES)
		: all;
	const more = button("more", () => update({ allLines: !state.allLines }),
		state.allLines ? "Show only the heaviest lines" : `Show all ${plural(all.length, "line")}`);
	return [make("p", "code", title), ...(remark ? [make("p", "faint", remark)] : []),
		...(isLong ? [having(more, { id: "all-lines" })] : []),
		lineTable(shown.sort((a, b) => rank(b) - rank(a) || a.number - b.number), columns, sorted)];
}

/** @param {number} fn */
export function linesOf(fn) {
	/** @type {Map<string, Listing>} */
	const byFile = new Map();
	addLines(byFile, fn, data.now);
	if (data.base && data.now.passages && comparesLines())
		addLines(byFile, fn, data.base);
	const listings = [...byFile.values()].filter(({ lines }) => [...lines.values()].some(hasRun));
	if (listings.length === 0)
		return [];
	const columns = lineColumns(listings.flatMap(({ lines }) => [...lines.values()])
		.reduce((most, { total }) => Math.max(most, total.weight), 1));
	const pairing = comparesLines()
		? "Lines pair by number, so a line that moved shows as two changes. They are not tested for noise."
		: "The older profile has no lines.";
	return [having(make("section", "", make("h3", "", "Lines"),
		...(state.selection.compared ? [make("p", "faint", pairing)] : []),
		...listings.flatMap((listing) => listingParts(listing, columns))), { id: "lines" })];
}
