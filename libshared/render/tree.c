#include "render/text.h"

#include <stdlib.h>

#include "analyze/call_tree.h"
#include "base/memory.h"
#include "render/terminal.h"

#define USUAL_PERCENT_LIMIT 0.1

/* Deeper frames get their depth as a number, or the output would grow with its square. */
#define DEEPEST_INDENT 100

static int compare_lightest_first(const void *left, const void *right, void *tree)
{
    uint32_t one = *(const uint32_t *)left;
    uint32_t other = *(const uint32_t *)right;
    const struct call_node *nodes = ((const struct call_tree *)tree)->nodes;
    if (nodes[one].total != nodes[other].total)
        return nodes[one].total < nodes[other].total ? -1 : 1;
    return one > other ? -1 : 1;
}

static void append_node(struct buffer *out, const struct view *view, const struct call_node *node)
{
    const struct view_event *event = &view->events[0];
    buffer_append_format(out, "%6.1f%% ", view_percent(event, node->total));
    /* In a reversed tree, a stack ends at its outermost caller, which has no cost of its own. */
    if (!view->is_reversed)
        buffer_append_format(out, "%6.1f%% ", view_percent(event, node->self));
    int indent = node->depth <= DEEPEST_INDENT ? (int)node->depth - 1 : DEEPEST_INDENT;
    buffer_append_format(out, "%11s  %*s", terminal_amount(event, node->total).text, indent * 2,
                         "");
    if (node->depth > DEEPEST_INDENT)
        buffer_append_format(out, "(%u) ", node->depth);
    terminal_append_frame(out, view, node->frame);
    buffer_append_byte(out, '\n');
}

struct error *tree_write(const struct view *view, struct output *output)
{
    const struct view_event *event = &view->events[0];
    const struct view_style *style = &view->style;
    double usual_limit = view_percent(event, view_event_amount(event)) * USUAL_PERCENT_LIMIT / 100;
    double limit = style->percent_limit >= 0 ? style->percent_limit : usual_limit;
    AUTO_CALL_TREE tree;
    call_tree_build(view, 1, &tree);
    AUTO_BUFFER text = {0};
    terminal_append_heading(&text, view);
    buffer_append_format(&text, "\n  Total %s%11s  %s\n", view->is_reversed ? "" : "   Self ",
                         terminal_amount_heading(event),
                         view->is_reversed ? "Function, then its callers" : "Function");

    AUTO_FREE uint32_t *waiting = memory_allocate(tree.count, sizeof(*waiting));
    for (size_t count = 1; count > 0;) {
        uint32_t parent = waiting[--count];
        if (parent != 0)
            append_node(&text, view, &tree.nodes[parent]);
        output_drain(output, &text);

        size_t first = count;
        for (uint32_t node = parent + 1; node < tree.nodes[parent].end;
             node = tree.nodes[node].end) {
            if (view_percent(event, tree.nodes[node].total) >= limit)
                waiting[count++] = node;
        }
        qsort_r(waiting + first, count - first, sizeof(*waiting), compare_lightest_first, &tree);
        if (style->top > 0 && count - first > (size_t)style->top) {
            memmove(waiting + first, waiting + count - style->top, style->top * sizeof(*waiting));
            count = first + style->top;
        }
    }
    return NULL;
}
