#include "hotspot/thread_list.h"

#include "sys/peek.h"

#define MAX_THREADS (1 << 20)
#define MAX_STACK_SIZE (1ULL << 36)

struct thread_list thread_list_begin(const struct jvm *jvm)
{
    if (jvm->thread.next != ABSENT)
        return (struct thread_list){jvm, peek_u64(jvm->thread.first), MAX_THREADS};
    uintptr_t list = peek_u64(jvm->thread.list);
    uint32_t length = list ? peek_u32(list + jvm->thread.list_length) : 0;
    if (length == 0 || length > MAX_THREADS)
        return (struct thread_list){jvm, 0, 0};
    return (struct thread_list){jvm, peek_u64(list + jvm->thread.list_threads), length};
}

uintptr_t thread_list_next(struct thread_list *list)
{
    if (list->remaining == 0 || !jvm_is_pointer(list->position))
        return 0;
    list->remaining--;
    if (list->jvm->thread.next == ABSENT)
        return peek_u64(list->position + list->remaining * sizeof(uintptr_t));
    uintptr_t thread = list->position;
    list->position = peek_u64(thread + list->jvm->thread.next);
    return thread;
}

bool thread_owns_stack(const struct jvm *jvm, uintptr_t thread, uintptr_t address)
{
    if (!jvm_is_pointer(thread))
        return false;
    uintptr_t base = peek_u64(thread + jvm->thread.stack_base);
    uintptr_t size = peek_u64(thread + jvm->thread.stack_size);
    return size < MAX_STACK_SIZE && address < base && base - address <= size;
}

int thread_tid(const struct jvm *jvm, uintptr_t thread)
{
    if (!jvm_is_pointer(thread) || jvm->lock.os_thread == ABSENT || jvm->lock.tid == ABSENT)
        return 0;
    uintptr_t os_thread = peek_u64(thread + jvm->lock.os_thread);
    int tid = jvm_is_pointer(os_thread) ? peek_i32(os_thread + jvm->lock.tid) : 0;
    return tid > 0 ? tid : 0;
}
