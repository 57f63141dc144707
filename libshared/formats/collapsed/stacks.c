#include "formats/collapsed/stacks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/spelling.h"

/* A time and a command may come before the thread. */
#define THREAD_LEVELS 3

struct collapsed_level {
    uint32_t end; /* the offset of the semicolon after this frame, or of the line's end */
    stack_id stack;
};

void collapsed_stacks_release(struct collapsed_stacks *stacks)
{
    buffer_release(&stacks->previous);
    free(stacks->frame_of_spelling);
    free(stacks->levels);
}

stack_id collapsed_push(struct collapsed_stacks *stacks, stack_id caller, struct text spelling)
{
    string_id id = profile_intern_text(stacks->profile, text_trim(spelling));
    if (id == 0)
        return caller;
    if (id >= stacks->spelling_capacity)
        stacks->frame_of_spelling = memory_reserve(
            stacks->frame_of_spelling, &stacks->spelling_capacity, id + 1, sizeof(frame_id));
    if (!stacks->frame_of_spelling[id])
        stacks->frame_of_spelling[id] =
            spelling_parse_frame(stacks->profile, profile_text(stacks->profile, id));
    return profile_push(stacks->profile, caller, stacks->frame_of_spelling[id]);
}

static size_t shared_length(struct text one, struct text other)
{
    const size_t stride = 32;
    size_t limit = one.length < other.length ? one.length : other.length;
    size_t length = 0;
    while (length + stride <= limit && memcmp(one.data + length, other.data + length, stride) == 0)
        length += stride;
    while (length < limit && one.data[length] == other.data[length])
        length++;
    return length;
}

/* Keeps the levels that `frames` shares with the previous line, and returns where they end. */
static size_t keep_shared_levels(struct collapsed_stacks *stacks, struct text frames)
{
    size_t shared = shared_length(buffer_text(&stacks->previous), frames);
    while (stacks->depth > 0 && stacks->levels[stacks->depth - 1].end >= shared)
        stacks->depth--;
    stacks->previous.length = shared;
    buffer_append_text(&stacks->previous, text_after(frames, shared));
    return stacks->depth > 0 ? stacks->levels[stacks->depth - 1].end + 1 : 0;
}

struct error *collapsed_parse_stack(struct collapsed_stacks *stacks, struct text frames,
                                    stack_id *stack)
{
    struct text rest = text_after(frames, keep_shared_levels(stacks, frames));
    *stack = stacks->depth > 0 ? stacks->levels[stacks->depth - 1].stack : STACK_NONE;
    while (rest.length > 0) {
        if (stacks->depth == COLLAPSED_MAX_DEPTH)
            return error_create("%s: line %" PRIu64 " has more than the limit of %d frames",
                                input_name(stacks->input), input_line_number(stacks->input),
                                COLLAPSED_MAX_DEPTH);
        if (stacks->depth == stacks->level_capacity)
            stacks->levels = memory_reserve(stacks->levels, &stacks->level_capacity,
                                            stacks->depth + 1, sizeof(*stacks->levels));
        struct text spelling = text_split(&rest, ';');
        *stack = collapsed_push(stacks, *stack, spelling);
        stacks->levels[stacks->depth++] =
            (struct collapsed_level){text_end(spelling) - frames.data, *stack};
    }
    return NULL;
}

static thread_id parse_thread(struct profile *profile, struct text label)
{
    const char *mark = "tid=";
    struct text number = text_after_last(text_after(label, 1), ' ');
    if (!text_starts_with(number, mark))
        return 0;
    char *end;
    unsigned long tid = strtoul(number.data + strlen(mark), &end, 10);
    if (end + 1 != text_end(label) || tid == 0 || tid > UINT32_MAX)
        return 0;
    struct text name = text_trim(text_between(label.data + 1, number.data));
    struct thread thread = {.name = profile_intern_text(profile, name), .tid = tid};
    return profile_intern_thread(profile, &thread);
}

thread_id collapsed_thread(const struct collapsed_stacks *stacks)
{
    struct profile *profile = stacks->profile;
    thread_id thread = 0;
    for (size_t i = 0; i < stacks->depth && i < THREAD_LEVELS && !thread; i++) {
        frame_id frame = profile_stack(profile, stacks->levels[i].stack)->frame;
        const struct function *function =
            profile_function(profile, profile_frame(profile, frame)->function);
        if (function->language == LANGUAGE_MARKER)
            thread = parse_thread(profile, profile_text(profile, function->name));
    }
    return thread;
}
