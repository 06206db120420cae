// Painting the rows of a flame graph on a canvas.
import { nameOf } from "./data.js";
import { state } from "./state.js";
import { formatShare, spellings } from "./format.js";
import { branchColor } from "./colors.js";

/** @typedef {import("./flame-layout.js").Box} Box */
/** @typedef {import("./branch.js").Branch} Branch */

export const FLAME_ROW = 21;
const TEXT_MARGIN = 5;
const NARROWEST_LABEL = 26;

/** @type {Map<number, {text: string, width: number}[]>} by function */
const labels = new Map();

/** The longest spelling that fits, or else the start of the shortest.
 * @param {CanvasRenderingContext2D} pen @param {number} fn @param {number} room */
function labelFor(pen, fn, room) {
	let choices = labels.get(fn);
	if (!choices) {
		choices = spellings(nameOf(fn)).map((text) => ({ text, width: pen.measureText(text).width }));
		labels.set(fn, choices);
	}
	const fitting = choices.find(({ width }) => width <= room);
	if (fitting)
		return fitting;
	const { text, width } = choices[choices.length - 1];
	let length = Math.floor(text.length * room / width);
	while (length > 0 && pen.measureText(`${text.slice(0, length)}…`).width > room)
		length -= Math.ceil(length / 20);
	return { text: length > 1 ? `${text.slice(0, length)}…` : "", width: room };
}

/** @param {CanvasRenderingContext2D} pen @param {Branch} branch
 * @param {number} x @param {number} y @param {number} width */
function paintLabel(pen, branch, x, y, width) {
	const room = width - 2 * TEXT_MARGIN, middle = y + FLAME_ROW / 2;
	const label = labelFor(pen, branch.fn, room);
	pen.fillText(label.text, x + TEXT_MARGIN, middle);
	if (room - label.width < 56)
		return;
	const { selection, before } = state;
	const share = before ? selection.baseShare(branch.total) : selection.share(branch.total);
	pen.globalAlpha *= 0.65;
	pen.textAlign = "right";
	pen.fillText(formatShare(share), x + width - TEXT_MARGIN - 1, middle);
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

/** @param {Box} box */
function opacityOf({ role, branch }) {
	if (role === "crowd")
		return 0.3;
	if (state.matches)
		return state.matches[branch.fn] ? 1 : 0.45;
	return role === "above" ? 0.55 : 1;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Box[][]} rows
 * @param {{width: number, height: number, top: number}} area the part in view
 * @param {{cursor: Branch | null, hovered: Branch | null}} marks
 */
export function paintFlame(canvas, rows, area, marks) {
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	const style = getComputedStyle(canvas), ratio = window.devicePixelRatio;
	const ink = style.color, faint = style.getPropertyValue("--faint");
	/** @param {number} length */
	const snap = (length) => Math.round(length * ratio) / ratio;
	canvas.width = Math.round(area.width * ratio);
	canvas.height = Math.round(area.height * ratio);
	canvas.style.width = `${area.width}px`;
	canvas.style.height = `${area.height}px`;
	pen.scale(ratio, ratio);
	pen.font = `12px ${style.fontFamily}`;
	pen.textBaseline = "middle";
	pen.strokeStyle = ink;

	const last = Math.min(rows.length, (area.top + area.height) / FLAME_ROW);
	for (let depth = Math.floor(area.top / FLAME_ROW); depth < last; depth++) {
		const y = snap(depth * FLAME_ROW - area.top);
		for (const box of rows[depth]) {
			const { branch } = box, crowd = box.role === "crowd";
			const x = snap(Math.max(box.x, 0));
			const width = Math.max(snap(Math.min(box.x + box.width, area.width)) - x - 1, 1);
			pen.globalAlpha = opacityOf(box);
			pen.fillStyle = crowd ? faint : branchColor(branch);
			fillBox(pen, x, y, width);
			if (crowd)
				continue;
			const here = branch === marks.cursor;
			if (here || branch === marks.hovered || (branch.fn === state.chosen && branch.parent)) {
				pen.lineWidth = here ? 2 : 1;
				pen.strokeRect(x + pen.lineWidth / 2, y + pen.lineWidth / 2,
					width - pen.lineWidth, FLAME_ROW - 1 - pen.lineWidth);
			}
			pen.globalAlpha = Math.max(pen.globalAlpha, 0.7);
			pen.fillStyle = ink;
			if (width >= NARROWEST_LABEL)
				paintLabel(pen, branch, x, y, width);
		}
	}
	if (!state.root.size) {
		pen.globalAlpha = 1;
		pen.fillStyle = faint;
		pen.fillText("No samples here. Try another event or thread.", 0, 2 * FLAME_ROW);
	}
}
