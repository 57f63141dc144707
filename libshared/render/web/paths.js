/**
 * A node's place in a tree as a short string, for the URL. Each step is a hash of the frame's
 * name, so a link still finds its frame after the page is written again from a new recording.
 */

/** @typedef {import("prof/tree.js").Tree} Tree */
/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

const RADIX = 36;
const STEP_LENGTH = 6;

/**
 * 32-bit FNV-1a.
 * @param {string} text
 */
export function hashText(text) {
    let hash = 0x811c9dc5;
    for (let index = 0; index < text.length; index++) {
        hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
    }
    return hash >>> 0;
}

/** @param {string} name */
function stepOf(name) {
    return hashText(name) % RADIX ** STEP_LENGTH;
}

/**
 * @param {TreeNode[]} nodes From below the root downwards.
 * @param {string[]} keys
 */
export function formatPath(nodes, keys) {
    return nodes
        .map((node) => stepOf(keys[node.name]).toString(RADIX).padStart(STEP_LENGTH, "0"))
        .join("");
}

/**
 * Goes as far along the path as the tree allows.
 * @param {Tree} tree
 * @param {string} path
 * @param {string[]} keys
 */
export function followPath(tree, path, keys) {
    let node = tree.root;
    for (let start = 0; start < path.length; start += STEP_LENGTH) {
        const step = parseInt(path.slice(start, start + STEP_LENGTH), RADIX);
        const child = tree.children(node).find(({ name }) => stepOf(keys[name]) === step);
        if (!child) {
            return { node, isWhole: false };
        }
        node = child;
    }
    return { node, isWhole: true };
}
