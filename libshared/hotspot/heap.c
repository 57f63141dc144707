#include "hotspot/heap.h"

#include <string.h>

#include "hotspot/conventions.h"
#include "hotspot/method.h"
#include "hotspot/stream.h"

#define MAX_CLASS_DEPTH 32
#define MAX_FIELDS 256
#define KLASS_IN_HEADER 8
#define ARRAY_DATA 4 /* in HotSpot's Array<u1> and Array<u2> */
#define FIRST_WITH_THREAD_HANDLES 16
#define QUEUE "java/util/concurrent/locks/AbstractQueuedSynchronizer"
#define LONG_QUEUE "java/util/concurrent/locks/AbstractQueuedLongSynchronizer"

static const struct {
    const char *class_name;
    const char *name;
} FIELD_NAMES[FIELD_COUNT] = {
    [FIELD_THREAD_NAME] = {"java/lang/Thread", "name"},
    [FIELD_THREAD_ID] = {"java/lang/Thread", "tid"},
    [FIELD_THREAD_ADDRESS] = {"java/lang/Thread", "eetop"},
    [FIELD_THREAD_BLOCKER] = {"java/lang/Thread", "parkBlocker"},
    [FIELD_THREAD_STATUS] = {"java/lang/Thread", "threadStatus"},
    [FIELD_THREAD_HOLDER] = {"java/lang/Thread", "holder"},
    [FIELD_HOLDER_STATUS] = {"java/lang/Thread$FieldHolder", "threadStatus"},
    [FIELD_SYNCHRONIZER_OWNER] = {"java/util/concurrent/locks/AbstractOwnableSynchronizer",
                                  "exclusiveOwnerThread"},
    [FIELD_CONDITION_QUEUE] = {QUEUE "$ConditionObject", "this$0"},
    [FIELD_QUEUE_TAIL] = {QUEUE, "tail"},
    [FIELD_NODE_PREVIOUS] = {QUEUE "$Node", "prev"},
    [FIELD_NODE_THREAD] = {QUEUE "$Node", "thread"},
    [FIELD_NODE_WAITER] = {QUEUE "$Node", "waiter"},
    [FIELD_LONG_CONDITION_QUEUE] = {LONG_QUEUE "$ConditionObject", "this$0"},
    [FIELD_LONG_QUEUE_TAIL] = {LONG_QUEUE, "tail"},
    [FIELD_LONG_NODE_PREVIOUS] = {LONG_QUEUE "$Node", "prev"},
    [FIELD_LONG_NODE_WAITER] = {LONG_QUEUE "$Node", "waiter"},
    [FIELD_VIRTUAL_THREAD_CARRIER] = {"java/lang/VirtualThread", "carrierThread"},
    [FIELD_STRING_VALUE] = {"java/lang/String", "value"},
    [FIELD_STRING_CODER] = {"java/lang/String", "coder"},
    [FIELD_VIRTUAL_THREAD_CONTINUATION] = {"java/lang/VirtualThread", "cont"},
    [FIELD_CONTINUATION_TAIL] = {"jdk/internal/vm/Continuation", "tail"},
    [FIELD_CHUNK_PARENT] = {"jdk/internal/vm/StackChunk", "parent"},
    [FIELD_CHUNK_SIZE] = {"jdk/internal/vm/StackChunk", "size"},
    [FIELD_CHUNK_SP] = {"jdk/internal/vm/StackChunk", "sp"},
    [FIELD_CHUNK_BOTTOM] = {"jdk/internal/vm/StackChunk", "bottom"},
    [FIELD_CHUNK_ARGUMENT_SIZE] = {"jdk/internal/vm/StackChunk", "argsize"},
};

static uintptr_t expand(uint64_t narrow, intptr_t base, intptr_t shift)
{
    return narrow ? peek_u64(base) + (narrow << peek_u32(shift) % 32) : 0;
}

