// Choosing the event and the threads.
import { data } from "./data.js";
import { Selection } from "./selection.js";
import { update } from "./state.js";
import { byId } from "./dom.js";
import { bounded, formatShare } from "./format.js";

/** @typedef {{choice: import("./selection.js").ThreadChoice, label: string}} ThreadOption */

const MOST_THREADS = 1000;

/** The programs, each followed by its threads, heaviest first.
 * @param {number} event @returns {ThreadOption[]} */
function threadOptions(event) {
	const wholes = data.now.wholes.filter((whole) => whole.event === event);
	/** @type {Map<string, Map<string, number>>} */
	const programs = new Map();
	for (const { thread: [program, name], weight } of wholes) {
		const names = programs.get(program) || new Map();
		programs.set(program, names.set(name, (names.get(name) || 0) + weight));
	}
	/** @param {Iterable<number>} numbers */
	const sum = (numbers) => [...numbers].reduce((a, b) => a + b, 0);
	const all = sum(wholes.map(({ weight }) => weight));
	/** @param {string} program @param {string | null} name @param {number} weight */
	const option = (program, name, weight) => ({
		choice: { program, name },
		label: `${bounded([program, name].filter(Boolean).join("/")) || "unnamed"} · ${formatShare(weight / all)}`,
	});
	const options = [...programs].map(([program, names]) => ({ program, names, weight: sum(names.values()) }))
		.sort((a, b) => b.weight - a.weight)
		.flatMap(({ program, names, weight }) => [
			...(programs.size > 1 && names.size > 1 ? [option(program, null, weight)] : []),
			...[...names].sort((a, b) => b[1] - a[1]).map(([name, part]) => option(program, name, part)),
		]);
	return [{ choice: null, label: "All threads" }, ...(options.length > 1 ? options.slice(0, MOST_THREADS) : [])];
}

export function startPickers() {
	const events = /** @type {HTMLSelectElement} */ (byId("event"));
	const threads = /** @type {HTMLSelectElement} */ (byId("thread"));
	/** @type {ThreadOption[]} */
	let options = [];

	/** Keeps the thread that was chosen, if this event has it too. */
	function listThreads() {
		const kept = JSON.stringify(options.length > 0 && options[threads.selectedIndex].choice);
		options = threadOptions(events.selectedIndex);
		threads.replaceChildren(...options.map(({ label, choice }) =>
			new Option(label, label, false, JSON.stringify(choice) === kept)));
		threads.hidden = options.length < 2;
	}

	function select() {
		update({ selection: new Selection(events.selectedIndex, options[threads.selectedIndex].choice) });
	}

	events.append(...data.events.map(({ name }) => new Option(bounded(name))));
	events.selectedIndex = data.event;
	events.hidden = data.events.length < 2;
	listThreads();
	events.addEventListener("change", () => {
		listThreads();
		select();
	});
	threads.addEventListener("change", select);
}
