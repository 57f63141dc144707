#include "formats/readers.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/message.h"

#include "formats/collapsed/line.h"
#include "formats/collapsed/reader.h"
#include "formats/html/reader.h"
#include "formats/jfr/reader.h"
#include "formats/perf_data/reader.h"
#include "formats/perf_script/reader.h"
#include "formats/pprof/reader.h"
#include "formats/pstats/reader.h"

/* The first to recognise an input reads it: magic numbers first, and the loosest text last. */
static const struct reader *const READERS[] = {
    &JFR_READER,  &PERF_DATA_READER,   &PSTATS_READER,    &PPROF_READER,
    &HTML_READER, &PERF_SCRIPT_READER, &COLLAPSED_READER,
};

static const struct reader *recognise(struct text head)
{
    for (size_t i = 0; i < ARRAY_LENGTH(READERS); i++) {
        if (READERS[i]->recognises(head))
            return READERS[i];
    }
    return NULL;
}

static struct error *refuse(const struct input *input)
{
    AUTO_BUFFER names = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(READERS); i++)
        buffer_append_format(&names, i ? ", %s" : "%s", READERS[i]->name);
    return error_create("%s: not a profile in a known format (%s)", input_name(input),
                        buffer_text(&names).data);
}

struct error *readers_read(const struct read_request *request)
{
    /* A live pipe may take long to fill the head, so there the first bytes that match decide. */
    size_t wanted = request->follow ? 1 : READER_HEAD_SIZE;
    for (;;) {
        struct text head;
        struct error *error = input_peek(request->input, wanted, &head);
        if (error)
            return error;
        bool is_all = head.length < wanted || head.length >= READER_HEAD_SIZE;
        if (head.length > READER_HEAD_SIZE)
            head.length = READER_HEAD_SIZE;
        if (head.length == 0) {
            if (request->follow && input_seekable_descriptor(request->input) >= 0 &&
                input_wait_for_growth(request->input))
                continue;
            message_warning("%s is empty", input_name(request->input));
            return NULL;
        }
        const struct reader *reader = recognise(head);
        if (!reader && is_all && collapsed_is_blank(head))
            reader = &COLLAPSED_READER;
        if (reader) {
            message_detail("%s: reading it as %s", input_name(request->input), reader->name);
            return reader->read(request);
        }
        if (is_all)
            return refuse(request->input);
        wanted = head.length + 1;
    }
}