static uintptr_t uncolour(const struct jvm *jvm, uintptr_t pointer)
{
    return jvm->colours_pointers ? convention_uncolour(pointer) : pointer;
}

static uintptr_t class_of(const struct jvm *jvm, uintptr_t object)
{
    if (!jvm_is_pointer(object))
        return 0;
    if (!jvm->compresses_classes)
        return peek_u64(object + KLASS_IN_HEADER);
    uint64_t narrow = jvm->has_compact_headers
                          ? peek_u64(object) >> (jvm->heap.header_klass_shift & 63)
                          : peek_u32(object + KLASS_IN_HEADER);
    return expand(narrow, jvm->heap.klass_base, jvm->heap.klass_shift);
}

bool class_is_named(const struct jvm *jvm, uintptr_t klass, const char *name)
{
    /* Many names share a long package, so their lengths tell them apart soonest. */
    uintptr_t symbol = jvm_is_pointer(klass) ? peek_u64(klass + jvm->klass.name) : 0;
    return symbol_text(jvm, symbol).length == strlen(name) && symbol_equals(jvm, symbol, name);
}

static bool field_is_named(const struct jvm *jvm, uintptr_t klass, uint32_t index, const char *name)
{
    return symbol_equals(jvm, pool_symbol(jvm, peek_u64(klass + jvm->klass.constants), index),
                         name);
}

/* Before JDK 21: six 16-bit words for each field. */
static uint32_t offset_in_field_array(const struct jvm *jvm, uintptr_t klass, const char *name)
{
    enum {
        ENTRY_SIZE = 12,
        NAME = 2,
        PACKED_OFFSET = 8,
        TAG_BITS = 2
    };
    uintptr_t entry = peek_u64(klass + jvm->klass.fields) + ARRAY_DATA;
    for (uint32_t left = peek_u16(klass + jvm->klass.field_count); left > 0;
         left--, entry += ENTRY_SIZE) {
        if (field_is_named(jvm, klass, peek_u16(entry + NAME), name))
            return peek_u32(entry + PACKED_OFFSET) >> TAG_BITS;
    }
    return 0;
}

static uint32_t offset_in_field_stream(const struct jvm *jvm, uintptr_t klass, const char *name)
{
    /* Initialised, generic and contended fields each carry one more number. */
    const uint32_t flags_with_a_number = 1 << 0 | 1 << 2 | 1 << 4;
    uintptr_t position = peek_u64(klass + jvm->klass.field_stream) + ARRAY_DATA;
    uint32_t count = stream_unsigned(jvm, &position);
    stream_unsigned(jvm, &position); /* injected fields */

    for (uint32_t i = 0; i < count && i < MAX_FIELDS; i++) {
        uint32_t name_index = stream_unsigned(jvm, &position);
        stream_unsigned(jvm, &position); /* signature */
        uint32_t offset = stream_unsigned(jvm, &position);
        if (field_is_named(jvm, klass, name_index, name))
            return offset;
        stream_unsigned(jvm, &position); /* access flags */
        for (uint32_t flags = stream_unsigned(jvm, &position) & flags_with_a_number; flags;
             flags &= flags - 1)
            stream_unsigned(jvm, &position);
    }
    return 0;
}

static void learn_field(struct heap *heap, uintptr_t klass, enum heap_field field)
{
    const struct jvm *jvm = heap->jvm;
    const char *name = FIELD_NAMES[field].name;
    heap->fields[field].offset = jvm->klass.field_stream != ABSENT
                                     ? offset_in_field_stream(jvm, klass, name)
                                     : offset_in_field_array(jvm, klass, name);
    heap->fields[field].klass = klass;
}

