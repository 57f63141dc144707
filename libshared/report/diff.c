#include "report/diff.h"

#include <stdlib.h>

#include "analyze/compare/advice.h"
#include "analyze/view_builder.h"
#include "base/memory.h"
#include "base/message.h"
#include "formats/collapsed/writer.h"
#include "render/diff/wording.h"
#include "render/diff/writers.h"
#include "render/html.h"
#include "render/svg.h"
#include "report/relevance.h"

/* The advice on thin data needs a size of change, even where there is no gate. */
#define USUAL_LIMIT_PERCENT 10

const struct writer DIFF_WRITERS[] = {
    {"text", "txt", .write = diff_text_write},
    {"collapsed", "collapsed folded", .write = collapsed_write},
    {"html", "html htm", .write = html_write},
    {"svg", "svg", .write = svg_write},
    {"json", "json", .write = diff_json_write},
    {"markdown", "md markdown", .write = diff_markdown_write},
    {0},
};

struct diff {
    struct profile *profile; /* one for all runs, so that equal stacks have equal ids */
    const struct diff_options *options;
    struct comparison_options comparing;
    struct shape_options shape;
    struct view_style style;
    struct names *names;
    struct shaper shaper;
    struct destinations destinations;
    struct runs runs;

    /* Of the latest run. */
    struct selection *selection;
    struct aggregate aggregate;
    struct view view;
};

static struct error *parse_comparing(const struct diff_options *options,
                                     struct comparison_options *comparing)
{
    *comparing = (struct comparison_options){
        .metric = options->metric ? metric_named(options->metric) : NULL,
        .has_gate = options->fail_above != NULL,
        .limit_percent = USUAL_LIMIT_PERCENT,
    };
    if (comparing->metric && (options->by_share || options->report.shape.samples))
        return error_create("--metric %s compares durations, so it excludes --share and --samples",
                            options->metric);
    if (!options->fail_above)
        return NULL;
    return error_wrap(units_parse_percent(options->fail_above, &comparing->limit_percent),
                      "--fail-above");
}

static struct error *open_destinations(struct diff *diff)
{
    const struct diff_options *options = diff->options;
    struct destination_request request = {&options->report, DIFF_WRITERS, .default_format = "text"};
    struct error *error = destinations_open(&diff->destinations, &request);
    if (error)
        return error;
    const struct style_options *style = &options->report.style;
    const struct option_use uses[] = {
        {style->top, "--top", "text json markdown"},
        {diff->comparing.metric && !options->fail_above, "--metric", "text json markdown"},
        {options->report.shape.reverse, "--reverse", "collapsed html svg"},
        {style->highlight, "--highlight", "html svg"},
        {style->minimum_width, "--minwidth", "html svg"},
        {style->inverted, "--inverted", "html svg"},
        {options->report.title, "--title", "text html svg json markdown"},
    };
    relevance_warn(uses, ARRAY_LENGTH(uses), &diff->destinations);
    return NULL;
}

struct error *diff_create(struct profile *profile, const struct diff_options *options,
                          struct diff **result)
{
    struct diff *diff = memory_allocate(1, sizeof(*diff));
    struct naming_options naming = options->report.naming;
    naming.matches_runs = !options->exact_names;
    *diff = (struct diff){
        .profile = profile,
        .options = options,
        .shape = options->report.shape,
        .names = names_create(profile, &naming),
        .runs = {.by_share = options->by_share, .by_samples = options->report.shape.samples},
    };
    diff->shape.threads = options->report.threads;
    /* Blame needs the callers, so stacks are turned around only after it. */
    diff->shape.reverse = false;

    struct error *error = parse_comparing(options, &diff->comparing);
    if (!error)
        error = report_options_style(&options->report, &diff->style);
    if (!error)
        error = shaper_init(&diff->shaper, profile, &diff->shape, diff->names);
    if (!error)
        error = open_destinations(diff);
    if (error)
        diff_destroy(diff);
    else
        *result = diff;
    return error;
}

