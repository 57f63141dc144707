/** Says what a frame is and what it cost, for the tooltip and the bar below the graph. */

import { create, span, termList } from "prof/dom.js";
import { formatAmount, formatChange, formatCount, formatShare } from "prof/format.js";
import { KINDS } from "prof/kinds.js";
import { isFrameWithinNoise } from "prof/noise.js";

/** @typedef {import("prof/scene.js").Scene} Scene */
/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

/**
 * @param {number} value
 * @param {{unit: import("prof/format.js").Unit, noun: string, round?: (value: number) => number}} measure
 */
export function formatMeasured(value, { unit, noun, round }) {
    return noun ? formatCount(round?.(value) ?? value, noun) : formatAmount(value, unit);
}

/**
 * @param {Scene} scene
 * @param {TreeNode} node
 * @returns {[term: string, value: string][]}
 */
export function costsOf({ event, measure, tree, zoomed }, node) {
    const totals = tree.stacks.measures.map((weights) => tree.total(node, weights));
    if (event.comparison) {
        const before = totals[event.comparison.before];
        const after = totals[event.comparison.after];
        const isNoise = before !== after && isFrameWithinNoise(event.comparison, tree, node);
        return [
            ["Before", formatMeasured(before, measure)],
            ["After", formatMeasured(after, measure)],
            ["Change", formatChange(before, after) + (isNoise ? ", within noise" : "")],
        ];
    }

    const amountAndShare = (/** @type {number} */ value) =>
        `${formatMeasured(value, measure)}, ${formatShare(value, tree.root.width)}`;
    /** @type {[string, string][]} */
    const costs = [["Total", amountAndShare(node.width)]];
    if (!tree.isReversed) {
        costs.push(["Self", amountAndShare(tree.self(node, tree.stacks.width))]);
    }
    if (zoomed !== tree.root && node.depth > zoomed.depth) {
        costs.push(["Of zoomed", formatShare(node.width, zoomed.width)]);
    }
    event.measures.forEach((other, index) => {
        if (other !== measure) {
            costs.push([other.label, formatAmount(totals[index], other.unit)]);
        }
    });
    return costs;
}

/**
 * @param {string} className
 * @param {string} label
 */
export function swatch(className, label) {
    return span("keyed", span(`swatch ${className}`), label);
}

/**
 * A name in a table. Its package is faint, and is the first to give way when room is short.
 * @param {number} kind
 * @param {string} name
 */
export function rowLabel(kind, name) {
    const [prefix] = name.match(/^[^ (]*\/(?=[^\d])/) ?? [""];
    const parts = [span("package", prefix), span("", name.slice(prefix.length))];
    return span("keyed", span(`swatch ${KINDS[kind].className}`), ...parts);
}

/**
 * @param {Scene} scene
 * @param {TreeNode} node
 */
export function tooltipContent(scene, node) {
    const kinds = node.parent ? scene.tree.kinds(node) : [];
    const swatches = kinds.map(([kind, width]) => {
        const share = kinds.length > 1 ? ` ${Math.round((100 * width) / node.width)}%` : "";
        return swatch(KINDS[kind].className, KINDS[kind].label + share);
    });
    return [
        create("div", { className: "name" }, scene.names[node.name]),
        termList(costsOf(scene, node)),
        create("div", { className: "kinds" }, ...swatches),
    ];
}
