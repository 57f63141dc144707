/** What can be done with a frame: the same list serves the menu, the buttons and the keys. */

import { formatPath } from "prof/paths.js";
import { literalPattern } from "prof/pattern.js";
import { frameEntry, stackEntry } from "prof/scene.js";

/** @typedef {import("prof/location.js").LocationState<import("prof/flame-page.js").PageState>} Location */
/** @typedef {import("prof/scene.js").Scene} Scene */
/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

/**
 * @param {Location} location
 * @param {Scene} scene
 * @param {TreeNode} node
 */
export function zoomTo(location, scene, node) {
    location.go({ zoom: formatPath(node.path(), scene.event.keys) });
}

/**
 * @param {Location} location
 * @param {Scene} scene
 * @param {TreeNode} node
 * @returns {import("prof/popups.js").Command[]}
 */
export function frameCommands(location, scene, node) {
    const { parent } = node;
    if (!parent) {
        return [];
    }
    const { keys, names } = scene.event;
    const zoomPath = () => scene.zoomed.path();
    const hide = (/** @type {string} */ entry, /** @type {TreeNode[]} */ zoom) =>
        location.go({ hide: [...location.current.hide, entry], zoom: formatPath(zoom, keys) });

    const zoom = { label: "Zoom", key: "Enter", run: () => zoomTo(location, scene, node) };
    const copy = {
        label: "Copy name",
        key: "y",
        run: () => navigator.clipboard.writeText(names[node.name]),
    };
    return [
        ...(node === scene.zoomed ? [] : [zoom]),
        {
            label: "Callers and callees",
            key: "c",
            run: () => location.go({ view: "methods", method: keys[node.name] }),
        },
        {
            label: "Find all",
            key: "f",
            run: () => location.go({ search: `^${literalPattern(names[node.name])}$` }),
        },
        {
            label: "Hide frame",
            key: "h",
            run() {
                const others = zoomPath().filter(({ name }) => name !== node.name);
                hide(frameEntry(keys[node.name]), others);
            },
        },
        {
            label: "Hide stack",
            key: "x",
            run: () => hide(stackEntry(scene, node), zoomPath().slice(0, parent.depth)),
        },
        // A page that is served without TLS has no clipboard.
        ...(navigator.clipboard ? [copy] : []),
    ];
}
