#include "hotspot/monitor.h"

#include "hotspot/method.h"
#include "hotspot/thread_list.h"
#include "sys/mix.h"
#include "sys/peek.h"

/* A contender inflated the lock, and its holder has yet to notice. */
#define ANONYMOUS_OWNER 1
#define DEFLATER_ID 2
#define DEFLATER_POINTER UINTPTR_MAX
#define MAX_LOCK_STACK_DEPTH 64
#define REMEMBERED_OWNERS 256
#define MAX_CLASS_DEPTH 16
#define MAX_CLASS_NAME 2048
#define MAX_QUEUE_LENGTH 4096
#define STATUS_BLOCKED_ON_MONITOR 0x400

/* The bases of synchronizers that are locks even while they have no exclusive owner. */
static const struct lock_class {
    const char *name;
    bool may_be_held_then;
} LOCK_CLASSES[] = {
    {"java/util/concurrent/locks/ReentrantLock$Sync", false},
    {"java/util/concurrent/locks/ReentrantReadWriteLock$Sync", true},
    {"java/util/concurrent/locks/StampedLock", true},
    {"java/util/concurrent/Semaphore$Sync", true},
};

/* The queues of threads behind a lock, whose fields differ between classes and releases. */
static const struct queue_fields {
    enum heap_field of_condition, tail, previous, thread;
} QUEUES[] = {
    {FIELD_CONDITION_QUEUE, FIELD_QUEUE_TAIL, FIELD_NODE_PREVIOUS, FIELD_NODE_WAITER},
    {FIELD_CONDITION_QUEUE, FIELD_QUEUE_TAIL, FIELD_NODE_PREVIOUS, FIELD_NODE_THREAD},
    {FIELD_LONG_CONDITION_QUEUE, FIELD_LONG_QUEUE_TAIL, FIELD_LONG_NODE_PREVIOUS,
     FIELD_LONG_NODE_WAITER},
};

uintptr_t monitor_pending(const struct jvm *jvm, uintptr_t thread)
{
    intptr_t member = jvm->thread.pending_monitor;
    return member == ABSENT ? 0 : peek_u64(thread + member);
}

uintptr_t monitor_object(const struct heap *heap, uintptr_t monitor)
{
    intptr_t member = heap->jvm->lock.object;
    return member == ABSENT ? 0 : heap_root_object(heap, heap_member_root(heap, monitor + member));
}

static bool is_on_lock_stack(const struct jvm *jvm, uintptr_t thread, uintptr_t object)
{
    uintptr_t stack = thread + jvm->lock.lock_stack;
    uintptr_t top = thread + peek_u32(stack + jvm->lock.lock_stack_top);
    uintptr_t entry = stack + jvm->lock.lock_stack_base;
    for (int depth = 0; entry < top && depth < MAX_LOCK_STACK_DEPTH; depth++) {
        if (peek_u64(entry) == object)
            return true;
        entry += sizeof(uintptr_t);
    }
    return false;
}

/* An owner is a Java thread id since JDK 24, and before that a JavaThread. */
static bool is_named_by(const struct jvm *jvm, uintptr_t thread, uintptr_t owner)
{
    return (jvm->lock.owner_id == ABSENT ? thread : peek_u64(thread + jvm->lock.owner_id)) == owner;
}

static uintptr_t find_thread(const struct jvm *jvm, uintptr_t key,
                             bool (*matches)(const struct jvm *, uintptr_t thread, uintptr_t key))
{
    struct thread_list list = thread_list_begin(jvm);
    uintptr_t thread = key ? thread_list_next(&list) : 0;
    while (thread && !matches(jvm, thread, key))
        thread = thread_list_next(&list);
    return thread;
}

/* Remembering spares a search through thousands of threads. */
static uintptr_t find_named(const struct jvm *jvm, uintptr_t owner)
{
    static _Atomic uintptr_t remembered[REMEMBERED_OWNERS];
    _Atomic uintptr_t *slot = &remembered[mix_word(0, owner) % REMEMBERED_OWNERS];
    uintptr_t thread = *slot;
    if (thread && is_named_by(jvm, thread, owner))
        return thread;
    thread = find_thread(jvm, owner, is_named_by);
    if (thread)
        *slot = thread;
    return thread;
}

static uintptr_t find_anonymous(const struct heap *heap, uintptr_t monitor)
{
    const struct jvm *jvm = heap->jvm;
    uintptr_t locker =
        jvm->lock.stack_locker == ABSENT ? 0 : peek_u64(monitor + jvm->lock.stack_locker);
    if (locker || jvm->lock.lock_stack == ABSENT)
        return find_thread(jvm, locker, thread_owns_stack);
    return find_thread(jvm, monitor_object(heap, monitor), is_on_lock_stack);
}

static int holder_of(const struct jvm *jvm, uintptr_t thread)
{
    int tid = thread_tid(jvm, thread);
    return tid ? tid : MONITOR_HOLDER_UNNAMED;
}