uintptr_t heap_field_address(struct heap *heap, uintptr_t object, enum heap_field field)
{
    const struct jvm *jvm = heap->jvm;
    uintptr_t klass = class_of(jvm, object);
    for (int depth = 0; depth < MAX_CLASS_DEPTH && jvm_is_pointer(klass); depth++) {
        if (!heap->fields[field].klass && class_is_named(jvm, klass, FIELD_NAMES[field].class_name))
            learn_field(heap, klass, field);
        if (klass == heap->fields[field].klass)
            return heap->fields[field].offset ? object + heap->fields[field].offset : 0;
        klass = peek_u64(klass + jvm->klass.super);
    }
    return 0;
}

uintptr_t heap_reference(struct heap *heap, uintptr_t object, enum heap_field field)
{
    const struct jvm *jvm = heap->jvm;
    uintptr_t address = heap_field_address(heap, object, field);
    if (!address)
        return 0;
    if (jvm->compresses_oops)
        return expand(peek_u32(address), jvm->heap.oop_base, jvm->heap.oop_shift);
    return uncolour(jvm, peek_u64(address));
}

uintptr_t heap_root_object(const struct heap *heap, uintptr_t root)
{
    return root ? uncolour(heap->jvm, peek_u64(root)) : 0;
}

uintptr_t heap_member_root(const struct heap *heap, uintptr_t member)
{
    return heap->jvm->version < FIRST_WITH_THREAD_HANDLES ? member : peek_u64(member);
}

uintptr_t heap_thread_object(const struct heap *heap, uintptr_t member)
{
    return heap_root_object(heap, heap_member_root(heap, member));
}

uintptr_t heap_class(const struct heap *heap, uintptr_t object)
{
    return class_of(heap->jvm, object);
}

size_t heap_instance_size(const struct heap *heap, uintptr_t object)
{
    /* The lowest bits of an instance's layout helper are flags. */
    return peek_u32(class_of(heap->jvm, object) + heap->jvm->klass.layout) & ~7U;
}

static size_t append_unit(char *text, size_t length, uint16_t unit)
{
    if (unit < 0x80) {
        text[length++] = (char)unit;
        return length;
    }
    if (unit < 0x800) {
        text[length++] = (char)(0xc0 | unit >> 6);
    } else {
        text[length++] = (char)(0xe0 | unit >> 12);
        text[length++] = (char)(0x80 | (unit >> 6 & 0x3f));
    }
    text[length++] = (char)(0x80 | (unit & 0x3f));
    return length;
}

static bool is_byte_array_class(struct heap *heap, uintptr_t klass)
{
    if (!heap->byte_array_class && class_is_named(heap->jvm, klass, "[B"))
        heap->byte_array_class = klass;
    return klass && klass == heap->byte_array_class;
}

bool heap_string(struct heap *heap, uintptr_t string, char *text, size_t capacity, size_t *length)
{
    enum {
        MAX_UNIT_BYTES = 3,
        HEADER_SIZE_SHIFT = 16
    };
    const struct jvm *jvm = heap->jvm;
    uintptr_t array = heap_reference(heap, string, FIELD_STRING_VALUE);
    uintptr_t klass = class_of(jvm, array);
    bool holds_chars = !is_byte_array_class(heap, klass);
    if (holds_chars && !class_is_named(jvm, klass, "[C"))
        return false;

    size_t length_offset = jvm->has_compact_headers ? 8 : jvm->compresses_classes ? 12 : 16;
    size_t size = (size_t)peek_u32(array + length_offset) * (holds_chars ? 2 : 1);
    uintptr_t data = array + (uint8_t)(peek_u32(klass + jvm->klass.layout) >> HEADER_SIZE_SHIFT);
    bool is_wide = holds_chars || peek_u8(heap_field_address(heap, string, FIELD_STRING_CODER));

    *length = 0;
    for (size_t offset = 0; offset < size; offset += 1 + is_wide) {
        uint16_t unit = is_wide ? peek_u16(data + offset) : peek_u8(data + offset);
        char encoded[MAX_UNIT_BYTES];
        if (*length + append_unit(encoded, 0, unit) > capacity)
            break;
        *length = append_unit(text, *length, unit);
    }
    return true;
}
