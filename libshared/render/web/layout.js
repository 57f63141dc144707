/** Places the frames of a flame graph in rows. Only frames wide enough to see are visited. */

/** @typedef {import("prof/tree.js").Tree} Tree */
/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

/**
 * @typedef {object} Box
 * @property {TreeNode} node
 * @property {number} x In pixels.
 * @property {number} width
 */

/**
 * Neighbours that are each too narrow to draw, as one box.
 * @typedef {object} Crowd
 * @property {TreeNode[]} nodes
 * @property {number} x
 * @property {number} width
 */

/** @typedef {{boxes: Box[], crowds: Crowd[]}} Row */

const MIN_PIXELS = 0.75;

/**
 * Returns a row for each depth, with its boxes from left to right. The zoomed node and its
 * ancestors fill the width.
 * @param {Tree} tree
 * @param {TreeNode} zoomed
 * @param {number} width
 */
export function layOut(tree, zoomed, width) {
    /** @type {Row[]} */
    const rows = [tree.root, ...zoomed.path()].map((node) => ({
        boxes: [{ node, x: 0, width }],
        crowds: [],
    }));
    const scale = width / zoomed.width;

    for (;;) {
        /** @type {Row} */
        const row = { boxes: [], crowds: [] };
        for (const parent of rows[rows.length - 1].boxes) {
            placeSiblings(tree.children(parent.node), parent.x, scale, row);
        }
        if (row.boxes.length + row.crowds.length === 0) {
            return rows;
        }
        rows.push(row);
    }
}

/**
 * @param {TreeNode[]} siblings
 * @param {number} x
 * @param {number} scale
 * @param {Row} row
 */
function placeSiblings(siblings, x, scale, row) {
    /** @type {Crowd | null} */
    let crowd = null;
    for (const node of siblings) {
        const width = node.width * scale;
        if (width >= MIN_PIXELS) {
            row.boxes.push({ node, x, width });
            crowd = null;
        } else {
            if (!crowd) {
                crowd = { nodes: [], x, width: 0 };
                row.crowds.push(crowd);
            }
            crowd.nodes.push(node);
            crowd.width += width;
        }
        x += width;
    }
}
