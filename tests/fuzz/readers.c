/* A libFuzzer target: reads any bytes as a profile, and writes what they hold as JFR. */

#include <assert.h>
#include <math.h>

#include "formats/jfr/writer.h"
#include "formats/readers.h"

struct checker {
    struct event_sink sink;
    const struct profile *profile;
    struct event_sink *writer;
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct error *check_event(struct event_sink *sink, const struct event *event)
{
    const struct checker *checker = (struct checker *)sink;
    const struct profile *profile = checker->profile;
    assert(event->type != 0 && event->type < profile->event_types.count);
    assert(event->thread < profile->threads.count);
    assert(event->stack < profile->stacks.count);
    assert(event->class_name < profile->strings.count);
    assert(isfinite(event->samples) && event->samples >= 0);
    assert(isfinite(event->weight) && event->weight >= 0);

    /* The writer makes a record of each sample, which would take most of the time. */
    struct event smaller = *event;
    smaller.samples = fmin(smaller.samples, 3);
    return checker->writer->accept(checker->writer, &smaller);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct output *output;
    struct error *error = output_open("/dev/null", &output);
    assert(!error);
    struct profile *profile = profile_create();
    struct jfr_writer *writer = jfr_writer_create(profile, output);
    struct checker checker = {{check_event}, profile, jfr_writer_sink(writer)};
    struct input *input = input_from_memory("fuzz", (struct text){(const char *)bytes, size});

    struct read_request request = {.input = input, .profile = profile, .sink = &checker.sink};
    error_destroy(readers_read(&request));
    error_destroy(jfr_writer_finish(writer));

    input_close(input);
    jfr_writer_destroy(writer);
    profile_destroy(profile);
    output_discard(output);
    return 0;
}
