// The frame around the views: heading, tabs, switches and keys.
import { NONE, data, nameOf } from "./data.js";
import { ACTIVITIES, hasActivity } from "./activity.js";
import { VIEWS, sidesInUse, state, update, watch } from "./state.js";
import { byId, having, make, onKeys } from "./dom.js";
import { bounded, formatCount, formatWeight, plural } from "./format.js";
import { legendEntries } from "./colors.js";
import { swatch } from "./figures.js";
import { FlameView } from "./flame.js";
import { TreeView } from "./tree.js";
import { FunctionsView } from "./functions.js";
import { onCopy } from "./copy.js";
import { startDetails } from "./details.js";
import { WARNINGS, showAbout } from "./about.js";
import { startFindings } from "./findings.js";
import { focusSearch, searchFor, startSearch } from "./search.js";
import { startPickers } from "./pickers.js";
import { startTimes } from "./times.js";
import { obeyFragment, startAddress } from "./address.js";

function focusView() {
	const panel = byId(state.view);
	/** @type {HTMLElement} */ (panel.querySelector("[tabindex]") || panel).focus();
}

/** @param {string} view */
function openView(view) {
	update({ view });
	focusView();
}

function showSummary() {
	const { shown, event, compared, whole, filter } = state.selection;
	const leftOut = ACTIVITIES.filter((_, activity) => !hasActivity(filter.activities, activity));
	const weight = event.weighted ? `${formatWeight(shown.weight, event.unit)} of ` : "";
	byId("summary").textContent = [
		plural(shown.samples, "sample") + (compared ? ` against ${formatCount(shown.baseSamples)}` : ""),
		data.base && !compared && "none in the older profile",
		compared && !whole.weight && "none in the newer profile",
		(weight || event.name !== "samples") && weight + bounded(event.name),
		leftOut.length > 0 && `without ${leftOut.join(" and ")} time`,
		data.matcher && `matching ${data.matcher}`,
	].filter(Boolean).join(" · ");
}

function showControls() {
	const { view, inverted, before, focus, sidebar } = state;
	for (const name of VIEWS) {
		byId(name).hidden = name !== view;
		having(byId(`tab-${name}`), { "aria-selected": name === view, tabindex: name === view ? 0 : -1 });
	}
	const pressed = { "top-down": !inverted, inverted, before, after: !before, sidebar };
	for (const [id, value] of Object.entries(pressed))
		having(byId(id), { "aria-pressed": value });
	for (const [id, used] of Object.entries(sidesInUse()))
		byId(id).toggleAttribute("disabled", !used);
	byId("controls").hidden = view === "about";
	byId("direction").hidden = view === "functions";
	byId("unsort").hidden = view !== "functions" || !state.selection.compared || !state.sort;
	byId("sides").hidden = !state.selection.compared || view !== "flame";
	byId("legend").hidden = state.selection.compared && view !== "flame";
	byId("unzoom").hidden = state.zoom === state.root || view !== "flame";
	byId("unfocus").hidden = focus === NONE;
	byId("unfocus").replaceChildren(
		make("span", "clipped", `${inverted ? "Callers" : "Callees"} of ${bounded(nameOf(focus))}`));
}

function showLegend() {
	byId("legend").replaceChildren(
		...legendEntries().map(([words, color]) => make("li", "clipped", swatch(color), bounded(words))));
}

function undoOneThing() {
	if (state.view === "flame" && state.zoom !== state.root)
		update({ zoom: state.root });
	else if (state.search)
		searchFor("");
	else
		update(state.focus === NONE ? { chosen: NONE } : { focus: NONE });
}

function startTheme() {
	const system = matchMedia("(prefers-color-scheme: dark)");
	system.addEventListener("change", () => update({ systemIsDark: system.matches }));
	update({ systemIsDark: system.matches });
	watch(["dark"], () => having(document.documentElement, { "data-theme": state.dark ? "dark" : "light" }));
}

function startTabs() {
	/** @param {number} step */
	const moveBy = (step) => () => {
		update({ view: VIEWS[(VIEWS.indexOf(state.view) + step + VIEWS.length) % VIEWS.length] });
		byId(`tab-${state.view}`).focus();
	};
	onKeys(byId("tabs"), { ArrowLeft: moveBy(-1), ArrowRight: moveBy(1) });
	for (const [index, view] of VIEWS.entries()) {
		byId(`tab-${view}`).addEventListener("click", () => openView(view));
		onKeys(document.body, { [index + 1]: () => openView(view) });
	}
}

function startButtons() {
	const keys = /** @type {HTMLDialogElement} */ (byId("keys"));
	const clicks = {
		"top-down": () => update({ inverted: false }),
		inverted: () => update({ inverted: true }),
		before: () => update({ prefersBefore: true }),
		after: () => update({ prefersBefore: false }),
		unzoom: () => update({ zoom: state.root }),
		unfocus: () => update({ focus: NONE }),
		unsort: () => update({ sort: "", reversed: false }),
		theme: () => update({ theme: state.dark ? "light" : "dark" }),
		sidebar: () => update({ sidebar: !state.sidebar }),
		warnings: () => openView("about"),
		help: () => keys.showModal(),
		"close-keys": () => keys.close(),
	};
	for (const [id, act] of Object.entries(clicks))
		byId(id).addEventListener("click", act);
	onKeys(document.body, {
		"/": focusSearch,
		"?": clicks.help,
		t: clicks.theme,
		s: clicks.sidebar,
		i: () => update({ inverted: !state.inverted }),
		b: () => update({ prefersBefore: state.selection.compared && !state.before }),
		f: () => update({ focus: state.focus === state.chosen ? NONE : state.chosen }),
		Escape: undoOneThing,
	});
	// Until something has the keyboard, an arrow key gives it to the view.
	document.body.addEventListener("keydown", ({ key, target }) => {
		if (target === document.body && key.startsWith("Arrow"))
			focusView();
	});
	byId("warnings").hidden = WARNINGS === 0;
	byId("warnings").textContent = plural(WARNINGS, "quality warning");
}

startTheme();
obeyFragment();
startTabs();
startButtons();
startPickers();
startTimes();
showAbout();
startFindings();
watch(["selection"], showSummary);
watch(["view", "zoom", "sidebar", "sort"], showControls);
watch(["selection", "dark"], showLegend);
startDetails();
const flame = new FlameView();
new TreeView();
new FunctionsView();
startSearch((fn) => {
	if (state.view === "flame")
		flame.show(fn);
	else
		update({ chosen: fn });
	focusView();
}, focusView);
document.addEventListener("copy", onCopy);
startAddress();
