#include "symbols/symbolizer.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "symbols/build_id.h"
#include "symbols/jit_map.h"
#include "symbols/names.h"
#include "symbols/state.h"

struct code_generator {
    struct jit_map map;
    struct map resolved;
};

/* Without a build-id, only the file itself tells a rebuilt binary from the one before it. */
struct module_key {
    module_id id;
    uint32_t is_foreign;
    uint64_t device;
    uint64_t inode;
    int64_t modified_seconds;
    int64_t modified_ns;
};

struct symbolizer *symbolizer_create(struct profile *profile, const char *search_path)
{
    struct symbolizer *symbolizer = memory_allocate(1, sizeof(*symbolizer));
    symbolizer->context.profile = profile;
    symbolizer->context.locator = locator_create(search_path);
    symbolizer->kernel.recorded.release = RELEASE_RUNNING;
    record_table_init(&symbolizer->keys, sizeof(struct module_key));
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    kernel_release(&symbolizer->kernel);
    for (size_t i = 0; i < symbolizer->generators.capacity; i++) {
        struct code_generator *generator = (void *)symbolizer->generators.entries[i].value;
        if (generator) {
            jit_map_release(&generator->map);
            map_release(&generator->resolved);
        }
    }
    map_release(&symbolizer->generators);
    for (size_t i = 0; i < symbolizer->module_capacity; i++)
        if (symbolizer->modules[i])
            module_release(symbolizer->modules[i]);
    free(symbolizer->modules);
    record_table_release(&symbolizer->keys);
    locator_destroy(symbolizer->context.locator);
    arena_release(&symbolizer->context.arena);
    arena_release(&symbolizer->stored_frames);
    free(symbolizer);
}

static module_id intern_module(struct profile *profile, struct text path, struct text build_id)
{
    AUTO_FREE char *digits = build_id_format(build_id);
    struct module module = {
        .path = profile_intern_text(profile, path),
        .build_id = profile_intern_string(profile, digits),
    };
    return profile_intern_module(profile, &module);
}

static struct symbol_module *find_module(struct symbolizer *symbolizer, struct text path,
                                         struct wanted_binary wanted)
{
    struct module_context *context = &symbolizer->context;
    struct module_key key = {
        .id = intern_module(context->profile, path, wanted.build_id),
        .is_foreign = wanted.is_foreign,
    };
    struct stat status;
    if (wanted.build_id.length == 0 && wanted.descriptor >= 0 &&
        fstat(wanted.descriptor, &status) == 0) {
        key.device = status.st_dev;
        key.inode = status.st_ino;
        key.modified_seconds = status.st_mtim.tv_sec;
        key.modified_ns = status.st_mtim.tv_nsec;
    }
    uint32_t number = record_table_intern(&symbolizer->keys, &key);
    symbolizer->modules = memory_reserve(symbolizer->modules, &symbolizer->module_capacity,
                                         number + 1, sizeof(struct symbol_module *));
    struct symbol_module *module = symbolizer->modules[number];
    if (module) {
        if (!module->files_are_found && module->wanted.descriptor < 0)
            module->wanted.descriptor = wanted.descriptor;
        else if (wanted.descriptor >= 0)
            close(wanted.descriptor);
        if (wanted.source)
            wanted.source->destroy(wanted.source);
        return module;
    }

    wanted.path = arena_copy(&context->arena, path).data;
    wanted.build_id = arena_copy(&context->arena, wanted.build_id);
    module = arena_allocate(&context->arena, sizeof(*module));
    *module = (struct symbol_module){
        .context = context,
        .wanted = wanted,
        .id = key.id,
        .number = number + 1,
        .language = LANGUAGE_NATIVE,
    };
    symbolizer->modules[number] = module;
    return module;
}

struct symbol_module *symbolizer_module(struct symbolizer *symbolizer, struct text path,
                                        struct text build_id, int descriptor)
{
    struct wanted_binary wanted = {.descriptor = descriptor};
    wanted.build_id = build_id.length > 0 ? build_id : text_of("");
    return find_module(symbolizer, path, wanted);
}

