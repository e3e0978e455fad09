/* Scoped locking. */
#pragma once

#include "base.h"
#include <pthread.h>

static inline pthread_mutex_t *lock_acquire(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds `mutex` until the scope ends, by a return or by memory_exhausted(). */
#define LOCK_GUARD(mutex) SCOPE_GUARD(lock_release, pthread_mutex_t *, lock_acquire(mutex))
