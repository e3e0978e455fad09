#include "browse/event_loop.h"
#include "browse/progress_line.h"
#include "diagnostics.h"
#include "progress.h"

static int browse_profile(struct browser *browser)
{
    browser->results = results_create(browser->profile, &browser->query);
    const pk_error *error = results_get_flat(browser->results)->error;
    if (error)
        return print_error(error);
    if (!terminal_enter()) {
        say("browse cannot initialize the terminal. Use 'profkit flat' or 'profkit tree'");
        return STATUS_FAILED;
    }
    screen_init_styles(browser->arguments->output.color);
    progress_line_set_direct(false);
    run_event_loop(browser);
    terminal_leave();
    progress_redirect(nullptr);
    return STATUS_DONE;
}

static int run(struct arguments *arguments)
{
    const char *reason = terminal_check();
    if (reason)
        return usage_error(arguments->command,
                           "browse needs a terminal, and %s. For a report as text, use "
                           "'profkit flat' or 'profkit tree'",
                           reason);
    arguments->open.objdump = option_value(arguments, "objdump");
    struct browser browser = {
        .arguments = arguments, .query = arguments->query, .view = VIEW_FUNCTIONS};
    int status = finish(pk_profile_open(arguments->operands, &arguments->open, &browser.profile));
    if (status == STATUS_DONE)
        status = browse_profile(&browser);
    browser_deinit(&browser);
    return status;
}

const struct command command_browse = {
    .name = "browse",
    .operands = "INPUT...",
    .summary = "explore a profile in the terminal",
    .details = "Shows functions, a flame graph, call trees, callers and callees, and source with "
               "assembly. Filters, the metric and the thread can be changed as you go. Press ? for "
               "the keys and q to quit.",
    .example = "profkit browse ./app gmon.out\n"
               "profkit browse perf.data --focus render --source ~/src/app",
    .unsupported_options =
        (const struct unsupported_options[]){
            {"format output explain", "it draws on the terminal and writes no report"},
            {"function top", "it lists every row; press / to search"},
            {},
        },
    .own_options =
        (const struct option_spec[]){
            {"objdump", "PROGRAM", "disassemble what capstone cannot with this objdump"}, {}},
    .run = run,
};