int monitor_holder(const struct heap *heap, uintptr_t monitor)
{
    const struct jvm *jvm = heap->jvm;
    uintptr_t owner = jvm->lock.owner == ABSENT ? 0 : peek_u64(monitor + jvm->lock.owner);
    if (owner == 0 || owner == DEFLATER_ID || owner == DEFLATER_POINTER)
        return 0;
    uintptr_t thread =
        owner == ANONYMOUS_OWNER ? find_anonymous(heap, monitor) : find_named(jvm, owner);
    /* Older releases name such a holder by the lock's record on its stack. */
    if (!thread && jvm->lock.owner_id == ABSENT && jvm_is_pointer(owner))
        thread = find_thread(jvm, owner, thread_owns_stack);
    return holder_of(jvm, thread);
}

uintptr_t monitor_thread_root(const struct heap *heap, uintptr_t thread)
{
    intptr_t member = heap->jvm->thread.virtual_thread;
    return heap_member_root(heap, thread + (member == ABSENT ? heap->jvm->thread.object : member));
}

static struct wire_string name_of(const struct jvm *jvm, uintptr_t klass)
{
    uintptr_t symbol = jvm_is_pointer(klass) ? peek_u64(klass + jvm->klass.name) : 0;
    struct wire_string name = symbol_text(jvm, jvm_is_pointer(symbol) ? symbol : 0);
    return name.length <= MAX_CLASS_NAME ? name : (struct wire_string){0};
}

struct wire_string monitor_class_name(const struct heap *heap, uintptr_t object)
{
    return name_of(heap->jvm, heap_class(heap, object));
}

static const struct lock_class *find_lock_class(const struct heap *heap, uintptr_t object)
{
    uintptr_t klass = heap_class(heap, object);
    for (int depth = 0; depth < MAX_CLASS_DEPTH && jvm_is_pointer(klass); depth++) {
        for (size_t i = 0; i < sizeof(LOCK_CLASSES) / sizeof(LOCK_CLASSES[0]); i++) {
            if (class_is_named(heap->jvm, klass, LOCK_CLASSES[i].name))
                return &LOCK_CLASSES[i];
        }
        klass = peek_u64(klass + heap->jvm->klass.super);
    }
    return NULL;
}

uintptr_t monitor_parked_on(struct heap *heap, uintptr_t thread_root)
{
    uintptr_t thread = heap_root_object(heap, thread_root);
    uintptr_t blocker = heap_reference(heap, thread, FIELD_THREAD_BLOCKER);
    /* An owner also marks the locks that a program builds for itself. */
    bool is_lock =
        heap_reference(heap, blocker, FIELD_SYNCHRONIZER_OWNER) || find_lock_class(heap, blocker);
    return is_lock ? blocker : 0;
}

int monitor_synchronizer_holder(struct heap *heap, uintptr_t synchronizer)
{
    uintptr_t owner = heap_reference(heap, synchronizer, FIELD_SYNCHRONIZER_OWNER);
    if (!owner) {
        const struct lock_class *known = find_lock_class(heap, synchronizer);
        return known && known->may_be_held_then ? MONITOR_HOLDER_UNNAMED : 0;
    }
    bool may_be_virtual = heap->jvm->thread.virtual_thread != ABSENT;
    uintptr_t carrier =
        may_be_virtual ? heap_reference(heap, owner, FIELD_VIRTUAL_THREAD_CARRIER) : 0;
    uintptr_t address = heap_field_address(heap, carrier ? carrier : owner, FIELD_THREAD_ADDRESS);
    return address ? holder_of(heap->jvm, peek_u64(address)) : 0;
}

uintptr_t monitor_notified_on(struct heap *heap, uintptr_t thread)
{
    const struct jvm *jvm = heap->jvm;
    uintptr_t monitor = jvm->lock.waited_on == ABSENT ? 0 : peek_u64(thread + jvm->lock.waited_on);
    if (!monitor || monitor_pending(jvm, thread))
        return 0;
    uintptr_t object = heap_thread_object(heap, thread + jvm->thread.object);
    uintptr_t holder = heap_reference(heap, object, FIELD_THREAD_HOLDER);
    uintptr_t status = holder ? heap_field_address(heap, holder, FIELD_HOLDER_STATUS)
                              : heap_field_address(heap, object, FIELD_THREAD_STATUS);
    return status && peek_u32(status) & STATUS_BLOCKED_ON_MONITOR ? monitor : 0;
}

static bool is_queued(struct heap *heap, const struct queue_fields *fields, uintptr_t synchronizer,
                      uintptr_t thread)
{
    uintptr_t node = heap_reference(heap, synchronizer, fields->tail);
    for (int length = 0; node && length < MAX_QUEUE_LENGTH; length++) {
        if (heap_reference(heap, node, fields->thread) == thread)
            return true;
        node = heap_reference(heap, node, fields->previous);
    }
    return false;
}

uintptr_t monitor_signalled_on(struct heap *heap, uintptr_t thread_root)
{
    uintptr_t thread = heap_root_object(heap, thread_root);
    uintptr_t condition = heap_reference(heap, thread, FIELD_THREAD_BLOCKER);
    for (size_t i = 0; condition && i < sizeof(QUEUES) / sizeof(QUEUES[0]); i++) {
        uintptr_t synchronizer = heap_reference(heap, condition, QUEUES[i].of_condition);
        if (synchronizer && !heap_reference(heap, synchronizer, FIELD_SYNCHRONIZER_OWNER))
            break;
        if (is_queued(heap, &QUEUES[i], synchronizer, thread))
            return synchronizer;
    }
    return 0;
}
