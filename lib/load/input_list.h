/* Input discovery: from the names that the user gave to lists of captures, stores and binaries.
 * A run that the names reach in several ways is listed once. */
#pragma once

#include "input.h"
#include "output_guard.h"
#include "run_list.h"
#include <profkit/profile.h>

typedef VEC(struct input) input_vec;

/* Zero-initialize it. */
struct input_list {
    struct arena arena;
    input_vec captures; /* and stores */
    input_vec binaries;
    struct file_set files; /* all of the above, their duplicates, and the @FILE lists */
    /* The sums and conversions that were excluded while stored runs were possible sources. */
    uint32_t stored_duplicate_count;
};

struct discovery_options {
    /* A file that the command will write, or nullptr. A directory does not include it, and it is an
     * error that it is a capture there, other than our own sum or conversion. */
    const char *output_path;
    bool omits_default_capture; /* without a capture among the names, ./gmon.out is not implied */
    unsigned jobs;
    const pk_listener *listener; /* receives a warning for each input that is excluded */
    /* As GNU gprof does: a named input is read even if other inputs have the same runs. */
    bool retains_named_inputs;
    /* The caller cannot read other formats, so they are no substitute for their conversion. */
    bool reads_only_summable;
    /* Selects the runs that are read from stores; nullptr if the caller reads no stores. */
    const struct run_selector *selector;
    const char *destination_store_path; /* of an import, or nullptr */
    struct lock_policy lock_policy;
};

/* `names` may be nullptr. Call input_list_deinit() even if this fails. */
PK_MUST_USE pk_error *input_list_init(struct input_list *list, const char *const *names,
                                      const struct discovery_options *options);
void input_list_deinit(struct input_list *list);
#define INPUT_LIST(name) CLEANUP(input_list_deinit) struct input_list name = {}

/* Warns that `count` files in directories are not captures, if there are any. */
void warn_of_unrecognized_files(const pk_listener *listener, const char *first_path,
                                uint32_t count);
