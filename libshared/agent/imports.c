#include "agent/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

#include "agent/agent.h"
#include "sys/system_call.h"

#define PAGE 4096

static const char *const HOOKED[] = {
    "__sysv_signal",
    "bsd_signal",
    "execl",
    "execle",
    "execlp",
    "execv",
    "execve",
    "execveat",
    "execvp",
    "execvpe",
    "fexecve",
    "prctl",
    "pthread_create",
    "pthread_sigmask",
    "sigaction",
    "sigaltstack",
    "sigignore",
    "signal",
    "sigprocmask",
    "sigset",
    "syscall",
    "sysv_signal",
    "thrd_create",
    /* From here on, only while native locks are recorded. */
    "pthread_mutex_lock",
    "pthread_mutex_timedlock",
    "pthread_mutex_clocklock",
    "pthread_rwlock_rdlock",
    "pthread_rwlock_timedrdlock",
    "pthread_rwlock_clockrdlock",
    "pthread_rwlock_wrlock",
    "pthread_rwlock_timedwrlock",
    "pthread_rwlock_clockwrlock",
};
#define LOCK_HOOK_COUNT 9
#define HOOKED_COUNT (sizeof(HOOKED) / sizeof(HOOKED[0]))

struct patch {
    bool is_restoring;
    const char *library; /* the only one to patch, or NULL */
    const char *const *names;
    bool leads_to_us;         /* afterwards, some slot does */
    void *ours[HOOKED_COUNT]; /* NULL for a function that is left alone */
    void *libc[HOOKED_COUNT];
};

/* One of the loaded objects, by its position in the dynamic linker's list. */
struct object {
    size_t position;
    size_t seen;
    uintptr_t bias;
    uintptr_t read_only_start;
    uintptr_t read_only_end;
    char name[PAGE];
};

static int copy_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct object *object = argument;
    if (object->seen++ < object->position)
        return 0;
    object->bias = info->dlpi_addr;
    object->read_only_start = object->read_only_end = 0;
    *(char *)mempcpy(object->name, info->dlpi_name, strnlen(info->dlpi_name, PAGE - 1)) = '\0';
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_GNU_RELRO) {
            object->read_only_start = (object->bias + segment->p_vaddr) & -PAGE;
            object->read_only_end = (object->bias + segment->p_vaddr + segment->p_memsz) & -PAGE;
        }
    }
    return 1;
}

static void write_slot(const struct object *object, void **slot, void *function)
{
    uintptr_t page = (uintptr_t)slot & -PAGE;
    bool is_read_only = page >= object->read_only_start && page < object->read_only_end;
    if (is_read_only && system_call(SYS_mprotect, (long)page, PAGE, PROT_READ | PROT_WRITE, 0) != 0)
        return;
    __atomic_store_n(slot, function, __ATOMIC_RELEASE);
    if (is_read_only)
        system_call(SYS_mprotect, (long)page, PAGE, PROT_READ, 0);
}

static uintptr_t dynamic_value(const struct link_map *link, int64_t tag)
{
    for (const Elf64_Dyn *entry = link->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The dynamic linker has added the bias to these, unless the section is read-only. */
static const void *dynamic_address(const struct link_map *link, int64_t tag)
{
    uintptr_t value = dynamic_value(link, tag);
    return (const void *)(value && value < link->l_addr ? link->l_addr + value : value);
}

/* A slot that has not been used yet leads back into its own object. Any other is someone's hook. */
static bool is_untouched(void *const *slot, const void *original)
{
    Dl_info holder, target;
    return *slot == original || (dladdr(slot, &holder) && dladdr(*slot, &target) &&
                                 holder.dli_fbase == target.dli_fbase);
}

static void patch_table(struct patch *patch, const struct object *object,
                        const struct link_map *link, int64_t table_tag, int64_t size_tag)
{
    const Elf64_Sym *symbols = dynamic_address(link, DT_SYMTAB);
    const char *names = dynamic_address(link, DT_STRTAB);
    const Elf64_Rela *table = dynamic_address(link, table_tag);
    size_t count = table && symbols && names ? dynamic_value(link, size_tag) / sizeof(*table) : 0;
    /* The many relocations that need no symbol come first, and need not be paged in. */
    size_t first = table_tag == DT_RELA ? dynamic_value(link, DT_RELACOUNT) : 0;

    for (size_t i = first; i < count; i++) {
        uint32_t type = ELF64_R_TYPE(table[i].r_info);
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            symbol->st_shndx != SHN_UNDEF)
            continue;
        void **slot = (void **)(link->l_addr + table[i].r_offset);
        for (size_t hook = 0; hook < HOOKED_COUNT; hook++) {
            if (!patch->ours[hook] || strcmp(names + symbol->st_name, patch->names[hook]) != 0)
                continue;
            if (patch->is_restoring ? *slot == patch->ours[hook]
                                    : is_untouched(slot, patch->libc[hook]))
                write_slot(object, slot,
                           patch->is_restoring ? patch->libc[hook] : patch->ours[hook]);
            patch->leads_to_us |= *slot == patch->ours[hook];
        }
    }
}

/* Opening it waits for a load that is under way, and keeps it from being unloaded. */
static void patch_object(struct patch *patch, const struct object *object, const void *own_handle)
{
    if (patch->library && strcmp(basename(object->name), patch->library) != 0)
        return;
    void *handle = dlopen(object->name[0] ? object->name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return;
    struct link_map *link;
    if (handle != own_handle && dlinfo(handle, RTLD_DI_LINKMAP, &link) == 0 &&
        link->l_addr == object->bias) {
        patch_table(patch, object, link, DT_JMPREL, DT_PLTRELSZ);
        patch_table(patch, object, link, DT_RELA, DT_RELASZ);
    }
    dlclose(handle);
}

static void patch_objects(struct patch *patch, const void *own_handle)
{
    for (struct object object = {0}; dl_iterate_phdr(copy_object, &object);
         object.position++, object.seen = 0)
        patch_object(patch, &object, own_handle);
}

static void patch_all(bool is_restoring)
{
    Dl_info self;
    void *own_handle =
        dladdr(patch_all, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!own_handle)
        return;

    /* A function that another library stands in front of, such as libjsig, stays that library's. */
    void *program = dlopen(NULL, RTLD_LAZY);
    struct patch patch = {.is_restoring = is_restoring, .names = HOOKED};
    size_t count = HOOKED_COUNT - (agent_records(WIRE_NATIVELOCK) ? 0 : LOCK_HOOK_COUNT);
    for (size_t hook = 0; hook < count; hook++) {
        patch.libc[hook] = dlsym(RTLD_NEXT, HOOKED[hook]);
        if (patch.libc[hook] && patch.libc[hook] == dlsym(program, HOOKED[hook]))
            patch.ours[hook] = dlsym(own_handle, HOOKED[hook]);
    }

    patch_objects(&patch, own_handle);
    dlclose(program);
    dlclose(own_handle);
    dlerror();
}

void imports_redirect(void)
{
    patch_all(false);
}

void imports_restore(void)
{
    patch_all(true);
}

static bool patch_one(const struct import *import, bool is_restoring)
{
    struct patch patch = {
        .is_restoring = is_restoring,
        .library = import->library,
        .names = &import->name,
        .ours = {import->hook},
        .libc = {import->original},
    };
    patch_objects(&patch, NULL);
    dlerror();
    return patch.leads_to_us;
}

bool imports_redirect_one(const struct import *import)
{
    return patch_one(import, false);
}

void imports_restore_one(const struct import *import)
{
    patch_one(import, true);
}
