#include "render/assets.h"

#include <stdlib.h>

#include "base/message.h"

/* Each file is its name and its content, both ended by a NUL. An empty name ends the list. */
__asm__(".pushsection .rodata\n"
        "web_assets:\n"
        ".irp file," WEB_ASSETS "\n"
        ".asciz \"\\file\"\n"
        ".incbin \"libshared/render/web/\\file\"\n"
        ".byte 0\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection\n");

extern const char web_assets[] __attribute__((visibility("hidden")));

struct text asset_named(struct text name)
{
    for (const char *entry = web_assets; *entry;) {
        struct text content = text_of(entry + strlen(entry) + 1);
        if (text_equals(name, entry))
            return content;
        entry = text_end(content) + 1;
    }
    message_error("built without the file %.*s", (int)name.length, name.data);
    abort();
}
