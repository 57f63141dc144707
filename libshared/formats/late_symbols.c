#include "formats/late_symbols.h"

#include <stdlib.h>

#include "base/buffer.h"

struct symbol_module *late_symbols_module(struct symbolizer *symbolizer,
                                          const struct profile *profile, module_id id)
{
    const struct module *module = profile_module(profile, id);
    struct text digits = profile_text(profile, module->build_id);
    AUTO_BUFFER build_id = {0};
    /* Go's own build-ids are not hexadecimal, and are not what the symbolizer compares. */
    bool is_hexadecimal = strspn(digits.data, "0123456789abcdefABCDEF") == digits.length;
    for (size_t i = 0; is_hexadecimal && i + 1 < digits.length; i += 2) {
        char pair[] = {digits.data[i], digits.data[i + 1], '\0'};
        buffer_append_byte(&build_id, (uint8_t)strtoul(pair, NULL, 16));
    }
    return symbolizer_module(symbolizer, profile_text(profile, module->path),
                             buffer_text(&build_id), -1);
}

struct symbol_frames late_symbols_resolve(struct symbolizer *symbolizer,
                                          const struct profile *profile,
                                          struct symbol_module *module, uint64_t address)
{
    struct symbol_frames frames = symbolizer_resolve(symbolizer, module, address);
    function_id outermost = profile_frame(profile, frames.frames[0])->function;
    if (profile_function(profile, outermost)->unnamed_address != 0)
        frames.count = 0;
    return frames;
}
