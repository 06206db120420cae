// The list of findings at the top of the page.
import { data } from "./data.js";
import { byId, make } from "./dom.js";

export function showFindings() {
	byId("findings").hidden = data.findings.length === 0;
	byId("findings").append(...data.findings.map(({ kind, text, command, view }) =>
		// A command that shows a view is pfopen's, and the page has those views itself.
		make("li", kind, text, ...(command && !view ? [" ", make("code", "", command)] : []))));
}
