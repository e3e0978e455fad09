#include <profkit/profile.h>

#include "report_runner.h"
#include "scan.h"

struct open_call {
    struct open_request request;
    pk_profile *handle;
};

static pk_error *open_handle(void *argument)
{
    struct open_call *call = argument;
    return profile_handle_open(&call->request, &call->handle);
}

pk_error *pk_profile_open(const char *const *inputs, const pk_open_options *options,
                          pk_profile **out)
{
    struct open_call call = {{inputs, options}};
    pk_error *error = memory_guard(open_handle, &call);
    if (error)
        profile_handle_destroy(call.handle);
    else
        *out = call.handle;
    return error;
}

void pk_profile_destroy(pk_profile *profile)
{
    profile_handle_destroy(profile);
}

const char *pk_version()
{
    return PROFKIT_VERSION;
}

bool pk_is_printable(uint32_t code_point)
{
    return code_point <= 0x10ffff && is_printable((int32_t)code_point);
}

struct message {
    const char *prefix, *text;
};

static pk_error *write_message(const struct report_call *call)
{
    const struct message *message = call->argument;
    struct out *out = &call->page->out;
    out_text(out, message->prefix);
    for (struct bytes text = bytes_of(message->text); text.size;) {
        escape_terminal(out, scan_until(&text, '\n'));
        /* The indentation prevents text from an input from imitating a separate message. */
        out_text(out, text.size ? "\n  " : "");
    }
    out_char(out, '\n');
    return nullptr;
}

void pk_print_message(FILE *stream, const char *prefix, const char *message)
{
    pk_error *error = run_standalone_report(nullptr, nullptr, &(pk_output){.stream = stream},
                                            write_message, &(struct message){prefix, message});
    if (error == error_out_of_memory())
        fprintf(stream, "%s%s\n", prefix, pk_error_message(error));
    pk_error_destroy(error);
}
