// What was recorded, how far it can be trusted, and what the policy removed.
import { data } from "./data.js";
import { byId, having, make } from "./dom.js";
import { formatCount, formatWeight, plural, sentence } from "./format.js";

/** @typedef {import("./data.js").AboutData} AboutData */

export const WARNINGS = data.now.about.advice.length + (data.base ? data.base.about.advice.length : 0);

/** @param {string} title @param {HTMLElement[]} parts */
function card(title, ...parts) {
	return make("div", "card", make("h2", "", title), ...parts);
}

/** @param {string[][]} pairs */
function facts(pairs) {
	return make("dl", "", ...pairs.flatMap(([term, value]) => [make("dt", "", term), make("dd", "", value)]));
}

/** @param {import("./data.js").EventData} event */
function eventFact({ name, samples, weight, weighted, unit }) {
	const amount = unit === "count" ? `${formatCount(BigInt(weight))} events` : formatWeight(Number(weight), unit);
	return [name, plural(BigInt(samples), "sample") + (weighted ? `\n${amount}` : "")];
}

/** @param {AboutData} about */
function redactionCard({ policy, policyChanged, removed }) {
	const made = `Made with the ${policy} policy${policyChanged ? ", changed by the sender" : ""}.`;
	return card("What was removed",
		make("p", "", `${policy ? made : ""} ${removed.length > 0 ? "It took out:" : ""}`),
		make("ul", "", ...removed.map((words) => make("li", "", words))),
		make("p", "faint", "No bundle holds stack memory, addresses, process ids, times, command lines, " +
			"the environment, host or user names, or directories. Removing a name moves its weight, " +
			"so totals stay true."));
}

function comparisonCard() {
	return card("Reading the comparison", make("p", "",
		(data.absolute
			? "Both sides are shown in the event's own unit, such as time, and so is a change. "
			: "Each side is scaled to its own total, so a change is in percentage points of share. ") +
		"A change is within noise, shown grey or with ~, unless it is more than " +
		`${data.noiseLimit.toFixed(1)} standard errors: a limit that allows for the number of functions.`));
}

/** @param {AboutData} about */
function cardsOf(about) {
	const advice = about.advice.map(([problem, remedy]) =>
		make("p", "advice", make("strong", "", sentence(problem)), sentence(remedy)));
	const notes = about.notes.length > 0
		? [card("From the sender", make("p", "note", about.notes.join("\n")))]
		: [];
	return [...notes, card("Quality", facts(about.quality), ...advice), redactionCard(about),
		card("Recording", facts([...about.events.map(eventFact), ...about.run,
			["Report by", `pfopen ${data.version}`]]))];
}

/** @param {string} title @param {AboutData} about */
function sideColumn(title, about) {
	const column = make("div", "side", make("h2", "clipped", `${title}: ${about.name}`), ...cardsOf(about));
	return having(column, { id: `about-${title.toLowerCase()}` });
}

export function showAbout() {
	byId("about").classList.toggle("compared", data.base !== null);
	byId("about").append(...(data.base
		? [comparisonCard(), sideColumn("Before", data.base.about), sideColumn("After", data.now.about)]
		: cardsOf(data.now.about)));
}
