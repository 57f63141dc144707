/** The kinds of frame, in the order of their numbers in a page. The classes are palette.css's. */

export const KINDS = [
    { className: "other", label: "Other code" },
    { className: "marker", label: "Not code" },
    { className: "group", label: "Thread or group" },
    { className: "java", label: "Java" },
    { className: "interpreted", label: "Interpreted" },
    { className: "c1", label: "C1 compiled" },
    { className: "compiled", label: "JIT compiled" },
    { className: "inlined", label: "Inlined" },
    { className: "native", label: "Native" },
    { className: "cpp", label: "C++, Rust, JVM" },
    { className: "kernel", label: "Kernel" },
    { className: "python", label: "Python" },
    { className: "class", label: "Object's class" },
];

/** A root that the user asked for, as with --threads. It is no method, and is never reversed. */
export const GROUP_KIND = KINDS.findIndex(({ className }) => className === "group");
