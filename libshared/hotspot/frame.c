#include "hotspot/frame.h"

#include "sys/mix.h"
#include "sys/peek.h"

struct registers frame_registers(struct frame frame)
{
    struct registers registers = {0};
    registers_set(&registers, REGISTER_PC, frame.pc);
    registers_set(&registers, REGISTER_SP, frame.sp);
    registers_set(&registers, REGISTER_FP, frame.fp);
    return registers;
}

struct frame frame_sized_caller(struct frame frame, uint32_t size)
{
    uintptr_t sp = frame.sp + size;
    return (struct frame){
        .pc = frame_read_return_address(sp - WORD), .sp = sp, .fp = peek_u64(sp - 2 * WORD)};
}

bool frame_push_interpreted(struct java_walker *walker, uintptr_t fp)
{
    const struct jvm *jvm = walker->jvm;
    uintptr_t method = peek_u64(fp + FRAME_METHOD);
    uintptr_t bytecode = peek_u64(fp + frame_bytecode_slot(jvm));
    trail_add(&walker->trail, (uintptr_t)interpreted_slot(&walker->interpreted, method, bytecode));
    uint64_t frame = interpreted_frame(&walker->interpreted, jvm, walker->writer, method, bytecode);
    return frame && wire_push(walker->writer, frame);
}

/* Many routines share one blob; the JVM exports the entries of the important ones. */
static uintptr_t stub_name(const struct jvm *jvm, uintptr_t blob, uintptr_t entry)
{
    if (entry && blob_name_contains(jvm, blob, "StubRoutines")) {
        for (size_t i = 0; i < jvm->named_stub_count; i++) {
            if (peek_u64(jvm->named_stubs[i].variable) == entry)
                return (uintptr_t)jvm->named_stubs[i].name;
        }
    }
    return peek_u64(blob + jvm->blob.name);
}

bool frame_push_name(struct wire_writer *writer, const char *name, size_t length)
{
    uint64_t key = mix_bytes(WIRE_RECORD_STUB, name, length);
    uint16_t id;
    if (!wire_find(writer, key, &id)) {
        struct wire_string strings[WIRE_DEFINITION_STRINGS] = {{(uintptr_t)name, length}};
        wire_define(writer, key, WIRE_RECORD_STUB, 0, strings);
    }
    return wire_push(writer, wire_frame(WIRE_FRAME_STUB, id, 0));
}

bool frame_push_stub(struct java_walker *walker, uintptr_t blob, uintptr_t entry)
{
    char name[BLOB_NAME_CAPACITY];
    size_t length = peek_string(name, sizeof(name), stub_name(walker->jvm, blob, entry));
    return frame_push_name(walker->writer, name, length);
}

const struct site *frame_return_site(struct java_walker *walker, struct frame frame)
{
    const struct site *site =
        site_find(&walker->sites, &walker->code, walker->writer, frame.pc, SITE_RETURN);
    if (!site || !site->is_deopt_handler)
        return site;

    uintptr_t nmethod = site->nmethod;
    uintptr_t original_pc =
        peek_u64(frame.sp + peek_i32(nmethod + walker->jvm->nmethod.original_pc));
    site = site_find(&walker->sites, &walker->code, walker->writer, original_pc, SITE_RETURN);
    return site && site->nmethod == nmethod ? site : NULL;
}
