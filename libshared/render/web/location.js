/**
 * Keeps a page's view in the fragment of its URL. A link then shows what its sender saw, and the
 * browser's Back and Forward undo and redo.
 */

/** @template {Record<string, string | string[]>} State */
export class LocationState {
    #shownFragment = "";

    /**
     * @param {State} defaults Values equal to these stay out of the URL.
     * @param {() => void} onChange
     */
    constructor(defaults, onChange) {
        this.defaults = defaults;
        this.onChange = onChange;
        this.current = this.#read();
        addEventListener("hashchange", () => {
            if (location.hash !== this.#shownFragment) {
                this.current = this.#read();
                onChange();
            }
        });
    }

    /**
     * Changes the view, as a step that Back undoes.
     * @param {Partial<State>} changes
     */
    go(changes) {
        this.#change(changes, (url) => location.assign(url));
    }

    /**
     * Changes the view without a step of its own, as for each letter typed.
     * @param {Partial<State>} changes
     */
    amend(changes) {
        this.#change(changes, (url) => location.replace(url));
    }

    /**
     * @param {Partial<State>} changes
     * @param {(url: URL) => void} navigate
     */
    #change(changes, navigate) {
        this.current = { ...this.current, ...changes };
        const parameters = new URLSearchParams();
        for (const [key, value] of Object.entries(this.current)) {
            if (value !== this.defaults[key]) {
                [value].flat().forEach((item) => parameters.append(key, item));
            }
        }
        const url = new URL(location.href);
        // With no "#" at all, the browser would load the page again.
        url.hash = `#${parameters}`;
        if (url.hash !== location.hash) {
            this.#shownFragment = url.hash;
            navigate(url);
        }
        this.onChange();
    }

    #read() {
        this.#shownFragment = location.hash;
        const parameters = new URLSearchParams(location.hash.slice(1));
        const entries = Object.entries(this.defaults).map(([key, fallback]) => [
            key,
            Array.isArray(fallback) ? parameters.getAll(key) : (parameters.get(key) ?? fallback),
        ]);
        return /** @type {State} */ (Object.fromEntries(entries));
    }
}
