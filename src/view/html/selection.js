// The weights of one event, some threads and some activities, by call and by function.
import { EVENTS, NONE, calls, data, isFunction } from "./data.js";
import { filterOf, hasActivity, isPicked, sumWholes } from "./activity.js";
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

/** @typedef {{fn: number, total: Amount, self: Amount}} Measured */

/** The weights of each function. A stack counts once for a function, however it recurses.
 * @param {Amounts} self by call @param {Amounts} total likewise @returns {Measured[]} by function */
function measure(self, total) {
	const selves = new Amounts(data.names.length), totals = new Amounts(data.names.length);
	const countedUntil = new Int32Array(data.names.length);
	for (let node = 1; node < calls.count; node++) {
		const fn = calls.fn[node];
		selves.add(fn, self, node);
		if (node >= countedUntil[fn] && total.has(node)) {
			totals.add(fn, total, node);
			countedUntil[fn] = calls.end[node];
		}
	}
	return data.names.map((_, fn) => ({ fn, total: totals.read(fn), self: selves.read(fn) }));
}

/** @param {Measured} measured */
const wasSeen = ({ fn, total }) => isFunction(fn) && total.weight + total.baseWeight > 0;

export class Selection {
	/** @param {Parameters<typeof filterOf>[0]} choices */
	constructor(choices) {
		const { event } = choices;
		this.event = EVENTS[event];
		this.filter = filterOf(choices);
		this.self = new Amounts(calls.count);
		this.pour(data.now, event, 0);
		if (data.base)
			this.pour(data.base, data.baseEvents[event], BASE_OFFSET);
		this.whole = sumWholes(data.now, event, this.filter);
		this.baseWhole = sumWholes(data.base, data.baseEvents[event], this.filter);
		this.compared = this.baseWhole.weight > 0;

		this.total = new Amounts(calls.count);
		this.total.cells.set(this.self.cells);
		for (let node = calls.count - 1; node > 0; node--)
			this.total.add(calls.parent[node], this.total, node);
		this.shown = this.total.read(0); // less than the whole, with a matcher

		this.measured = measure(this.self, this.total);
		this.functions = this.measured.filter(wasSeen);
	}

	/**
	 * @param {import("./data.js").SideData} side
	 * @param {number} event
	 * @param {number} offset of the side in an amount
	 */
	pour(side, event, offset) {
		const wanted = side.threads.map((thread) => isPicked(thread, this.filter));
		const { cells } = this.self, { stacks } = side;
		for (let from = 0; from < stacks.length; from += STACK_FIELDS) {
			if (stacks[from + 1] !== event || !wanted[stacks[from + 2]] ||
				!hasActivity(this.filter.activities, side.activities[from / STACK_FIELDS]))
				continue;
			const samples = stacks[from + 3], weight = stacks[from + 4];
			const at = calls.place[stacks[from]] * STRIDE + offset;
			cells[at] += weight;
			cells[at + 1] += samples;
			if (data.base)
				cells[at + 2] += weight * weight / Math.max(samples, 1);
		}
	}

	/** The part of the weights that the graph of a function's callees, or of its callers, holds.
	 * @param {number} focus @param {boolean} inverted @returns {{total: Amounts, functions: Measured[]}} */
	within(focus, inverted) {
		if (focus === NONE)
			return this;
		const self = new Amounts(calls.count), total = new Amounts(calls.count);
		for (const start of this.outermost((fn) => fn === focus)) {
			for (let node = start; node < calls.end[start]; node++) {
				if (!inverted || calls.fn[node] === focus)
					self.add(node, this.self, node);
				if (!inverted || node === start)
					total.add(node, this.total, node);
			}
		}
		for (let node = inverted ? calls.count - 1 : 0; node > 0; node--)
			total.add(calls.parent[node], total, node);
		return { total, functions: measure(self, total).filter(wasSeen) };
	}

	/** The calls of the wanted functions that are not under another such call.
	 * @param {(fn: number) => boolean} wanted @param {Amounts} total which calls there are */
	outermost(wanted, total = this.total) {
		const nodes = [];
		for (let node = 1; node < calls.count; node++) {
			if (wanted(calls.fn[node]) && total.has(node)) {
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

	/** Orders changes by their size, with those beyond noise before all others, as pfopen does.
	 * @param {Amount} amount */
	rankOfChange(amount) {
		return Math.abs(this.change(amount)) * (this.beyondNoise(amount) ? 1 : 1e-9);
	}

	/** @param {Amount} amount */
	beyondNoise({ weight, squares, baseWeight, baseSquares }) {
		return isSignificant([{ weight, squares, whole: this.whole },
			{ weight: baseWeight, squares: baseSquares, whole: this.baseWhole }]);
	}
}
