#include "symbols/symbolizer.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/message.h"
#include "symbols/kernel_symbols.h"
#include "symbols/module.h"
#include "symbols/names.h"

#define KERNEL_MODULE_NAME "[kernel]"
#define RUNNING_KERNEL_SYMBOLS "/proc/kallsyms"

/* Without a build-id, only the file itself tells a rebuilt binary from the one before it. */
struct module_key {
    module_id id;
    uint32_t is_foreign;
    uint64_t device;
    uint64_t inode;
    int64_t modified_seconds;
    int64_t modified_ns;
};

struct kernel {
    struct recorded_kernel recorded;
    bool is_loaded;
    bool is_being_read;
    pthread_t reader;
    struct kernel_symbols symbols;
    struct symbol_module *image; /* vmlinux, where there is no list of symbols */
    uint64_t shift;              /* from a recorded address to that of the symbols */
    struct map resolved;
};

struct symbolizer {
    struct module_context context;
    struct record_table keys;
    struct symbol_module **modules; /* by the id of the key */
    size_t module_capacity;
    struct kernel kernel;
};

struct symbolizer *symbolizer_create(struct profile *profile, const char *search_path)
{
    struct symbolizer *symbolizer = memory_allocate(1, sizeof(*symbolizer));
    symbolizer->context.profile = profile;
    symbolizer->context.locator = locator_create(search_path);
    symbolizer->kernel.recorded =
        (struct recorded_kernel){.build_id = text_of(""), .is_running_release = true};
    record_table_init(&symbolizer->keys, sizeof(struct module_key));
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    struct kernel *kernel = &symbolizer->kernel;
    kernel->symbols.give_up = true;
    if (kernel->is_being_read)
        pthread_join(kernel->reader, NULL);
    kernel_symbols_release(&kernel->symbols);
    map_release(&kernel->resolved);