struct symbol_module *symbolizer_untrusted_module(struct symbolizer *symbolizer, struct text path,
                                                  struct text build_id, int descriptor,
                                                  struct file_source *source)
{
    struct wanted_binary wanted = {
        .build_id = build_id.length > 0 ? build_id : text_of(""),
        .descriptor = descriptor,
        .is_foreign = descriptor < 0 && !text_equals(path, "[vdso]"),
        .source = source,
    };
    return find_module(symbolizer, path, wanted);
}

struct symbol_module *symbolizer_foreign_module(struct symbolizer *symbolizer, struct text path)
{
    struct wanted_binary wanted = {.build_id = text_of(""), .descriptor = -1, .is_foreign = true};
    return find_module(symbolizer, path, wanted);
}

/* A cached result is the address of a count, which the frames follow. */
static uint64_t store_frames(struct symbolizer *symbolizer, const frame_id *frames, size_t count)
{
    frame_id *stored = arena_allocate(&symbolizer->stored_frames, (1 + count) * sizeof(*frames));
    stored[0] = count;
    memcpy(stored + 1, frames, count * sizeof(*frames));
    return (uintptr_t)stored;
}

static struct symbol_frames stored_frames(uint64_t cached)
{
    const frame_id *stored = (const frame_id *)cached;
    return (struct symbol_frames){stored + 1, stored[0]};
}

struct symbol_frames symbolizer_resolve(struct symbolizer *symbolizer, struct symbol_module *module,
                                        uint64_t address)
{
    uint64_t *slot = map_insert(&module->resolved, address);
    if (*slot == 0) {
        frame_id frames[SYMBOLS_MAX_INLINED];
        *slot = store_frames(symbolizer, frames, module_describe(module, address, frames));
    }
    return stored_frames(*slot);
}

static struct code_generator *find_generator(struct symbolizer *symbolizer, uint32_t pid)
{
    /* The key is never 0, so that every generator is among the map's entries. */
    uint64_t *slot = map_insert(&symbolizer->generators, pid + 1ULL);
    if (*slot == 0) {
        struct code_generator *generator =
            arena_allocate(&symbolizer->context.arena, sizeof(*generator));
        int file = locator_open_jit_map(symbolizer->context.locator, pid);
        if (file >= 0) {
            jit_map_read_lines(&generator->map, file, false, &(off_t){0});
            close(file);
        }
        *slot = (uintptr_t)generator;
    }
    return (struct code_generator *)*slot;
}

struct symbol_frames symbolizer_resolve_generated(struct symbolizer *symbolizer, uint32_t pid,
                                                  uint64_t address)
{
    struct code_generator *generator = find_generator(symbolizer, pid);
    uint64_t *slot = map_insert(&generator->resolved, address);
    if (*slot != 0)
        return stored_frames(*slot);

    struct profile *profile = symbolizer->context.profile;
    module_id module = names_module(profile, text_of(MODULE_GENERATED));
    const struct jit_symbol *symbol = jit_map_find(&generator->map, address);
    frame_id frames[SYMBOLS_MAX_INLINED];
    size_t count = 1;
    if (symbol)
        count =
            names_describe_jit_symbol(profile, text_of(symbol->name), frames, ARRAY_LENGTH(frames));
    else
        frames[0] = names_unnamed_frame(profile, module, address, LANGUAGE_NATIVE);
    *slot = store_frames(symbolizer, frames, count);
    return stored_frames(*slot);
}

void symbolizer_forget_names(struct symbolizer *symbolizer)
{
    map_release(&symbolizer->kernel.resolved);
    for (size_t i = 0; i < symbolizer->generators.capacity; i++) {
        struct code_generator *generator = (void *)symbolizer->generators.entries[i].value;
        if (generator)
            map_release(&generator->resolved);
    }
    for (size_t i = 0; i < symbolizer->module_capacity; i++) {
        if (symbolizer->modules[i])
            module_forget_names(symbolizer->modules[i]);
    }
    arena_release(&symbolizer->stored_frames);
}
