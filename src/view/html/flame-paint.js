// Painting the rows of a flame graph on a canvas.
import { nameOf } from "./data.js";
import { Amount } from "./selection.js";
import { state } from "./state.js";
import { differenceOf, spellings } from "./names.js";
import { meaningOf } from "./markers.js";
import { branchColor } from "./colors.js";
import { changeText, sizeText } from "./figures.js";

/** @typedef {import("./flame-layout.js").Box} Box */
/** @typedef {import("./branch.js").Branch} Branch */

export const FLAME_ROW = 21;
const TEXT_MARGIN = 5;
const MATCH_LINE = 2;
const NARROWEST_LABEL = 26;
const NARROWEST_CHARACTER = 3;
const ROOM_FOR_MORE = 58; // beside a label: for a share, or more of the name

/** @type {Map<number, {text: string, width: number}[]>} by function */
const labels = new Map();

/** As much of the start of `text` as fits with an ellipsis and `tail`; or nothing.
 * @param {CanvasRenderingContext2D} pen @param {string} text @param {string} tail @param {number} room */
function elide(pen, text, tail, room) {
	const start = text.slice(0, room / NARROWEST_CHARACTER);
	let length = Math.floor(start.length * (room - pen.measureText(tail).width) / pen.measureText(start).width);
	while (length > 0 && pen.measureText(`${text.slice(0, length)}…${tail}`).width > room)
		length -= Math.ceil(length / 20);
	return length > 1 ? `${text.slice(0, length)}…${tail}` : "";
}

/** The longest spelling that fits, or else the start of the shortest.
 * @param {CanvasRenderingContext2D} pen @param {number} fn @param {number} room */
function labelFor(pen, fn, room) {
	let choices = labels.get(fn);
	const tail = differenceOf(fn) && ` ${differenceOf(fn)}`;
	if (!choices) {
		choices = spellings(nameOf(fn)).map((text) => (text === nameOf(fn) ? text : text + tail))
			.map((text) => ({ text, width: pen.measureText(text).width }));
		labels.set(fn, choices);
	}
	const last = choices.length - 1, best = choices.findIndex(({ width }) => width <= room);
	if (best < 0) {
		const { text } = choices[last];
		return { text: elide(pen, text.replace(tail, ""), tail, room) || elide(pen, text, "", room), width: room };
	}
	// "run" alone says little, so spare room goes to the start of its class.
	const method = `::${choices[best].text}`, scoped = best === last && best > 0 ? choices[best - 1].text : "";
	if (scoped.endsWith(method) && room - choices[best].width > ROOM_FOR_MORE)
		return { text: elide(pen, scoped, method, room) || choices[best].text, width: room };
	return choices[best];
}

/** @param {CanvasRenderingContext2D} pen @param {Branch} branch
 * @param {number} x @param {number} y @param {number} width */
function paintLabel(pen, branch, x, y, width) {
	const room = width - 2 * TEXT_MARGIN, middle = y + FLAME_ROW / 2;
	const label = labelFor(pen, branch.fn, room);
	pen.fillText(label.text, x + TEXT_MARGIN, middle);
	if (room - label.width < ROOM_FOR_MORE)
		return;
	const { selection, before } = state;
	pen.globalAlpha *= 0.65;
	const meaning = meaningOf(branch.fn), spare = room - label.width - ROOM_FOR_MORE - 4 * TEXT_MARGIN;
	if (meaning && spare > 2 * ROOM_FOR_MORE) {
		pen.fillText(pen.measureText(meaning).width <= spare ? meaning : elide(pen, meaning, "", spare),
			x + label.width + 3 * TEXT_MARGIN, middle);
	}
	pen.textAlign = "right";
	const changed = selection.compared && selection.beyondNoise(branch.total);
	pen.fillText(changed ? changeText(branch.total) : sizeText(branch.total, before),
		x + width - TEXT_MARGIN - 1, middle);
	pen.textAlign = "left";
}

/** @param {CanvasRenderingContext2D & {roundRect?: Function}} pen older browsers lack roundRect()
 * @param {number} x @param {number} y @param {number} width */
