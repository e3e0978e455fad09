#include "resource_tracker.h"

#include "hash.h"
#include "lock.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */

enum { FRAME_COUNT_MAX = 24, RECORD_COUNT_MAX = 1 << 16, DESCRIPTOR_LIMIT = 64 };

struct backtrace {
    unsigned frame_count;
    void *frames[FRAME_COUNT_MAX];
};

/* Live allocations, oldest first. Most die young, so a search from the end is short. */
static struct record {
    const void *address; /* nullptr once it is released */
    bool is_mapping;
} records[RECORD_COUNT_MAX];
static struct backtrace backtraces[RECORD_COUNT_MAX], failure_backtrace, leak_backtrace;
static size_t record_count, initial_descriptor_count;
static pthread_mutex_t records_lock = PTHREAD_MUTEX_INITIALIZER;

static struct tracker_options settings;
static atomic_bool is_tracking, is_counting_allocations;
static atomic_size_t allocation_count, thread_count;
static thread_local bool is_suspended;

static _Unwind_Reason_Code append_frame(struct _Unwind_Context *context, void *argument)
{
    struct backtrace *backtrace = argument;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    backtrace->frames[backtrace->frame_count++] = (void *)_Unwind_GetIP(context);
    return backtrace->frame_count < FRAME_COUNT_MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void capture_backtrace(struct backtrace *backtrace)
{
    backtrace->frame_count = 0;
    if (settings.records_backtraces)
        _Unwind_Backtrace(append_frame, backtrace);
}

static void *add_record(void *address, bool is_mapping)
{
    if (!is_tracking || !address || address == MAP_FAILED || is_suspended)
        return address;
    LOCK_GUARD(&records_lock);
    if (record_count == RECORD_COUNT_MAX) {
        record_count = 0;
        for (size_t i = 0; i < RECORD_COUNT_MAX; i++) {
            backtraces[record_count] = backtraces[i];
            records[record_count] = records[i];
            record_count += records[i].address != nullptr;
        }
        if (record_count == RECORD_COUNT_MAX)
            abort();
    }
    capture_backtrace(&backtraces[record_count]);
    records[record_count++] = (struct record){address, is_mapping};
    return address;
}

static void remove_record(const void *address)
{
    if (!is_tracking || !address)
        return;
    LOCK_GUARD(&records_lock);
    for (size_t i = record_count; i--;) {
        if (records[i].address == address) {
            records[i].address = nullptr;
            break;
        }
    }
    while (record_count && !records[record_count - 1].address)
        record_count--;
}

static bool should_fail()
{
    if (!is_counting_allocations || is_suspended || allocation_count++ != settings.target_index)
        return false;
    capture_backtrace(&failure_backtrace);
    if (settings.on_target) {
        settings.on_target(settings.context);
        return false;
    }
    errno = ENOMEM;
    return true;
}

/* Heap blocks are recorded below every library, so that a leaked handle of one counts too. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *));

static void on_malloc(const volatile void *block, size_t)
{
    add_record((void *)block, false);
}

static void on_free(const volatile void *block)
{
    remove_record((const void *)block);
}

__attribute__((constructor)) static void install_hooks()
{
    __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

static bool should_fail_in_wrapper()
{
    return should_fail();
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static bool should_fail_in_wrapper()
{
    return !settings.includes_libraries && should_fail();
}

static bool should_fail_in_allocator(const void *caller)
{
    if (!settings.includes_libraries || !should_fail())
        return false;
    /* These crash on a failed allocation: see memory_require_room(). */
    Dl_info library;
    return !dladdr(caller, &library) ||
           !(strstr(library.dli_fname, "libcapstone") || strstr(library.dli_fname, "libdw"));
}

#pragma GCC visibility push(default)
void *malloc(size_t size)
{
    return should_fail_in_allocator(__builtin_return_address(0))
               ? nullptr
               : add_record(__libc_malloc(size), false);
}

void *calloc(size_t count, size_t size)
{
    return should_fail_in_allocator(__builtin_return_address(0))
               ? nullptr
               : add_record(__libc_calloc(count, size), false);
}

void *realloc(void *block, size_t size)
{
    if (size && should_fail_in_allocator(__builtin_return_address(0)))
        return nullptr;
    remove_record(block);
    return add_record(__libc_realloc(block, size), false);
}

void free(void *block)
{
    remove_record(block);
    __libc_free(block);
}
#pragma GCC visibility pop
#endif

#define WRAP(type, name, ...) \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size)
{
    return should_fail_in_wrapper() ? nullptr : __real_malloc(size);
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return should_fail_in_wrapper() ? nullptr : __real_calloc(count, size);
}

