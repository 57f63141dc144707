#include "render/text.h"

#include <stdlib.h>

#include "analyze/call_tree.h"
#include "base/memory.h"
#include "render/terminal.h"

struct error *traces_write(const struct view *view, struct output *output)
{
    const struct view_event *event = &view->events[0];
    AUTO_CALL_TREE tree;
    call_tree_build(view, 1, &tree);
    size_t count;
    AUTO_FREE uint32_t *leaves = call_tree_heaviest_stacks(view, &tree, &count);

    AUTO_BUFFER text = {0};
    terminal_append_heading(&text, view);
    for (size_t i = 0; i < count; i++) {
        double amount = tree.nodes[leaves[i]].self;
        buffer_append_format(&text, "\n--- %s (%.1f%%)\n", terminal_amount(event, amount).text,
                             view_percent(event, amount));
        unsigned position = 0;
        for (uint32_t node = leaves[i]; node != 0; node = tree.nodes[node].parent) {
            buffer_append_format(&text, "  [%2u] ", position++);
            terminal_append_frame(&text, view, tree.nodes[node].frame);
            buffer_append_byte(&text, '\n');
        }
        output_drain(output, &text);
    }
    output_drain(output, &text);
    return NULL;
}
