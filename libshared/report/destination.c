#include "report/destination.h"

static bool claims_compression(const char *path)
{
    return text_ends_with(text_of(path), ".gz") || text_ends_with(text_of(path), ".zst");
}

struct error *destination_open(struct destination *destination, struct stream_request request,
                               const char *path, const char *format, const char *default_format)
{
    const struct writer *writer = format ? writer_named(format) : writer_for_path(path);
    if (claims_compression(path) && (!writer || writer != writer_for_path(path)))
        return error_create("cannot write %s: that format is not compressed; pipe it to gzip",
                            path);
    if (!writer && !format)
        writer = writer_named(default_format);
    if (!writer)
        return error_create("'%s' is not one of: %s", format ? format : default_format,
                            writer_names());

    *destination = (struct destination){.writer = writer};
    struct error *error = output_open(path, &destination->output);
    if (error)
        return error;
    if (writer->is_binary && output_is_terminal(destination->output))
        return error_create("%s is a binary format, and not for a terminal; give -o FILE or a pipe",
                            writer->name);
    request.output = destination->output;
    if (writer->stream)
        destination->stream = writer->stream->create(&request);
    return NULL;
}

static void end_stream(struct destination *destination)
{
    if (destination->stream)
        destination->writer->stream->destroy(destination->stream);
    destination->stream = NULL;
}

struct error *destination_finish(struct destination *destination, const struct view *view)
{
    const struct writer *writer = destination->writer;
    struct error *error = destination->stream ? writer->stream->finish(destination->stream)
                                              : writer->write(view, destination->output);
    end_stream(destination);
    if (error)
        return error;
    error = output_close(destination->output);
    destination->output = NULL;
    return error;
}

void destination_release(struct destination *destination)
{
    end_stream(destination);
    output_discard(destination->output);
}
