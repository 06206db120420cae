// What was recorded, how far it can be trusted, and what the policy removed.
import { data } from "./data.js";
import { byId, make } from "./dom.js";
import { formatCount, plural } from "./format.js";

/** @param {string} title @param {HTMLElement[]} parts */
function card(title, ...parts) {
	return make("div", "card", make("h2", "", title), ...parts);
}

/** @param {string[][]} pairs */
function facts(pairs) {
	return make("dl", "", ...pairs.flatMap(([term, value]) => [make("dt", "", term), make("dd", "", value)]));
}

/** @param {string} text */
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** @param {import("./data.js").EventData} event */
function eventFact({ name, samples, weight, weighted, unit }) {
	const amount = `\n${formatCount(BigInt(weight))} ${unit === "count" ? "events" : unit}`;
	return [name, plural(BigInt(samples), "sample") + (weighted ? amount : "")];
}

function redactionCard() {
	const policy = `Made with the ${data.policy} policy${data.policyChanged ? ", changed by the sender" : ""}.`;
	return card("What was removed",
		make("p", "", `${data.policy ? policy : ""} ${data.removed.length > 0 ? "It took out:" : ""}`),
		make("ul", "", ...data.removed.map((words) => make("li", "", words))),
		make("p", "faint", "No bundle holds stack memory, addresses, process ids, times, command lines, " +
			"the environment, host or user names, or directories. Removing a name moves its weight, " +
			"so totals stay true."));
}

function comparisonCard() {
	return card("Reading the comparison", make("p", "",
		(data.absolute
			? "Both sides are in percent of the newer one's total, so a change is one of weight. "
			: "Each side is scaled to its own total, so a change is in percentage points of share. ") +
		"A change is within noise, shown grey or with ~, unless it is more than " +
		`${data.noiseLimit.toFixed(1)} standard errors: a limit that allows for the number of functions.`));
}

export function showAbout() {
	const advice = data.advice.map(([problem, remedy]) =>
		make("p", "advice", make("strong", "", sentence(problem)), sentence(remedy)));
	const notes = data.notes.length > 0
		? [card("From the sender", make("p", "note", data.notes.join("\n")))]
		: [];
	byId("about").append(...notes,
		card("Quality", facts(data.quality), ...advice),
		redactionCard(),
		card("Recording", facts([...data.events.map(eventFact), ...data.run,
			["Report by", `pfopen ${data.version}`]])),
		...(data.base ? [comparisonCard()] : []));
}
