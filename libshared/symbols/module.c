#include "symbols/module.h"

#include <unistd.h>

#include "base/buffer.h"
#include "base/message.h"
#include "symbols/names.h"
#include "symbols/plt.h"
#include "symbols/symbol_cache.h"

#define SMALLEST_PAGE 4096
/* The entry point's few instructions, which in the dynamic loader have no call frame rules. */
#define ENTRY_CODE_SIZE 80

void module_release(struct symbol_module *module)
{
    if (!module->files_are_found && module->wanted.descriptor >= 0)
        close(module->wanted.descriptor);
    if (module->wanted.source)
        module->wanted.source->destroy(module->wanted.source);
    go_table_release(&module->go_table);
    call_frames_release(&module->call_frames);
    module_forget_names(module);
    debug_info_destroy(module->debug_info);
    symbol_table_release(&module->symbols);
    elf_file_close(module->embedded);
    module_files_release(&module->files);
}

void module_forget_names(struct symbol_module *module)
{
    map_release(&module->resolved);
    map_release(&module->named);
    if (module->debug_info)
        debug_info_forget_names(module->debug_info);
}

const struct module_files *module_files(struct symbol_module *module)
{
    struct module_files *files = &module->files;
    if (module->files_are_found)
        return files;
    module->files_are_found = true;
    *files = locator_find(module->context->locator, &module->wanted);

    const struct elf_file *best = files->dwarf ?: files->symbols ?: files->code;
    if (!best && files->saw_other_build && !module->context->warned_of_other_build) {
        module->context->warned_of_other_build = true;
        message_warning("%s is not the build that was recorded, so its functions have no names; "
                        "give the right file with --symbols",
                        module->wanted.path);
    }
    message_detail("symbols of %s: %s", module->wanted.path, best ? best->path : "not found");
    return files;
}

static void load_symbols(struct symbol_module *module, const struct module_files *files)
{
    struct symbol_sources sources = {files->code, files->symbols};
    if (symbol_cache_load(&module->symbols, sources))
        return;
    if (files->code && !files->symbols)
        module->embedded = elf_file_open_embedded(files->code);
    symbol_table_add(&module->symbols, files->symbols ?: module->embedded, ".symtab");
    symbol_table_add(&module->symbols, files->code, ".dynsym");
    symbol_table_sort(&module->symbols);
    symbol_cache_store(&module->symbols, sources);
}

static void load_names(struct symbol_module *module)
{
    module->names_are_loaded = true;
    const struct module_files *files = module_files(module);
    load_symbols(module, files);
    module->symbols.chooses_as_perf = module->context->profile->names_as_perf;
    module->is_go = files->code && elf_file_has_section(files->code, ".go.buildinfo");

    if (!files->dwarf || module->forgoes_dwarf)
        return;
    struct elf_file *supplement = locator_find_supplement(module->context->locator, files);
    module->debug_info = debug_info_create(module->context->profile, files->dwarf, supplement);
    elf_file_close(supplement);
}

void symbol_module_forgo_dwarf(struct symbol_module *module)
{
    module->forgoes_dwarf = true;
}

const struct cfi_module *symbol_module_call_frames(struct symbol_module *module)
{
    if (!module->call_frames_are_loaded) {
        module->call_frames_are_loaded = true;
        call_frames_load(module_files(module), &module->call_frames);
        module->call_frames.module.identity = module->number;
    }
    return &module->call_frames.module;
}

const struct go_table *symbol_module_go_table(struct symbol_module *module)
{
    if (!module->go_table_is_loaded) {
        module->go_table_is_loaded = true;
        struct elf_file *code = module_files(module)->code;
        if (code && elf_file_has_section(code, ".go.buildinfo"))
            go_table_load(&module->go_table, code);
    }
    return &module->go_table;
}

uint64_t symbol_module_load_bias(struct symbol_module *module, uint64_t start, uint64_t offset)
{
    const struct module_files *files = module_files(module);
    struct elf_file *file = files->code ?: files->symbols ?: files->dwarf;
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        /* A debug file has lost the offsets, but the loader maps a segment whole. */
        if (!files->code)
            return start - (segment.p_vaddr - segment.p_vaddr % SMALLEST_PAGE);
        if (offset < segment.p_offset + segment.p_filesz)
            return start - offset + segment.p_offset - segment.p_vaddr;
    }
    return start - offset;
}

bool symbol_module_is_entry(struct symbol_module *module, uint64_t address)
{
    const struct elf_file *code = module_files(module)->code;
    if (!code)
        return false;
    struct symbol symbol;
    if (go_table_is_root(symbol_module_go_table(module), address))
        return true;
    if (module->is_go && symbol_table_find(&module->symbols, address, &symbol))
        return text_starts_with(symbol.name, "runtime.goexit.") ||
               text_starts_with(symbol.name, "runtime.clone.") ||
               text_starts_with(symbol.name, "runtime.rt0_go.");
    uint64_t entry = code->header.e_entry;
    return entry != 0 && address - entry < ENTRY_CODE_SIZE &&
           !unwind_function_start(symbol_module_call_frames(module), entry);
}

