#include "hotspot/method.h"

#include "hotspot/stream.h"
#include "sys/mix.h"

#define ACCESS_NATIVE 0x100
#define HAS_LINE_TABLE 1
#define HINT_SLOTS 2048

static uintptr_t follow(uintptr_t object, intptr_t offset)
{
    uintptr_t pointer = object ? peek_u64(object + offset) : 0;
    return jvm_is_pointer(pointer) ? pointer : 0;
}

uintptr_t pool_symbol(const struct jvm *jvm, uintptr_t pool, uint32_t index)
{
    return index ? follow(pool, jvm->pool.size + (intptr_t)(index * sizeof(uintptr_t))) : 0;
}

struct wire_string symbol_text(const struct jvm *jvm, uintptr_t symbol)
{
    if (!symbol)
        return (struct wire_string){0};
    return (struct wire_string){symbol + jvm->symbol.body, peek_u16(symbol + jvm->symbol.length)};
}

bool symbol_equals(const struct jvm *jvm, uintptr_t symbol, const char *string)
{
    struct wire_string text = symbol_text(jvm, symbol);
    for (size_t i = 0; i < text.length; i++) {
        if (string[i] == '\0' || peek_u8(text.address + i) != (uint8_t)string[i])
            return false;
    }
    return string[text.length] == '\0';
}

bool symbol_starts_with(const struct jvm *jvm, uintptr_t symbol, const char *prefix)
{
    struct wire_string text = symbol_text(jvm, symbol);
    for (size_t i = 0; prefix[i] != '\0'; i++) {
        if (i == text.length || peek_u8(text.address + i) != (uint8_t)prefix[i])
            return false;
    }
    return true;
}

bool method_is_native(const struct jvm *jvm, const struct method *method)
{
    return peek_u16(method->address + jvm->method.access_flags) & ACCESS_NATIVE;
}

/*
 * Where a Method's names and lines were last found. Reading them is a chain of six cache misses,
 * which these let us take at once. They are only prefetched, so races and stale ones do no harm.
 */
static struct hints {
    _Alignas(64) uintptr_t method;
    uintptr_t addresses[7];
} hints_by_method[HINT_SLOTS];

static void follow_hints(const struct hints *hints)
{
    for (size_t i = 0; i < sizeof(hints->addresses) / sizeof(uintptr_t); i++)
        peek_soon(hints->addresses[i]);
}

static struct hints hints_for(const struct jvm *jvm, const struct method *method)
{
    uintptr_t name_index = peek_u16(method->constant_part + jvm->method.name_index);
    return (struct hints){method->address,
                          {
                              method->pool + jvm->pool.holder,
                              method->pool + jvm->pool.size + name_index * sizeof(uintptr_t),
                              method->holder + jvm->klass.name,
                              method->class_name,
                              method->name,
                              method->signature,
                              method->bytecodes + method->bytecode_size,
                          }};
}

bool method_read(const struct jvm *jvm, uintptr_t address, struct method *method)
{
    if (!jvm_is_pointer(address))
        return false;
    struct hints *hints = &hints_by_method[mix_word(0, address) % HINT_SLOTS];
    uintptr_t constant_part = follow(address, jvm->method.constant_part);
    peek_soon(constant_part + jvm->method.name_index);
    if (hints->method == address)
        follow_hints(hints);
    uintptr_t pool = follow(constant_part, jvm->method.constants);
    uintptr_t holder = follow(pool, jvm->pool.holder);
    if (!holder)
        return false;

    *method = (struct method){
        .address = address,
        .constant_part = constant_part,
        .pool = pool,
        .holder = holder,
        .class_name = follow(holder, jvm->klass.name),
        .name = pool_symbol(jvm, pool, peek_u16(constant_part + jvm->method.name_index)),
        .signature = pool_symbol(jvm, pool, peek_u16(constant_part + jvm->method.signature_index)),
        .bytecodes = constant_part + jvm->method.constant_size,
        .bytecode_size = peek_u16(constant_part + jvm->method.code_size),
    };
    *hints = hints_for(jvm, method);
    /* The line table, which is read next. */
    peek_soon(method->bytecodes + method->bytecode_size);
    return method->class_name && method->name && method->signature &&
           peek_u8(method->signature + jvm->symbol.body) == '(';
}

