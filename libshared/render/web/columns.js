/** The columns of figures that the call tree and the table of methods share. */

import { create, span } from "prof/dom.js";
import { formatAmount, formatChange, formatShare } from "prof/format.js";
import { isWithinNoise } from "prof/noise.js";

/** @typedef {import("prof/scene.js").Scene} Scene */

/**
 * What a row cost in a measure, given by its index.
 * @typedef {{total: (measure: number) => number, self: (measure: number) => number}} Costs
 */

/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string} label
 * @property {(costs: Costs) => number} value
 * @property {(costs: Costs) => HTMLElement} cell
 */

/**
 * @param {Scene} scene
 * @returns {Column[]}
 */
export function columnsFor(scene) {
    const { comparison } = scene.event;
    return /** @type {const} */ (["total", "self"]).map((id) => {
        const label = id === "total" ? "Total" : "Self";
        if (!comparison) {
            const value = (/** @type {Costs} */ costs) => costs[id](scene.tree.stacks.measure);
            return { id, label, value, cell: (costs) => shareCell(scene, value(costs)) };
        }
        const { before, after } = comparison;
        return {
            id,
            label: `${label}, before → after`,
            value: (costs) => Math.abs(costs[id](after) - costs[id](before)),
            cell: (costs) => changeCell(scene, comparison, (measure) => costs[id](measure)),
        };
    });
}

/**
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function cell(className, ...children) {
    return create("div", { className, role: "gridcell" }, ...children);
}

/**
 * @param {Scene} scene
 * @param {number} value
 */
function shareCell({ measure, tree }, value) {
    if (value === 0) {
        return cell("figure");
    }
    const amount = span("amount", formatAmount(value, measure.unit));
    const element = cell("figure", amount, span("share", formatShare(value, tree.root.width)));
    element.style.setProperty("--share", `${(100 * value) / tree.root.width}%`);
    return element;
}

/**
 * @param {Scene} scene
 * @param {import("prof/profile.js").Comparison} comparison
 * @param {(measure: number) => number} costIn
 */
function changeCell({ measure }, comparison, costIn) {
    const [before, after] = [costIn(comparison.before), costIn(comparison.after)];
    if (before === 0 && after === 0) {
        return cell("figure change");
    }
    const amounts = [before, after].map((value) => formatAmount(value, measure.unit)).join(" → ");
    const sign = isWithinNoise(comparison, costIn) ? 0 : Math.sign(after - before);
    const direction = ["fell", "level", "rose"][sign + 1];
    const change = span(`share ${direction}`, formatChange(before, after));
    return cell("figure change", span("amount", amounts), change);
}