WRAP(void *, realloc, void *block, size_t size)
{
    return should_fail_in_wrapper() ? nullptr : __real_realloc(block, size);
}

WRAP(int, vasprintf, char **text, const char *format, va_list arguments)
{
    return should_fail_in_wrapper() ? -1 : __real_vasprintf(text, format, arguments);
}

WRAP(int, asprintf, char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return size;
}

WRAP(FILE *, fdopen, int descriptor, const char *mode)
{
    return should_fail_in_wrapper() ? nullptr : __real_fdopen(descriptor, mode);
}

WRAP(void *, opendir, const char *path)
{
    return should_fail_in_wrapper() ? nullptr : __real_opendir(path);
}

/* _FILE_OFFSET_BITS=64 makes this the name of mmap(). */
WRAP(void *, mmap64, void *address, size_t size, int access, int flags, int descriptor,
     off_t offset)
{
    if (flags & MAP_FIXED) /* by the SIGBUS handler, inside an existing mapping */
        return __real_mmap64(address, size, access, flags, descriptor, offset);
    return should_fail()
               ? MAP_FAILED
               : add_record(__real_mmap64(address, size, access, flags, descriptor, offset), true);
}

WRAP(void *, mremap, void *address, size_t old_size, size_t size, int flags)
{
    if (should_fail())
        return MAP_FAILED;
    remove_record(address);
    return add_record(__real_mremap(address, old_size, size, flags), true);
}

WRAP(int, munmap, void *address, size_t size)
{
    remove_record(address);
    return __real_munmap(address, size);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*start)(void *), void *argument)
{
    if (should_fail())
        return EAGAIN;
    is_suspended = true; /* glibc keeps what it allocates here in its cache of stacks */
    int status = __real_pthread_create(thread, attributes, start, argument);
    is_suspended = false;
    thread_count += status == 0;
    return status;
}

WRAP(int, pthread_join, pthread_t thread, void **result)
{
    thread_count--;
    return __real_pthread_join(thread, result);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static size_t count_descriptors()
{
    size_t count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTOR_LIMIT; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

void tracker_start(struct tracker_options options)
{
    settings = options;
    record_count = allocation_count = thread_count = 0;
    failure_backtrace.frame_count = leak_backtrace.frame_count = 0;
    initial_descriptor_count = count_descriptors();
    is_tracking = true;
}

void tracker_set_counting(bool is_counting)
{
    is_counting_allocations = is_counting;
}

struct tracker_result tracker_stop()
{
    is_tracking = is_counting_allocations = false;
    struct tracker_result result = {.allocation_count = allocation_count,
                                    .thread_count = thread_count,
                                    .descriptor_count =
                                        count_descriptors() - initial_descriptor_count};
    for (size_t i = record_count; i--;) {
        if (records[i].address) {
            ++*(records[i].is_mapping ? &result.mapping_count : &result.block_count);
            leak_backtrace = backtraces[i];
        }
    }
    return result;
}

uint64_t tracker_get_leak_site()
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < leak_backtrace.frame_count; i++)
        hash = hash_mix(hash, (uintptr_t)leak_backtrace.frames[i]);
    return hash;
}

static void print_backtrace(const char *title, const struct backtrace *backtrace)
{
    if (!backtrace->frame_count)
        return;
    fprintf(stderr, "  %s:\n", title);
    Dl_info program = {}, library;
    dladdr(records, &program);
    char command[1024];
    int size = sprintf(command, "addr2line -sfpi -e /proc/%d/exe", (int)getpid());
    for (unsigned i = 0; i < backtrace->frame_count; i++) {
        if (!dladdr(backtrace->frames[i], &library))
            continue;
        if (library.dli_fbase == program.dli_fbase)
            size += sprintf(command + size, " %#tx",
                            (char *)backtrace->frames[i] - 1 - (char *)program.dli_fbase);
        else if (library.dli_sname && !strstr(library.dli_fname, "cmocka") &&
                 !strstr(library.dli_sname, "start"))
            fprintf(stderr, "    (through %s)\n", library.dli_sname);
    }
    strcpy(command + size, " | grep -Ev 'resource_tracker|[?][?]' | sed 's/^ */    /' >&2");
    if (system(command) != 0) /* NOLINT(cert-env33-c,bugprone-command-processor) */
        fprintf(stderr, "    failed: %s\n", command);
}

void tracker_print_backtraces()
{
    print_backtrace("failed allocation", &failure_backtrace);
    print_backtrace("oldest leaked allocation", &leak_backtrace);
}