    for (size_t i = 0; i < symbolizer->module_capacity; i++)
        if (symbolizer->modules[i])
            module_release(symbolizer->modules[i]);
    free(symbolizer->modules);
    record_table_release(&symbolizer->keys);
    locator_destroy(symbolizer->context.locator);
    arena_release(&symbolizer->context.arena);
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

struct symbol_module *symbolizer_foreign_module(struct symbolizer *symbolizer, struct text path)
{
    struct wanted_binary wanted = {.build_id = text_of(""), .descriptor = -1, .is_foreign = true};
    return find_module(symbolizer, path, wanted);
}

struct symbol_frames symbolizer_resolve(struct symbolizer *symbolizer, struct symbol_module *module,
                                        uint64_t address)
{
    uint64_t *slot = map_insert(&module->resolved, address);
    if (*slot == 0) {
        frame_id found[1 + SYMBOLS_MAX_INLINED];
        found[0] = module_describe(module, address, found + 1);
        size_t size = (1 + found[0]) * sizeof(frame_id);
        *slot = (uintptr_t)memcpy(arena_allocate(&symbolizer->context.arena, size), found, size);
    }
    const frame_id *stored = (const frame_id *)*slot;
    return (struct symbol_frames){stored + 1, stored[0]};
}

static void *read_running_kernel(void *symbols)
{
    kernel_symbols_read(symbols, open_regular_file(RUNNING_KERNEL_SYMBOLS));
    return NULL;
}

static bool is_running(const struct recorded_kernel *recorded)
{
    return recorded->build_id.length > 0 ? kernel_has_build_id(recorded->build_id)
                                         : recorded->is_running_release;
}

void symbolizer_warm_kernel(struct symbolizer *symbolizer)
{
    struct kernel *kernel = &symbolizer->kernel;
    if (kernel->is_loaded || kernel->is_being_read || !is_running(&kernel->recorded))
        return;
    /* The new thread inherits the mask, and must take none of the tool's signals. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    kernel->is_being_read =
        pthread_create(&kernel->reader, NULL, read_running_kernel, &kernel->symbols) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void symbolizer_set_kernel(struct symbolizer *symbolizer, const struct recorded_kernel *recorded)
{
    symbolizer->kernel.recorded = *recorded;
    symbolizer->kernel.recorded.build_id =
        arena_copy(&symbolizer->context.arena, recorded->build_id);
}

/* Returns the address of the code in the image, or 0 if there is no image. */
static uint64_t load_kernel_image(struct symbolizer *symbolizer)
{
    struct kernel *kernel = &symbolizer->kernel;
    struct symbol_module *image =
        symbolizer_module(symbolizer, text_of("vmlinux"), kernel->recorded.build_id, -1);
    struct elf_file *file = module_files(image)->symbols;
    struct elf_section section = {0};
    while (file && elf_file_next_section(file, &section)) {
        if (section.header.sh_flags & SHF_EXECINSTR) {
            image->language = LANGUAGE_KERNEL;
            kernel->image = image;
            return section.header.sh_addr;
        }
    }
    return 0;
}

static void load_kernel(struct symbolizer *symbolizer)
{
    struct kernel *kernel = &symbolizer->kernel;
    const struct recorded_kernel *recorded = &kernel->recorded;
    struct kernel_symbols *symbols = &kernel->symbols;
    kernel->is_loaded = true;
    bool tried_running = kernel->is_being_read;
    if (kernel->is_being_read)
        pthread_join(kernel->reader, NULL);
    kernel->is_being_read = false;

    int given = locator_open_given_kallsyms(symbolizer->context.locator);
    if (given >= 0) {
        kernel_symbols_release(symbols);
        *symbols = (struct kernel_symbols){0};
        kernel_symbols_read(symbols, given);
    } else if (!tried_running && is_running(recorded)) {
        read_running_kernel(symbols);
    }
    if (symbols->starts.count == 0)
        kernel_symbols_read(symbols, locator_open_cached_kallsyms(recorded->build_id));

    uint64_t reference = recorded->reference_is_stext ? symbols->stext : symbols->text;
    if (symbols->starts.count == 0 && recorded->reference_address)
        reference = load_kernel_image(symbolizer);
    if (reference && recorded->reference_address)
        kernel->shift = reference - recorded->reference_address;
    if (symbols->starts.count == 0 && !kernel->image && is_running(recorded))
        message_warning("kernel functions have no names, since " RUNNING_KERNEL_SYMBOLS
                        " hides their addresses; run as root, or see kernel.kptr_restrict");
}

static frame_id describe_kernel_address(struct symbolizer *symbolizer, uint64_t address)
{
    struct kernel *kernel = &symbolizer->kernel;
    struct profile *profile = symbolizer->context.profile;
    if (!kernel->is_loaded)
        load_kernel(symbolizer);
    uint64_t shifted = address + kernel->shift;
    if (kernel->image)
        return symbolizer_resolve(symbolizer, kernel->image, shifted).frames[0];

    /* After a reboot the image has moved as a whole, but loaded modules may be anywhere. */
    bool has_moved_apart = kernel->shift != 0 && shifted > kernel->symbols.image_end;
    const char *name = has_moved_apart ? NULL : kernel_symbols_find(&kernel->symbols, shifted);
    module_id module = intern_module(profile, text_of(KERNEL_MODULE_NAME), text_of(""));
    if (!name)
        return names_unnamed_frame(profile, module, address, LANGUAGE_KERNEL);
    struct function function = {.module = module, .language = LANGUAGE_KERNEL};
    names_describe_symbol(profile, text_of(name), &function);
    struct frame frame = {profile_intern_function(profile, &function), FRAME_KERNEL, 0, 0};
    return profile_intern_frame(profile, &frame);
}

frame_id symbolizer_resolve_kernel(struct symbolizer *symbolizer, uint64_t address)
{
    uint64_t *slot = map_insert(&symbolizer->kernel.resolved, address);
    if (*slot == 0)
        *slot = describe_kernel_address(symbolizer, address);
    return (frame_id)*slot;
}
