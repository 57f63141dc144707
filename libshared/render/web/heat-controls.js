/** The bars of the heat page. They show the state, and ask for changes to it. */

import { byId, noteLine, typedById } from "prof/dom.js";
import { formatCount } from "prof/format.js";
import { THE_REST } from "prof/heat-state.js";
import { otherTheme } from "prof/theme.js";

/** @typedef {import("prof/heat-range.js").Range} Range */

/** Of the window's height, for the drawings along time. */
const [LEAST_PART, LARGEST_PART] = [0.2, 0.75];

export class Controls {
    search = typedById("search", HTMLInputElement);
    threadFilter = typedById("thread-filter", HTMLInputElement);

    /** @param {import("prof/heat-page.js").HeatPage} page */
    constructor(page) {
        this.page = page;
        const { recording } = page;
        byId("command").textContent = byId("command").title = recording.command;
        byId("clocks").hidden = recording.epoch === null;
        byId("views").hidden = recording.threads.length === 0;
        this.threadFilter.placeholder = `Filter ${formatCount(recording.threads.length, "thread")}`;
        if (recording.notes.length > 0) {
            byId("doubts").append(noteLine(`Coarsened: ${recording.notes.join(" ")}`));
        }
        this.#listenToButtons();
        this.#listenToText(this.search, "search");
        this.#listenToText(this.threadFilter, "threads");
        listenToDivider();
    }

    compareWithRest() {
        const { location, choices } = this.page;
        if (choices.selection) {
            location.go({ baseline: location.current.baseline === THE_REST ? "" : THE_REST });
        }
    }

    swap() {
        const { location, choices } = this.page;
        const { select, baseline } = location.current;
        if (choices.baseline) {
            location.go({ select: baseline, baseline: select, stall: "" });
        }
    }

    show() {
        const { location, choices, wantsBaseline } = this.page;
        const { selection, baseline, compared, showsThreads, track } = choices;
        const state = location.current;
        document.body.classList.toggle("threads", showsThreads);
        /** @type {Record<string, unknown>} */
        const chosen = { ...state, view: showsThreads ? "threads" : "heatmap" };
        for (const button of namedButtons()) {
            button.ariaPressed = String(chosen[button.name] === button.value);
        }
        showText(this.search, state.search);
        showText(this.threadFilter, state.threads);

        byId("subject").textContent = track.heading.name;
        byId("selection").hidden = byId("range-tools").hidden = !selection;
        byId("selection-text").textContent = selection && this.#describe(selection);
        byId("baseline").hidden = byId("versus").hidden = !compared;
        byId("baseline-text").textContent = baseline ? this.#describe(baseline) : "all the rest";
        byId("swap").hidden = !baseline;
        byId("compare").hidden = byId("compare-rest").hidden = compared !== null;
        byId("compare").ariaPressed = String(wantsBaseline);
        byId("select-hint").hidden = selection !== null;
        byId("baseline-hint").hidden = !wantsBaseline;
    }

    /** @param {Range} range */
    #describe(range) {
        const { clock } = this.page.choices;
        return `${clock.range(range)}, ${clock.length(range)}`;
    }

    #listenToButtons() {
        const { page } = this;
        const { location } = page;
        for (const button of namedButtons()) {
            button.onclick = () => location.go({ [button.name]: button.value });
        }
        const commands = {
            theme: () => location.amend({ theme: otherTheme() }),
            "zoom-in": () => page.zoom(1 / 2),
            "zoom-out": () => page.zoom(2),
            "zoom-all": () => page.jump(page.recording.whole),
            "zoom-selection": () => page.zoomToSelection(),
            selection: () => location.go({ select: "", baseline: "", stall: "" }),
            baseline: () => location.go({ baseline: "" }),
            swap: () => this.swap(),
            "compare-rest": () => this.compareWithRest(),
            compare() {
                page.wantsBaseline = !page.wantsBaseline;
                page.render();
            },
        };
        Object.entries(commands).forEach(([id, command]) => (byId(id).onclick = command));
    }

    /**
     * @param {HTMLInputElement} input
     * @param {"search" | "threads"} name
     */
    #listenToText(input, name) {
        const { location } = this.page;
        input.oninput = () => location.amend({ [name]: input.value });
        input.onkeydown = ({ key }) => {
            if (key === "Escape") {
                location.amend({ [name]: "" });
            }
            if (key === "Escape" || key === "Enter") {
                input.blur();
            }
        };
    }
}

function namedButtons() {
    return Array.from(document.querySelectorAll("button")).filter(({ name }) => name);
}

/**
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function showText(input, text) {
    // Setting it would move the caret.
    if (input.value !== text) {
        input.value = text;
    }
}

function listenToDivider() {
    const divider = byId("divider");
    divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
    divider.onpointermove = (event) => {
        if (divider.hasPointerCapture(event.pointerId)) {
            const part = (event.clientY - byId("time").getBoundingClientRect().top) / innerHeight;
            const limited = Math.min(Math.max(part, LEAST_PART), LARGEST_PART);
            byId("time").style.flexBasis = `${100 * limited}dvh`;
        }
    };
}
