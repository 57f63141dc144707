/** What a user types in a search box. */

/**
 * A regular expression that ignores case unless it has a capital. Text that is no valid
 * expression, such as "operator(", is looked for as it is.
 * @param {string} text
 */
export function compilePattern(text) {
    const withoutEscapes = text.replace(/\\./g, "");
    const flags = /\p{Lu}/u.test(withoutEscapes) ? "" : "i";
    try {
        return new RegExp(text, flags);
    } catch {
        return new RegExp(literalPattern(text), flags);
    }
}

/** @param {string} text */
export function literalPattern(text) {
    return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
