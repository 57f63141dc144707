#include "formats/collapsed/writer.h"

#include <stdlib.h>

#include "analyze/call_tree.h"
#include "base/escape.h"
#include "base/memory.h"
#include "base/units.h"

/*
 * Lines come in the byte order of whole lines, as `LC_ALL=C sort` gives them. That is not the
 * tree's order: "a 1" < "a.b 1" < "a;c 1". So each node has two entries among its siblings: its
 * own line, ordered as "name ", and the lines below it, ordered as "name;".
 */
struct entry {
    uint32_t node;
    char follower;
    size_t path_length; /* of the callers' names */
};

struct collapsed_writer {
    const struct view *view;
    struct call_tree tree;
    double *baselines;  /* by node; NULL unless both counts are written */
    bool *has_line;     /* by node */
    struct text *names; /* by frame id, made at first use */
    struct arena name_storage;
    struct entry *entries; /* still to write, with the next one last */
    size_t entry_count;
    size_t entry_capacity;
};

/* A name may not hold what separates frames or lines. */
static struct text spell_name(struct collapsed_writer *writer, frame_id frame)
{
    AUTO_BUFFER name = {0};
    escape_for_terminal(&name, view_frame_name(writer->view, frame));
    for (size_t i = 0; i < name.length; i++) {
        if (name.data[i] == ';')
            name.data[i] = '|';
    }
    buffer_append_string(&name, view_frame_suffix(writer->view, frame));
    return arena_copy(&writer->name_storage, buffer_text(&name));
}

static struct text name_of(struct collapsed_writer *writer, uint32_t node)
{
    frame_id frame = writer->tree.nodes[node].frame;
    if (!writer->names[frame].data)
        writer->names[frame] = spell_name(writer, frame);
    return writer->names[frame];
}

static void append_entry(struct collapsed_writer *writer, const struct entry *entry,
                         struct buffer *line)
{
    buffer_append_text(line, name_of(writer, entry->node));
    buffer_append_byte(line, entry->follower);
    if (entry->follower == ' ' && writer->baselines)
        buffer_append_format(line, "%s ", units_format_plain(writer->baselines[entry->node]).text);
    if (entry->follower == ' ')
        buffer_append_string(line, units_format_plain(writer->tree.nodes[entry->node].self).text);
}

static int compare_entries_backwards(const void *left, const void *right, void *writer)
{
    const struct entry *one = right;
    const struct entry *other = left;
    struct text one_name = name_of(writer, one->node);
    struct text other_name = name_of(writer, other->node);
    size_t shared = one_name.length < other_name.length ? one_name.length : other_name.length;
    int order = memcmp(one_name.data, other_name.data, shared);
    if (order || one->node == other->node)
        return order ? order : one->follower - other->follower;

    AUTO_BUFFER one_text = {0};
    AUTO_BUFFER other_text = {0};
    append_entry(writer, one, &one_text);
    append_entry(writer, other, &other_text);
    return text_compare(buffer_text(&one_text), buffer_text(&other_text));
}

static void queue_entry(struct collapsed_writer *writer, struct entry entry)
{
    writer->entries = memory_reserve(writer->entries, &writer->entry_capacity,
                                     writer->entry_count + 1, sizeof(entry));
    writer->entries[writer->entry_count++] = entry;
}

static void queue_callees(struct collapsed_writer *writer, uint32_t parent, size_t path_length)
{
    const struct call_node *nodes = writer->tree.nodes;
    size_t first = writer->entry_count;
    for (uint32_t node = parent + 1; node < nodes[parent].end; node = nodes[node].end) {
        if (writer->has_line[node])
            queue_entry(writer, (struct entry){node, ' ', path_length});
        if (nodes[node].end > node + 1)
            queue_entry(writer, (struct entry){node, ';', path_length});
    }
    if (writer->entry_count > first + 1)
        qsort_r(writer->entries + first, writer->entry_count - first, sizeof(struct entry),
                compare_entries_backwards, writer);
}

static void write_lines(struct collapsed_writer *writer, struct output *output)
{
    AUTO_BUFFER line = {0};
    queue_callees(writer, 0, 0);
    while (writer->entry_count > 0) {
        struct entry entry = writer->entries[--writer->entry_count];
        line.length = entry.path_length;
        /* An empty first frame, which readers skip, keeps the line from being a comment. */
        if (line.length == 0 && text_starts_with(name_of(writer, entry.node), "#"))
            buffer_append_byte(&line, ';');
        append_entry(writer, &entry, &line);
        if (entry.follower == ';') {
            queue_callees(writer, entry.node, line.length);
            continue;
        }
        buffer_append_byte(&line, '\n');
        output_write(output, line.data, line.length);
    }
}

struct error *collapsed_write(const struct view *view, struct output *output)
{
    struct collapsed_writer writer = {.view = view};
    call_tree_build(view, 1, &writer.tree);
    writer.names = memory_allocate(view->profile->frames.count, sizeof(*writer.names));
    writer.has_line = memory_allocate(writer.tree.count, sizeof(*writer.has_line));
    const struct view_event *event = &view->events[0];
    if (view->comparison)
        writer.baselines = memory_allocate(writer.tree.count, sizeof(*writer.baselines));
    for (size_t i = 0; i < event->row_count; i++) {
        uint32_t node = writer.tree.node_of_stack[event->rows[i].stack];
        writer.has_line[node] = true;
        if (writer.baselines)
            writer.baselines[node] += event->rows[i].baseline;
    }

    write_lines(&writer, output);

    call_tree_release(&writer.tree);
    arena_release(&writer.name_storage);
    free(writer.names);
    free(writer.baselines);
    free(writer.has_line);
    free(writer.entries);
    return NULL;
}
