#include "report/jfr_stream.h"

#include "formats/jfr/writer.h"

static void *create(const struct stream_request *request)
{
    return jfr_writer_create(request->profile, request->output);
}

static struct event_sink *sink(void *writer)
{
    return jfr_writer_sink(writer);
}

static struct error *flush(void *writer)
{
    return jfr_writer_flush(writer);
}

static struct error *finish(void *writer)
{
    return jfr_writer_finish(writer);
}

static void destroy(void *writer)
{
    jfr_writer_destroy(writer);
}

const struct stream_writer JFR_STREAM = {create, sink, flush, finish, destroy};
