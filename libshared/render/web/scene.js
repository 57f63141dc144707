/** From a profile and the state of the page to what the views draw. */

import { followPath, formatPath } from "prof/paths.js";
import { matchNames } from "prof/pattern.js";
import { Search } from "prof/search.js";
import { CallStacks } from "prof/stacks.js";
import { chosenThreads } from "prof/threads.js";
import { Tree } from "prof/tree.js";

/** @typedef {import("prof/profile.js").Profile} Profile */
/** @typedef {import("prof/profile.js").ProfileEvent} ProfileEvent */
/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

/**
 * @typedef {object} SceneState
 * @property {string} event
 * @property {string} measure
 * @property {string} thread
 * @property {string[]} hide In order: "frame:KEY", "stack:PATH" or "reversed-stack:PATH".
 * @property {string} direction "forward" or "reversed".
 * @property {string} zoom A path.
 * @property {string} search
 */

/**
 * @typedef {object} Scene
 * @property {string[]} names
 * @property {ProfileEvent} event
 * @property {import("prof/profile.js").Measure} measure The one that gives frames their width.
 * @property {number} unhiddenWidth Of the root, before any stack was hidden.
 * @property {string[]} hiddenLabels One for each entry of the state's `hide`.
 * @property {Tree} tree
 * @property {TreeNode} zoomed
 * @property {Search | null} search
 */

/**
 * Returns a function that makes the scene for a state, repeating only the steps that changed.
 * @param {Profile} profile
 * @returns {(state: SceneState) => Scene}
 */
export function sceneMaker(profile) {
    const weighOnce = rememberLast(weigh);
    const hideOnce = rememberLast(hideAll);
    const growOnce = rememberLast(growTree);
    const searchOnce = rememberLast(searchTree);

    return (state) => {
        const event = profile.events.find(({ name }) => name === state.event) ?? profile.events[0];
        const { names, keys } = event;
        const chosen = event.measures.findIndex(({ id }) => id === state.measure);
        const measure = Math.max(chosen, 0);
        const weighed = weighOnce(profile, event, measure, state.thread);
        const { stacks, labels } = hideOnce(weighed, event, JSON.stringify(state.hide));
        const tree = growOnce(stacks, state.direction === "reversed");
        return {
            names,
            event,
            measure: event.measures[measure],
            unhiddenWidth: weighed.width.total[0],
            hiddenLabels: labels,
            tree,
            zoomed: followPath(tree, state.zoom, keys).node,
            search: searchOnce(tree, event, state.search, profile.highlight),
        };
    };
}

/**
 * Returns the entry of `hide` that takes a name out of every stack.
 * @param {string} key
 */
export function frameEntry(key) {
    return `frame:${key}`;
}

/**
 * Returns the entry of `hide` that drops the samples that pass through a node.
 * @param {Scene} scene
 * @param {TreeNode} node
 */
export function stackEntry({ tree, event }, node) {
    return `${tree.isReversed ? "reversed-stack" : "stack"}:${formatPath(node.path(), event.keys)}`;
}

/**
 * @template {unknown[]} Arguments, Result
 * @param {(...values: Arguments) => Result} compute
 * @returns {(...values: Arguments) => Result}
 */
function rememberLast(compute) {
    /** @type {{values: Arguments, result: Result} | null} */
    let last = null;
    return (...values) => {
        if (!last || last.values.some((value, index) => value !== values[index])) {
            last = { values, result: compute(...values) };
        }
        return last.result;
    };
}

/**
 * @param {Profile} profile
 * @param {ProfileEvent} event
 * @param {number} measure
 * @param {string} thread
 */
function weigh(profile, event, measure, thread) {
    const isChosen = chosenThreads(profile.threads, thread);
    const columns = event.measures.map(({ values }) => values);
    columns.push(...(event.comparison?.noise?.columns ?? []));
    const selfWeights = columns.map((values) => {
        const self = new Float64Array(event.stacks.caller.length);
        for (let row = 0; row < values.length; row++) {
            if (isChosen[event.thread[row]]) {
                self[event.stack[row]] += values[row];
            }
        }
        return self;
    });
    return new CallStacks(event.stacks, selfWeights, measure);
}

/**
 * @param {CallStacks} stacks
 * @param {ProfileEvent} event
 * @param {string} entriesAsJson A string, so that equal lists compare equal.
 */
function hideAll(stacks, { names, keys }, entriesAsJson) {
    const labels = [];
    for (const entry of /** @type {string[]} */ (JSON.parse(entriesAsJson))) {
        const [kind] = entry.split(":", 1);
        const target = entry.slice(kind.length + 1);
        if (kind === "frame") {
            stacks = stacks.withoutFrame(keys.indexOf(target, 1));
            labels.push(`Frame ${target}`);
            continue;
        }
        const tree = new Tree(stacks, kind === "reversed-stack");
        const { node, isWhole } = followPath(tree, target, keys);
        const isFound = isWhole && node !== tree.root;
        stacks = isFound ? tree.stacksWithout(node) : stacks;
        labels.push(isFound ? `Stack ${names[node.name]}` : "A stack that is not in this view");
    }
    return { stacks, labels };
}

/**
 * @param {CallStacks} stacks
 * @param {boolean} isReversed
 */
function growTree(stacks, isReversed) {
    return new Tree(stacks, isReversed);
}

/**
 * @param {Tree} tree
 * @param {ProfileEvent} event
 * @param {string} text
 * @param {string} highlight
 */
function searchTree(tree, event, text, highlight) {
    if (text === "") {
        return null;
    }
    return new Search(tree, text === highlight ? event.highlighted : matchNames(event.names, text));
}

/**
 * What changes when the user turns the stacks round. A reversed graph reads best from the top, so
 * the layout turns over with it.
 * @param {{direction: string}} state
 */
export function reversal({ direction }) {
    const isReversed = direction === "reversed";
    return {
        direction: isReversed ? "forward" : "reversed",
        layout: isReversed ? "flame" : "icicle",
        zoom: "",
    };
}
