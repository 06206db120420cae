// The flame graph: zooming, scrolling, pointing and keys.
import { nameOf } from "./data.js";
import { isWithin } from "./branch.js";
import { chooseBranch, state, update, watch } from "./state.js";
import { byId, make, onKeys } from "./dom.js";
import { bounded, plural } from "./format.js";
import { figuresOf, sizeText } from "./figures.js";
import { locate } from "./locate.js";
import { journey, layOut, wholeOf } from "./flame-layout.js";
import { FLAME_ROW, paintFlame } from "./flame-paint.js";

/** @typedef {import("./flame-layout.js").Box} Box */
/** @typedef {import("./branch.js").Branch} Branch */

const ZOOM_MILLISECONDS = 200;
const CALLERS_IN_VIEW = 4;
const READABLE_WIDTH = 60;
const ROWS_AHEAD = 100; // laid out below the window, so that there is somewhere to scroll to

/** @param {Box | undefined} box @param {MouseEvent} [pointer] */
function showTooltip(box, pointer) {
	const tooltip = byId("tooltip");
	tooltip.hidden = !box;
	if (!box || !pointer)
		return;
	const { branch } = box;
	if (box.role === "crowd" && branch.parent) {
		const siblings = branch.parent.children;
		const count = siblings.length - siblings.indexOf(branch);
		tooltip.replaceChildren(`${plural(count, "frame")} too narrow to draw. Click for the largest.`);
	} else {
		tooltip.replaceChildren(make("p", "code", bounded(nameOf(branch.fn))), ...figuresOf(branch));
	}
	const { width, height } = tooltip.getBoundingClientRect();
	const x = Math.min(pointer.clientX + 14, window.innerWidth - width - 8);
	const below = pointer.clientY + 20;
	const y = below + height < window.innerHeight ? below : pointer.clientY - height - 12;
	tooltip.style.transform = `translate(${Math.round(x)}px, ${Math.round(Math.max(y, 0))}px)`;
}

