// The chosen function's lines, with their source if the report was given any.
import { data, nameOf } from "./data.js";
import { sumWholes } from "./selection.js";
import { state } from "./state.js";
import { having, make } from "./dom.js";
import { bounded } from "./format.js";
import { shareCell } from "./figures.js";

/** @param {import("./data.js").Passage} passage @param {number} whole @param {number} fullBar */
function passageParts({ file, remark, lines }, whole, fullBar) {
	const table = make("table", "lines", make("tr", "",
		...["Total", "Self", "Line"].map((word) => make("th", "", word))));
	lines.forEach(([number, total, self, text], at) => {
		const skips = at > 0 && number > lines[at - 1][0] + 1;
		table.append(make("tr", `${total ? "" : "faint"} ${skips && text ? "skips" : ""}`,
			...[total, self].map((weight) => make("td", "", shareCell(weight / whole, weight / fullBar))),
			make("td", "number", String(number || "?")), make("td", "code", bounded(text))));
	});
	return [make("p", "code", file), ...(remark ? [make("p", "faint", remark)] : []),
		having(make("div", "passage", table), { tabindex: 0, role: "group", "aria-label": file })];
}

/** @param {number} fn */
export function linesOf(fn) {
	const passages = (data.passages || []).filter(
		({ event, name }) => event === state.event && name === nameOf(fn));
	if (passages.length === 0)
		return [];
	const whole = sumWholes(data.now, state.event, { program: null, thread: null }).weight;
	const heaviest = passages.flatMap(({ lines }) => lines).reduce((most, line) => Math.max(most, line[1]), 1);
	const scopes = [...(state.program === null ? [] : ["all programs and threads"]),
		...(state.selection.compared ? ["the newer profile"] : [])];
	return [having(make("section", "", make("h3", "", "Lines"),
		...(scopes.length > 0 ? [make("p", "faint", `Of ${scopes.join(", in ")}.`)] : []),
		...passages.flatMap((passage) => passageParts(passage, whole || 1, heaviest))), { id: "lines" })];
}
