// The switch for running, waiting and idle time, with the share of each.
import { data } from "./data.js";
import { ACTIVITIES, ANY_ACTIVITY, hasActivity, sumWholes } from "./activity.js";
import { state, update, watch } from "./state.js";
import { byId, having } from "./dom.js";
import { formatShare, formatWeight } from "./format.js";

/** An activity's part of all that the picked threads did, on one side.
 * @param {import("./data.js").SideData | null} side @param {number} event @param {number} activity */
function activityText(side, event, activity) {
	const { filter, event: { unit }, compared } = state.selection;
	const [part, all] = [1 << activity, ANY_ACTIVITY].map(
		(activities) => sumWholes(side, event, { ...filter, activities }).weight);
	return data.absolute && compared ? formatWeight(part, unit) : formatShare(part / all || 0);
}

function showTimes() {
	const { event, selection } = state;
	byId("times").hidden = !selection.event.hasWaits;
	for (const [activity, name] of ACTIVITIES.entries()) {
		const before = selection.compared ? `${activityText(data.base, data.baseEvents[event], activity)} → ` : "";
		byId(`${name}-share`).textContent = before + activityText(data.now, event, activity);
		having(byId(name), { "aria-pressed": hasActivity(selection.filter.activities, activity) });
	}
}

export function startTimes() {
	for (const [activity, name] of ACTIVITIES.entries()) {
		// Switching off the last one brings the others back, as an empty graph would say nothing.
		byId(name).addEventListener("click", () => update({
			times: state.selection.filter.activities ^ 1 << activity || ANY_ACTIVITY ^ 1 << activity,
		}));
	}
	watch(["selection"], showTimes);
}
