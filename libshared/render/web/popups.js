/** The tooltip and the menu, which open beside the pointer. */

import { create } from "prof/dom.js";

/** @typedef {{label: string, key: string, run: () => void}} Command */

const POINTER_GAP = 14;

export class Popups {
    tooltip = create("div", { id: "tooltip", role: "tooltip", hidden: true });
    menu = create("div", { id: "menu", popover: "auto" });

    constructor() {
        document.body.append(this.tooltip, this.menu);
        this.menu.addEventListener("click", () => this.menu.hidePopover());
    }

    /**
     * @param {Node[]} content
     * @param {MouseEvent} event
     */
    showTooltip(content, event) {
        this.tooltip.replaceChildren(...content);
        this.tooltip.hidden = false;
        placeNear(this.tooltip, event, POINTER_GAP);
    }

    get isMenuOpen() {
        return this.menu.matches(":popover-open");
    }

    hideTooltip() {
        this.tooltip.hidden = true;
    }

    /**
     * @param {Command[]} commands
     * @param {MouseEvent} event
     */
    showMenu(commands, event) {
        const open = () => {
            this.hideTooltip();
            this.menu.replaceChildren(...commands.map(commandButton));
            this.menu.showPopover();
            placeNear(this.menu, event, 2);
        };
        // On Linux and macOS the button is still down, and its release would dismiss the menu.
        if (event.buttons === 0) {
            open();
        } else {
            addEventListener("mouseup", open, { once: true });
        }
    }
}

/** @param {Command} command */
export function commandButton({ label, key, run }) {
    return create("button", { onclick: run }, label, create("kbd", { ariaHidden: "true" }, key));
}

/**
 * @param {HTMLElement} element
 * @param {MouseEvent} event
 * @param {number} gap
 */
function placeNear(element, { clientX, clientY }, gap) {
    element.style.left = "0";
    const { width, height } = element.getBoundingClientRect();
    const left = Math.min(clientX + gap, innerWidth - width - gap);
    const top = clientY + gap + height > innerHeight ? clientY - gap - height : clientY + gap;
    element.style.left = `${Math.max(left, 0)}px`;
    element.style.top = `${Math.max(top, 0)}px`;
}
