#include "render/diff/page.h"

#include "base/escape.h"
#include "base/memory.h"
#include "render/diff/wording.h"

struct page_rows {
    const uint32_t *place_of_stack;
    size_t count;
};

static void pack_findings(const struct view *view, struct packer *packer)
{
    AUTO_BUFFER text = {0};
    diff_append_subject(&text, view, buffer_append_text);
    pack_text(packer, buffer_text(&text));
    text.length = 0;
    diff_append_verdict(&text, view, escape_for_terminal);
    buffer_append_string(&text, text.length > 0 ? " " : "");
    diff_append_total(&text, view);
    pack_text(packer, buffer_text(&text));
}

/* Leaves the column zero. */
static void pack_column(double *column, size_t count, struct packer *packer)
{
    for (size_t i = 0; i < count; i++) {
        pack_amount(packer, column[i]);
        column[i] = 0;
    }
}

static void pack_side(const struct runs *runs, enum side side, struct page_rows rows,
                      struct packer *packer)
{
    AUTO_FREE double *weights = memory_allocate(rows.count, sizeof(*weights));
    AUTO_FREE double *squares = memory_allocate(rows.count, sizeof(*squares));
    pack_amount(packer, runs->quantum[side]);
    pack_number(packer, runs->of_side[side]);
    for (const struct run *run = runs->items; run < runs->items + runs->count; run++) {
        if (run->side != side)
            continue;
        for (size_t i = 0; i < run->event.row_count; i++) {
            const struct view_row *row = &run->event.rows[i];
            weights[rows.place_of_stack[row->stack]] += row->weight;
            squares[rows.place_of_stack[row->stack]] += row->squares;
        }
        pack_column(weights, rows.count, packer);
    }
    pack_column(squares, rows.count, packer);
}

void diff_pack_noise(const struct view *view, const uint32_t *row_places, size_t row_count,
                     struct packer *packer)
{
    const struct comparison *comparison = view->comparison;
    const struct view_event *event = &view->events[0];
    pack_findings(view, packer);
    pack_amount(packer, comparison->bar.sampling);
    pack_amount(packer, comparison->bar.spread);
    pack_amount(packer, comparison->runs->by_share ? event->weight : 0);

    AUTO_FREE uint32_t *places = memory_allocate(view->profile->stacks.count, sizeof(*places));
    for (size_t i = 0; i < event->row_count; i++)
        places[event->rows[i].stack] = row_places[i];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        pack_side(comparison->runs, side, (struct page_rows){places, row_count}, packer);
}
