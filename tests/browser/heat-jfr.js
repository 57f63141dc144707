/** Writes a small JFR chunk by hand, so that a test knows the time of every event in it. */

const HEADER_SIZE = 68;
const START_OFFSET = 32;
const [METADATA, CHECKPOINT] = [0, 1];
const TICKS_PER_MILLISECOND = 1000;
const COMPRESSED_INTEGERS = 1;
const UTF8 = 3;
const SIZE_BYTES = 4;
const PUBLIC = 1;

/** A field is "name type". A type that starts with * is a key into its pool, and [] an array. */
const COMMON = [
    "startTime long",
    "eventThread *java.lang.Thread",
    "stackTrace *jdk.types.StackTrace",
];
const TYPES = {
    long: [],
    int: [],
    boolean: [],
    "java.lang.String": [],
    "java.lang.Thread": ["osThreadId long", "javaName java.lang.String", "javaThreadId long"],
    "java.lang.Class": ["name *jdk.types.Symbol"],
    "jdk.types.Symbol": ["string java.lang.String"],
    "jdk.types.Method": ["type *java.lang.Class", "name *jdk.types.Symbol", "modifiers int"],
    "jdk.types.StackFrame": ["method *jdk.types.Method"],
    "jdk.types.StackTrace": ["truncated boolean", "frames []jdk.types.StackFrame"],
    "jdk.ExecutionSample": [COMMON[0], "sampledThread *java.lang.Thread", COMMON[2]],
    "jdk.ObjectAllocationSample": [...COMMON, "objectClass *java.lang.Class", "weight long"],
    "jdk.JavaMonitorEnter": [...COMMON, "duration long", "monitorClass *java.lang.Class"],
    "jdk.GCPhasePause": [...COMMON, "duration long"],
};
const TYPE_IDS = new Map(Object.keys(TYPES).map((name, index) => [name, index + 10]));

/** A thread keeps its id from one chunk to the next. */
const threadIds = new Map();

class Bytes {
    buffer = Buffer.alloc(4096);
    length = 0;

    byte(value) {
        if (this.length === this.buffer.length) {
            this.buffer = Buffer.concat([this.buffer], 2 * this.length);
        }
        this.buffer[this.length++] = value;
    }

    put(values) {
        for (let value of values) {
            if (typeof value === "string") {
                this.put([UTF8, Buffer.byteLength(value)]);
                Buffer.from(value).forEach((byte) => this.byte(byte));
                continue;
            }
            for (; value >= 128; value = Math.floor(value / 128)) {
                this.byte((value % 128) + 128);
            }
            this.byte(value);
        }
    }

    /** Returns its offset. Its size is padded, so that it can be filled in afterwards. */
    record(values) {
        const start = this.length;
        this.put(Array(SIZE_BYTES).fill(0));
        this.put(values);
        for (let index = 0; index < SIZE_BYTES; index++) {
            const part = ((this.length - start) >> (7 * index)) % 128;
            this.buffer[start + index] = part + (index < SIZE_BYTES - 1 ? 128 : 0);
        }
        return start;
    }
}

/** Times are milliseconds from the chunk's start. A stack is "Main.main;Main.work". */
export class Chunk {
    #bytes = new Bytes();
    #pools = new Map();

    constructor(start, length) {
        this.start = Date.parse(start);
        this.length = length;
        this.#bytes.length = HEADER_SIZE;
    }

    cpu(time, thread, stack) {
        this.#event("jdk.ExecutionSample", time, thread, stack, []);
    }

