#include "agent/java/java.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "agent/agent.h"
#include "agent/java/recompile.h"
#include "agent/lanes.h"
#include "agent/modules.h"
#include "sys/peek.h"

static struct jvm jvm;
static void *library;
static const struct jvm *_Atomic known_jvm;
static _Atomic bool has_noticed;
static bool has_old_code;
static bool has_failed_to_recompile;

const struct jvm *java_jvm(void)
{
    return known_jvm;
}

bool java_has_threads(void)
{
    if (!known_jvm)
        return false;
    if (jvm.thread.next != ABSENT)
        return peek_u64(jvm.thread.first) != 0;
    uintptr_t list = peek_u64(jvm.thread.list);
    return list && peek_u32(list + jvm.thread.list_length) > 0;
}

void *java_symbol(const char *name)
{
    void *symbol = known_jvm ? dlsym(library, name) : NULL;
    dlerror();
    return symbol;
}

void java_find_hidden(struct hidden_symbol *wanted, size_t count)
{
    const size_t known_count = 2;
    struct hidden_symbol symbols[HIDDEN_SYMBOLS_MAX] = {
        {.name = "_ZN19Abstract_VM_Version17_vm_major_versionE", .address = jvm.vm.major_version},
        {.name = "_ZN10PerfMemory9_prologueE", .address = jvm.vm.counters},
    };
    memcpy(symbols + known_count, wanted, count * sizeof(*wanted));
    hidden_symbols_find(symbols, known_count + count, known_count);
    memcpy(wanted, symbols + known_count, count * sizeof(*wanted));
}

static bool is_jvm_library(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, "libjvm.so") == 0;
}

void java_note_limits(void)
{
    agent_enter();
    if (has_noticed && !known_jvm)
        agent_note(WIRE_NOTE_UNKNOWN_JVM);
    if (has_old_code)
        agent_note(has_failed_to_recompile ? WIRE_NOTE_RECOMPILE_FAILED : WIRE_NOTE_OLD_CODE);
    agent_exit();
}

/* Returns whether this call turned on the compilers' full debug information. */
static bool notice(uintptr_t address)
{
    const char *path = has_noticed ? NULL : modules_library_path(address);
    if (!path || !is_jvm_library(path) || atomic_exchange(&has_noticed, true))
        return false;

    /* The handle is never closed, since we keep addresses in the library. */
    int saved_errno = errno;
    library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        modules_note_kept(address);
    bool is_known = library && jvm_read(&jvm, library);
    bool has_enabled = is_known && jvm_enable_debug_information(&jvm);
    known_jvm = is_known ? &jvm : NULL;
    java_note_limits();
    dlerror();
    errno = saved_errno;
    return has_enabled;
}

void java_notice_code(uintptr_t address)
{
    if (has_noticed)
        return;
    notice(address);
    if (!known_jvm || !agent_try_enter())
        return;
    if (agent_is_recording() && agent_records(WIRE_CPU))
        lanes_expect_jvm();
    agent_exit();
}

void java_notice_running(uintptr_t address)
{
    has_old_code |= notice(address);
}

void java_recompile(void *vm)
{
    if (!has_old_code)
        return;
    has_failed_to_recompile = !recompile_all(vm);
    has_old_code = has_failed_to_recompile;
}
