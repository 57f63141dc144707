/** Fits a frame's name into its box. The end of a name says most, so the front goes first. */

const MIN_CHARACTERS = 2;

/**
 * Returns ever shorter forms of a name: "java/util/HashMap.put", "HashMap.put", "put".
 * @param {string} name
 */
export function shorterForms(name) {
    if (name.startsWith("[")) {
        return [name];
    }
    const bare = withoutBrackets(name).trim();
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
    const fitting = forms.find((form) => measure(form) <= room);
    if (fitting !== undefined) {
        return fitting;
    }

    const shortest = forms[forms.length - 1];
    let length = Math.floor((shortest.length * room) / measure(shortest));
    for (; length >= MIN_CHARACTERS; length--) {
        const cut = `${shortest.slice(0, length)}…`;
        if (measure(cut) <= room) {
            return cut;
        }
    }
    return "";
}
