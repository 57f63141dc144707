#include "analyze/heat/heat.h"
#include "render/heat/writers.h"
#include "render/terminal.h"

struct error *heat_text_write(const struct view *view, struct output *output)
{
    AUTO_BUFFER text = {0};
    terminal_append_heading(&text, view);
    output_drain(output, &text);
    return NULL;
}
