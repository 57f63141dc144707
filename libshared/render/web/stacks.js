/**
 * Weighted call stacks, as flat arrays indexed by stack. Stack 0 is the empty root, and a caller's
 * index is below its callees', so one pass in either direction replaces recursion.
 *
 * Two callees of a stack may have the same name once a frame between is hidden. The trees of
 * tree.js merge them.
 */

/**
 * @typedef {object} StackTable
 * @property {Int32Array} caller
 * @property {Int32Array} name
 * @property {Uint8Array} kind The main one.
 * @property {{kind: number, percent: Uint8Array}[]} mixes The shares of the other kinds.
 */

/**
 * @typedef {object} Weights
 * @property {Float64Array} self
 * @property {Float64Array} total
 */

export const ROOT = 0;
/** The same as the root's name, which is no method's. */
export const NO_KEY = 0;

export class CallStacks {
    /**
     * @param {StackTable} table
     * @param {Float64Array[]} selfWeights One array for each measure.
     * @param {number} measure The one that gives frames their width.
     */
    constructor(table, selfWeights, measure) {
        this.caller = table.caller;
        this.name = table.name;
        this.kind = table.kind;
        this.mixes = table.mixes;
        this.measure = measure;
        /** @type {Weights[]} */
        this.measures = selfWeights.map((self) => ({ self, total: addUp(self, table.caller) }));
        this.width = this.measures[measure];

        // Stacks without width are left out of these lists, which end at ROOT.
        this.firstCallee = new Int32Array(this.caller.length);
        this.nextSibling = new Int32Array(this.caller.length);
        for (let stack = this.caller.length - 1; stack > ROOT; stack--) {
            if (this.width.total[stack] > 0) {
                this.nextSibling[stack] = this.firstCallee[this.caller[stack]];
                this.firstCallee[this.caller[stack]] = stack;
            }
        }
    }

    /**
     * Takes a frame out of every stack. Its own cost goes to its caller.
     * @param {number} name
     */
    withoutFrame(name) {
        const caller = this.caller.slice();
        const selfWeights = this.measures.map(({ self }) => self.slice());
        for (let stack = 1; stack < caller.length; stack++) {
            if (caller[stack] !== ROOT && this.name[caller[stack]] === name) {
                caller[stack] = caller[caller[stack]];
            }
            if (this.name[stack] === name) {
                for (const self of selfWeights) {
                    self[caller[stack]] += self[stack];
                    self[stack] = 0;
                }
            }
        }
        const table = { caller, name: this.name, kind: this.kind, mixes: this.mixes };
        return new CallStacks(table, selfWeights, this.measure);
    }

    /** @param {Uint8Array} isDropped For each stack, whether to drop the samples that end there. */
    withoutSamples(isDropped) {
        const selfWeights = this.measures.map(({ self }) =>
            self.map((weight, stack) => (isDropped[stack] ? 0 : weight)),
        );
        return new CallStacks(this, selfWeights, this.measure);
    }

    /**
     * Lists the stacks whose key none of their callers has. Adding up the totals of those counts a
     * sample once for each key, however often recursion repeats it.
     * @param {Int32Array} keys By stack: a number below keyCount, or NO_KEY.
     * @param {number} keyCount
     */
    outermost(keys, keyCount) {
        const { caller, firstCallee, nextSibling } = this;
        const timesOnPath = new Int32Array(keyCount);
        const found = [];
        let stack = firstCallee[ROOT];
        while (stack !== ROOT) {
            if (timesOnPath[keys[stack]]++ === 0 && keys[stack] !== NO_KEY) {
                found.push(stack);
            }
            let next = firstCallee[stack];
            for (; next === ROOT && stack !== ROOT; stack = caller[stack]) {
                timesOnPath[keys[stack]]--;
                next = nextSibling[stack];
            }
            stack = next;
        }
        return found;
    }
}

/**
 * Returns each stack's own weight plus that of all it calls.
 * @param {Float64Array} self
 * @param {Int32Array} caller
 */
function addUp(self, caller) {
    const total = self.slice();
    for (let stack = total.length - 1; stack > ROOT; stack--) {
        total[caller[stack]] += total[stack];
    }
    return total;
}

/**
 * Extends `marks`, in place, from each marked stack to everything that it calls.
 * @param {Uint8Array} marks
 * @param {Int32Array} caller
 */
export function spreadToCallees(marks, caller) {
    for (let stack = 1; stack < marks.length; stack++) {
        marks[stack] |= marks[caller[stack]];
    }
    return marks;
}

/**
 * @param {Float64Array} values
 * @param {number[]} stacks
 */
export function sumAt(values, stacks) {
    let sum = 0;
    for (const stack of stacks) {
        sum += values[stack];
    }
    return sum;
}
