/** The panel beside the graph: a thread's stack, one stall and its cause, or the list of stalls. */

import { rowLabel } from "prof/describe.js";
import { byId, create, span, termList } from "prof/dom.js";
import { formatCount } from "prof/format.js";
import { formatLength } from "prof/heat-clock.js";
import { spanTerms } from "prof/heat-threads.js";
import { ROOT } from "prof/stacks.js";

/** @typedef {import("prof/heat-data.js").StallGroup} StallGroup */

/** A stall has several stacks, and their outer frames are seldom news. */
const FRAMES_OF_A_WITNESS = 8;
const JAVA_PACKAGE = /(?<=^| )([a-z]\w*\/)+(?=[A-Z])/g;

export class Details {
    element = byId("details");
    #shown = "";

    /** @param {import("prof/heat-page.js").HeatPage} page */
    constructor(page) {
        this.page = page;
    }

    show() {
        const { picked, stall, showsThreads } = this.page.choices;
        const state = this.page.location.current;
        const subject = JSON.stringify([showsThreads && state.span, state.stall, state.clock]);
        if (subject === this.#shown) {
            return;
        }
        this.#shown = subject;
        if (picked && showsThreads) {
            this.element.replaceChildren(...this.#ofSpan(picked));
        } else {
            this.element.replaceChildren(...(stall ? this.#ofStall(stall) : this.#ofAllStalls()));
        }
        this.element.hidden = this.element.childElementCount === 0;
        this.element.scrollTop = 0;
    }

    /** @param {import("prof/heat-spans.js").Pick} pick */
    #ofSpan(pick) {
        const { name, tid, stack } = pick.thread;
        return [
            this.#heading(tid ? `${name} tid=${tid}` : name, "span"),
            termList(spanTerms(pick, this.page.choices.clock)),
            create("h3", {}, "Stack, innermost frame first"),
            this.#stackList(stack[pick.span], Infinity),
        ];
    }

    /** @param {import("prof/heat-data.js").Stall} stall */
    #ofStall(stall) {
        const { clock } = this.page.choices;
        const { title, cause, stalls, witnesses, command, threadCount, threads } = stall.group;
        /** @type {[string, string][]} */
        const terms = [["Start", clock.time(stall.from)]];
        if (stalls.length > 1) {
            terms.push(["Repeats", summary(stall.group)]);
        }
        if (threadCount > 0) {
            const others = threadCount > threads.length ? ", …" : "";
            terms.push([formatCount(threadCount, "thread"), threads.join(", ") + others]);
        }
        const stacks = witnesses.flatMap(({ role, thread, share, stack }) => [
            create("h3", {}, role, span("caption", ` ${thread} ${Math.round(100 * share)}%`)),
            this.#stackList(stack, FRAMES_OF_A_WITNESS),
        ]);
        const isLongest = stall === stalls[stall.group.longest];
        const remark = "The threads, stacks and command are those of the longest of these stalls.";
        return [
            this.#heading(`${capitalised(title)} of ${clock.length(stall)}`, "stall"),
            create("p", {}, cause),
            termList(terms),
            ...stacks,
            ...(command ? [create("code", {}, command)] : []),
            ...(isLongest ? [] : [create("p", { className: "remark" }, remark)]),
        ];
    }

    #ofAllStalls() {
        const { groups, stalls } = this.page.recording;
        const buttons = groups.map((group) => {
            const button = create("button", { className: "stall-group", title: group.cause });
            button.append(create("b", {}, capitalised(group.title)), `: ${summary(group)}`);
            button.append(span("", group.cause.replace(JAVA_PACKAGE, "")));
            button.onclick = () => this.page.showStall(group.stalls[group.longest]);
            return button;
        });
        const heading = create("h2", {}, span("", formatCount(stalls.length, "stall")));
        return groups.length > 0 ? [heading, ...buttons] : [];
    }

    /**
     * @param {string} text
     * @param {"span" | "stall"} name What its button clears.
     */
    #heading(text, name) {
        const close = create("button", { className: "icon", ariaLabel: "Close" }, "×");
        close.onclick = () => this.page.location.go({ [name]: "" });
        return create("h2", {}, span("", text), close);
    }

    /**
     * @param {number} innermost
     * @param {number} mostFrames The others are behind a button.
     */
    #stackList(innermost, mostFrames) {
        const { names, stacks } = this.page.recording;
        /** @type {HTMLElement[]} */
        const items = [];
        for (let stack = innermost; stack !== ROOT; stack = stacks.caller[stack]) {
            const name = names[stacks.name[stack]];
            items.push(create("li", { title: name }, rowLabel(stacks.kind[stack], name)));
        }
        const list = create("ol", {}, ...items.slice(0, mostFrames));
        if (items.length === 0) {
            list.append(create("li", { className: "remark" }, "No stack was recorded."));
        } else if (items.length > mostFrames) {
            const label = formatCount(items.length - mostFrames, "more frame");
            const more = create("button", { className: "fact" }, label);
            more.onclick = () => list.replaceChildren(...items);
            list.append(create("li", {}, more));
        }
        return list;
    }
}

/** @param {string} text */
function capitalised(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {StallGroup} group */
function summary({ stalls, median, period }) {
    if (stalls.length === 1) {
        return formatLength(median);
    }
    const rhythm = period > 0 ? `, every ${formatLength(period)}` : "";
    return `${stalls.length} times, about ${formatLength(median)}${rhythm}`;
}
