// Making elements. Strings only ever become text nodes, so a name can never be markup.

/** @param {string} id */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} classes @param {(Node | string)[]} children */
export function make(tag, classes = "", ...children) {
	const element = document.createElement(tag);
	if (classes)
		element.className = classes;
	element.append(...children);
	return element;
}

/** @param {HTMLElement} element @param {Record<string, string | number | boolean>} attributes */
export function having(element, attributes) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, String(value));
	return element;
}

/** @param {string} classes @param {() => void} act @param {(Node | string)[]} children */
export function button(classes, act, ...children) {
	const element = make("button", classes, ...children);
	element.addEventListener("click", act);
	return element;
}

/** Calls the action for each key that has one, unless the key is meant for the browser.
 * @param {HTMLElement} element @param {Record<string, () => void>} actions */
export function onKeys(element, actions) {
	element.addEventListener("keydown", (event) => {
		const act = actions[event.key];
		const typing = event.target !== element && event.target instanceof Element &&
			event.target.closest("input, select, dialog");
		if (!act || typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		act();
	});
}
