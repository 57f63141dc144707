/* The selected events of a whole recording, as the parts of prof-heat read them. */
#pragma once

#include "analyze/heat/axis.h"
#include "analyze/heat/tape.h"
#include "analyze/selection.h"
#include "analyze/shaper.h"

struct heat_source {
    struct profile *profile;
    struct tape *tape;
    const struct selection *selection;
    struct shaper *shaper;
    struct heat_axis axis; /* its ranges are not cut into cells */
    int64_t window_ns;     /* of the slices that collapsed text was cut into, or 0 */

    /* For source_shape(). */
    struct traits traits;
    struct record_table shape_keys;
    stack_id *shapes; /* by key */
    size_t shape_capacity;
};

/* Call it once the members above are set. */
void source_prepare(struct heat_source *source);
void source_release(struct heat_source *source);

/* The event's stack as it is shown, with its class and the roots that the user asked for. */
stack_id source_shape(struct heat_source *source, const struct event *event);

static inline enum event_family source_family(const struct heat_source *source,
                                              const struct event *event)
{
    return profile_event_type(source->profile, event->type)->family;
}

/* The end of the time that the event's amount is spread over. For an instant, that is its time. */
int64_t source_end(const struct heat_source *source, const struct event *event);
