/* An agent's event, once its thread, name and stack are in the profile. */
#pragma once

#include "collect/decoding.h"
#include "wire/events.h"

struct agent_event {
    struct wire_event sent; /* the target may have written anything here */
    thread_id thread;       /* 0 if the lane does not know it; or UNWANTED_THREAD */
    string_id name;
    stack_id stack;
    enum stack_quality quality;
};
