/** Light or dark, as the class "dark" on the root element. */

const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");

/** @param {string} theme "light", "dark", or "" for the system's. */
export function applyTheme(theme) {
    const isDark = theme === "" ? SYSTEM_IS_DARK.matches : theme === "dark";
    document.documentElement.classList.toggle("dark", isDark);
}

/** The theme that is not showing. It is "" where that is the system's own. */
export function otherTheme() {
    const isDark = document.documentElement.classList.contains("dark");
    if (isDark !== SYSTEM_IS_DARK.matches) {
        return "";
    }
    return isDark ? "light" : "dark";
}

/** @param {() => void} listener */
export function onSystemTheme(listener) {
    SYSTEM_IS_DARK.addEventListener("change", listener);
}
