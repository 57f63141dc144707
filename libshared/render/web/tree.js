/**
 * The trees that the views show: from the root to the callees, or reversed, from the leaves to
 * their callers. A node finds its children when it is first asked, so the work follows what is on
 * the screen and not the size of the profile. A whole reversed tree would often not fit in memory.
 */

import { GROUP_KIND } from "prof/kinds.js";
import { ROOT, spreadToCallees, sumAt } from "prof/stacks.js";

/** @typedef {import("prof/stacks.js").CallStacks} CallStacks */
/** @typedef {import("prof/stacks.js").Weights} Weights */

export class TreeNode {
    /**
     * @param {TreeNode | null} parent
     * @param {number} name
     * @param {number[]} stacks The stacks that end in this frame.
     * @param {number[]} sources The stacks whose weight the node stands for.
     */
    constructor(parent, name, stacks, sources) {
        this.parent = parent;
        this.name = name;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.stacks = stacks;
        this.sources = sources;
        this.width = 0;
        /** @type {TreeNode[] | null} */
        this.children = null;
    }

    /** The nodes from below the root down to this one. */
    path() {
        /** @type {TreeNode[]} */
        const nodes = [];
        for (let node = /** @type {TreeNode} */ (this); node.parent; node = node.parent) {
            nodes.push(node);
        }
        return nodes.reverse();
    }
}

export class Tree {
    #lastGroup;

    /**
     * @param {CallStacks} stacks
     * @param {boolean} isReversed
     */
    constructor(stacks, isReversed) {
        this.stacks = stacks;
        this.isReversed = isReversed;
        this.#lastGroup = isReversed ? lastGroups(stacks) : [];
        const sources = isReversed ? stacksWithSamples(stacks) : [ROOT];
        this.root = new TreeNode(
            null,
            stacks.name[ROOT],
            sources.map(() => ROOT),
            sources,
        );
        this.root.width = this.total(this.root, stacks.width);
    }

    /**
     * In the order of their names.
     * @param {TreeNode} node
     */
    children(node) {
        if (!node.children) {
            node.children = this.isReversed ? this.#callers(node) : this.#callees(node);
            for (const child of node.children) {
                child.width = this.total(child, this.stacks.width);
            }
        }
        return node.children;
    }

    /**
     * @param {TreeNode} node
     * @param {Weights} weights
     */
    total(node, weights) {
        return sumAt(this.isReversed ? weights.self : weights.total, node.sources);
    }

    /**
     * The weight of the samples in which the node is the innermost frame.
     * @param {TreeNode} node
     * @param {Weights} weights
     */
    self(node, weights) {
        if (!this.isReversed) {
            return sumAt(weights.self, node.sources);
        }
        return sumAt(
            weights.self,
            node.sources.filter((source, index) => source === node.stacks[index]),
        );
    }

    /**
     * Splits the node's width by kind of frame, widest first: a method runs interpreted, then
     * compiled, then inlined.
     * @param {TreeNode} node
     * @returns {[kind: number, width: number][]}
     */
    kinds(node) {
        if (node === this.root) {
            return [[this.stacks.kind[ROOT], node.width]];
        }
        const widths = this.isReversed ? this.stacks.width.self : this.stacks.width.total;
        /** @type {Map<number, number>} */
        const byKind = new Map();
        const add = (/** @type {number} */ kind, /** @type {number} */ width) =>
            byKind.set(kind, (byKind.get(kind) ?? 0) + width);
        node.stacks.forEach((stack, index) => {
            const width = widths[node.sources[index]];
            let mainPercent = 100;
            for (const { kind, percent } of this.stacks.mixes) {
                if (percent[stack] > 0) {
                    add(kind, (width * percent[stack]) / 100);
                    mainPercent -= percent[stack];
                }
            }
            add(this.stacks.kind[stack], (width * mainPercent) / 100);
        });
        return Array.from(byKind).sort((one, other) => other[1] - one[1]);
    }

    /**
     * Returns the call stacks without the samples that pass through the node.
     * @param {TreeNode} node
     */
    stacksWithout(node) {
        const isDropped = new Uint8Array(this.stacks.caller.length);
        for (const source of node.sources) {
            isDropped[source] = 1;
        }
        if (!this.isReversed) {
            spreadToCallees(isDropped, this.stacks.caller);
        }
        return this.stacks.withoutSamples(isDropped);
    }

    /** @param {TreeNode} node */
    #callees(node) {
        const { name, firstCallee, nextSibling } = this.stacks;
        const callees = [];
        for (const stack of node.stacks) {
            for (let callee = firstCallee[stack]; callee !== ROOT; callee = nextSibling[callee]) {
                callees.push(callee);
            }
        }
        // They are in order already unless a frame is hidden, so this beats a map.
        callees.sort((one, other) => name[one] - name[other]);

        /** @type {TreeNode[]} */
        const children = [];
        for (const callee of callees) {
            const last = children.at(-1);
            if (last?.name === name[callee]) {
                last.stacks.push(callee);
            } else {
                const stacks = [callee];
                children.push(new TreeNode(node, name[callee], stacks, stacks));
            }
        }
        return children;
    }

    /** @param {TreeNode} node */
    #callers(node) {
        const { name } = this.stacks;
        /** @type {Map<number, TreeNode>} */
        const byName = new Map();
        node.stacks.forEach((stack, index) => {
            const source = node.sources[index];
            const next = this.#nextReversed(stack, source);
            if (next === ROOT) {
                return;
            }
            const child = byName.get(name[next]);
            if (child) {
                child.stacks.push(next);
                child.sources.push(source);
            } else {
                byName.set(name[next], new TreeNode(node, name[next], [next], [source]));
            }
        });
        return Array.from(byName.values()).sort((one, other) => one.name - other.name);
    }

    /**
     * A reversed stack is its groups from the root, and then its frames from the innermost.
     * Returns what follows `stack` in that order, or ROOT at the end.
     * @param {number} stack
     * @param {number} source
     */
    #nextReversed(stack, source) {
        const { caller } = this.stacks;
        if (!this.isGroup(stack)) {
            return this.isGroup(caller[stack]) ? ROOT : caller[stack];
        }
        let group = this.#lastGroup[source];
        if (group === stack) {
            return source === stack ? ROOT : source;
        }
        while (caller[group] !== stack) {
            group = caller[group];
        }
        return group;
    }

    /**
     * Whether a reversed tree leaves the stack as it is: the root, or groups alone.
     * @param {number} stack
     */
    isGroup(stack) {
        return this.#lastGroup[stack] === stack;
    }
}

/**
 * For each stack, the innermost of the groups that it begins with, or ROOT.
 * @param {CallStacks} stacks
 */
function lastGroups({ caller, kind }) {
    const last = new Int32Array(caller.length);
    for (let stack = 1; stack < caller.length; stack++) {
        const above = last[caller[stack]];
        last[stack] = kind[stack] === GROUP_KIND && above === caller[stack] ? stack : above;
    }
    return last;
}

/** @param {CallStacks} stacks */
function stacksWithSamples(stacks) {
    const found = [];
    const { self } = stacks.width;
    for (let stack = ROOT; stack < self.length; stack++) {
        if (self[stack] > 0) {
            found.push(stack);
        }
    }
    return found;
}