    alloc(time, thread, stack, className, size) {
        const rest = [this.#class(className), size];
        this.#event("jdk.ObjectAllocationSample", time, thread, stack, rest);
    }

    lock(time, thread, stack, className, length) {
        const rest = [Math.round(length * TICKS_PER_MILLISECOND), this.#class(className)];
        this.#event("jdk.JavaMonitorEnter", time, thread, stack, rest);
    }

    pause(time, length) {
        this.#event("jdk.GCPhasePause", time, "VM Thread", "", [length * TICKS_PER_MILLISECOND]);
    }

    /** Returns the chunk's bytes. */
    finish() {
        const pools = Array.from(this.#pools).flatMap(([type, entries]) => [
            TYPE_IDS.get(type),
            entries.size,
            ...Array.from(entries.values()).flat(),
        ]);
        const checkpoint = this.#bytes.record([CHECKPOINT, 0, 0, 0, 1, this.#pools.size, ...pools]);
        const metadata = this.#bytes.record([METADATA, 0, 0, 1, ...describeTypes()]);
        const { buffer, length } = this.#bytes;
        const nanoseconds = [this.start, this.length].map((time) => BigInt(time) * 1000000n);
        buffer.write("FLR\0\0\x02\0\0", "latin1");
        [length, checkpoint, metadata, ...nanoseconds, 0, 1000 * TICKS_PER_MILLISECOND].forEach(
            (value, index) => buffer.writeBigInt64BE(BigInt(value), 8 + 8 * index),
        );
        buffer.writeInt32BE(COMPRESSED_INTEGERS, HEADER_SIZE - 4);
        return buffer.subarray(0, length);
    }

    #event(type, time, thread, stack, rest) {
        const ticks = Math.round(time * TICKS_PER_MILLISECOND);
        const threadKey = this.#key("java.lang.Thread", thread, () => describeThread(thread));
        const start = this.#bytes.length;
        this.#bytes.put([0, TYPE_IDS.get(type), ticks, threadKey, this.#stack(stack), ...rest]);
        this.#bytes.buffer[start] = this.#bytes.length - start;
    }

    #key(type, name, fields) {
        const pool = this.#pools.get(type) ?? this.#pools.set(type, new Map()).get(type);
        if (!pool.has(name)) {
            pool.set(name, [pool.size + 1, ...fields()]);
        }
        return pool.get(name)[0];
    }

    #symbol(text) {
        return this.#key("jdk.types.Symbol", text, () => [text]);
    }

    #class(name) {
        return this.#key("java.lang.Class", name, () => [this.#symbol(name)]);
    }

    #method(name) {
        return this.#key("jdk.types.Method", name, () => {
            const [className, method] = name.split(".");
            return [this.#class(className), this.#symbol(method), PUBLIC];
        });
    }

    #stack(text) {
        const fields = () => {
            const methods = text.split(";").map((name) => this.#method(name));
            return [0, methods.length, ...methods.reverse()];
        };
        return text === "" ? 0 : this.#key("jdk.types.StackTrace", text, fields);
    }
}

/** Gives a finished chunk another start, in milliseconds since 1970. */
export function moveChunk(bytes, start) {
    bytes.writeBigInt64BE(BigInt(start) * 1000000n, START_OFFSET);
    return bytes;
}

function describeThread(name) {
    const id = threadIds.get(name) ?? threadIds.size + 1;
    threadIds.set(name, id);
    return [id, name, id];
}

function describeTypes() {
    const strings = [];
    const index = (text) =>
        strings.includes(text) ? strings.indexOf(text) : strings.push(text) - 1;
    const element = (name, attributes, children = []) => {
        const pairs = Object.entries(attributes).filter(([, value]) => value);
        const texts = pairs.flat().map(String);
        return [
            index(name),
            pairs.length,
            ...texts.map(index),
            children.length,
            ...children.flat(),
        ];
    };
    const field = (text) => {
        const [, name, mark, type] = text.match(/^(\w+) (\*|\[\])?(.*)$/);
        const shape = { constantPool: mark === "*", dimension: Number(mark === "[]") };
        return element("field", { name, class: TYPE_IDS.get(type), ...shape });
    };
    const classes = Object.entries(TYPES).map(([name, fields]) => {
        const superType = fields[0] === COMMON[0] && "jdk.jfr.Event";
        return element("class", { name, id: TYPE_IDS.get(name), superType }, fields.map(field));
    });
    const root = element("root", {}, [element("metadata", {}, classes), element("region", {})]);
    return [strings.length, ...strings, ...root];
}
