#include "render/diff/wording.h"

#include <math.h>
#include <stdio.h>

#include "base/map.h"
#include "render/terminal.h"

#define FEWEST_ROWS 10
#define MOST_ROWS 20
#define CALLERS_WIDTH 90
/* An upper bound past this comes from a handful of samples, and tells nothing. */
#define LARGEST_TELLING_RATIO 1000

struct short_text diff_amount(const struct view *view, double amount)
{
    const struct comparison *comparison = view->comparison;
    if (!comparison->runs->by_share)
        return terminal_amount(&view->events[0], amount >= 100 ? round(amount) : amount);
    struct short_text share;
    snprintf(share.text, sizeof(share.text), "%.2f%%",
             100 * amount / comparison->total.estimate.after);
    return share;
}

static struct short_text format_percent(double percent)
{
    struct short_text result;
    const char *format = fabs(percent) < 100 ? "%+.1f%%" : percent < 1e6 ? "%+.0f%%" : "%+.1e%%";
    snprintf(result.text, sizeof(result.text), format, percent);
    return result;
}

struct short_text diff_change(const struct change *change)
{
    if (change_is_new(change))
        return (struct short_text){"new"};
    return change_is_gone(change) ? (struct short_text){"gone"}
                                  : format_percent(change_percent(change));
}

struct short_text diff_interval(const struct change *change)
{
    const struct estimate *estimate = &change->estimate;
    struct short_text low = format_percent(100 * (estimate->low - 1));
    struct short_text high = format_percent(100 * (estimate->high - 1));
    struct short_text result = {"any"};
    if (estimate->high < LARGEST_TELLING_RATIO)
        snprintf(result.text, sizeof(result.text), "%.15s to %.15s", low.text, high.text);
    else if (estimate->low > 0 && isfinite(estimate->low))
        snprintf(result.text, sizeof(result.text), "%.15s or more", low.text);
    return result;
}

static void append_frame(struct buffer *out, const struct view *view, frame_id frame)
{
    buffer_append_text(out, view_frame_name(view, frame));
    buffer_append_string(out, view_frame_suffix(view, frame));
}

/* There are at most four: time, command, thread and category. */
static void append_groups(struct buffer *out, const struct view *view, uint32_t node)
{
    if (node == 0)
        return;
    const struct call_node *group = &view->comparison->tally.tree.nodes[node];
    append_groups(out, view, group->parent);
    append_frame(out, view, group->frame);
    buffer_append_byte(out, ' ');
}

void diff_append_name(struct buffer *out, const struct view *view, const struct change *change,
                      escape_function escape)
{
    const struct tallied_function *function = &view->comparison->tally.functions[change->function];
    AUTO_BUFFER name = {0};
    append_groups(&name, view, function->group);
    append_frame(&name, view, function->frame);
    escape(out, buffer_text(&name));
}

const char *diff_remark(const struct change *change)
{
    if (change->is_inlining)
        return " (took over from callees that are gone)";
    return change->has_callees ? " (with callees)" : "";
}

/* Without its package, so that more callers fit. */
static struct text short_name(const struct view *view, frame_id frame)
{
    const struct profile *profile = view->profile;
    struct text name = view_frame_name(view, frame);
    if (!profile_function(profile, profile_frame(profile, frame)->function)->class_name)
        return name;
    const char *slash = memrchr(name.data, '/', strcspn(name.data, " ("));
    return slash ? text_between(slash + 1, text_end(name)) : name;
}

void diff_append_callers(struct buffer *out, const struct view *view, const struct change *change,
                         escape_function escape)
{
    const struct tally *tally = &view->comparison->tally;
    const struct call_node *nodes = tally->tree.nodes;
    uint32_t group = tally->functions[change->function].group;
    AUTO_BUFFER callers = {0};
    /* A recursion would fill the line with the same few names. */
    AUTO_MAP mentions = {0};
    *map_insert(&mentions, change->function) = 1;
    for (uint32_t node = nodes[change->node].parent; node != group; node = nodes[node].parent) {
        if ((*map_insert(&mentions, tally->nodes[node].function))++)
            continue;
        bool is_full = callers.length >= CALLERS_WIDTH;
        buffer_append_string(&callers, callers.length ? " < " : "");
        buffer_append_text(&callers,
                           is_full ? text_of("...") : short_name(view, nodes[node].frame));
        if (is_full)
            break;
    }
    if (callers.length > 0)
        escape(out, buffer_text(&callers));
}

