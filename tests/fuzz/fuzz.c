/* The libFuzzer program. PROFKIT_FUZZ names the target; without it, the names are listed. The seeds
 * are written into the folder that is the last argument. `./dev fuzz` runs it. */
#include "targets.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *seed_folder;

static void write_seed(struct bytes seed, bool from_corpus)
{
    static unsigned number;
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-%u", seed_folder, from_corpus ? "seed" : "fault", number++);
    FILE *file = fopen(path, "w");
    if (file) {
        fwrite(seed.start, 1, seed.size, file);
        fclose(file);
    }
}

int LLVMFuzzerInitialize(int *count, char ***words)
{
    const char *name = getenv("PROFKIT_FUZZ");
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        if (!name) {
            puts(target->name);
        } else if (strcmp(name, target->name) == 0) {
            fuzz_begin(target);
            seed_folder = (*words)[*count - 1];
            fuzz_each_seed(write_seed);
            return 0;
        }
    }
    exit(name ? 2 : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run((struct bytes){data, size}, false);
    return 0;
}
