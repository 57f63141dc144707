import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const source = readFileSync(new URL("../../libshared/render/web/labels.js", import.meta.url));
const { fitLabel } = await import(`data:text/javascript;base64,${source.toString("base64")}`);

const fit = (name, characters) => fitLabel(name, characters, (text) => text.length);

test("a name loses its package, then its class, then its end", () => {
    const name = "java/util/concurrent/ConcurrentHashMap.putVal";
    assert.deepEqual(
        [45, 44, 20, 10, 4, 2].map((characters) => fit(name, characters)),
        [name, "ConcurrentHashMap.putVal", "…rrentHashMap.putVal", "putVal", "put…", ""],
    );
});

test("the names of each language keep what says most", () => {
    const labels = {
        "std::vector<std::pair<int, int>>::push_back(int&&)": "std::vector::push_back",
        "org/example/application/Server.<init>": "Server.<init>",
        "org/example/App$$Lambda$7.0x00007f754c0323b8.run": "App$$Lambda$7.run",
        "github.com/example/server/http.(*Conn).serve": "(*Conn).serve",
        "handle_request (application/views.py)": "handle_request",
        "org/example/application/Server.accept:120": "Server.accept:120",
        "libapplication-core.so.6+0x1a2b": "libapplication-core.so.6…",
        "[http-nio-8080-exec-12 tid=4242]": "[http-nio-8080-exec-12 t…",
    };
    for (const [name, label] of Object.entries(labels)) {
        assert.equal(fit(name, 25), label);
    }
});
