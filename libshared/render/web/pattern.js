/** What a user types in a search box. */

/**
 * Marks the names that match, apart from the root's. Case matters only if the text has a capital.
 * The text also matches as it stands, so that "byte[]" or "Main$Task.run" can be pasted.
 * @param {string[]} names
 * @param {string} text
 */
export function matchNames(names, text) {
    const withoutEscapes = text.replace(/\\./g, "");
    const flags = /\p{Lu}/u.test(withoutEscapes) ? "" : "i";
    const literal = new RegExp(literalPattern(text), flags);
    const pattern = compile(text, flags) ?? literal;
    return names.map((name, index) =>
        Number(index > 0 && (pattern.test(name) || literal.test(name))),
    );
}

/**
 * @param {string} text
 * @param {string} flags
 */
function compile(text, flags) {
    try {
        return new RegExp(text, flags);
    } catch {
        return null;
    }
}

/** @param {string} text */
export function literalPattern(text) {
    return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
