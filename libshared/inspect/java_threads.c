/* Reads HotSpot's thread dump. Each thread has a heading, maybe a state, and indented lines. */
#include <stdlib.h>

#include "base/message.h"
#include "base/pattern.h"
#include "inspect/groups.h"
#include "inspect/java_locks.h"
#include "target/jvm.h"

#define STATE_PREFIX "java.lang.Thread.State: "
#define TID_PREFIX " nid="
#define HEADING_MARK " tid=0x"
#define OWNED_HEADING "\n   Locked ownable synchronizers:\n"
#define DEADLOCK_START "Found one Java-level deadlock"
#define DEADLOCK_STACKS "Java stack information"

/* A name may hold quotes and newlines, so the heading ends with the line that has the ids. */
static bool take_heading(struct text *rest, struct seen_thread *thread)
{
    const char *start = rest->data + 1;
    const char *mark = memmem(rest->data, rest->length, HEADING_MARK, strlen(HEADING_MARK));
    if (!mark)
        return false;
    *rest = text_between(mark, text_end(*rest));
    struct text line = text_split(rest, '\n');
    const char *end = memrchr(start, '"', text_end(line) - start);
    thread->name = text_between(start, end ? end : start);
    struct text ids = text_between(text_end(thread->name), text_end(line));
    const char *tid = memmem(ids.data, ids.length, TID_PREFIX, strlen(TID_PREFIX));
    thread->tid = tid ? (pid_t)strtol(tid + strlen(TID_PREFIX), NULL, 0) : 0;
    return true;
}

static void take_body(struct text *rest, struct seen_thread *thread, struct buffer *stack)
{
    thread->state = text_of("inside the JVM");
    while (rest->length > 0 && text_is_blank(rest->data[0])) {
        struct text line = text_trim(text_split(rest, '\n'));
        if (text_starts_with(line, STATE_PREFIX)) {
            thread->state = text_after(line, strlen(STATE_PREFIX));
        } else if (!text_equals(line, "No compile task")) {
            buffer_append_text(stack, text_after(line, text_starts_with(line, "at ") ? 3 : 0));
            buffer_append_byte(stack, '\n');
        }
    }
}

/* A long dump has this after each Java thread, set off by an empty line. */
static void take_owned(struct text *rest, struct buffer *owned)
{
    if (!text_starts_with(*rest, OWNED_HEADING))
        return;
    *rest = text_after(*rest, strlen(OWNED_HEADING));
    while (rest->length > 0 && text_is_blank(rest->data[0])) {
        buffer_append_text(owned, text_trim(text_split(rest, '\n')));
        buffer_append_byte(owned, '\n');
    }
}

static void take_deadlock(struct text *rest, struct buffer *remarks)
{
    while (rest->length > 0 && !text_starts_with(*rest, DEADLOCK_STACKS)) {
        struct text line = text_split(rest, '\n');
        if (line.length > 0 && !text_starts_with(line, "=") &&
            !text_starts_with(line, DEADLOCK_START))
            buffer_append_format(remarks, "%.*s\n", (int)line.length, line.data);
    }
}

/* Returns whether a thread waits for a lock whose holder only a long dump names. */
static bool take_dump(struct groups *groups, struct text rest, struct buffer *remarks)
{
    bool needs_owners = false;
    struct pattern *address = pattern_of(" <0x[0-9a-f]+> ?(?= )");
    AUTO_BUFFER detailed = {0};
    AUTO_BUFFER plain = {0};
    AUTO_BUFFER owned = {0};
    while (rest.length > 0) {
        struct seen_thread thread;
        if (text_starts_with(rest, DEADLOCK_START)) {
            take_deadlock(&rest, remarks);
        } else if (rest.data[0] == '"' && remarks->length == 0 && take_heading(&rest, &thread)) {
            detailed.length = plain.length = owned.length = 0;
            take_body(&rest, &thread, &detailed);
            take_owned(&rest, &owned);
            thread.detailed_stack = buffer_text(&detailed);
            pattern_remove(address, thread.detailed_stack, &plain);
            thread.stack = buffer_text(&plain);
            groups_add(groups, &thread);
            java_locks_add(&groups->locks, &thread, buffer_text(&owned));
            needs_owners |= java_locks_awaits_ownable(&thread);
        } else {
            text_split(&rest, '\n');
        }
    }
    pattern_destroy(address);
    return needs_owners;
}

struct error *groups_add_java(struct groups *groups, const struct target *target,
                              struct buffer *remarks)
{
    AUTO_BUFFER dump = {0};
    struct jvm_request request = {.command = "threaddump"};
    struct error *error = jvm_execute(target, &request, &dump);
    if (error || !take_dump(groups, buffer_text(&dump), remarks))
        return error;

    /* The long dump searches the whole heap, so it is asked for only when it has news. */
    message_note("the JVM pauses while it searches its heap for the holders of "
                 "java.util.concurrent locks");
    request.arguments[0] = "-l";
    request.takes_long = true;
    groups_release(groups);
    dump.length = remarks->length = 0;
    error = jvm_execute(target, &request, &dump);
    if (!error)
        take_dump(groups, buffer_text(&dump), remarks);
    return error;
}
