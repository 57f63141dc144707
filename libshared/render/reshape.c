#include "render/reshape.h"

#include <stdlib.h>

#include "base/memory.h"
#include "render/graph.h"

struct copier {
    const struct view *source;
    struct reshaped *copy;
    struct graph graph;
    double least_width;
    frame_id marker;
    frame_id *copied_frames; /* by the source's frame id */
    uint8_t *roles;          /* of the copy's frames */
    frame_id *path;          /* of one stack, in the copy's ids, innermost first */
};

static frame_id add_frame(struct copier *copier, struct text name, uint32_t language, uint32_t type)
{
    struct view *view = &copier->copy->view;
    struct function function = {profile_intern_text(view->profile, name), .language = language};
    struct frame frame = {profile_intern_function(view->profile, &function), .type = type};
    frame_id id = profile_intern_frame(view->profile, &frame);
    view->frame_names[id] = function.name;
    return id;
}

static frame_id copy_frame(struct copier *copier, frame_id id)
{
    const struct view *source = copier->source;
    if (!copier->copied_frames[id]) {
        const struct frame *frame = profile_frame(source->profile, id);
        uint32_t language = profile_function(source->profile, frame->function)->language;
        frame_id copied = add_frame(copier, view_frame_name(source, id), language, frame->type);
        copier->roles[copied] = source->frame_roles[id];
        copier->copied_frames[id] = copied;
    }
    return copier->copied_frames[id];
}

static stack_id copy_stack(struct copier *copier, stack_id id)
{
    const struct graph *graph = &copier->graph;
    size_t depth = 0;
    while (id != STACK_NONE) {
        const struct stack *stack = profile_stack(copier->source->profile, id);
        if (graph_width(graph, graph->tree.node_of_stack[id]) >= copier->least_width)
            copier->path[depth++] = copy_frame(copier, stack->frame);
        else if (depth == 0)
            copier->path[depth++] = copier->marker;
        id = stack->caller;
    }

    struct profile *profile = copier->copy->view.profile;
    stack_id copied = STACK_NONE;
    while (depth > 0 && copier->roles[copier->path[depth - 1]] == ROLE_GROUP)
        copied = profile_push(profile, copied, copier->path[--depth]);
    for (size_t i = 0; i < depth; i++) {
        size_t next = copier->source->is_reversed ? i : depth - 1 - i;
        copied = profile_push(profile, copied, copier->path[next]);
    }
    return copied;
}

void reshape_for_page(const struct view *view, const struct view_event *event,
                      struct reshaped *reshaped)
{
    *reshaped = (struct reshaped){.view = *view, .event = *event};
    if (view->style.minimum_width <= 0 && !view->is_reversed)
        return;
    reshaped->is_copy = true;
    size_t most_frames = view->profile->frames.count + 1;
    uint8_t *roles = memory_allocate(most_frames, sizeof(*roles));
    reshaped->view = (struct view){
        .profile = profile_create(),
        .frame_names = memory_allocate(most_frames, sizeof(string_id)),
        .frame_roles = roles,
    };
    reshaped->event.rows = memory_allocate(event->row_count + 1, sizeof(*event->rows));

    struct copier copier = {.source = view, .copy = reshaped, .roles = roles};
    graph_build(view, event, &copier.graph);
    copier.least_width = graph_width(&copier.graph, 0) * view->style.minimum_width / 100;
    copier.marker = add_frame(&copier, text_of(MARKER_NARROW), LANGUAGE_MARKER, FRAME_UNKNOWN);
    copier.copied_frames = memory_allocate(view->profile->frames.count, sizeof(frame_id));
    copier.path = memory_allocate(copier.graph.tree.deepest + 1, sizeof(frame_id));
    for (size_t i = 0; i < event->row_count; i++) {
        reshaped->event.rows[i] = event->rows[i];
        reshaped->event.rows[i].stack = copy_stack(&copier, event->rows[i].stack);
    }

    graph_release(&copier.graph);
    free(copier.copied_frames);
    free(copier.path);
}

void reshaped_release(struct reshaped *reshaped)
{
    if (!reshaped->is_copy)
        return;
    profile_destroy(reshaped->view.profile);
    free(reshaped->view.frame_names);
    free((void *)reshaped->view.frame_roles);
    free(reshaped->event.rows);
}
