// The weights of one event and some threads, by call and by function.
import { NONE, calls, data, isFunction } from "./data.js";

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

/** @typedef {{program: string, name: string | null} | null} ThreadChoice null stands for all */
/** @typedef {{fn: number, total: Amount, self: Amount}} Measured */

/**
 * @param {import("./data.js").SideData} side
 * @param {number} event
 * @param {(leaf: number, thread: number, samples: number, weight: number) => void} visit
 */
export function eachStack({ stacks }, event, visit) {
	for (let at = 0; at < stacks.length; at += STACK_FIELDS)
		if (stacks[at + 1] === event)
			visit(calls.place[stacks[at]], stacks[at + 2], stacks[at + 3], stacks[at + 4]);
}

export class Selection {
	/** @param {number} event @param {ThreadChoice} threads */
	constructor(event, threads) {
		this.event = data.events[event];
		this.self = new Amounts(calls.count);
		this.pour(data.now, event, threads, 0);
		if (data.base)
			this.pour(data.base, this.event.baseEvent, threads, BASE_OFFSET);

		this.total = new Amounts(calls.count);
		this.total.cells.set(this.self.cells);
		for (let node = calls.count - 1; node > 0; node--)
			this.total.add(calls.parent[node], this.total, node);
		this.whole = this.total.read(0);
		this.compared = this.whole.baseWeight > 0;

		const totals = this.sumBy((node) => calls.fn[node]);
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
	 * @param {ThreadChoice} choice
	 * @param {number} offset of the side in an amount
	 */
	pour(side, event, choice, offset) {
		const wanted = side.threads.map(([program, name]) =>
			!choice || (choice.program === program && [null, name].includes(choice.name)));
		const { cells } = this.self;
		eachStack(side, event, (leaf, thread, samples, weight) => {
			if (!wanted[thread])
				return;
			const at = leaf * STRIDE + offset;
			cells[at] += weight;
			cells[at + 1] += samples;
			if (data.base)
				cells[at + 2] += weight * weight / Math.max(samples, 1);
		});
	}

	/**
	 * Sums the calls by function. A stack counts once for each, however it recurses.
	 * @param {(node: number) => number} functionFor the function to credit, or NONE
	 */
	sumBy(functionFor) {
		const sums = new Amounts(data.names.length);
		const countedUntil = new Int32Array(data.names.length);
		for (let node = 1; node < calls.count; node++) {
			const fn = functionFor(node);
			if (fn !== NONE && node >= countedUntil[fn]) {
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

	/** @param {number} fn */
	callersOf(fn) {
		return this.neighbours(
			(node) => (calls.fn[node] === fn ? calls.fn[calls.parent[node]] : NONE));
	}

	/** @param {number} fn */
	calleesOf(fn) {
		return this.neighbours(
			(node) => (calls.fn[calls.parent[node]] === fn ? calls.fn[node] : NONE));
	}

	/** @param {(node: number) => number} functionFor */
	neighbours(functionFor) {
		const sums = this.sumBy(functionFor);
		return this.measured.filter(({ fn }) => sums.has(fn))
			.map(({ fn }) => ({ fn, amount: sums.read(fn) }))
			.sort((a, b) => b.amount.weight - a.amount.weight);
	}

	/** @param {Amount} amount */
	share(amount) {
		return amount.weight / this.whole.weight || 0;
	}

	/** @param {Amount} amount */
	baseShare(amount) {
		return amount.baseWeight / this.whole.baseWeight || 0;
	}

	/** @param {Amount} amount */
	change(amount) {
		return this.share(amount) - this.baseShare(amount);
	}

	/** pfz_compare() of query/noise.c. It has to run here, for the reader picks the threads.
	 * @param {Amount} amount */
	beyondNoise(amount) {
		const { whole } = this;
		const sides = [[this.share(amount), amount.squares, whole.weight, whole.squares],
			[this.baseShare(amount), amount.baseSquares, whole.baseWeight, whole.baseSquares]];
		let observed = 0, step = 0, pooled = 0, count = 0;
		for (const [share, inside, weight, squares] of sides) {
			const effective = weight ** 2 / squares, outside = Math.max(squares - inside, 0);
			observed += ((1 - share) ** 2 * inside + share ** 2 * outside) / weight ** 2;
			step += 1 / effective;
			pooled += share * effective;
			count += effective;
		}
		const supposed = pooled / count * (1 - pooled / count) * step;
		const distance = Math.abs(this.change(amount)) - step / 2;
		return distance > data.noiseLimit * Math.sqrt(Math.max(observed, supposed));
	}
}
