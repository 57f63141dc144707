/** The controls of the flame graph page. They show the state, and ask for changes to it. */

import { swatch } from "prof/describe.js";
import { byId, create, span, typedById } from "prof/dom.js";
import { formatShare } from "prof/format.js";
import { reversal } from "prof/scene.js";
import { threadChoices } from "prof/threads.js";
import { trustDoubts, trustFacts } from "prof/trust.js";

/** @typedef {import("prof/flame-page.js").PageState} PageState */
/** @typedef {import("prof/scene.js").Scene} Scene */

/** The pools still cover the threads that are left out. */
const MAX_LISTED_THREADS = 1000;

export class Toolbar {
    search = typedById("search", HTMLInputElement);
    event = typedById("event", HTMLSelectElement);
    thread = typedById("thread", HTMLSelectElement);
    /** @type {Scene | null} */
    #shown = null;

    /**
     * @param {import("prof/profile.js").Profile} profile
     * @param {import("prof/location.js").LocationState<PageState>} location
     */
    constructor(profile, location) {
        this.profile = profile;
        this.location = location;
        byId("command").textContent = byId("command").title = profile.command;

        this.event.append(...profile.events.map(({ name }) => new Option(name, name)));
        this.event.hidden = profile.events.length < 2;
        this.event.onchange = () =>
            location.go({ event: this.event.value, measure: "", thread: "", zoom: "" });
        this.thread.onchange = () => location.go({ thread: this.thread.value });
        this.search.oninput = () => location.amend({ search: this.search.value });
        byId("reverse").onclick = () => this.reverse();
        byId("toolbar").addEventListener("click", ({ target }) => {
            if (target instanceof HTMLButtonElement && target.name) {
                location.go({ [target.name]: target.value });
            }
        });
    }

    reverse() {
        this.location.go(reversal(this.location.current));
    }

    /**
     * @param {Scene} scene
     * @param {import("prof/palette.js").Palette} palette
     */
    show(scene, palette) {
        const state = this.location.current;
        if (scene.measure !== this.#shown?.measure) {
            this.#showEvent(scene);
        }
        if (scene.tree.stacks !== this.#shown?.tree.stacks) {
            this.#showHidden(scene);
            const keys = palette.legend().map(({ className, label, hint }) => {
                return Object.assign(swatch(className, label), { title: hint });
            });
            byId("legend").replaceChildren(...keys);
        }
        this.#shown = scene;

        this.event.value = scene.event.name;
        this.thread.value = state.thread;
        if (this.search.value !== state.search) {
            this.search.value = state.search;
        }
        /** @type {Record<string, unknown>} */
        const chosen = { ...state, measure: scene.measure.id };
        for (const button of byId("toolbar").querySelectorAll("button")) {
            if (button.name) {
                button.ariaPressed = String(chosen[button.name] === button.value);
            }
        }
        byId("reverse").ariaPressed = String(scene.tree.isReversed);
    }

    /** @param {Scene} scene */
    #showEvent({ event, measure }) {
        const title = this.profile.title || titleFor(event);
        document.title = byId("title").textContent = title;
        byId("trust").replaceChildren(...trustFacts(this.profile, event));
        byId("doubts").replaceChildren(...trustDoubts(event));

        const buttons = event.measures.map(({ id, label }) =>
            create("button", { name: "measure", value: id }, label),
        );
        byId("measures").replaceChildren(...buttons);
        byId("measures").hidden = buttons.length < 2;

        const choices = threadChoices(this.profile.threads, event.thread, measure.values);
        this.thread.replaceChildren(
            new Option(`All ${choices.threads.length} threads`, ""),
            ...threadGroup("Pools", choices.pools, choices.total),
            ...threadGroup("Threads", choices.threads, choices.total),
        );
        this.thread.hidden = choices.threads.length < 2 && this.location.current.thread === "";
    }

    /** @param {Scene} scene */
    #showHidden({ hiddenLabels, unhiddenWidth, tree }) {
        const { hide } = this.location.current;
        const chips = hiddenLabels.map((label, index) => {
            const chip = create("button", { className: "chip" }, span("", label), "×");
            chip.title = `Show again: ${label}`;
            chip.onclick = () => this.location.go({ hide: hide.filter((_, at) => at !== index) });
            return chip;
        });
        const dropped = unhiddenWidth - tree.root.width;
        const lead = dropped > 0 ? `Hidden (${formatShare(dropped, unhiddenWidth)}):` : "Hidden:";
        byId("hidden").replaceChildren(span("", lead), ...chips);
        byId("hidden").hidden = chips.length === 0;
    }
}

/** @param {import("prof/profile.js").ProfileEvent} event */
function titleFor({ name, comparison }) {
    /** @type {Map<string, string>} */
    const titles = new Map([
        ["cpu", "CPU profile"],
        ["wall", "Wall-clock profile"],
        ["alloc", "Allocation profile"],
        ["live", "Live objects"],
        ["lock", "Lock profile"],
        ["lock holders", "Holders of locks"],
        ["nativelock", "Native lock profile"],
        ["nativelock holders", "Holders of native locks"],
        ["offcpu", "Off-CPU profile"],
        ["sched", "Thread states"],
        ["gc", "GC pauses"],
        ["safepoint", "Safepoints"],
        ["samples", "Flame graph"],
        ["", "Flame graph"],
    ]);
    return comparison ? "Before and after" : (titles.get(name) ?? `Profile of ${name}`);
}

/**
 * @param {string} label
 * @param {import("prof/threads.js").ThreadChoice[]} choices
 * @param {number} total
 */
function threadGroup(label, choices, total) {
    const options = choices.slice(0, MAX_LISTED_THREADS).map(({ name, weight, count }) => {
        const size = count > 1 ? `${count} threads, ` : "";
        return new Option(`${name} (${size}${formatShare(weight, total)})`, name);
    });
    return options.length > 0 ? [create("optgroup", { label }, ...options)] : [];
}
