#include "hotspot/thread.h"

#include <pthread.h>
#include <string.h>

#include "hotspot/thread_list.h"
#include "sys/peek.h"

#define KEYS_TO_TRY 128
#define EAGER_LOOKUPS 8
#define LOOKUPS_BETWEEN_SEARCHES 64
#define NO_KEY (-1)
#define UNNAMED_VIRTUAL_THREAD "virtual thread"

/* HotSpot keeps the current Thread under a pthread key, but does not export which. */
static _Atomic int thread_key = NO_KEY;

_Atomic bool jvm_threads_tell_virtual_ids;

static uintptr_t current_thread(const struct jvm *jvm, uintptr_t sp)
{
    for (int key = 0; thread_key == NO_KEY && key < KEYS_TO_TRY; key++) {
        if (thread_owns_stack(jvm, (uintptr_t)pthread_getspecific(key), sp))
            thread_key = key;
    }
    return thread_key == NO_KEY ? 0 : (uintptr_t)pthread_getspecific(thread_key);
}

/* Returns the JavaThread that is `wanted`, or if that is 0 the one whose stack holds `sp`; or 0. */
static uintptr_t find_listed(const struct jvm *jvm, uintptr_t wanted, uintptr_t sp)
{
    struct thread_list list = thread_list_begin(jvm);
    for (uintptr_t listed; (listed = thread_list_next(&list));) {
        if (wanted ? listed == wanted : thread_owns_stack(jvm, listed, sp))
            return listed;
    }
    return 0;
}

static uint64_t read_id(struct heap *heap, uintptr_t member)
{
    uintptr_t id = heap_field_address(heap, heap_thread_object(heap, member), FIELD_THREAD_ID);
    return id ? peek_u64(id) : 0;
}

static void take_virtual_id(struct jvm_thread *thread, struct heap *heap)
{
    const struct jvm *jvm = heap->jvm;
    if (!jvm_threads_tell_virtual_ids || jvm->thread.virtual_thread == ABSENT)
        return;
    uint64_t id = read_id(heap, thread->address + jvm->thread.virtual_thread);
    thread->has_virtual_id = id && id != read_id(heap, thread->address + jvm->thread.object);
    if (thread->has_virtual_id)
        thread->java_id = id;
}

static void read_java_name(struct jvm_thread *thread, struct heap *heap)
{
    const struct jvm *jvm = heap->jvm;
    intptr_t member = thread->is_named_as_virtual ? jvm->thread.virtual_thread : jvm->thread.object;
    uintptr_t root = heap_member_root(heap, thread->address + member);
    uintptr_t object = heap_root_object(heap, root);
    uintptr_t id = heap_field_address(heap, object, FIELD_THREAD_ID);
    uintptr_t name = id ? heap_reference(heap, object, FIELD_THREAD_NAME) : 0;
    if (!id || !heap_string(heap, name, thread->name, sizeof(thread->name), &thread->name_length))
        return;
    const uintptr_t way[] = {thread->address + member, root, object, id, name};
    memcpy(thread->way_to_name, way, sizeof(thread->way_to_name));
    thread->java_id = peek_u64(id);
    /* There may be millions with no name, and to tell them apart would cost a record for each. */
    if (thread->is_named_as_virtual && thread->name_length == 0) {
        thread->name_length = stpcpy(thread->name, UNNAMED_VIRTUAL_THREAD) - thread->name;
        thread->java_id = 0;
    }
    take_virtual_id(thread, heap);
}

/* JDK 8 gives the kernel no names. Not every other thread is a NamedThread, so check the text. */
static void read_internal_name(struct jvm_thread *thread, const struct jvm *jvm)
{
    const size_t shortest_name = 4;
    uintptr_t name = peek_u64(thread->address + jvm->thread.name);
    if (jvm->version != 8 || !jvm_is_pointer(name))
        return;
    size_t length = peek_string(thread->name, sizeof(thread->name), name);
    for (size_t i = 0; i < length; i++) {
        if (thread->name[i] < ' ' || thread->name[i] > '~')
            length = 0;
    }
    thread->name_length = length >= shortest_name ? length : 0;
}

/* Only the list leads to another's Thread. A native thread can join it at any time. */
static void refresh_another(struct jvm_thread *thread, struct heap *heap, uintptr_t sp)
{
    if (thread->address && !thread_owns_stack(heap->jvm, thread->address, sp))
        thread->address = thread->lookups = 0;
    thread->lookups++;
    if (!thread->address &&
        (thread->lookups <= EAGER_LOOKUPS || thread->lookups % LOOKUPS_BETWEEN_SEARCHES == 0))
        thread->address = find_listed(heap->jvm, 0, sp);
    thread->is_java = thread->address != 0;
    if (thread->is_java)
        read_java_name(thread, heap);
}

void jvm_thread_refresh(struct jvm_thread *thread, struct heap *heap, uintptr_t sp)
{
    if (thread->is_another) {
        refresh_another(thread, heap, sp);
        return;
    }
    const struct jvm *jvm = heap->jvm;
    uintptr_t address = current_thread(jvm, sp);
    if (address != thread->address) {
        thread->address = address;
        thread->is_java = false;
        thread->lookups = 0;
    }
    if (!address)
        return;

    /* A thread joins the list a little after it starts; a collector's thread never does. */
    thread->lookups++;
    if (!thread->is_java && __builtin_popcount(thread->lookups) == 1) {
        thread->is_java = find_listed(jvm, address, 0);
        if (!thread->is_java)
            read_internal_name(thread, jvm);
    }
    if (thread->is_java)
        read_java_name(thread, heap);
}

void jvm_thread_refresh_by_tid(struct jvm_thread *thread, struct heap *heap, int tid)
{
    struct thread_list list = thread_list_begin(heap->jvm);
    while (thread_tid(heap->jvm, thread->address) != tid) {
        thread->address = thread_list_next(&list);
        if (!thread->address)
            break;
    }
    thread->is_java = thread->address != 0;
    if (thread->is_java)
        read_java_name(thread, heap);
}
