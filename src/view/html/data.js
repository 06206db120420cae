// What data.c wrote into the page.

/**
 * @typedef {object} EventData
 * @property {string} name
 * @property {string} unit "count", "nanoseconds" or "bytes"
 * @property {boolean} weighted false where the weight is the sample count
 * @property {boolean} hasWaits its stacks are judged as running, waiting or idle
 * @property {string} samples exact, as is the weight: a number could not hold either
 * @property {string} weight
 */

/** @typedef {[string, string]} ThreadData program and name */
/** @typedef {{weight: number, samples: number, squares: number}} Tally a struct pfz_tally */

/**
 * @typedef {object} AboutData
 * @property {string} name
 * @property {EventData[]} events
 * @property {[string, string][]} run
 * @property {[string, string][]} quality
 * @property {[string, string][]} advice problem and remedy
 * @property {string} policy
 * @property {boolean} policyChanged
 * @property {string[]} removed
 * @property {string[]} notes
 */

/**
 * @typedef {object} SideData
 * @property {AboutData} about
 * @property {ThreadData[]} threads
 * @property {(Tally & {event: number, thread: ThreadData, activity: number})[]} wholes what shares are of
 * @property {number[]} stacks five numbers each: leaf, event, thread, samples, weight
 * @property {number[]} activities by stack, an enum pfz_state
 * @property {Passage[]} [passages]
 * @property {ThreadData[]} [lineThreads] the threads that the passages refer to
 */

/**
 * @typedef {object} Passage the lines of one function in one file
 * @property {number} event
 * @property {string} name
 * @property {string} file its base name
 * @property {string} title what to call the file
 * @property {string} remark why there is no source, or why it may be the wrong one
 * @property {[number, string, number[]][]} lines the number, the text, and the weight in parts.
 *     A part is four numbers: thread, activity, total weight, self weight.
 */

/**
 * @typedef {object} Finding as in pfopen --findings --json
 * @property {string} kind
 * @property {string} text
 * @property {string | null} command
 * @property {string[]} functions all that the text names
 * @property {number} subjects how many of those, from the first, the evidence is about
 * @property {string | null} event the name of the event that has the evidence
 * @property {string | null} view pfopen's view of the evidence: "tree", "tree-callers" or "hist"
 * @property {string | null} filter "--no-idle" or "--no-waits", if that view needs one
 */

/**
 * @typedef {object} Data
 * @property {Finding[]} findings best first
 * @property {string} version
 * @property {string} matcher
 * @property {boolean} absolute a comparison is of weights, and not of shares
 * @property {number} event the one to show first
 * @property {number[]} baseEvents by event, its number on the older side, or -1
 * @property {string[]} options those of pfopen that changed the stacks, each with its effect
 * @property {boolean} reshaped one of them may have removed the frames that show a wait
 * @property {string[]} warnings pfopen's
 * @property {number} noiseLimit in standard errors
 * @property {{legend: string, hue: number, saturation: number}[]} styles by enum pfz_flame_kind
 * @property {string[]} modules
 * @property {string[]} names by function
 * @property {[number, string][]} aliases a function, and another spelling of its name
 * @property {number[]} functions two numbers each: module, kind
 * @property {number[]} nodes two numbers each, but for the root: distance to the parent, function
 * @property {SideData} now
 * @property {SideData | null} base
 */

/** @type {Data} */
export const data = JSON.parse(String(document.querySelectorAll("#data")[0].textContent));

export const EVENTS = data.now.about.events;

/** No function: the root of a tree, or nothing chosen. */
export const NONE = -1;
const PROCESS_KIND = 0;

/** @param {number} fn */
export const nameOf = (fn) => (fn === NONE ? "all" : data.names[fn]);
/** @param {number} fn */
export const moduleOf = (fn) => (fn === NONE ? "" : data.modules[data.functions[2 * fn]]);
/** @param {number} fn */
export const kindOf = (fn) => (fn === NONE ? PROCESS_KIND : data.functions[2 * fn + 1]);
/** The root and the programs under it are drawn as frames, but are no functions.
 * @param {number} fn */
export const isFunction = (fn) => kindOf(fn) !== PROCESS_KIND;

/**
 * Numbers the call tree in pre-order, so that the calls under a node are the nodes from it up to
 * its `end`. Every walk is then a loop, however deep the stacks are.
 */
function orderCalls() {
	const count = data.nodes.length / 2 + 1;
	const sizes = new Int32Array(count).fill(1);
	for (let node = count - 1; node > 0; node--)
		sizes[node - data.nodes[2 * node - 2]] += sizes[node];

	const place = new Int32Array(count);
	const parent = new Int32Array(count);
	const fn = new Int32Array(count).fill(NONE);
	const end = new Int32Array(count).fill(1); // grows as the children take their places
	for (let node = 1; node < count; node++) {
		const above = place[node - data.nodes[2 * node - 2]];
		const here = end[above];
		end[above] += sizes[node];
		place[node] = here;
		parent[here] = above;
		fn[here] = data.nodes[2 * node - 1];
		end[here] = here + 1;
	}
	return { count, place, parent, fn, end };
}

export const calls = orderCalls();