/*
 * An unloaded class leaves its addresses to the next one, so a Symbol is known by its address, its
 * length and the hash that the JVM gave it.
 */
static uint64_t mix_symbol(const struct jvm *jvm, uint64_t key, uintptr_t symbol)
{
    /* From JDK 17 a reference count has the word's lower half; before 11 the hash has all of it. */
    uintptr_t field = symbol + jvm->symbol.identity_hash;
    bool shares_word = jvm->symbol.identity_hash < jvm->symbol.length;
    uint64_t hash = peek_u16(shares_word ? field + 2 : field);
    uint64_t length = peek_u16(symbol + jvm->symbol.length);
    return mix_word(key + length, symbol ^ hash << 48);
}

static uintptr_t source_file(const struct jvm *jvm, const struct method *method)
{
    if (jvm->pool.source_file_index != ABSENT)
        return pool_symbol(jvm, method->pool, peek_u16(method->pool + jvm->pool.source_file_index));
    return pool_symbol(jvm, follow(method->holder, jvm->klass.constants),
                       peek_u16(method->holder + jvm->klass.source_file_index));
}

static uint64_t method_key(const struct jvm *jvm, const struct method *method)
{
    uint64_t key = mix_symbol(jvm, 0, method->class_name);
    key = mix_symbol(jvm, key, method->name);
    return mix_symbol(jvm, key, method->signature);
}

static uint16_t method_id(const struct jvm *jvm, struct wire_writer *writer,
                          const struct method *method, uint64_t key)
{
    uint16_t id;
    if (!wire_find(writer, key, &id)) {
        struct wire_string strings[WIRE_DEFINITION_STRINGS] = {
            symbol_text(jvm, method->class_name),
            symbol_text(jvm, method->name),
            symbol_text(jvm, method->signature),
            symbol_text(jvm, source_file(jvm, method)),
        };
        wire_define(writer, key, WIRE_RECORD_METHOD, 0, strings);
    }
    return id;
}

/* The table is not sorted: the entry that starts closest before `bci` holds the line. */
static uint16_t line_at(const struct jvm *jvm, const struct method *method, uint32_t bci)
{
    enum {
        LONG_ENTRY = 255,
        LINE_BITS = 3,
        MAX_ENTRIES = 65536
    };
    if (!(peek_u8(method->constant_part + jvm->method.flags) & HAS_LINE_TABLE))
        return 0;

    uintptr_t position = method->bytecodes + method->bytecode_size;
    uint32_t entry_bci = 0, entry_line = 0, best_bci = 0, best_line = 0;
    for (int count = 0; count < MAX_ENTRIES; count++) {
        uint8_t byte = peek_u8(position++);
        if (byte == 0)
            break;
        entry_bci += byte == LONG_ENTRY ? stream_signed(jvm, &position) : byte >> LINE_BITS;
        entry_line += byte == LONG_ENTRY ? stream_signed(jvm, &position) : byte % (1 << LINE_BITS);
        if (entry_bci == bci)
            return entry_line;
        if (entry_bci < bci && entry_bci >= best_bci) {
            best_bci = entry_bci;
            best_line = entry_line;
        }
    }
    return best_line;
}

uint64_t method_frame(const struct jvm *jvm, struct wire_writer *writer,
                      const struct method *method, enum wire_frame_kind kind, uint32_t bci)
{
    uint64_t key = method_key(jvm, method);
    if (method_is_native(jvm, method))
        return wire_java_frame(WIRE_FRAME_JAVA_NATIVE, method_id(jvm, writer, method, key), 0, 0);
    if (bci >= method->bytecode_size)
        bci = 0;
    wire_prefetch(writer, key);
    uint16_t line = line_at(jvm, method, bci);
    return wire_java_frame(kind, method_id(jvm, writer, method, key), line, bci);
}
