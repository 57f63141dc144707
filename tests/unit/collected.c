#include "collected.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "formats/readers.h"

struct collector {
    struct event_sink sink;
    struct profile *profile;
    struct buffer events;
    struct buffer stacks;
    size_t count;
};

static const char *string(const struct profile *profile, string_id id)
{
    return profile_text(profile, id).data;
}

static void spell_frame(struct buffer *out, const struct profile *profile, frame_id id)
{
    const struct frame *frame = profile_frame(profile, id);
    const struct function *function = profile_function(profile, frame->function);
    const struct module *module = profile_module(profile, function->module);
    buffer_append_format(out, " <%s|%s|%s|%s|%s|%s|%u|%" PRIx64 "|%u|%u|%u>",
                         string(profile, function->class_name), string(profile, function->name),
                         string(profile, function->signature),
                         string(profile, function->source_file), string(profile, module->path),
                         string(profile, module->build_id), function->language,
                         function->unnamed_address, frame->type, frame->line, frame->bci);
}

void spell_event(struct buffer *out, const struct profile *profile, const struct event *event)
{
    const struct event_type *type = profile_event_type(profile, event->type);
    const struct thread *thread = profile_thread(profile, event->thread);
    buffer_append_format(out, "%s family=%u unit=%u flags=%u", string(profile, type->name),
                         type->family, type->unit, type->flags);
    buffer_append_format(out, " thread=%s/%s/%u/%u/%" PRIu64, string(profile, thread->name),
                         string(profile, thread->command), thread->pid, thread->tid,
                         thread->java_id);
    buffer_append_format(out, " class=%s state=%d time=%" PRId64 " duration=%" PRIu64,
                         string(profile, event->class_name), event->state, event->time_ns,
                         event->duration_ns);
    buffer_append_format(out, " address=%" PRIx64 " samples=%.17g weight=%.17g", event->address,
                         event->samples, event->weight);
    for (stack_id at = event->stack; at; at = profile_stack(profile, at)->caller)
        spell_frame(out, profile, profile_stack(profile, at)->frame);
    if (event->is_unfinished)
        buffer_append_string(out, " unfinished");
    for (holding_id id = event->holders; id; id = profile_holding(profile, id)->next) {
        const struct holding *holding = profile_holding(profile, id);
        buffer_append_format(out, " holder=%s/%u",
                             string(profile, profile_thread(profile, holding->thread)->name),
                             holding->share);
        for (stack_id at = holding->stack; at; at = profile_stack(profile, at)->caller)
            spell_frame(out, profile, profile_stack(profile, at)->frame);
    }
    buffer_append_byte(out, '\n');
}

static void spell_stack(struct buffer *out, const struct profile *profile, stack_id stack)
{
    AUTO_FREE frame_id *frames = NULL;
    size_t depth = 0;
    size_t capacity = 0;
    for (; stack; stack = profile_stack(profile, stack)->caller) {
        frames = memory_reserve(frames, &capacity, depth + 1, sizeof(*frames));
        frames[depth++] = profile_stack(profile, stack)->frame;
    }
    while (depth > 0) {
        function_id function = profile_frame(profile, frames[--depth])->function;
        buffer_append_format(out, "%s%s",
                             string(profile, profile_function(profile, function)->name),
                             depth > 0 ? ";" : "");
    }
}

static struct error *collect_event(struct event_sink *sink, const struct event *event)
{
    struct collector *collector = (struct collector *)sink;
    spell_event(&collector->events, collector->profile, event);
    spell_stack(&collector->stacks, collector->profile, event->stack);
    buffer_append_format(&collector->stacks, " %.17g %.17g\n", event->samples, event->weight);
    collector->count++;
    return NULL;
}

static struct collected collect(struct input *input)
{
    struct collected result = {0};
    struct collector collector = {{collect_event}, .profile = profile_create()};
    size_t size;
    FILE *real_stderr = stderr;
    stderr = open_memstream(&result.messages, &size);
    struct read_request request = {input, collector.profile, .sink = &collector.sink};
    struct error *error = readers_read(&request);
    if (error)
        fputs(error_message(error), stderr);
    fclose(stderr);
    stderr = real_stderr;

    result.facts = collector.profile->facts;
    result.events = (char *)buffer_text(&collector.events).data;
    result.stacks = (char *)buffer_text(&collector.stacks).data;
    result.count = collector.count;
    result.failed = error != NULL;
    error_destroy(error);
    profile_destroy(collector.profile);
    input_close(input);
    return result;
}

struct collected collect_bytes(struct text bytes)
{
    return collect(input_from_memory("memory", bytes));
}

static struct input *open_or_abort(const char *path)
{
    struct input *input;
    if (input_open(path, &input))
        abort();
    return input;
}

struct collected collect_file(const char *path)
{
    return collect(open_or_abort(path));
}

void collected_release(struct collected *collected)
{
    free(collected->events);
    free(collected->stacks);
    free(collected->messages);
}

void load_file(struct buffer *out, const char *path)
{
    struct input *input = open_or_abort(path);
    struct text bytes;
    if (input_peek(input, SIZE_MAX, &bytes))
        abort();
    out->length = 0;
    buffer_append_text(out, bytes);
    input_close(input);
}
