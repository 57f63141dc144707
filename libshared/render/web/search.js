/** Finds frames by name in a tree, and the share of the samples that hold one. */

import { ROOT, spreadToCallees, sumAt } from "prof/stacks.js";

/** @typedef {import("prof/tree.js").Tree} Tree */
/** @typedef {import("prof/tree.js").TreeNode} TreeNode */

/** Nobody steps through more, and finding every match would build the whole tree. */
export const MAX_LISTED_MATCHES = 99;

export class Search {
    /** @type {TreeNode[] | null} */
    #widest = null;

    /**
     * @param {Tree} tree
     * @param {number[]} nameMatches By name: 1 or 0.
     */
    constructor(tree, nameMatches) {
        const { caller, name, width } = tree.stacks;
        this.tree = tree;
        this.nameMatches = nameMatches;

        const isMatch = new Uint8Array(caller.length);
        for (let stack = 1; stack < caller.length; stack++) {
            isMatch[stack] = this.nameMatches[name[stack]];
        }
        /** For each stack, whether any of its frames matches. */
        this.holdsMatch = spreadToCallees(isMatch.slice(), caller);

        /** For each stack, the weight that has a match in its innermost frame or beyond. */
        this.matchedFrom = new Float64Array(caller.length);
        for (let stack = caller.length - 1; stack > ROOT; stack--) {
            if (isMatch[stack]) {
                this.matchedFrom[stack] = width.total[stack];
            }
            this.matchedFrom[caller[stack]] += this.matchedFrom[stack];
        }
    }

    /** @param {TreeNode} node */
    matches(node) {
        return this.nameMatches[node.name] === 1;
    }

    /** The weight of all samples with a matching frame, each counted once. */
    get weight() {
        return this.matchedFrom[ROOT];
    }

    /**
     * The part of the node's width that has a match in the node or among its descendants.
     * @param {TreeNode} node
     */
    weightFrom({ stacks, sources }) {
        if (!this.tree.isReversed) {
            return sumAt(this.matchedFrom, stacks);
        }
        const { self } = this.tree.stacks.width;
        const remaining = this.tree.isGroup(stacks[0]) ? sources : stacks;
        return remaining.reduce(
            (sum, stack, index) => sum + this.holdsMatch[stack] * self[sources[index]],
            0,
        );
    }

    /**
     * The widest matches that are not inside another, in order: at most one more than
     * MAX_LISTED_MATCHES, to show that the list is cut.
     */
    widest() {
        return (this.#widest ??= this.#findWidest());
    }

    #findWidest() {
        /** @type {TreeNode[]} */
        const found = [];
        const pending = [{ node: this.tree.root, weight: this.weight }];
        for (let next = pending.pop(); next; next = pending.pop()) {
            const { node, weight } = next;
            const isFull = found.length > MAX_LISTED_MATCHES;
            if (weight === 0 || (isFull && weight <= found[MAX_LISTED_MATCHES].width)) {
                continue;
            }
            if (this.matches(node)) {
                found.push(node);
                found.sort((one, other) => other.width - one.width).splice(MAX_LISTED_MATCHES + 1);
                continue;
            }
            // The heaviest is tried first, so that the list soon rules most of the tree out.
            this.tree
                .children(node)
                .map((child) => ({ node: child, weight: this.weightFrom(child) }))
                .sort((one, other) => one.weight - other.weight)
                .forEach((candidate) => pending.push(candidate));
        }
        return found;
    }
}
