/* Turns a chunk's records into the model's events. */
#pragma once

#include "formats/jfr/read_settings.h"

struct jfr_event_reader {
    struct jfr_pools *pools;
    struct event_sink *sink;
    struct jfr_settings settings;
    struct jfr_header header;

    struct jfr_binding *bindings; /* by the index of the class */
    uint64_t restatements;        /* still to be skipped */
    string_id last_state_name;
    enum thread_state last_state;

    bool has_sent;
    uint64_t lost_stacks;
    uint64_t malformed_events;
};

/* Call this when the pools have new metadata. */
void jfr_event_reader_start(struct jfr_event_reader *reader, const struct jfr_header *header);
void jfr_event_reader_release(struct jfr_event_reader *reader);

/*
 * Both take a run of whole records. What an event means depends on settings that may come after it,
 * and on which other events there are, so the run is surveyed before it is sent.
 */
struct error *jfr_survey_events(struct jfr_event_reader *reader, struct cursor records);
struct error *jfr_send_events(struct jfr_event_reader *reader, struct cursor records);
