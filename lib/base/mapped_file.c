#include "mapped_file.h"

#include "lock.h"
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct mapped_file {
    struct mapped_file *_Atomic next;
    struct mapped_file *previous;
    struct bytes data;
    dev_t device;
    ino_t inode;
    /* The last nonzero byte of the last page. Truncation within a page zeroes its tail and raises
     * no signal, and a file that was renamed or rewritten does not show its truncation to stat().
     */
    size_t sentinel_offset;
    uint8_t sentinel;
    atomic_bool has_fault, has_library_fault;
    char path[];
};

/* The handler reads the list without a lock. A writer holds `list_lock`, and frees an unlinked node
 * only once no handler is running. */
static struct mapped_file *_Atomic first_mapping;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint running_handler_count;

static struct sigaction previous_action;
static size_t page_size;

/* In the default TLS model, a shared library's first access may allocate: not so in a handler. */
__attribute__((tls_model(
    "initial-exec"))) static thread_local struct mapped_file *volatile library_fault_owner;

static bool map_zero_pages(const uint8_t *address, size_t size)
{
    size_t page_offset = (uintptr_t)address % page_size;
    return mmap((void *)(address - page_offset), size + page_offset, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

/* The flag is set first, so that it is visible to any thread that reads the zeros. */
static bool recover_from_fault(const uint8_t *address)
{
    for (struct mapped_file *mapping = first_mapping; mapping; mapping = mapping->next) {
        size_t offset = (uintptr_t)address - (uintptr_t)mapping->data.start;
        if (offset < mapping->data.size) {
            mapping->has_fault = true;
            return map_zero_pages(address, mapping->data.size - offset);
        }
    }
    if (!library_fault_owner)
        return false;
    library_fault_owner->has_library_fault = true;
    return map_zero_pages(address, 1);
}

static void forward_signal(int number, siginfo_t *info, void *context)
{
    bool is_ignored = previous_action.sa_handler == SIG_IGN;
    if (is_ignored && info->si_code <= 0) /* sent by a process; a fault cannot be ignored */
        return;
    bool is_fatal = is_ignored || previous_action.sa_handler == SIG_DFL;
    if (is_fatal || (unsigned)previous_action.sa_flags & SA_RESETHAND)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
    if (is_fatal)
        raise(number);
    else if (previous_action.sa_flags & SA_SIGINFO)
        previous_action.sa_sigaction(number, info, context);
    else
        previous_action.sa_handler(number);
}

static void handle_bus_error(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    running_handler_count++;
    bool is_recovered = info->si_code == BUS_ADRERR && recover_from_fault(info->si_addr);
    running_handler_count--;
    errno = saved_errno;
    if (!is_recovered)
        forward_signal(number, info, context);
}

static void install_handler()
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, nullptr, &previous_action);
    struct sigaction action = {.sa_sigaction = handle_bus_error,
                               .sa_mask = previous_action.sa_mask,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART |
                                           (previous_action.sa_flags & SA_NODEFER)};
    sigaction(SIGBUS, &action, nullptr);
}

static void link_mapping(struct mapped_file *mapping)
{
    LOCK_GUARD(&list_lock);
    struct mapped_file *next = first_mapping;
    mapping->next = next;
    if (next)
        next->previous = mapping;
    first_mapping = mapping;
}

static void unlink_mapping(struct mapped_file *mapping)
{
    LOCK_GUARD(&list_lock);
    struct mapped_file *next = mapping->next;
    *(mapping->previous ? &mapping->previous->next : &first_mapping) = next;
    if (next)
        next->previous = mapping->previous;
    while (running_handler_count)
        sched_yield();
}

struct mapped_file *mapped_file_create(int descriptor, const char *path, const struct stat *status)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    size_t size = (size_t)status->st_size, path_size = strlen(path) + 1;
    struct mapped_file *mapping = calloc(1, sizeof *mapping + path_size);
    if (!mapping)
        return nullptr;
    const uint8_t *start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED) {
        free(mapping); /* preserves errno */
        return nullptr;
    }
    mapping->data = (struct bytes){start, size};
    mapping->device = status->st_dev;
    mapping->inode = status->st_ino;
    memcpy(mapping->path, path, path_size);
    link_mapping(mapping);
    size_t offset = size - 1;
    while (offset % page_size && !start[offset])
        offset--;
    mapping->sentinel_offset = offset;
    mapping->sentinel = start[offset];
    return mapping;
}

void mapped_file_destroy(struct mapped_file *mapping)
{
    if (!mapping)
        return;
    unlink_mapping(mapping);
    munmap((void *)mapping->data.start, mapping->data.size);
    free(mapping);
}

struct bytes mapped_file_get_data(const struct mapped_file *mapping)
{
    return mapping->data;
}

pk_error *mapped_file_check(const struct mapped_file *mapping)
{
    static const char advice[] = "Run the command again when nothing is writing to it";
    uint8_t sentinel = ((const volatile uint8_t *)mapping->data.start)[mapping->sentinel_offset];
    struct stat status;
    if (stat(mapping->path, &status) == 0 && status.st_dev == mapping->device &&
        status.st_ino == mapping->inode && (uint64_t)status.st_size < mapping->data.size)
        return error_create(PK_ERROR_TRUNCATED,
                            "%s: the file was truncated from %zu to %" PRIu64
                            " bytes while it was being read. %s",
                            mapping->path, mapping->data.size, (uint64_t)status.st_size, advice);
    if (mapping->has_fault || sentinel != mapping->sentinel)
        return error_create(PK_ERROR_TRUNCATED,
                            "%s: the file was truncated or overwritten, or its device failed, "
                            "while it was being read. %s",
                            mapping->path, advice);
    if (mapping->has_library_fault)
        return error_create(PK_ERROR_TRUNCATED,
                            "%s: the file, or a debug file that it refers to, was truncated while "
                            "it was being read. %s",
                            mapping->path, advice);
    return nullptr;
}

struct mapped_file *mapped_file_enter_library(struct mapped_file *mapping)
{
    struct mapped_file *previous = library_fault_owner;
    library_fault_owner = mapping;
    return previous;
}

void mapped_file_leave_library(struct mapped_file **previous)
{
    library_fault_owner = *previous;
}
