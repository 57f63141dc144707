/* Groups threads whose names differ only in a number. */
#pragma once

#include "model/profile.h"

/* "worker-*" for "worker-12", "pool-1-thread-*" for "pool-1-thread-3", and "main" for "main". */
string_id pools_name(struct profile *profile, thread_id thread);

/* The thread's name, or else its process's, or else its id. */
string_id pools_thread_name(struct profile *profile, thread_id id);