export class FlameView {
	constructor() {
		this.scroller = byId("flame-scroller");
		this.canvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));
		/** @type {Box[][]} */
		this.rows = [];
		/** @type {Branch | null} */
		this.hovered = null;
		/** @type {{started: number, at: ReturnType<typeof journey>, fromTop: number, toTop: number} | null} */
		this.motion = null;
		this.root = state.root;
		this.zoom = state.zoom;
		this.scheduled = false;

		this.listen();
		watch(["zoom"], () => this.followZoom());
		watch(["linked"], () => state.linked && state.view === "flame" && this.followZoom(state.linked.top));
		watch(["view", "chosen", "cursor", "matches", "dark"], () => this.schedule());
	}

	listen() {
		new ResizeObserver(() => this.schedule()).observe(this.scroller);
		this.scroller.addEventListener("scroll", () => this.hover(undefined));
		this.canvas.addEventListener("mouseleave", () => this.hover(undefined));
		this.canvas.addEventListener("mousemove", (event) => this.hover(this.boxAt(event), event));
		this.canvas.addEventListener("click", (event) => {
			const box = this.boxAt(event);
			if (box && event.detail < 2) // a double click would land on what the zoom brought there
				this.zoomTo(box.branch);
		});
		// The keys stay inside the zoomed frame, even if another view chose a call outside it.
		const here = () => (state.cursor && isWithin(state.cursor, state.zoom) ? state.cursor : state.zoom);
		onKeys(this.scroller, {
			ArrowUp: () => this.moveTo(here() === state.zoom ? state.zoom : here().parent),
			ArrowDown: () => this.moveTo(here().children[0]),
			ArrowLeft: () => this.moveTo(this.beside(here(), -1)),
			ArrowRight: () => this.moveTo(this.beside(here(), 1)),
			Enter: () => this.zoomTo(here()),
			Backspace: () => this.zoomTo(state.zoom.parent || state.zoom),
		});
	}

	/** @param {MouseEvent} event */
	boxAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / FLAME_ROW)] || [];
		return row.find(({ x, width }) => offsetX >= x && offsetX < x + width);
	}

	/** The next frame in its row, whoever calls it.
	 * @param {Branch} branch @param {number} step */
	beside(branch, step) {
		const row = (this.rows[branch.depth] || []).map((box) => box.branch);
		return row[row.indexOf(branch) + step];
	}

	/** @param {Box | undefined} box @param {MouseEvent} [pointer] */
	hover(box, pointer) {
		showTooltip(box, pointer);
		this.canvas.classList.toggle("over", Boolean(box));
		if (!box || box.branch !== this.hovered)
			this.schedule();
		this.hovered = box ? box.branch : null;
	}

	/** @param {Branch | null | undefined} branch @param {Branch} zoom */
	moveTo(branch, zoom = state.zoom) {
		if (!branch || !branch.size)
			return;
		const { scroller } = this, y = branch.depth * FLAME_ROW;
		scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, y - FLAME_ROW),
			y + 2 * FLAME_ROW - scroller.clientHeight);
		byId("spoken").textContent =
			`${bounded(nameOf(branch.fn))}, ${sizeText(branch.total)}`;
		chooseBranch(branch, zoom);
	}

	/** @param {Branch} branch */
	zoomTo(branch) {
		this.moveTo(branch, branch);
	}

	/** Chooses a function's heaviest call, with the least zoom at which its name can be read.
	 * @param {number} fn */
	show(fn) {
		const branch = locate(fn);
		if (!branch || !branch.size) {
			update({ chosen: fn });
			return;
		}
		const widest = branch.size * byId("flame-extent").clientWidth / READABLE_WIDTH;
		let zoom = branch;
		while (zoom !== state.zoom && zoom.parent && zoom.parent.size <= widest)
			zoom = zoom.parent;
		this.moveTo(branch, zoom);
		this.followZoom(Math.max(branch.depth * FLAME_ROW - this.scroller.clientHeight / 2, 0));
	}

	/** Where to scroll to, so that most of the window is left for what the zoomed frame calls.
	 * A chosen call below it stays in view. */
	topForZoom() {
		const { scrollTop, clientHeight } = this.scroller, y = state.zoom.depth * FLAME_ROW;
		const wellPlaced = y >= scrollTop && y < scrollTop + 0.45 * clientHeight;
		const top = wellPlaced ? scrollTop : Math.max(y - CALLERS_IN_VIEW * FLAME_ROW, 0);
		const { cursor, zoom } = state, chosen = cursor && isWithin(cursor, zoom) ? cursor.depth * FLAME_ROW : 0;
		return clientHeight && chosen + FLAME_ROW > top + clientHeight ? chosen - clientHeight / 2 : top;
	}

	followZoom(toTop = this.topForZoom()) {
		const animated = this.root === state.root && !matchMedia("(prefers-reduced-motion)").matches;
		this.motion = {
			started: animated ? performance.now() : -Infinity,
			at: journey(animated ? this.zoom : state.zoom, state.zoom),
			fromTop: this.scroller.scrollTop,
			toTop,
		};
		this.root = state.root;
		this.zoom = state.zoom;
		this.hover(undefined);
	}

	schedule() {
		if (!this.scheduled)
			requestAnimationFrame(() => this.draw());
		this.scheduled = true;
	}

	/** What the next picture shows: a step further, during a zoom. */
	advance() {
		const { motion } = this;
		if (!motion)
			return { viewport: wholeOf(state.zoom), top: this.scroller.scrollTop };
		const time = (performance.now() - motion.started) / ZOOM_MILLISECONDS;
		if (time >= 1) {
			this.motion = null;
			return { viewport: wholeOf(state.zoom), top: motion.toTop };
		}
		const progress = 1 - (1 - time) ** 3;
		this.schedule();
		return { viewport: motion.at(progress), top: motion.fromTop + (motion.toTop - motion.fromTop) * progress };
	}

	draw() {
		this.scheduled = false;
		if (state.view !== "flame")
			return;
		const extent = byId("flame-extent"), moving = this.motion !== null;
		const { viewport, top } = this.advance();
		const area = { width: extent.clientWidth, height: this.scroller.clientHeight, top };
		this.rows = layOut(viewport, area.width, (top + area.height) / FLAME_ROW + ROWS_AHEAD);
		// It never gets so short that the rows in view would jump.
		extent.style.height = `${Math.max((this.rows.length + 1) * FLAME_ROW, top + area.height)}px`;
		if (moving)
			this.scroller.scrollTop = top;
		paintFlame(this.canvas, this.rows, area, this.hovered);
	}
}
