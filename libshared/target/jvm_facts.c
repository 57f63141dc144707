#include "target/jvm_facts.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "target/procfs.h"
#include "target/root.h"

/* HotSpot allows the file 2 MiB. It is 32 KiB by default. */
#define MAX_COUNTERS_SIZE (2 << 20)
#define COUNTERS_MAGIC "\xca\xfe\xc0\xc0"
#define FIRST_ENTRY_FIELD 24

struct counter_entry {
    uint32_t size;
    uint32_t name_offset;
    uint32_t element_count;
    uint8_t description[4];
    uint32_t value_offset;
};

static const char *const OPTIONS_WITH_VALUE[] = {
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-reads",
    "--add-exports",
    "--add-opens",
    "--patch-module",
    "--enable-native-access",
    "--source",
};

/* The JVM maps the file, so its mappings give the path whatever its user is called in there. */
static void read_counters(const struct target *target, struct buffer *counters)
{
    AUTO_BUFFER buffer = {0};
    struct text maps = procfs_read(target->pid, "maps", &buffer);
    AUTO_FREE char *ending = memory_format("/%d", target->inner_pid);
    for (struct procfs_mapping mapping; procfs_take_mapping(&maps, &mapping);) {
        const char *folder = memmem(mapping.path.data, mapping.path.length, "/hsperfdata_", 12);
        size_t size = mapping.end - mapping.start;
        if (!folder || !text_ends_with(mapping.path, ending) || size > MAX_COUNTERS_SIZE)
            continue;
        AUTO_FREE char *path =
            memory_format("/tmp%.*s", (int)(text_end(mapping.path) - folder), folder);
        AUTO_ROOT root;
        root_open(target->pid, &root);
        int file = root_read(&root, path);
        if (file < 0)
            return;
        ssize_t length = read(file, buffer_reserve(counters, size), size);
        counters->length = length > 0 ? length : 0;
        close(file);
        return;
    }
}

static struct text after_offset(struct text text, size_t offset)
{
    return text_after(text, offset < text.length ? offset : text.length);
}

/* Returns the value's bytes, or empty text. */
static struct text find_counter(struct text counters, const char *wanted)
{
    if (!text_starts_with(counters, COUNTERS_MAGIC))
        return text_of("");
    struct cursor header = cursor_over(counters.data, counters.length);
    cursor_take(&header, FIRST_ENTRY_FIELD);
    struct text rest = after_offset(counters, cursor_u32(&header));
    for (struct counter_entry entry; rest.length >= sizeof(entry);) {
        memcpy(&entry, rest.data, sizeof(entry));
        if (entry.size == 0 || entry.size > rest.length)
            break;
        struct text whole = {rest.data, entry.size};
        struct text name = after_offset(whole, entry.name_offset);
        if (text_equals(text_split(&name, '\0'), wanted))
            return after_offset(whole, entry.value_offset);
        rest = text_after(rest, entry.size);
    }
    return text_of("");
}

static struct text find_string(struct text counters, const char *wanted)
{
    struct text value = find_counter(counters, wanted);
    return text_split(&value, '\0');
}

static void note_option(struct jvm_facts *facts, struct text option)
{
    if (text_starts_with(option, "-J"))
        option = text_after(option, 2);
    if (text_starts_with(option, "-XX:") && text_ends_with(option, "DisableAttachMechanism"))
        facts->forbids_attach = text_starts_with(option, "-XX:+");
    if (text_equals(option, "-Xrs") || text_equals(option, "-XX:+ReduceSignalUsage"))
        facts->reduces_signals = true;
}

static void note_variable(struct jvm_facts *facts, struct text environment, const char *prefix)
{
    while (environment.length > 0) {
        struct text value = text_split(&environment, '\0');
        if (!text_starts_with(value, prefix))
            continue;
        for (value = text_after(value, strlen(prefix)); value.length > 0;)
            note_option(facts, text_split(&value, ' '));
    }
}

/* Notes the launcher's options, and returns the word after them. */
static struct text read_command_line(struct jvm_facts *facts, struct text words)
{
    text_split(&words, '\0');
    while (words.length > 0) {
        struct text word = text_split(&words, '\0');
        if (text_starts_with(word, "--module="))
            return text_after_last(word, '=');
        if (!text_starts_with(word, "-") && !text_starts_with(word, "@"))
            return word;
        note_option(facts, word);
        for (size_t i = 0; i < ARRAY_LENGTH(OPTIONS_WITH_VALUE); i++) {
            if (text_equals(word, OPTIONS_WITH_VALUE[i]))
                text_split(&words, '\0');
        }
    }
    return text_of("");
}

char *jvm_main_name(const struct target *target)
{
    AUTO_BUFFER line = {0};
    struct text words = procfs_read(target->pid, "cmdline", &line);
    bool is_launcher = text_equals(text_after_last(text_of(words.data), '/'), "java");
    struct text name = is_launcher ? read_command_line(&(struct jvm_facts){0}, words) : text_of("");

    /* A file of arguments may hold the name. The counter has it, but cannot keep a space in it. */
    AUTO_BUFFER counters = {0};
    if (name.length == 0 || memmem(words.data, words.length, "\0@", 2)) {
        read_counters(target, &counters);
        struct text command = find_string(buffer_text(&counters), "sun.rt.javaCommand");
        if (command.length > 0)
            name = text_split(&command, ' ');
    }
    return name.length > 0 ? memory_format("%.*s", (int)name.length, name.data) : NULL;
}

static void note_counters(struct jvm_facts *facts, struct text counters)
{
    struct text abilities = find_string(counters, "sun.rt.jvmCapabilities");
    if (abilities.length > 0)
        facts->forbids_attach = abilities.data[0] == '0';

    struct text value = find_counter(counters, "sun.rt.vmInitDoneTime");
    struct cursor started_at = cursor_over(value.data, value.length);
    facts->is_starting = counters.length > 0 && cursor_u64(&started_at) == 0;

    struct text version = find_string(counters, "java.property.java.vm.specification.version");
    if (text_starts_with(version, "1."))
        version = text_after(version, 2);
    facts->release = (int)procfs_take_number(&version, 10);
}

struct jvm_facts jvm_read_facts(const struct target *target)
{
    struct jvm_facts facts = {0};
    AUTO_BUFFER variables = {0};
    AUTO_BUFFER buffer = {0};
    struct text environment = procfs_read(target->pid, "environ", &variables);
    /* In the order in which they override each other. */
    note_variable(&facts, environment, "JAVA_TOOL_OPTIONS=");
    note_variable(&facts, environment, "JDK_JAVA_OPTIONS=");
    read_command_line(&facts, procfs_read(target->pid, "cmdline", &buffer));
    note_variable(&facts, environment, "_JAVA_OPTIONS=");

    buffer.length = 0;
    read_counters(target, &buffer);
    note_counters(&facts, buffer_text(&buffer));
    return facts;
}
