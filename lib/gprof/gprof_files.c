#include "gprof_files.h"

#include "gmon/gmon.h"
#include "gmon_merge.h"
#include "input_list.h"
#include "scan.h"
#include <errno.h>
#include <glob.h>

static void count_records(struct out *out, const char *path, const struct gmon_file *file)
{
    const uint32_t counts[] = {file->histograms.count, file->arcs.count, file->block_records};
    static const char *const kinds[] = {"histogram", "call-graph", "basic-block count"};
    out_text(out, "File `");
    escape_terminal(out, bytes_of(path));
    out_printf(out, "' (version %d) contains:\n",
               file->layout == GMON_TAGGED || file->layout == GMON_LD_PROFILE);
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        out_printf(out, "\t%" PRIu32 " %s record%s\n", counts[i], kinds[i], plural(counts[i]));
}

static void dump_records(struct out *out, const char *path, const struct gmon_file *file)
{
    escape_terminal(out, bytes_of(path));
    out_printf(out, ": %u-bit, %s-endian, from %s\n", 8 * file->word_size,
               file->big_endian ? "big" : "little", file->writer);
    VEC_EACH (record, file->histograms) {
        const struct histogram *bins = &record->bins;
        out_printf(out, "histogram 0x%" PRIx64 " 0x%" PRIx64 " bins %" PRIu32 " rate %" PRIu32 "\n",
                   bins->low, bins->high, bins->bin_count, record->rate);
        for (uint32_t bin = 0; (bin = histogram_next(bins, bin)) < bins->bin_count; bin++)
            out_printf(out, "bin %" PRIu32 " 0x%" PRIx64 " %" PRIu64 "\n", bin,
                       bins->low + histogram_offset(bins, bin), histogram_count(bins, bin));
    }
    VEC_EACH (arc, file->arcs)
        out_printf(out, "arc 0x%" PRIx64 " 0x%" PRIx64 " %" PRIu64 "\n", arc->from, arc->self,
                   arc->count);
    VEC_EACH (block, file->blocks)
        out_printf(out, "block 0x%" PRIx64 " %" PRIu64 "\n", block->address, block->count);
}

pk_error *gprof_describe_files(struct page *page, const char *const *names, unsigned tables)
{
    INPUT_LIST(inputs);
    TRY(input_list_init(&inputs, names,
                        &(struct discovery_options){.jobs = page->jobs,
                                                    .listener = &(pk_listener){},
                                                    .retains_named_inputs = true}));
    TRY(check_output_spares_set(page->style.path, &inputs.files));
    CLEANUP(file_close) struct file contents = {};
    VEC_EACH (input, inputs.captures) {
        SCRATCH(scratch);
        struct input_contents capture = {};
        if (input->kind == INPUT_FILE)
            TRY(input_open(input, &contents, &scratch, &capture));
        if (capture.format != &format_gmon) {
            TRY(file_check_unchanged(&contents));
            if (input->is_named)
                return error_create(PK_ERROR_FORMAT,
                                    "%s: not a gmon.out file. 'profkit info' describes any capture",
                                    input->path);
            continue;
        }
        struct gmon_file file;
        TRY(file_check_read(
            &contents, error_prefix(gmon_parse(&scratch, capture.data, &file), "%s", input->path)));
        if (tables & PK_GPROF_FILE_INFO)
            count_records(&page->out, input->path, &file);
        if (tables & PK_GPROF_DUMP)
            dump_records(&page->out, input->path, &file);
        SCOPED_ERROR(damage) = gmon_damage(&file);
        if (damage)
            page_warn(page, "%s: %s", input->path, pk_error_message(damage));
        TRY(file_check_unchanged(&contents));
    }
    return nullptr;
}

pk_error *gprof_sum_ranks(struct page *page, const pk_open_options *options)
{
    string_vec paths = {};
    for (const char *path;
         path_is_file(path = arena_printf(&page->arena, "gmon.out.%" PRIu32, paths.count));)
        VEC_PUSH(&page->arena, paths, path);
    if (!paths.count)
        return error_create(PK_ERROR_IO, "-S with an executable adds up gmon.out.0, gmon.out.1 and "
                                         "so on, but there is no gmon.out.0 here");
    CLEANUP(globfree) glob_t all = {};
    size_t beyond = 0;
    errno = 0;
    if (glob("gmon.out.[0-9]*", GLOB_NOSORT, nullptr, &all) != 0 && errno == ENOMEM)
        memory_exhausted();
    for (size_t i = 0; i < all.gl_pathc; i++) {
        struct bytes rest = bytes_of(all.gl_pathv[i] + strlen("gmon.out."));
        uint64_t rank;
        beyond += scan_decimal(&rest, &rank) && !rest.size && rank > paths.count;
    }
    if (beyond)
        page_warn(
            page,
            "gmon.out.%" PRIu32
            " is missing, so %zu file%s beyond that gap %s left out. 'profkit sum .' takes all",
            paths.count, beyond, plural(beyond), beyond == 1 ? "is" : "are");
    VEC_PUSH(&page->arena, paths, nullptr);
    return sum_files("gmon.sum", paths.at, options,
                     (struct sum_style){GMON_TAGGED, .retains_named_inputs = true}, nullptr);
}
