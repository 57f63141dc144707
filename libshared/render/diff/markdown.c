#include "analyze/compare/advice.h"
#include "base/escape.h"
#include "render/diff/wording.h"
#include "render/diff/writers.h"

static void end_paragraph(struct buffer *text, struct output *output)
{
    if (text->length > 0)
        buffer_append_string(text, "\n\n");
    output_drain(output, text);
}

static const char *describe_result(const struct change *change)
{
    if (change->fails)
        return "**regression**";
    if (!change->estimate.is_significant)
        return "noise";
    return change_difference(change) > 0 ? "more" : "less";
}

static void append_row(struct buffer *out, const struct view *view, const struct change *change)
{
    buffer_append_string(out, "| ");
    diff_append_name(out, view, change, escape_as_markdown);
    buffer_append_format(out, "%s | %s | %s | %s | %s | %s | ", diff_remark(change),
                         diff_amount(view, change->estimate.before).text,
                         diff_amount(view, change->estimate.after).text, diff_change(change).text,
                         diff_interval(change).text, describe_result(change));
    if (change->estimate.is_significant)
        diff_append_callers(out, view, change, escape_as_markdown);
    buffer_append_string(out, " |\n");
}

static void write_notes(const struct view *view, struct output *output)
{
    AUTO_BUFFER notes = {0};
    diff_append_rest(&notes, view);
    buffer_append_string(&notes, notes.length > 0 ? "\n" : "");
    advice_describe(view->comparison, &notes);
    output_string(output, notes.length > 0 ? "\n" : "");
    for (struct text rest = buffer_text(&notes); rest.length > 0;) {
        output_string(output, "- ");
        output_text(output, text_split(&rest, '\n'));
        output_string(output, "\n");
    }
}

struct error *diff_markdown_write(const struct view *view, struct output *output)
{
    AUTO_BUFFER text = {0};
    if (view->style.title) {
        buffer_append_string(&text, "### ");
        escape_as_markdown(&text, text_of(view->style.title));
        end_paragraph(&text, output);
    }
    diff_append_verdict(&text, view, escape_as_markdown);
    end_paragraph(&text, output);
    diff_append_subject(&text, view, escape_as_markdown);
    buffer_append_string(&text, ". ");
    diff_append_total(&text, view);
    end_paragraph(&text, output);
    diff_append_focus(&text, view, escape_as_markdown);
    end_paragraph(&text, output);

    output_string(output,
                  "| Function | Before | After | Change | 95% interval | Result | Called from |\n"
                  "|---|--:|--:|--:|---|---|---|\n");
    for (size_t i = 0; i < diff_row_count(view); i++) {
        append_row(&text, view, &view->comparison->changes[i]);
        output_drain(output, &text);
    }
    write_notes(view, output);
    return NULL;
}
