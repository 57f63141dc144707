/** Runs a page's single-key commands, without taking keys from its controls or the browser. */

/** @param {(key: string) => (() => void) | undefined} commandFor */
export function listenForKeys(commandFor) {
    addEventListener("keydown", (event) => {
        const isFind = (event.ctrlKey || event.metaKey) && event.key === "f";
        if (!isFind && !isForPage(event)) {
            return;
        }
        // The browser's own Find cannot see into a canvas.
        const command = commandFor(isFind ? "/" : event.key);
        if (command) {
            event.preventDefault();
            // Enter now belongs to what the arrows reach, and not to the button pressed last.
            if (event.key.startsWith("Arrow") && event.target instanceof HTMLButtonElement) {
                event.target.blur();
            }
            openPopover()?.hidePopover();
            command();
        }
    });
}

/** @param {KeyboardEvent} event */
function isForPage({ target, key, ctrlKey, metaKey, altKey }) {
    const closesPopover = key === "Escape" && openPopover() !== null;
    if (ctrlKey || metaKey || altKey || closesPopover) {
        return false;
    }
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
        return false;
    }
    return !(target instanceof HTMLButtonElement && key === "Enter");
}

function openPopover() {
    return /** @type {HTMLElement | null} */ (document.querySelector(":popover-open"));
}