bool symbol_module_is_generated(const struct symbol_module *module)
{
    return text_starts_with(text_after_last(text_of(module->wanted.path), '/'), "jitted-");
}

static uint64_t function_start(struct symbol_module *module, uint64_t address)
{
    return unwind_function_start(symbol_module_call_frames(module), address);
}

static bool find_symbol(struct symbol_module *module, uint64_t address, struct symbol *symbol)
{
    if (symbol_table_find(&module->symbols, address, symbol) &&
        (!symbol->is_label || function_start(module, address) <= symbol->start))
        return true;
    /* A signal handler returns to the first byte of __restore_rt, whose rules start one earlier. */
    return symbol_table_find(&module->symbols, address + 1, symbol) &&
           symbol->start == address + 1 && function_start(module, address + 1) == address;
}

/* A value of the map `named`. */
union naming {
    uint64_t word;
    struct {
        string_id name;
        string_id signature : 31;
        string_id is_cpp : 1;
    };
};

/* A function has many addresses, and demangling is slow. `symbol` lasts as long as the module. */
static void describe_symbol(struct symbol_module *module, struct text symbol,
                            struct source_frame *frame)
{
    uint64_t *known = map_insert(&module->named, (uintptr_t)symbol.data);
    union naming naming = {.word = *known};
    if (naming.word == 0) {
        struct function function;
        naming.is_cpp = names_describe_symbol(module->context->profile, symbol, &function);
        naming.name = function.name;
        naming.signature = function.signature;
        *known = naming.word;
    }
    frame->function.name = naming.name;
    frame->function.signature = naming.signature;
    frame->is_cpp = naming.is_cpp;
}

static void name_by_symbol(struct symbol_module *module, struct text symbol,
                           struct source_frame *frame)
{
    struct profile *profile = module->context->profile;
    if (!module->is_go || !text_contains(symbol, ".")) {
        describe_symbol(module, symbol, frame);
        return;
    }
    /* In Go, "main.part" is a whole name. */
    symbol.length -= text_ends_with(symbol, ".abi0") ? strlen(".abi0") : 0;
    frame->function.name = profile_intern_text(profile, symbol);
}

static void name_stub(struct symbol_module *module, struct text target, struct source_frame *frame)
{
    struct profile *profile = module->context->profile;
    name_by_symbol(module, target, frame);
    AUTO_BUFFER name = {0};
    buffer_append_text(&name, profile_text(profile, frame->function.name));
    buffer_append_string(&name, target.length > 0 ? "@plt" : ".plt");
    frame->function.name = profile_intern_text(profile, buffer_text(&name));
}

/* The outermost frame has no name if nothing names the address. */
static size_t find_source_frames(struct symbol_module *module, uint64_t address,
                                 struct source_frame frames[SYMBOLS_MAX_INLINED])
{
    frames[0] = (struct source_frame){0};
    struct symbol symbol;
    bool has_symbol = find_symbol(module, address, &symbol);
    struct text target;
    if (!has_symbol && plt_find_target(module->files.code, &module->symbols, address, &target)) {
        name_stub(module, target, &frames[0]);
        return 1;
    }
    size_t count = module->debug_info ? debug_info_find(module->debug_info, address, frames) : 0;
    if (count == 0)
        count = go_table_describe(symbol_module_go_table(module), module->context->profile, address,
                                  frames);
    if (!has_symbol)
        return count ?: 1;

    /* GCC describes the part that it splits off a function as a call inlined into itself. */
    if (count > 1 && frames[1].function.name == frames[0].function.name &&
        text_contains(symbol.name, ".part."))
        memmove(frames, frames + 1, --count * sizeof(*frames));
    /* The symbol is the public name: "malloc", where DWARF has "__libc_malloc". */
    name_by_symbol(module, symbol.name, &frames[0]);
    return count ?: 1;
}

static enum frame_type type_of(const struct symbol_module *module, const struct source_frame *frame,
                               bool is_inlined)
{
    if (module->language == LANGUAGE_KERNEL)
        return FRAME_KERNEL;
    if (is_inlined)
        return FRAME_INLINED;
    return frame->is_cpp ? FRAME_CPP : FRAME_NATIVE;
}

size_t module_describe(struct symbol_module *module, uint64_t address,
                       frame_id frames[SYMBOLS_MAX_INLINED])
{
    struct profile *profile = module->context->profile;
    if (!module->names_are_loaded)
        load_names(module);
    struct source_frame sources[SYMBOLS_MAX_INLINED];
    size_t source_count = find_source_frames(module, address, sources);

    size_t count = 0;
    if (!sources[0].function.name)
        frames[count++] = names_unnamed_frame(
            profile, module->id, function_start(module, address) ?: address, module->language);
    for (size_t i = 0; i < source_count; i++) {
        struct function function = sources[i].function;
        if (!function.name)
            continue;
        function.module = module->id;
        function.language = module->language;
        struct frame frame = {
            .function = profile_intern_function(profile, &function),
            .type = type_of(module, &sources[i], i > 0),
            .line = sources[i].line,
        };
        frames[count++] = profile_intern_frame(profile, &frame);
    }
    return count;
}
