#include "report/writers.h"

#include <strings.h>

#include "formats/collapsed/writer.h"
#include "formats/otlp/writer.h"
#include "formats/pprof/writer.h"
#include "render/asprof_text.h"
#include "render/dot.h"
#include "render/html.h"
#include "render/json.h"
#include "render/svg.h"
#include "render/text.h"
#include "report/jfr_stream.h"
#include "report/perf_script_stream.h"

const struct writer REPORT_WRITERS[] = {
    {"text", "txt", .write = text_write, .shows_every_event = true, .tells_of_waits = true},
    {"collapsed", "collapsed folded", .write = collapsed_write, .needs_only_names = true},
    {"html", "html htm", .write = html_write, .shows_every_event = true, .tells_of_waits = true,
     .shows_holders_too = true, .needs_only_names = true},
    {"svg", "svg", .write = svg_write, .needs_only_names = true},
    {"tree", "tree", .write = tree_write, .needs_only_names = true},
    {"traces", "traces", .write = traces_write, .needs_only_names = true},
    {"jfr", "jfr", .stream = &JFR_STREAM, .is_binary = true, .keeps_gauges = true},
    {"pprof", "pprof pb.gz pprof.gz pb", .write = pprof_write, .is_binary = true},
    {"otlp", "otlp", .write = otlp_write, .is_binary = true},
    {"json", "json", .write = json_write, .tells_of_waits = true},
    {"perf-script", "perf-script perf", .stream = &PERF_SCRIPT_STREAM},
    {"dot", "dot gv", .write = dot_write, .needs_only_names = true},
    {"asprof", "", .write = asprof_text_write},
    {"pprof-raw", "", .write = pprof_write_raw, .is_binary = true},
    {0},
};

const struct writer *writer_named(const struct writer *writers, const char *name)
{
    for (size_t i = 0; writers[i].name; i++) {
        if (strcmp(writers[i].name, name) == 0)
            return &writers[i];
    }
    return NULL;
}

static bool has_extension(struct text path, struct text extension)
{
    if (path.length <= extension.length)
        return false;
    const char *tail = text_end(path) - extension.length;
    return tail[-1] == '.' && strncasecmp(tail, extension.data, extension.length) == 0;
}

const struct writer *writer_for_path(const struct writer *writers, const char *path)
{
    for (size_t i = 0; writers[i].name; i++) {
        for (struct text rest = text_of(writers[i].extensions); rest.length > 0;) {
            if (has_extension(text_of(path), text_split(&rest, ' ')))
                return &writers[i];
        }
    }
    return NULL;
}

const char *writer_names(const struct writer *writers)
{
    static struct buffer names;
    names.length = 0;
    for (size_t i = 0; writers[i].name; i++)
        buffer_append_format(&names, i ? " %s" : "%s", writers[i].name);
    return buffer_text(&names).data;
}
