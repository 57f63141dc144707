#include "render/json.h"

#include "analyze/heat/heat.h"
#include "render/heat/writers.h"

struct error *heat_json_write(const struct view *view, struct output *output)
{
    AUTO_BUFFER text = {0};
    json_append_number(&text, "{\"cell_ns\": ", (double)view->heat->axis.cell_ns);
    buffer_append_string(&text, "}\n");
    output_drain(output, &text);
    return NULL;
}