static void forget_run(struct diff *diff)
{
    view_release(&diff->view);
    aggregate_release(&diff->aggregate);
    selection_destroy(diff->selection);
    diff->view = (struct view){0};
    diff->aggregate = (struct aggregate){0};
    diff->selection = NULL;
}

void diff_destroy(struct diff *diff)
{
    if (!diff)
        return;
    forget_run(diff);
    runs_release(&diff->runs);
    destinations_release(&diff->destinations);
    shaper_release(&diff->shaper);
    names_destroy(diff->names);
    free(diff);
}

struct error *diff_begin_run(struct diff *diff, struct event_sink **sink)
{
    forget_run(diff);
    /* So that a time such as --from 5s counts from each run's own start. */
    diff->profile->facts = (struct profile_facts){0};
    struct selection_request request = {
        .profile = diff->profile,
        .options = &diff->options->report.selection,
        .names = diff->names,
        .next = &diff->aggregate.sink,
        .shows_threads = diff->shape.threads,
        .needs_times = diff->shape.slice_ns != 0,
    };
    struct error *error = selection_create(&request, &diff->selection);
    if (error)
        return error;
    aggregate_init(&diff->aggregate, selection_census(diff->selection), diff->shape.slice_ns);
    diff->aggregate.keeps_durations = diff->comparing.metric != NULL;
    *sink = selection_sink(diff->selection);
    return NULL;
}

struct error *diff_end_run(struct diff *diff, const char *name, enum side side)
{
    struct error *error = selection_finish(diff->selection);
    if (error)
        return error_wrap(error, "%s", name);
    AUTO_BUFFER reason = {0};
    if (selection_explain_emptiness(diff->selection, &reason))
        return error_create("%s: %s", name, buffer_text(&reason).data);

    view_build(diff->selection, &diff->aggregate, &diff->shaper, false, &diff->view);
    const struct view_event *event = &diff->view.events[0];
    const char *event_name = profile_text(diff->profile, event->name).data;
    if (diff->comparing.metric && event->duration_count == 0)
        return error_create("%s: --metric needs events with durations, which '%s' lacks; choose "
                            "one such as trace or lock with -e",
                            name, event_name);
    message_detail("%s: %s samples of %s", name, units_format_count(event->samples).text,
                   event_name);
    runs_add(&diff->runs, name, side, &diff->view);
    return NULL;
}

/* A log shows the verdict and the doubts, even if the report goes to a file or is a graph. */
static void tell_log(const struct diff *diff)
{
    const struct string_list *paths = &diff->options->report.outputs;
    for (size_t i = 0; i < diff->destinations.count; i++) {
        bool is_standard = paths->count == 0 || strcmp(paths->items[i], "-") == 0;
        if (is_standard && diff->destinations.items[i].writer->write == diff_text_write)
            return;
    }
    if (!diff->comparing.has_gate)
        return;
    AUTO_BUFFER text = {0};
    advice_describe(diff->view.comparison, &text);
    diff_append_verdict(&text, &diff->view, buffer_append_text);
    for (struct text rest = buffer_text(&text); rest.length > 0;) {
        struct text line = text_split(&rest, '\n');
        message_note("%.*s", (int)line.length, line.data);
    }
}

struct error *diff_finish(struct diff *diff, bool *is_regression)
{
    struct view *view = &diff->view;
    struct error *error = runs_merge(&diff->runs, view);
    if (error)
        return error;
    struct comparison comparison;
    comparison_build(&diff->runs, view, &diff->comparing, &comparison);
    if (diff->options->report.shape.reverse)
        runs_reverse(&diff->runs, view);
    view->comparison = &comparison;
    view->style = diff->style;
    /* These told of the last run alone. */
    view->profile->facts = (struct profile_facts){0};
    view->end_ns = view->start_ns;

    for (size_t i = 0; i < diff->destinations.count; i++)
        error = error_first(error, destination_finish(&diff->destinations.items[i], view));
    if (!error)
        tell_log(diff);
    *is_regression = comparison.fails;
    view->comparison = NULL;
    comparison_release(&comparison);
    return error;
}
