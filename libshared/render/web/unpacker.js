/** Reads what render/packer.c embeds in a page: numbers and texts, gzipped, in base64. */

const FRACTION_FOLLOWS = 1;

export class Unpacker {
    #position = 0;
    #decoder = new TextDecoder("utf-8", { ignoreBOM: true });

    /** @param {Uint8Array} data */
    constructor(data) {
        this.data = data;
    }

    /** @param {string} base64 */
    static async open(base64) {
        const characters = atob(base64);
        const packed = new Uint8Array(characters.length);
        for (let index = 0; index < packed.length; index++) {
            packed[index] = characters.charCodeAt(index);
        }
        const stream = new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"));
        return new Unpacker(new Uint8Array(await new Response(stream).arrayBuffer()));
    }

    /** Unsigned LEB128. It multiplies, since shifts stop at 32 bits. */
    number() {
        let value = 0;
        for (let scale = 1; ; scale *= 128) {
            const byte = this.data[this.#position++];
            value += (byte & 0x7f) * scale;
            if (!(byte & 0x80)) {
                return value;
            }
        }
    }

    signed() {
        const zigzag = this.number();
        return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }

    amount() {
        const doubled = this.number();
        if (doubled !== FRACTION_FOLLOWS) {
            return doubled / 2;
        }
        const { buffer, byteOffset } = this.bytes(Float64Array.BYTES_PER_ELEMENT);
        return new DataView(buffer, byteOffset).getFloat64(0, true);
    }

    /** @param {number} length */
    bytes(length) {
        return this.data.subarray(this.#position, (this.#position += length));
    }

    text() {
        return this.#decoder.decode(this.bytes(this.number()));
    }

    /** @param {number} count */
    numbers(count) {
        return new Array(count).fill(0).map(() => this.number());
    }

    /**
     * Reads the lengths of several texts, and then their bytes.
     * @param {number} count
     */
    texts(count) {
        const lengths = this.numbers(count);
        const bytes = this.bytes(lengths.reduce((sum, length) => sum + length, 0));
        // Each call to the decoder is slow, and ASCII needs only one.
        const joined = this.#decoder.decode(bytes);
        const isAscii = joined.length === bytes.length;
        let end = 0;
        return lengths.map((length) => {
            const start = end;
            end += length;
            return isAscii
                ? joined.slice(start, end)
                : this.#decoder.decode(bytes.subarray(start, end));
        });
    }

    /**
     * @template Item
     * @param {() => Item} readItem
     */
    list(readItem) {
        return Array.from({ length: this.number() }, readItem);
    }
}
