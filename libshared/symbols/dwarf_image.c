#include "symbols/dwarf_image.h"

#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "symbols/cache.h"
#include "symbols/locate.h"
#include "symbols/shortage.h"

#define HUGE_PAGE_SIZE (2 << 20)
#define CACHE_KIND "dwarf"
#define SMALLEST_CACHED (512 << 10)
#define LARGEST_CACHED (32 << 20)

static const char *const WANTED_SECTIONS[] = {
    ".debug_info",     ".debug_abbrev",      ".debug_aranges", ".debug_line",   ".debug_line_str",
    ".debug_rnglists", ".debug_str_offsets", ".debug_str",     ".debug_ranges", ".debug_addr",
};
#define WANTED_COUNT ARRAY_LENGTH(WANTED_SECTIONS)
#define INFO_PLACE 0
#define ARANGES_PLACE 2

/* The start of the image. Its first section is ELF's empty one, and its second holds the names. */
struct image_head {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2 + WANTED_COUNT];
    char names[1 + WANTED_COUNT][24];
};

static void start_head(const struct elf_file *file, struct image_head *head)
{
    *head = (struct image_head){
        .header = {.e_type = ET_DYN, .e_machine = file->header.e_machine, .e_version = EV_CURRENT},
    };
    memcpy(head->header.e_ident, file->header.e_ident, EI_NIDENT);
    head->header.e_ident[EI_CLASS] = ELFCLASS64;
    head->header.e_ehsize = sizeof(Elf64_Ehdr);
    head->header.e_shoff = offsetof(struct image_head, sections);
    head->header.e_shentsize = sizeof(Elf64_Shdr);
    head->header.e_shnum = ARRAY_LENGTH(head->sections);
    head->header.e_shstrndx = 1;
    head->sections[1] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB,
        .sh_offset = offsetof(struct image_head, names),
        .sh_size = sizeof(head->names),
    };
}

/* Returns the size of the image. A zero byte follows each section, to end a string left open. */
static size_t lay_out(struct elf_file *file, struct image_head *head, struct elf_section *sources)
{
    size_t size = sizeof(*head);
    for (size_t i = 0; i < WANTED_COUNT; i++) {
        if (!elf_file_find_section(file, WANTED_SECTIONS[i], &sources[i]))
            continue;
        memcpy(head->names[1 + i], WANTED_SECTIONS[i], strlen(WANTED_SECTIONS[i]) + 1);
        head->sections[2 + i] = (Elf64_Shdr){
            .sh_name = (1 + i) * sizeof(head->names[0]),
            .sh_type = SHT_PROGBITS,
            .sh_offset = size,
            .sh_size = elf_section_size(file, &sources[i]),
            .sh_addralign = 1,
        };
        size += head->sections[2 + i].sh_size + 1;
    }
    return size;
}

/*
 * The C library is in every profile, and inflating its DWARF would be most of the cost of a short
 * one. Only the system's own files are kept, since any other may lie about its build-id.
 */
static bool is_worth_caching(const struct elf_file *file, size_t size)
{
    return size > file->size && size > SMALLEST_CACHED && size < LARGEST_CACHED &&
           text_starts_with(text_of(file->path), SYSTEM_DEBUG_FOLDER "/.build-id/") &&
           !strstr(file->path, "..");
}

static char *map_cached(const struct elf_file *file, const struct image_head *head, size_t size)
{
    size_t found_size;
    char *bytes = cache_map(file->build_id, CACHE_KIND, &found_size);
    if (!bytes || (found_size == size && memcmp(bytes, (const char *)head, sizeof(*head)) == 0))
        return bytes;
    munmap(bytes, found_size);
    return NULL;
}

static char *read_sections(const struct elf_file *file, struct image_head *head,
                           const struct elf_section *sources, size_t size)
{
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    if (size > HUGE_PAGE_SIZE)
        madvise(bytes, size, MADV_HUGEPAGE);
    for (size_t i = 0; i < WANTED_COUNT; i++) {
        Elf64_Shdr *section = &head->sections[2 + i];
        if (section->sh_size > 0 &&
            !elf_section_read(file, &sources[i], bytes + section->sh_offset, section->sh_size))
            section->sh_size = 0;
    }
    memcpy(bytes, head, sizeof(*head));
    if (is_worth_caching(file, size))
        cache_store(file->build_id, CACHE_KIND, (struct text){bytes, size});
    return bytes;
}

__attribute__((noreturn)) static void give_up(void)
{
    memory_require(NULL);
    abort();
}

static struct dwarf_view open_view(const struct dwarf_image *image)
{
    struct dwarf_view view = {.elf = image->bytes ? elf_memory(image->bytes, image->size) : NULL};
    view.dwarf = view.elf ? dwarf_begin_elf(view.elf, DWARF_C_READ, NULL) : NULL;
    if (view.dwarf)
        dwarf_new_oom_handler(view.dwarf, give_up);
    else
        shortage_check();
    return view;
}

void dwarf_view_release(struct dwarf_view *view)
{
    dwarf_end(view->dwarf);
    elf_end(view->elf);
    *view = (struct dwarf_view){0};
}

struct dwarf_image dwarf_image_load(struct elf_file *file)
{
    struct dwarf_image image = {0};
    if (!file || file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return image;
    struct image_head head;
    struct elf_section sources[WANTED_COUNT];
    start_head(file, &head);
    image.size = lay_out(file, &head, sources);
    if (is_worth_caching(file, image.size))
        image.bytes = map_cached(file, &head, image.size);
    if (!image.bytes && image.size <= DWARF_MAX_SIZE)
        image.bytes = read_sections(file, &head, sources, image.size);
    image.whole = open_view(&image);
    return image;
}

void dwarf_image_release(struct dwarf_image *image)
{
    dwarf_view_release(&image->whole);
    if (image->bytes)
        munmap(image->bytes, image->size);
    *image = (struct dwarf_image){0};
}

static Elf64_Shdr *section_at(const struct dwarf_image *image, size_t place)
{
    return &((struct image_head *)image->bytes)->sections[2 + place];
}

struct text dwarf_image_address_table(const struct dwarf_image *image)
{
    const Elf64_Shdr *section = section_at(image, ARANGES_PLACE);
    return (struct text){image->bytes + section->sh_offset, section->sh_size};
}

/* libdw takes the places of the sections as it begins, so the header need not stay narrowed. */
struct dwarf_view dwarf_image_view_unit(struct dwarf_image *image, uint64_t start, uint64_t end)
{
    Elf64_Shdr *section = section_at(image, INFO_PLACE);
    const Elf64_Shdr whole = *section;
    if (start >= end || end > whole.sh_size)
        return (struct dwarf_view){0};
    section->sh_offset += start;
    section->sh_size = end - start;
    struct dwarf_view view = open_view(image);
    *section = whole;
    return view;
}