function fillBox(pen, x, y, width) {
	if (width > 6 && pen.roundRect) {
		pen.beginPath();
		pen.roundRect(x, y, width, FLAME_ROW - 1, 2.5);
		pen.fill();
	} else {
		pen.fillRect(x, y, width, FLAME_ROW - 1);
	}
}

/** The part of a frame that leads to matches, which may themselves be too narrow to see.
 * @param {Branch} branch */
function matchedPart(branch) {
	const { matches, matchedBelow, inverted } = state;
	if (!matches || !matchedBelow || inverted || matches[branch.fn])
		return 0;
	const amount = new Amount();
	for (const node of branch.members)
		matchedBelow.read(node, amount);
	return branch.growth.sizeOf(amount) / branch.size;
}

/** @param {Box} box */
function opacityOf({ role, branch }) {
	if (role === "crowd")
		return 0.3;
	if (state.matches)
		return state.matches[branch.fn] ? 1 : 0.45;
	return role === "above" ? 0.55 : 1;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {{x: number, y: number, width: number}} place
 * @param {{ink: string, faint: string, matched: string, hovered: Branch | null}} look
 */
function paintBox(pen, box, { x, y, width }, { ink, faint, matched, hovered }) {
	const { branch } = box, crowd = box.role === "crowd";
	pen.globalAlpha = opacityOf(box);
	pen.fillStyle = crowd ? faint : branchColor(branch);
	fillBox(pen, x, y, width);
	if (crowd)
		return;
	const here = branch === state.cursor;
	if (here || branch === hovered || (branch.fn === state.chosen && branch.parent && width > 5)) {
		pen.lineWidth = here ? 2 : 1;
		pen.strokeRect(x + pen.lineWidth / 2, y + pen.lineWidth / 2,
			width - pen.lineWidth, FLAME_ROW - 1 - pen.lineWidth);
	}
	pen.globalAlpha = Math.max(pen.globalAlpha, 0.7);
	pen.fillStyle = ink;
	if (width >= NARROWEST_LABEL)
		paintLabel(pen, branch, x, y, width);
	pen.globalAlpha = 1;
	pen.fillStyle = matched;
	pen.fillRect(x, y + FLAME_ROW - 1 - MATCH_LINE, width * matchedPart(branch), MATCH_LINE);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Box[][]} rows
 * @param {{width: number, height: number, top: number}} area the part in view
 * @param {Branch | null} hovered
 */
export function paintFlame(canvas, rows, area, hovered) {
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	const style = getComputedStyle(canvas), ratio = window.devicePixelRatio;
	const [ink, faint, matched] = ["--text", "--faint", "--match"].map((name) => style.getPropertyValue(name));
	const look = { ink, faint, matched, hovered };
	/** @param {number} length */
	const snap = (length) => Math.round(length * ratio) / ratio;
	canvas.width = Math.round(area.width * ratio);
	canvas.height = Math.round(area.height * ratio);
	canvas.style.width = `${area.width}px`;
	canvas.style.height = `${area.height}px`;
	pen.scale(ratio, ratio);
	pen.font = `12px ${style.fontFamily}`;
	Object.assign(pen, { textRendering: "optimizeSpeed" }); // no ligatures, where the browser knows it
	pen.textBaseline = "middle";
	pen.strokeStyle = ink;

	const last = Math.min(rows.length, (area.top + area.height) / FLAME_ROW);
	for (let depth = Math.floor(area.top / FLAME_ROW); depth < last; depth++) {
		const y = snap(depth * FLAME_ROW - area.top);
		for (const box of rows[depth]) {
			const x = snap(Math.max(box.x, 0));
			const width = Math.max(snap(Math.min(box.x + box.width, area.width)) - x - 1, 1);
			paintBox(pen, box, { x, y, width }, look);
		}
	}
	if (!state.root.size) {
		pen.globalAlpha = 1;
		pen.fillStyle = faint;
		pen.fillText("No samples here. Try another event, thread or kind of time.", 0, 2 * FLAME_ROW);
	}
}
