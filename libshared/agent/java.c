#include "agent/java.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "agent/agent.h"
#include "agent/modules.h"

static struct jvm jvm;
static const struct jvm *_Atomic known_jvm;
static _Atomic bool has_noticed;

const struct jvm *java_jvm(void)
{
    return known_jvm;
}

static bool is_jvm_library(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, "libjvm.so") == 0;
}

void java_notice_code(uintptr_t address)
{
    const char *path = has_noticed || !agent_is_recording() ? NULL : modules_library_path(address);
    if (!path || !is_jvm_library(path) || atomic_exchange(&has_noticed, true))
        return;

    /* The handle is never closed, since we keep addresses in the library. */
    int saved_errno = errno;
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (library && jvm_read(&jvm, library)) {
        jvm_enable_debug_information(&jvm);
        known_jvm = &jvm;
    } else {
        agent_note(WIRE_NOTE_UNKNOWN_JVM);
    }
    dlerror();
    errno = saved_errno;
}
