/* Why a thread is blocked. To the kernel, most of a JVM's waits look the same. */
#pragma once

#include "model/event.h"
#include "wire/events.h"

enum thread_state wait_state_find(const struct profile *profile, stack_id stack,
                                  enum wire_wait wait);
