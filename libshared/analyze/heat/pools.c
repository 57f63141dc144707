#include "analyze/heat/pools.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "base/memory.h"

string_id pools_thread_name(struct profile *profile, thread_id id)
{
    const struct thread *thread = profile_thread(profile, id);
    if (thread->name || thread->command)
        return thread->name ? thread->name : thread->command;
    uint64_t number = thread->tid ? thread->tid : thread->java_id;
    AUTO_FREE char *name = memory_format("thread %" PRIu64, number);
    return profile_intern_string(profile, number ? name : "[unknown thread]");
}

string_id pools_name(struct profile *profile, thread_id thread)
{
    string_id whole = pools_thread_name(profile, thread);
    struct text name = profile_text(profile, whole);
    size_t end = name.length;
    while (end > 0 && !isdigit((unsigned char)name.data[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && isdigit((unsigned char)name.data[start - 1]))
        start--;
    /* The digit in "C2 CompilerThread" counts nothing. */
    bool ends_a_word = start > 0 && isalpha((unsigned char)name.data[start - 1]);
    if (start == end || (ends_a_word && end < name.length))
        return whole;
    AUTO_BUFFER pool = {0};
    buffer_append(&pool, name.data, start);
    buffer_append_byte(&pool, '*');
    buffer_append_text(&pool, text_after(name, end));
    return profile_intern_text(profile, buffer_text(&pool));
}