static void append_side(struct buffer *out, const struct runs *runs, enum side side)
{
    double samples = 0;
    for (size_t i = 0; i < runs->count; i++)
        samples += runs->items[i].side == side ? runs->items[i].event.samples : 0;
    size_t count = runs->of_side[side];
    buffer_append_format(out, "%s sample%s in %zu run%s", units_format_count(samples).text,
                         samples == 1 ? "" : "s", count, count == 1 ? "" : "s");
}

void diff_append_subject(struct buffer *out, const struct view *view, escape_function escape)
{
    struct text name = profile_text(view->profile, view->events[0].name);
    if (!text_equals(name, "samples")) {
        escape(out, name);
        buffer_append_string(out, ": ");
    }
    append_side(out, view->comparison->runs, SIDE_BASE);
    buffer_append_string(out, " before, ");
    append_side(out, view->comparison->runs, SIDE_NEW);
    buffer_append_string(out, " after");
}

void diff_append_total(struct buffer *out, const struct view *view)
{
    const struct comparison *comparison = view->comparison;
    const struct change *total = &comparison->total;
    if (comparison->runs->by_share) {
        buffer_append_string(out, "Shares of each run's total are compared.");
        return;
    }
    if (comparison->options.metric)
        buffer_append_format(out, "The %s of all", comparison->options.metric->name);
    else
        buffer_append_string(out, comparison->runs->count > SIDE_COUNT ? "Total a run" : "Total");
    buffer_append_format(
        out, ": %s before, %s after, %s (%s)%s.", diff_amount(view, total->estimate.before).text,
        diff_amount(view, total->estimate.after).text, diff_change(total).text,
        diff_interval(total).text, total->estimate.is_significant ? "" : ", within noise");
}

void diff_append_focus(struct buffer *out, const struct view *view, escape_function escape)
{
    const struct change *focus = &view->comparison->focus;
    if (!focus->function)
        return;
    buffer_append_string(out, "Most of the growth is below ");
    diff_append_name(out, view, focus, escape);
    buffer_append_format(out, ": %s before, %s after, %s.",
                         diff_amount(view, focus->estimate.before).text,
                         diff_amount(view, focus->estimate.after).text, diff_change(focus).text);
}

size_t diff_row_count(const struct view *view)
{
    const struct comparison *comparison = view->comparison;
    size_t usual = comparison->significant_count;
    usual = usual < FEWEST_ROWS ? FEWEST_ROWS : usual > MOST_ROWS ? MOST_ROWS : usual;
    size_t limit = view_row_limit(view, usual);
    return limit < comparison->change_count ? limit : comparison->change_count;
}

void diff_append_rest(struct buffer *out, const struct view *view)
{
    const struct comparison *comparison = view->comparison;
    size_t shown = diff_row_count(view);
    size_t significant = 0;
    size_t new = 0;
    size_t gone = 0;
    for (size_t i = shown; i < comparison->change_count; i++) {
        significant += comparison->changes[i].estimate.is_significant;
        new += change_is_new(&comparison->changes[i]);
        gone += change_is_gone(&comparison->changes[i]);
    }
    if (shown < comparison->change_count)
        buffer_append_format(out, "%s more with --top 0: %zu significant, %zu new, %zu gone.",
                             units_format_count((double)(comparison->change_count - shown)).text,
                             significant, new, gone);
}

void diff_append_verdict(struct buffer *out, const struct view *view, escape_function escape)
{
    const struct comparison *comparison = view->comparison;
    double limit = comparison->options.limit_percent;
    if (!comparison->options.has_gate)
        return;
    if (!comparison->fails) {
        buffer_append_format(out, "Passed: no significant growth of more than %g%%.", limit);
        return;
    }
    size_t count = 0;
    while (count < comparison->change_count && comparison->changes[count].fails)
        count++;
    buffer_append_string(out, "Regression: ");
    if (comparison->total.fails)
        buffer_append_string(out, count == 0   ? "the total"
                                  : count == 1 ? "the total and "
                                               : "the total, ");
    if (count > 0)
        diff_append_name(out, view, &comparison->changes[0], escape);
    if (count > 1)
        buffer_append_format(out, " and %zu more", count - 1);
    buffer_append_format(out, " grew by more than %g%%.", limit);
}
