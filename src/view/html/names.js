// Short ways to write a long name, and what tells it from the names that shorten to the same.
import { data, nameOf } from "./data.js";
import { bounded } from "./format.js";

/** Without parameters, and with "<…>" for template arguments.
 * @param {string} name */
function withoutArguments(name) {
	let bare = "", depth = 0;
	for (const character of name.replace(/^<(.+?) as .+>::([^>]+)$/, "$1::$2")) {
		if (character === "<" && depth === 0)
			bare += "<…>";
		if (character === "<" || character === "(")
			depth++;
		else if (depth > 0 && (character === ">" || character === ")"))
			depth--;
		else if (depth === 0)
			bare += character;
	}
	return depth === 0 ? bare : name; // as in operator<, not every bracket opens something
}

/**
 * Ever shorter ways to write a name. The end of "a::b::c<T>(int)" says more than its start.
 * @param {string} name
 */
export function spellings(name) {
	const full = bounded(name);
	if (!full.includes("::"))
		return /\s|\/$/.test(full) ? [full] : [full, full.slice(full.lastIndexOf("/") + 1)];
	const parts = withoutArguments(full).split("::").filter(Boolean);
	const plain = parts.map((part) => part.replace("<…>", "")).filter(Boolean);
	return [full, parts.join("::"), plain.slice(-2).join("::"), plain.slice(-1).join("")].filter(Boolean);
}

/** @template Item @param {Item[]} items @param {(item: Item) => string} keyOf */
function groupBy(items, keyOf) {
	/** @type {Map<string, Item[]>} */
	const groups = new Map();
	for (const item of items) {
		const key = keyOf(item), group = groups.get(key) || [];
		group.push(item);
		groups.set(key, group);
	}
	return groups;
}

/** @param {number} fn */
const stemOf = (fn) => nameOf(fn).split(/[<(]/, 1)[0];

const byStem = groupBy([...data.names.keys()].filter((fn) => /[<(]/.test(nameOf(fn))), stemOf);
/** @type {Map<number, string>} by function */
const differences = new Map();

/** Splits the twins at the first word in which they differ, and so on until each is alone.
 * @param {number[]} twins */
function tellApart(twins) {
	const words = (/** @type {number} */ fn) => nameOf(fn).match(/[\w$]+|[^\s\w:]/g) || [];
	const pending = [{ group: twins.map((fn) => ({ fn, words: words(fn) })), at: 0, said: "" }];
	for (let next = pending.pop(); next; next = pending.pop()) {
		const { group, said } = next, [first] = group;
		let { at } = next;
		while (at < first.words.length && group.every((twin) => twin.words[at] === first.words[at]))
			at++;
		const parts = groupBy(group, (twin) => twin.words[at] || "");
		if (parts.size === 1)
			group.forEach(({ fn }) => differences.set(fn, said));
		for (const [word, part] of parts.size > 1 ? parts : [])
			pending.push({ group: part, at: at + 1, said: `${said} ${word}`.trim() });
	}
}

/** As "‹int›", where other functions differ from this one only in their arguments; or else "".
 * @param {number} fn */
export function differenceOf(fn) {
	const stem = stemOf(fn), relatives = byStem.get(stem) || [];
	byStem.delete(stem);
	for (const twins of groupBy(relatives, (other) => withoutArguments(nameOf(other))).values())
		if (twins.length > 1)
			tellApart(twins);
	return differences.get(fn) ? `‹${bounded(String(differences.get(fn)))}›` : "";
}
