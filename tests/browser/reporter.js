/** Prints one TAP line for each test, without the timing blocks of Node's own reporter. */

import { inspect } from "node:util";

export default async function* report(events) {
    for await (const { type, data } of events) {
        if (type === "test:pass") {
            yield `ok - ${data.name}${data.skip ? ` # SKIP ${data.skip}` : ""}\n`;
        } else if (type === "test:fail") {
            const { error } = data.details;
            yield `not ok - ${data.name}\n${inspect(error.cause ?? error).replace(/^/gm, "# ")}\n`;
        }
    }
}
