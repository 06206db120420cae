// Copying the chosen function's name, and saying that it was copied.
import { NONE, nameOf } from "./data.js";
import { state } from "./state.js";
import { byId } from "./dom.js";

const TOAST_MILLISECONDS = 2000;
let toastTimer = 0;

/** @param {string} words */
function toast(words) {
	byId("toast").textContent = words;
	clearTimeout(toastTimer);
	toastTimer = setTimeout(() => (byId("toast").textContent = ""), TOAST_MILLISECONDS);
}

export function copyChosen() {
	/** @type {globalThis.Selection} */ (getSelection()).removeAllRanges();
	byId("copy").focus();
	if (!document.execCommand("copy")) // navigator.clipboard is missing from a page that came over plain HTTP
		toast("The browser refused to copy.");
}

/** With no text selected, copying takes the chosen function's whole name.
 * @param {ClipboardEvent} event */
export function onCopy(event) {
	const typing = document.activeElement instanceof HTMLInputElement;
	if (state.chosen === NONE || typing || String(getSelection()) || !event.clipboardData)
		return;
	event.clipboardData.setData("text/plain", nameOf(state.chosen));
	event.preventDefault();
	toast("The name is copied.");
}
