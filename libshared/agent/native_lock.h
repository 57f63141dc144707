/* What glibc's mutexes and read-write locks tell of themselves. Signal-safe. */
#pragma once

#include <pthread.h>

#include "agent/waits.h"

/* Robust, inheriting priority or with a ceiling, as glibc's pthreadP.h has them. */
#define MUTEX_ROBUST 16
#define MUTEX_INHERITS_PRIORITY 32
#define MUTEX_HAS_CEILING 64
#define MUTEX_SPECIAL_KINDS (MUTEX_ROBUST | MUTEX_INHERITS_PRIORITY | MUTEX_HAS_CEILING)

struct lock native_lock_of_mutex(uintptr_t address);
struct lock native_lock_of_rwlock(uintptr_t address, bool is_for_writing);

/* Whether memory that may be anything looks like a mutex that is held and waited for. */
bool native_lock_is_wanted_mutex(uintptr_t address);
