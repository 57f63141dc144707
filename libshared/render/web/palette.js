/** What colour a frame gets. The colours themselves are in palette.css, which the SVG shares. */

import { formatShare } from "prof/format.js";
import { hashText } from "prof/paths.js";
import { KINDS } from "prof/kinds.js";
import { isFrameWithinNoise } from "prof/noise.js";

/** @typedef {import("prof/scene.js").Scene} Scene */
/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

/** @typedef {{className: string, opacity: number}} Paint */
/** @typedef {{className: string, label: string, hint: string}} LegendEntry */

/**
 * @typedef {object} Palette
 * @property {(node: TreeNode) => Paint} paint
 * @property {() => LegendEntry[]} legend
 */

/** Neighbours of one kind differ a little, and a name keeps its shade wherever it is. */
const SHADES = [1, 0.94, 0.88, 0.82];
const FAINTEST_CHANGE = 0.15;

/** @param {Scene} scene */
export function paletteFor(scene) {
    return scene.event.comparison ? byChange(scene, scene.event.comparison) : byKind(scene);
}

/**
 * @param {Scene} scene
 * @returns {Palette}
 */
function byKind({ tree, names }) {
    return {
        paint: (node) => ({
            className: KINDS[tree.kinds(node)[0][0]].className,
            opacity: SHADES[(hashText(names[node.name]) >>> 16) % SHADES.length],
        }),
        legend() {
            const { kind, width } = tree.stacks;
            const isPresent = new Uint8Array(KINDS.length);
            const self = new Float64Array(KINDS.length);
            for (let stack = 1; stack < kind.length; stack++) {
                isPresent[kind[stack]] |= Number(width.total[stack] > 0);
                self[kind[stack]] += width.self[stack];
            }
            return KINDS.map((entry, index) => ({
                ...entry,
                hint: `Innermost frame in ${formatShare(self[index], tree.root.width)}`,
            })).filter((_, index) => isPresent[index]);
        },
    };
}

/**
 * @param {Scene} scene
 * @param {import("prof/profile.js").Comparison} comparison
 * @returns {Palette}
 */
function byChange({ tree }, comparison) {
    return {
        paint(node) {
            const before = tree.total(node, tree.stacks.measures[comparison.before]);
            const after = tree.total(node, tree.stacks.measures[comparison.after]);
            if (before === after || isFrameWithinNoise(comparison, tree, node)) {
                return { className: "same", opacity: 1 };
            }
            const change = Math.abs(after - before) / Math.max(before, after);
            return {
                className: after > before ? "more" : "less",
                opacity: FAINTEST_CHANGE + (1 - FAINTEST_CHANGE) * change,
            };
        },
        legend: () => [
            { className: "more", label: "More than before", hint: "Deepest for a new frame" },
            { className: "less", label: "Less than before", hint: "Deepest for one that is gone" },
            { className: "same", label: comparison.noise ? "Within noise" : "No change", hint: "" },
        ],
    };
}
