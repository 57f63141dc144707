/* Reads a profile, and takes it through one of the filters' command lines. */
#include "targets.h"

#include <resolv.h>
#include <zlib.h>

#include "../command_line.h"
#include "../sandbox.h"
#include "../tools.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "formats/collapsed/reader.h"
#include "formats/html/data.h"
#include "formats/html/reader.h"
#include "formats/jfr/reader.h"
#include "formats/perf_data/reader.h"
#include "formats/perf_script/reader.h"
#include "formats/pprof/reader.h"
#include "formats/pstats/reader.h"

/* Reading a file is slower than reading memory, and differs little. */
#define VARIANTS_PER_FILE 5

/* An input may claim a day, which is millions of cells or slices, so such lines have --to. */
static const char *const COMMAND_LINES[] = {
    "prof-report",
    "prof-report --stdio --threads --lines --sig --lib --sort name",
    "prof-report --annotate . --total",
    "prof-report --lock --holders -f json",
    "prof-report --trace -f json --simple --dot",
    "prof-report --leak",
    "prof-report --objects -f traces",
    "prof-report --span * --latency 1ns -f tree --classify",
    "prof-report -f collapsed --ann --bci --norm --to -1ms",
    "prof-report -f collapsed --slice 20ms --from 1ms --to 1m",
    "prof-report -f dot --callers a --skip 1",
    "prof-report -f svg --reverse --highlight a",
    "prof-report -f html --threads",
    "prof-report -f jfr",
    "prof-report -f pprof-raw --threads",
    "prof-report -f otlp -X b --thread * --state run,sleep",
    "prof-report -f perf-script",
    "prof-report -f asprof --wall",
    "prof-heat --stalls --utc",
    "prof-heat --timeline --slice 1s --to 1m",
    "prof-heat -f json --timeline --to 1m",
    "prof-heat -f html --to 1m",
    "prof-diff --share --fail-above 1 -f markdown",
    "prof-diff --metric p99 -f json",
};

const size_t READER_VARIANTS = ARRAY_LENGTH(COMMAND_LINES);

static void run_command_line(struct text input, size_t variant)
{
    AUTO_WORDS words = words_split(text_of(COMMAND_LINES[variant]), ' ');
    if (variant % VARIANTS_PER_FILE == 0) {
        sandbox_set_input(input);
        input.data = NULL;
    }
    tools_run_filter(words.list.items, input, SANDBOX_INPUT);
}

static void run_if_recognised(const struct reader *reader, struct text input, size_t variant)
{
    size_t head_size = input.length < READER_HEAD_SIZE ? input.length : READER_HEAD_SIZE;
    if (head_size > 0 && reader->recognises((struct text){input.data, head_size}))
        run_command_line(input, variant);
}

void fuzz_jfr(struct text input, size_t variant)
{
    run_if_recognised(&JFR_READER, input, variant);
}

void fuzz_perf_data(struct text input, size_t variant)
{
    run_if_recognised(&PERF_DATA_READER, input, variant);
}

void fuzz_perf_script(struct text input, size_t variant)
{
    run_if_recognised(&PERF_SCRIPT_READER, input, variant);
}

void fuzz_collapsed(struct text input, size_t variant)
{
    run_if_recognised(&COLLAPSED_READER, input, variant);
}

void fuzz_pprof(struct text input, size_t variant)
{
    run_if_recognised(&PPROF_READER, input, variant);
}

void fuzz_pstats(struct text input, size_t variant)
{
    run_if_recognised(&PSTATS_READER, input, variant);
}

/* One stored block of deflate, between gzip's header and trailer. */
static void append_gzip(struct buffer *out, struct text data)
{
    static const uint8_t START[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0, 1};
    const uint16_t lengths[] = {data.length, ~data.length};
    const uint32_t trailer[] = {crc32(0, (const Bytef *)data.data, data.length), data.length};
    buffer_append(out, START, sizeof(START));
    buffer_append(out, lengths, sizeof(lengths));
    buffer_append_text(out, data);
    buffer_append(out, trailer, sizeof(trailer));
}

/* An input that is no page is taken for a page's data, which a checksum would shield. */
void fuzz_html(struct text input, size_t variant)
{
    if (text_starts_with(input, "<") || input.length > UINT16_MAX) {
        run_if_recognised(&HTML_READER, input, variant);
        return;
    }
    AUTO_BUFFER packed = {0};
    append_gzip(&packed, input);
    AUTO_BUFFER page = {0};
    buffer_append_string(&page, "<!doctype html>\n<meta " PAGE_SIGNATURE ">\n" PAGE_DATA_TAG
                                " data-version=\"" PAGE_VERSION "\">\n");
    size_t room = 2 * packed.length;
    page.length +=
        b64_ntop((uint8_t *)packed.data, packed.length, buffer_reserve(&page, room), room);
    buffer_append_string(&page, "\n</script>\n");
    run_command_line(buffer_text(&page), variant);
}

/* gzip, zstd and UTF-16, and the choice of a reader. */
void fuzz_layers(struct text input, size_t variant)
{
    run_command_line(input, variant);
}
