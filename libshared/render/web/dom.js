/** Builds the page's elements. Strings always become text, never markup. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function create(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
}

/**
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function span(className, ...children) {
    return create("span", { className }, ...children);
}

/** @param {[term: string, value: string][]} terms */
export function termList(terms) {
    const parts = terms.flatMap(([term, value]) => [
        create("dt", {}, term),
        create("dd", {}, value),
    ]);
    return create("dl", {}, ...parts);
}

/**
 * A warning that the user can dismiss.
 * @param {string} note
 */
export function noteLine(note) {
    const close = create("button", { className: "icon", ariaLabel: "Dismiss" }, "×");
    const line = create("p", { className: "doubt" }, span("", note), close);
    close.onclick = () => line.remove();
    return line;
}

/** @param {string} id */
export function byId(id) {
    return typedById(id, HTMLElement);
}

/**
 * @template {Element} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function typedById(id, type) {
    const element = document.getElementById(id);
    if (!(element instanceof type)) {
        throw new Error(`the page has no element "${id}"`);
    }
    return element;
}
