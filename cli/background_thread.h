/* Threads that leave asynchronous signals to the main thread. */
#pragma once

#include <pthread.h>

/* Returns false if the thread cannot be created. */
bool start_background_thread(pthread_t *thread, void *(*run)(void *), void *argument);
