/** Fits a frame's name into its box. The end of a name says most, so the front goes first. */

const MIN_CHARACTERS = 2;
const MIN_CHARACTERS_OF_CLASS = 6;
const HIDDEN_CLASS_ADDRESS = /[./+]0x[0-9a-f]{8,}([./]\d+)?(?=\.)/;

/**
 * Returns ever shorter forms of a name: "java/util/HashMap.put", "HashMap.put", "put".
 * @param {string} name
 */
function shorterForms(name) {
    if (name.startsWith("[")) {
        return [name];
    }
    const bare = withoutBrackets(name).replace(HIDDEN_CLASS_ADDRESS, "").trim();
    // A library's name, as in "libc.so.6+0x1a2b", has dots that separate nothing.
    if (bare === "" || /\.so\b|\+0x/.test(bare)) {
        return [name];
    }
    const lastTwo = bare.match(/[^./:]+(\.|::|:\.)[^./:]+(:\d+)?$/);
    const last = bare.match(/(?!\d)[^./:]+(:\d+)?$/);
    return [name, bare, lastTwo?.[0] ?? bare, last?.[0] ?? bare];
}

/**
 * Takes out parameters, template arguments and Python's "(file.py)", but not Java's ".<init>" or
 * Go's ".(*Type)".
 * @param {string} name
 */
function withoutBrackets(name) {
    let kept = "";
    let depth = 0;
    for (const character of name) {
        const opens = character === "(" || character === "<";
        if (opens && (depth > 0 || (kept !== "" && !/(\.|::|operator<?)$/.test(kept.slice(-9))))) {
            depth++;
        } else if (depth === 0) {
            kept += character;
        } else if (character === ")" || character === ">") {
            depth--;
        }
    }
    return depth === 0 ? kept : name;
}

/**
 * @param {string} name
 * @param {number} room
 * @param {(text: string) => number} measure
 */
export function fitLabel(name, room, measure) {
    const forms = shorterForms(name);
    const fitting = forms.slice(0, -1).find((form) => measure(form) <= room);
    if (fitting !== undefined) {
        return fitting;
    }

    const shortest = forms[forms.length - 1];
    if (measure(shortest) > room) {
        const cutEnd = (/** @type {number} */ length) => `${shortest.slice(0, length)}…`;
        return longestCut(cutEnd, MIN_CHARACTERS, shortest.length, room, measure) ?? "";
    }
    const withClass = forms.at(-2) ?? shortest;
    const cutFront = (/** @type {number} */ length) => `…${withClass.slice(-length)}`;
    const least = shortest.length + MIN_CHARACTERS_OF_CLASS;
    return longestCut(cutFront, least, withClass.length, room, measure) ?? shortest;
}

/**
 * @param {(length: number) => string} cut
 * @param {number} least
 * @param {number} most
 * @param {number} room
 * @param {(text: string) => number} measure
 */
function longestCut(cut, least, most, room, measure) {
    const estimate = Math.ceil((most * room) / measure(cut(most)));
    for (let length = Math.min(estimate, most); length >= least; length--) {
        if (measure(cut(length)) <= room) {
            return cut(length);
        }
    }
    return null;
}
