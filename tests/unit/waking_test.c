/* Which batches must wake the collector's writing thread. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "collect/stream.h"
#include "wire/records.h"

static void append_record(struct buffer *bytes, enum wire_record_type type, uint64_t frame)
{
    struct {
        struct wire_record head;
        struct wire_sample sample;
        uint64_t frames[2];
    } record = {{type, sizeof(record)}, {.new_depth = 2}, {wire_frame(WIRE_FRAME_C1, 1, 0), frame}};
    buffer_append(bytes, &record, sizeof(record));
}

/* The record comes after a plain sample. */
static bool can_wait(enum wire_record_type type, uint64_t frame)
{
    AUTO_BUFFER bytes = {0};
    append_record(&bytes, WIRE_RECORD_SAMPLE, wire_frame(WIRE_FRAME_COMPILED, 2, 0));
    append_record(&bytes, type, frame);
    AUTO_FREE struct batch *batch = memory_allocate(1, sizeof(*batch) + bytes.length);
    batch->size = bytes.length;
    memcpy(batch->bytes, bytes.data, bytes.length);
    return stream_batch_can_wait(batch);
}

static void only_what_needs_no_file_of_the_target_can_wait(void **state)
{
    (void)state;
    const uint64_t native = wire_frame(WIRE_FRAME_NATIVE, 3, 0x1000);
    assert_true(can_wait(WIRE_RECORD_SAMPLE, native));
    assert_true(can_wait(WIRE_RECORD_METHOD, native));
    assert_false(can_wait(WIRE_RECORD_MODULE, native));
    assert_false(can_wait(WIRE_RECORD_EVENT, native));
    assert_false(can_wait(WIRE_RECORD_SAMPLE, wire_address_frame(WIRE_FRAME_GENERATED, 0x1000)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_needs_no_file_of_the_target_can_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
