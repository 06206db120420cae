// The top of the page: the findings, and whatever pfopen said about the figures.
import { EVENTS, data } from "./data.js";
import { watch } from "./state.js";
import { byId, having, make } from "./dom.js";
import { sentence } from "./format.js";
import { showEvidence, shownFinding } from "./evidence.js";

/** @param {import("./data.js").Finding} finding */
function findingItem(finding) {
	const { kind, text, command, view, event } = finding;
	// A command that shows a view is pfopen's, and the page has those views itself.
	const item = make("li", kind, make("span", "kind", kind),
		make("p", "", text, ...(command && !view ? [" ", make("code", "", command)] : [])),
		make("button", "more", event === null ? "Details" : "Evidence"));
	item.addEventListener("click", ({ target }) => {
		if (target instanceof HTMLButtonElement || !String(getSelection()))
			showEvidence(finding);
	});
	return item;
}

function showCaveats() {
	const hidesWaits = data.reshaped && EVENTS.some(({ hasWaits }) => hasWaits);
	// A warning may start with a file's name, which must keep its case.
	byId("caveats").append(...[...data.options.map((words) => sentence(`this report was made with ${words}`)),
		...(hidesWaits ? ["A wait whose frames were removed in that way counts as running time."] : []),
		...data.warnings.map((words) => sentence(`warning: ${words}`))].map((words) => make("li", "", words)));
}

export function startFindings() {
	const items = data.findings.map(findingItem);
	byId("findings").append(...items);
	showCaveats();
	watch(["view", "root", "chosen", "matches"], () => {
		const shown = shownFinding();
		items.forEach((item, at) => having(item, { "aria-current": data.findings[at] === shown }));
	});
}
