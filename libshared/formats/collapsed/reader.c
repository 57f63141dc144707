#include "formats/collapsed/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/units.h"
#include "formats/collapsed/line.h"
#include "formats/collapsed/stacks.h"

#define EVENT_NAME "samples"
#define MOST_LINES_NAMED 5
#define TIME_ROOT "[t="
#define LAST_SECOND 1e9

/*
 * "step 2 100" is a comparison only if every line of the input has two counts. Until a line with
 * one count or the end settles that, such lines wait here.
 */
struct undecided_line {
    thread_id thread;
    stack_id caller;
    string_id leaf; /* with the first number */
    double count;
};

struct collapsed_reader {
    const struct read_request *request;
    struct collapsed_stacks stacks;
    event_type_id type; /* 0 while the number of counts is not settled */
    struct undecided_line *undecided;
    size_t undecided_count;
    size_t undecided_capacity;
    int64_t time_ns; /* of the line at hand */
    int64_t latest_ns;
    uint64_t skipped_lines;
    struct buffer skipped_numbers;
};

static struct error *send(struct collapsed_reader *reader, thread_id thread, stack_id stack,
                          double count, double baseline)
{
    struct event event = {
        .type = reader->type,
        .thread = thread,
        .stack = stack,
        .time_ns = reader->time_ns,
        .samples = count,
        .weight = count,
        .baseline = baseline,
    };
    return reader->request->sink->accept(reader->request->sink, &event);
}

static struct error *settle(struct collapsed_reader *reader, bool is_comparison)
{
    struct profile *profile = reader->request->profile;
    struct event_type type = {
        .name = profile_intern_string(profile, EVENT_NAME),
        .flags = EVENT_TYPE_COUNTS_SAMPLES | EVENT_TYPE_ROOTED_AT_THREAD |
                 (is_comparison ? EVENT_TYPE_COMPARED : 0) |
                 (reader->request->reads_time_roots ? EVENT_TYPE_SLICED : 0),
    };
    reader->type = profile_intern_event_type(profile, &type);

    struct error *error = NULL;
    for (size_t i = 0; i < reader->undecided_count && !error; i++) {
        const struct undecided_line *line = &reader->undecided[i];
        struct text leaf = profile_text(profile, line->leaf);
        double baseline = 0;
        if (is_comparison)
            collapsed_take_count(&leaf, &baseline);
        stack_id stack = collapsed_push(&reader->stacks, line->caller, leaf);
        error = send(reader, line->thread, stack, line->count, baseline);
    }
    return error;
}

static struct error *keep_undecided(struct collapsed_reader *reader, struct text frames,
                                    double count)
{
    struct text leaf = text_after_last(frames, ';');
    frames.length -= leaf.length;
    struct undecided_line line = {
        .leaf = profile_intern_text(reader->request->profile, leaf),
        .count = count,
    };
    struct error *error = collapsed_parse_stack(&reader->stacks, frames, &line.caller);
    line.thread = collapsed_thread(&reader->stacks);
    reader->undecided = memory_reserve(reader->undecided, &reader->undecided_capacity,
                                       reader->undecided_count + 1, sizeof(line));
    reader->undecided[reader->undecided_count++] = line;
    return error;
}

static bool ends_in_count(struct text frames)
{
    double count;
    return collapsed_take_count(&frames, &count) && frames.length > 0;
}

/* Takes a root such as "[t=12.340]" off the frames. */
static int64_t take_time_root(struct text *frames)
{
    if (!text_starts_with(*frames, TIME_ROOT))
        return TIME_UNKNOWN;
    struct text rest = text_after(*frames, strlen(TIME_ROOT));
    double seconds;
    if (!units_take_decimal(&rest, &seconds) || seconds > LAST_SECOND ||
        !text_equals(text_split(&rest, ';'), "]"))
        return TIME_UNKNOWN;
    *frames = rest;
    return llround(seconds * NS_PER_SECOND);
}

static struct error *read_line(struct collapsed_reader *reader, struct text line)
{
    double count;
    enum collapsed_line kind = collapsed_classify(&line, &count);
    if (kind == COLLAPSED_NO_COUNT && ++reader->skipped_lines <= MOST_LINES_NAMED)
        buffer_append_format(&reader->skipped_numbers, "%sline %" PRIu64,
                             reader->skipped_lines > 1 ? ", " : "",
                             input_line_number(reader->request->input));
    if (kind != COLLAPSED_STACK)
        return NULL;
    if (reader->request->reads_time_roots)
        reader->time_ns = take_time_root(&line);
    else if (!reader->type && ends_in_count(line))
        return keep_undecided(reader, line, count);

    if (reader->time_ns > reader->latest_ns)
        reader->latest_ns = reader->time_ns;
    stack_id stack;
    struct error *error = reader->type ? NULL : settle(reader, false);
    if (!error)
        error = collapsed_parse_stack(&reader->stacks, line, &stack);
    return error ? error : send(reader, collapsed_thread(&reader->stacks), stack, count, 0);
}

static void report_skipped_lines(struct collapsed_reader *reader)
{
    if (reader->skipped_lines > MOST_LINES_NAMED)
        buffer_append_format(&reader->skipped_numbers, " and %" PRIu64 " more",
                             reader->skipped_lines - MOST_LINES_NAMED);
    if (reader->skipped_lines > 0)
        message_damage("%s: skipped for want of a count at the end: %s",
                       input_name(reader->request->input),
                       buffer_text(&reader->skipped_numbers).data);
}

static struct error *collapsed_read(const struct read_request *request)
{
    struct collapsed_reader reader = {
        .request = request,
        .time_ns = TIME_UNKNOWN,
        .stacks = {.profile = request->profile, .input = request->input},
    };
    struct error *error = NULL;
    while (!error) {
        struct text line;
        error = input_read_line(request->input, &line);
        if (error || !line.data)
            break;
        error = read_line(&reader, line);
    }
    /* The windows count from the start of the recording, whichever of them are left. */
    profile_cover_time(request->profile, 0, reader.latest_ns, false);
    if (!error && reader.undecided_count > 0 && !reader.type)
        error = settle(&reader, true);
    if (!error)
        report_skipped_lines(&reader);
    collapsed_stacks_release(&reader.stacks);
    buffer_release(&reader.skipped_numbers);
    free(reader.undecided);
    return error;
}

const struct reader COLLAPSED_READER = {"collapsed stacks", collapsed_recognises, collapsed_read};
