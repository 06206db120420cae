// The weights of one event and some threads, by call and by function.
import { EVENTS, calls, data, isFunction } from "./data.js";
import { isSignificant } from "./noise.js";

/** A struct pfz_tally for the profile, and one for the older side of a comparison. */
export class Amount {
	constructor() {
		this.weight = 0;
		this.samples = 0;
		this.squares = 0;
		this.baseWeight = 0;
		this.baseSamples = 0;
		this.baseSquares = 0;
	}
}

const STRIDE = data.base ? 6 : 2; // only a comparison needs more than weight and samples
const BASE_OFFSET = 3;
const STACK_FIELDS = 5;

/** Many amounts in one block of memory. */
export class Amounts {
	/** @param {number} count */
	constructor(count) {
		this.cells = new Float64Array(count * STRIDE);
	}

	/** @param {number} index */
	has(index) {
		const { cells } = this, at = index * STRIDE;
		return cells[at] > 0 || (data.base !== null && cells[at + BASE_OFFSET] > 0);
	}

	/** @param {number} index @param {Amounts} from @param {number} fromIndex */
	add(index, from, fromIndex) {
		for (let i = 0; i < STRIDE; i++)
			this.cells[index * STRIDE + i] += from.cells[fromIndex * STRIDE + i];
	}

	/** @param {number} index @param {Amount} sum what the amount is added to */
	read(index, sum = new Amount()) {
		const { cells } = this, at = index * STRIDE;
		sum.weight += cells[at];
		sum.samples += cells[at + 1];
		if (data.base) {
			sum.squares += cells[at + 2];
			sum.baseWeight += cells[at + BASE_OFFSET];
			sum.baseSamples += cells[at + BASE_OFFSET + 1];
			sum.baseSquares += cells[at + BASE_OFFSET + 2];
		}
		return sum;
	}
}

/** @typedef {{program: string | null, thread: string | null}} Threads null stands for all */
/** @typedef {{fn: number, total: Amount, self: Amount}} Measured */

/** @param {import("./data.js").ThreadData} candidate @param {Threads} choice */
export function isPicked([program, thread], choice) {
	return choice.program === null || (choice.program === program && [null, thread].includes(choice.thread));
}

/** @param {import("./data.js").SideData | null} side @param {number} event @param {Threads} choice */
export function sumWholes(side, event, choice) {
	const sum = { weight: 0, samples: 0, squares: 0 };
	for (const whole of side ? side.wholes : []) {
		if (whole.event === event && isPicked(whole.thread, choice)) {
			sum.weight += whole.weight;
			sum.samples += whole.samples;
			sum.squares += whole.squares;
		}
	}
	return sum;
}

export class Selection {
	/** @param {Threads & {event: number}} choices */
	constructor({ event, ...threads }) {
		this.event = EVENTS[event];
		this.self = new Amounts(calls.count);
		this.pour(data.now, event, threads, 0);
		if (data.base)
			this.pour(data.base, data.baseEvents[event], threads, BASE_OFFSET);
		this.whole = sumWholes(data.now, event, threads);
		this.baseWhole = sumWholes(data.base, data.baseEvents[event], threads);
		this.compared = this.baseWhole.weight > 0;

		this.total = new Amounts(calls.count);
		this.total.cells.set(this.self.cells);
		for (let node = calls.count - 1; node > 0; node--)
			this.total.add(calls.parent[node], this.total, node);
		this.shown = this.total.read(0); // less than the whole, with a matcher

		const totals = this.sumByFunction();
		const selves = new Amounts(data.names.length);
		for (let node = 1; node < calls.count; node++)
			selves.add(calls.fn[node], this.self, node);
		/** @type {Measured[]} by function */
		this.measured = data.names.map(
			(_, fn) => ({ fn, total: totals.read(fn), self: selves.read(fn) }));
		this.functions = this.measured.filter(({ fn }) => isFunction(fn) && totals.has(fn));
	}

	/**
	 * @param {import("./data.js").SideData} side
	 * @param {number} event
	 * @param {Threads} choice
	 * @param {number} offset of the side in an amount
	 */
	pour(side, event, choice, offset) {
		const wanted = side.threads.map((thread) => isPicked(thread, choice));
		const { cells } = this.self, { stacks } = side;
		for (let from = 0; from < stacks.length; from += STACK_FIELDS) {
			if (stacks[from + 1] !== event || !wanted[stacks[from + 2]])
				continue;
			const samples = stacks[from + 3], weight = stacks[from + 4];
			const at = calls.place[stacks[from]] * STRIDE + offset;
			cells[at] += weight;
			cells[at + 1] += samples;
			if (data.base)
				cells[at + 2] += weight * weight / Math.max(samples, 1);
		}
	}

	/** A stack counts once for each function, however it recurses. */
	sumByFunction() {
		const sums = new Amounts(data.names.length);
		const countedUntil = new Int32Array(data.names.length);
		for (let node = 1; node < calls.count; node++) {
			const fn = calls.fn[node];
			if (node >= countedUntil[fn]) {
				sums.add(fn, this.total, node);
				countedUntil[fn] = calls.end[node];
			}
		}
		return sums;
	}

	/** The calls of the wanted functions that are not under another such call.
	 * @param {(fn: number) => boolean} wanted */
	outermost(wanted) {
		const nodes = [];
		for (let node = 1; node < calls.count; node++) {
			if (wanted(calls.fn[node]) && this.total.has(node)) {
				nodes.push(node);
				node = calls.end[node] - 1;
			}
		}
		return nodes;
	}

	/** By call, how much of it is spent in matched functions that it calls, at any depth.
	 * @param {Uint8Array} matches by function */
	matchedBelow(matches) {
		const sums = new Amounts(calls.count);
		for (let node = calls.count - 1; node > 0; node--)
			sums.add(calls.parent[node], matches[calls.fn[node]] ? this.total : sums, node);
		return sums;
	}

	/** @param {Amount} amount */
	share(amount) {
		return amount.weight / this.whole.weight || 0;
	}

	/** @param {Amount} amount */
	baseShare(amount) {
		return amount.baseWeight / (data.absolute && this.whole.weight ? this.whole : this.baseWhole).weight || 0;
	}

	/** @param {Amount} amount */
	change(amount) {
		return this.share(amount) - this.baseShare(amount);
	}

	/** @param {Amount} amount */
	beyondNoise({ weight, squares, baseWeight, baseSquares }) {
		return isSignificant([{ weight, squares, whole: this.whole },
			{ weight: baseWeight, squares: baseSquares, whole: this.baseWhole }]);
	}
}
