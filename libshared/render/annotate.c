#include "render/text.h"

#include <stdlib.h>

#include "analyze/names.h"
#include "base/escape.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/pattern.h"
#include "render/source_file.h"
#include "render/terminal.h"

#define CONTEXT_LINES 3
#define WHOLE_FUNCTION UINT32_MAX
#define TAB_AS_SPACES "    "

struct line_cost {
    string_id function; /* its name */
    uint32_t line;      /* 0 if unknown, or WHOLE_FUNCTION */
    function_id example;
    size_t last_row; /* the number of the last stack counted, so that recursion counts once */
    double self;
    double total;
    double function_total;
};

struct annotator {
    const struct view *view;
    const struct view_event *event;
    string_id *function_names; /* by frame id; 0 for those not asked for */
    struct map numbers;        /* by function and line: the index in `costs`, plus one */
    struct line_cost *costs;
    size_t count;
    size_t capacity;
    struct buffer text;
};

static void name_functions(struct annotator *annotator, struct pattern *pattern)
{
    const struct view *view = annotator->view;
    size_t count = view->profile->frames.count;
    struct names *names = names_create(view->profile, &(struct naming_options){0});
    annotator->function_names = memory_allocate(count, sizeof(string_id));
    for (frame_id frame = 1; frame < count; frame++) {
        if (view->frame_roles[frame] == ROLE_CODE &&
            pattern_matches(pattern, view_frame_name(view, frame)))
            annotator->function_names[frame] = names_of_frame(names, frame);
    }
    names_destroy(names);
}

static struct line_cost *cost_of(struct annotator *annotator, string_id function, uint32_t line)
{
    uint64_t *number = map_insert(&annotator->numbers, (uint64_t)function << 32 | line);
    if (!*number) {
        annotator->costs = memory_reserve(annotator->costs, &annotator->capacity,
                                          annotator->count + 1, sizeof(*annotator->costs));
        annotator->costs[annotator->count] = (struct line_cost){function, .line = line};
        *number = ++annotator->count;
    }
    return &annotator->costs[*number - 1];
}

static void add_row(struct annotator *annotator, size_t index)
{
    const struct profile *profile = annotator->view->profile;
    const struct view_row *row = &annotator->event->rows[index];
    double amount = view_row_amount(annotator->event, row);
    bool is_innermost = true;
    for (stack_id stack = row->stack; stack; stack = profile_stack(profile, stack)->caller) {
        frame_id id = profile_stack(profile, stack)->frame;
        const struct frame *frame = profile_frame(profile, id);
        const uint32_t lines[] = {frame->line, WHOLE_FUNCTION};
        for (size_t i = 0; i < ARRAY_LENGTH(lines) && annotator->function_names[id]; i++) {
            struct line_cost *cost = cost_of(annotator, annotator->function_names[id], lines[i]);
            if (!cost->example || frame->line)
                cost->example = frame->function;
            cost->self += is_innermost ? amount : 0;
            cost->total += cost->last_row != index + 1 ? amount : 0;
            cost->last_row = index + 1;
        }
        is_innermost &= annotator->view->frame_roles[id] == ROLE_CLASS;
    }
}

static int compare_costs(const void *left, const void *right)
{
    const struct line_cost *one = left;
    const struct line_cost *other = right;
    if (one->function_total != other->function_total)
        return one->function_total > other->function_total ? -1 : 1;
    if (one->function != other->function)
        return one->function < other->function ? -1 : 1;
    return one->line < other->line ? -1 : 1;
}

static void append_line(struct annotator *annotator, const struct line_cost *cost, uint64_t number,
                        struct text source)
{
    const struct view_event *event = annotator->event;
    struct buffer *out = &annotator->text;
    if (cost)
        buffer_append_format(out, "%6.1f%% %6.1f%% %11s", view_percent(event, cost->self),
                             view_percent(event, cost->total),
                             terminal_amount(event, cost->total).text);
    else
        buffer_append_format(out, "%27s", "");
    buffer_append_format(out, number ? " %6llu" : "      ?", (unsigned long long)number);
    for (const char *gap = "  "; source.length > 0; gap = TAB_AS_SPACES) {
        buffer_append_string(out, gap);
        escape_for_terminal(out, text_split(&source, '\t'));
    }
    buffer_append_byte(out, '\n');
}

