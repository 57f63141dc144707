/** Says how much was measured, and how far it can be trusted. */

import { create, noteLine, span } from "prof/dom.js";
import { formatAmount, formatCount, formatShare } from "prof/format.js";

/** @typedef {import("prof/profile.js").Profile} Profile */
/** @typedef {import("prof/profile.js").ProfileEvent} ProfileEvent */

const FLAWS = /** @type {const} */ ([
    {
        part: "incomplete",
        label: "incomplete",
        meaning: "These stacks could not be walked to their root. They are under [incomplete].",
    },
    {
        part: "truncated",
        label: "truncated",
        meaning: "These stacks were deeper than the recorder's limit. They are under [truncated].",
    },
    {
        part: "stackless",
        label: "without a stack",
        meaning: "These were recorded with no stack. They are under [no stack].",
    },
    {
        part: "unnamed",
        label: "without symbols",
        meaning: "The innermost frame of these stacks has no name.",
    },
]);

/**
 * @param {Profile} profile
 * @param {ProfileEvent} event
 */
export function trustFacts({ nanoseconds, droppedSamples }, { quality, comparison }) {
    if (comparison?.noise) {
        return [fact(comparison.noise.subject, "The graph shows the mean of each side's runs.")];
    }
    const duration = nanoseconds > 0 ? ` in ${formatAmount(nanoseconds, "nanoseconds")}` : "";
    const size = formatCount(quality.samples, "sample") + (comparison ? " after" : duration);
    const losses = FLAWS.filter(({ part }) => quality[part] > 0).map(({ part, label, meaning }) =>
        fact(`${formatShare(quality[part], quality.whole)} ${label}`, meaning),
    );
    if (droppedSamples > 0) {
        const meaning = "The recorder lost these samples, so they are in no frame.";
        losses.unshift(fact(`${formatAmount(droppedSamples, "count")} dropped`, meaning));
    }
    if (losses.length === 0 && quality.samples > 0) {
        const meaning = "The input reports no dropped samples, and marks no stack as incomplete.";
        losses.push(fact("no losses reported", meaning));
    }
    return [
        fact(size, "All that this event holds, whatever the page filters or hides."),
        ...losses,
    ];
}

/**
 * The reasons for doubt, with their remedies, as the text report gives them, below what a
 * comparison found.
 * @param {ProfileEvent} event
 */
export function trustDoubts({ doubts, comparison }) {
    const lines = doubts.map(noteLine);
    const finding = comparison?.noise?.finding;
    return finding ? [create("p", { className: "finding" }, finding), ...lines] : lines;
}

/**
 * A button that opens its own explanation.
 * @param {string} text
 * @param {string} meaning
 */
function fact(text, meaning) {
    const note = create("p", { className: "note", popover: "auto" }, meaning);
    const button = create("button", { className: "fact", title: meaning }, text);
    button.popoverTargetElement = note;
    return span("", button, note);
}
