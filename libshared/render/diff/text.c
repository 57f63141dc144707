#include "analyze/compare/advice.h"
#include "base/escape.h"
#include "render/diff/wording.h"
#include "render/diff/writers.h"

#define ROW_FORMAT "%c %9s %9s %8s  %-20s  "

static void end_line(struct buffer *text, struct output *output)
{
    if (text->length > 0)
        buffer_append_byte(text, '\n');
    output_drain(output, text);
}

static void write_row(const struct view *view, const struct change *change, struct output *output)
{
    const struct estimate *estimate = &change->estimate;
    char mark = change->fails ? '!' : estimate->is_significant ? ' ' : '~';
    AUTO_BUFFER text = {0};
    buffer_append_format(&text, ROW_FORMAT, mark, diff_amount(view, estimate->before).text,
                         diff_amount(view, estimate->after).text, diff_change(change).text,
                         diff_interval(change).text);
    diff_append_name(&text, view, change, escape_for_terminal);
    buffer_append_string(&text, diff_remark(change));
    end_line(&text, output);

    if (estimate->is_significant)
        diff_append_callers(&text, view, change, escape_for_terminal);
    if (text.length > 0)
        output_string(output, "        in ");
    end_line(&text, output);
}

struct error *diff_text_write(const struct view *view, struct output *output)
{
    const struct comparison *comparison = view->comparison;
    AUTO_BUFFER text = {0};
    escape_for_terminal(&text, text_of(view->style.title ?: ""));
    end_line(&text, output);
    diff_append_subject(&text, view, escape_for_terminal);
    end_line(&text, output);
    diff_append_total(&text, view);
    end_line(&text, output);
    diff_append_focus(&text, view, escape_for_terminal);
    end_line(&text, output);

    output_format(output, "\n" ROW_FORMAT "Function\n", ' ', "Before", "After", "Change",
                  "95% interval");
    size_t rows = diff_row_count(view);
    for (size_t i = 0; i < rows; i++)
        write_row(view, &comparison->changes[i], output);
    output_string(output, "\n");

    if (rows > comparison->significant_count)
        buffer_append_string(&text, "~ is within noise.");
    if (rows > comparison->significant_count && rows < comparison->change_count)
        buffer_append_byte(&text, ' ');
    diff_append_rest(&text, view);
    end_line(&text, output);
    advice_describe(comparison, &text);
    output_drain(output, &text);
    diff_append_verdict(&text, view, escape_for_terminal);
    end_line(&text, output);
    return NULL;
}