/* Returns the first of the costs whose line the file does not have. */
static const struct line_cost *append_source(struct annotator *annotator, struct input *source,
                                             const struct line_cost *cost)
{
    uint64_t shown_until = 0;
    while (cost->line != WHOLE_FUNCTION || input_line_number(source) < shown_until) {
        struct text line = {0};
        error_destroy(input_read_line(source, &line));
        if (!line.data)
            break;
        uint64_t number = input_line_number(source);
        if (number == cost->line) {
            append_line(annotator, cost++, number, line);
            shown_until = number + CONTEXT_LINES;
        } else if (number <= shown_until || number + CONTEXT_LINES >= cost->line) {
            append_line(annotator, NULL, number, line);
        } else if (shown_until && number == shown_until + 1) {
            buffer_append_format(&annotator->text, "%34s\n", "...");
        }
    }
    return cost;
}

/* The function's costs run from `cost` to `whole`. */
static void append_function(struct annotator *annotator, const struct line_cost *cost,
                            const struct line_cost *whole)
{
    const struct profile *profile = annotator->view->profile;
    struct buffer *out = &annotator->text;
    AUTO_FREE char *path = source_file_path(profile, profile_function(profile, whole->example));
    bool has_lines = whole[-1].line != 0;
    struct input *source =
        has_lines ? source_file_open(path, &annotator->view->style.source_paths) : NULL;

    buffer_append_byte(out, '\n');
    escape_for_terminal(out, profile_text(profile, whole->function));
    buffer_append_format(out, ": %.1f%% self, %.1f%% total; ",
                         view_percent(annotator->event, whole->self),
                         view_percent(annotator->event, whole->total));
    if (has_lines)
        escape_for_terminal(out, text_of(source ? input_name(source) : path));
    if (!source)
        buffer_append_string(out, has_lines ? " is not found, so give --source-path DIR"
                                            : "the input has no line numbers for it");
    buffer_append_format(out, "\n   Self   Total %11s   Line\n",
                         terminal_amount_heading(annotator->event));

    if (cost->line == 0)
        append_line(annotator, cost++, 0, text_of(""));
    if (source)
        cost = append_source(annotator, source, cost);
    if (source && cost < whole)
        message_warning("%s has no line %u, so it is not the source that was profiled",
                        input_name(source), cost->line);
    for (; cost < whole; cost++)
        append_line(annotator, cost, cost->line, text_of(""));
    input_close(source);
}

static void sum_lines(struct annotator *annotator)
{
    for (size_t i = 0; i < annotator->event->row_count; i++)
        add_row(annotator, i);
    for (size_t i = 0; i < annotator->count; i++) {
        double total = cost_of(annotator, annotator->costs[i].function, WHOLE_FUNCTION)->total;
        annotator->costs[i].function_total = total;
    }
    if (annotator->count > 0)
        qsort(annotator->costs, annotator->count, sizeof(*annotator->costs), compare_costs);
}

struct error *annotate_write(const struct view *view, struct output *output)
{
    struct pattern *pattern;
    struct error *error = pattern_create(view->style.annotate, &pattern);
    if (error)
        return error;
    struct annotator annotator = {view, .event = &view->events[0]};
    name_functions(&annotator, pattern);
    sum_lines(&annotator);
    if (annotator.count == 0 && annotator.event->row_count > 0)
        message_warning("no function in the profile matches --annotate '%s'", view->style.annotate);

    terminal_append_heading(&annotator.text, view);
    int64_t left = view->style.top > 0 ? view->style.top : INT64_MAX;
    for (size_t first = 0, i = 0; i < annotator.count && left > 0; i++) {
        if (annotator.costs[i].line != WHOLE_FUNCTION)
            continue;
        append_function(&annotator, &annotator.costs[first], &annotator.costs[i]);
        first = i + 1;
        left--;
    }
    output_drain(output, &annotator.text);

    pattern_destroy(pattern);
    buffer_release(&annotator.text);
    map_release(&annotator.numbers);
    free(annotator.function_names);
    free(annotator.costs);
    return NULL;
}
