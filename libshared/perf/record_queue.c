#include "perf/record_queue.h"

#include "perf/records.h"

void record_queue_release(struct record_queue *queue)
{
    buffer_release(&queue->bytes);
    buffer_release(&queue->spare);
    range_table_release(&queue->waiting);
}

static struct text waiting_record(const struct record_queue *queue, size_t index)
{
    struct text record = {queue->bytes.data + queue->waiting.ranges[index].value, 0};
    record.length = perf_record_header(record).size;
    return record;
}

/* The queue is sorted. */
static struct error *deliver_until(struct record_queue *queue, uint64_t time)
{
    struct range_table *waiting = &queue->waiting;
    size_t done = 0;
    for (; done < waiting->count && waiting->ranges[done].start <= time; done++) {
        struct error *error = queue->deliver(queue->context, waiting_record(queue, done));
        if (error)
            return error;
    }
    if (done == 0)
        return NULL;

    struct buffer kept = queue->spare;
    kept.length = 0;
    for (size_t i = done; i < waiting->count; i++) {
        struct text record = waiting_record(queue, i);
        waiting->ranges[i - done] = (struct range){waiting->ranges[i].start, 0, kept.length};
        buffer_append_text(&kept, record);
    }
    waiting->count -= done;
    queue->spare = queue->bytes;
    queue->bytes = kept;
    return NULL;
}

struct error *record_queue_add(struct record_queue *queue, uint64_t time, struct text record)
{
    range_table_add(&queue->waiting, time, 0, queue->bytes.length);
    buffer_append_text(&queue->bytes, record);
    if (time > queue->newest)
        queue->newest = time;
    if (queue->bytes.length < RECORD_QUEUE_MAX_BYTES)
        return NULL;
    range_table_sort(&queue->waiting);
    return deliver_until(queue, queue->waiting.ranges[queue->waiting.count / 2].start);
}

struct error *record_queue_end_round(struct record_queue *queue)
{
    uint64_t settled = queue->newest_of_last_round;
    queue->newest_of_last_round = queue->newest;
    range_table_sort(&queue->waiting);
    return deliver_until(queue, settled);
}

struct error *record_queue_drain(struct record_queue *queue)
{
    range_table_sort(&queue->waiting);
    return deliver_until(queue, UINT64_MAX);
}
