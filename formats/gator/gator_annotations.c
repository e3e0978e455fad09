#include "gator_annotations.h"

#include "scan.h"
#include "sort.h"

#define PROTOCOL_LINE "ANNOTATE "

enum { COLOR_SIZE = 4 };

/* The messages of an external stream. The last six are those of a Custom Activity Map. */
enum {
    MESSAGE_TEXT = 1,
    MESSAGE_COLOR_TEXT,
    MESSAGE_CHANNEL,
    MESSAGE_GROUP,
    MESSAGE_IMAGE,
    MESSAGE_MARKER,
    MESSAGE_COLOR_MARKER,
    MESSAGE_COUNTER,
    MESSAGE_VALUE,
    MESSAGE_ACTIVITY,
    MESSAGE_TRACK,
    MESSAGE_JOB,
    MESSAGE_VIEW,
    MESSAGE_JOB_START,
    MESSAGE_JOB_DEPENDENCIES,
    MESSAGE_JOB_STOP,
};

enum note_kind {
    NOTE_MARKER,
    NOTE_TEXT, /* lasts until the next on its thread and channel; an empty one only ends that */
    NOTE_JOB,  /* has a duration */
    NOTE_JOB_START,
    NOTE_JOB_STOP,
};

struct note {
    int64_t time_ns;
    int32_t tid;
    enum note_kind kind;
    uint32_t channel; /* or the track of a job */
    string_id text;
    /* Only for a job. */
    uint32_t job;
    uint64_t view; /* its process and id */
    int64_t duration_ns;
};

struct custom_value {
    uint64_t counter; /* its process and id */
    int64_t time_ns, value;
    int32_t core;
};

struct collector {
    struct gator *gator;
    struct arena arena;
    VEC(struct note) notes;
    number_map channel_names, channel_groups, group_names; /* by thread and number */
    number_map view_names, track_names, track_parents;     /* by view, and by that and track */
    number_map counters;
    VEC(struct custom_value)
    values; /* which may come before another thread defines their counter */
};

static struct annotation_stream *stream_of(struct gator_annotations *annotations, number_map *map,
                                           uint64_t key)
{
    struct arena *arena = annotations->gator->arena;
    uint32_t *id = map_slot(arena, map, key);
    if (*id == NONE) {
        *id = annotations->streams.count;
        VEC_EXTEND(arena, annotations->streams, (size_t)*id + 1);
    }
    return &annotations->streams.at[*id];
}

void gator_annotations_add_external(struct gator_annotations *annotations, struct cursor *in)
{
    struct arena *arena = annotations->gator->arena;
    int64_t connection = gator_int(in, "connection");
    if (connection == -1) {
        *map_slot(arena, &annotations->by_connection, (uint64_t)gator_int(in, "connection")) = NONE;
        return;
    }
    struct annotation_stream *stream =
        stream_of(annotations, &annotations->by_connection, (uint64_t)connection);
    struct bytes piece = cursor_bytes(in, cursor_left(in), "stream");
    if (stream->is_foreign || !piece.size)
        return;
    VEC_APPEND(arena, stream->bytes, piece.start, piece.size);
    stream->is_foreign = memcmp(stream->bytes.at, PROTOCOL_LINE,
                                MIN(stream->bytes.count, strlen(PROTOCOL_LINE))) != 0;
}

void gator_annotations_add_driver(struct gator_annotations *annotations, struct cursor *in)
{
    struct arena *arena = annotations->gator->arena;
    while (cursor_left(in)) {
        gator_int(in, "core");
        int32_t tid = (int32_t)gator_int(in, "tid");
        int64_t time_ns = gator_int(in, "time");
        struct bytes piece = gator_string(in, "annotation");
        if (!piece.size)
            continue;
        struct annotation_stream *stream =
            stream_of(annotations, &annotations->by_thread, (uint32_t)tid);
        stream->tid = tid;
        VEC_PUSH(arena, stream->pieces, {stream->bytes.count, MAX(time_ns, 0)});
        VEC_APPEND(arena, stream->bytes, piece.start, piece.size);
    }
}

static void add_note(struct collector *c, struct note note, struct bytes text,
                     const struct cursor *in)
{
    note.text = builder_intern_bytes(c->gator->builder, text);
    if (!in->failed)
        VEC_PUSH(&c->arena, c->notes, note);
}

static void set_name(struct collector *c, number_map *names, int32_t tid, uint32_t number,
                     struct bytes name)
{
    *map_slot(&c->arena, names, pair_key((uint32_t)tid, number)) =
        builder_intern_bytes(c->gator->builder, name);
}

static void set_group(struct collector *c, struct note note, uint32_t group)
{
    *map_slot(&c->arena, &c->channel_groups, pair_key((uint32_t)note.tid, note.channel)) = group;
}

static void count_unread(struct collector *c, const char *name)
{
    record_census_add(&c->gator->replay.census, (struct record_kind){name, RECORD_UNREAD}, 1);
}

static bool has_color(struct bytes text)
{
    return bytes_start_with(text, "\x1b");
}

static struct bytes take_driver_text(struct cursor *in)
{
    struct bytes text = cursor_bytes(in, cursor_uint(in, 2, "text length"), "text");
    return has_color(text) ? bytes_from(text, COLOR_SIZE) : text;
}

static void read_driver_item(struct collector *c, struct cursor *in, struct note note)
{
    enum { ESCAPE = 0x1c, IMAGE = 4, MARKER, TEXT, CHANNEL, GROUP };
    struct bytes rest = bytes_from(in->data, in->offset);
    uint64_t code = rest.size >= 2 && rest.start[0] == ESCAPE ? rest.start[1] : 0;
    if (code < IMAGE || code > GROUP) {
        rest = bytes_from(rest, has_color(rest) ? COLOR_SIZE : 0);
        note.kind = NOTE_TEXT;
        add_note(c, note, scan_until(&rest, '\n'), in);
        in->offset = in->data.size - rest.size;
        return;
    }
    cursor_bytes(in, 2, "code");
    note.kind = code == TEXT ? NOTE_TEXT : NOTE_MARKER;
    note.channel = code == TEXT || code == CHANNEL ? cursor_u32(in, "channel") : 0;
    uint32_t group = code == CHANNEL || code == GROUP ? cursor_u32(in, "group") : 0;
    struct bytes text = take_driver_text(in);
    if (code == IMAGE) {
        cursor_bytes(in, cursor_u32(in, "image size"), "image");
        count_unread(c, "annotation picture");
    }
    if (code == CHANNEL) {
        set_name(c, &c->channel_names, note.tid, note.channel, text);
        set_group(c, note, group);
    } else if (code == GROUP) {
        set_name(c, &c->group_names, note.tid, group, text);
    } else {
        add_note(c, note, text, in);
    }
}

static void read_driver_stream(struct collector *c, const struct annotation_stream *stream)
{
    struct cursor in = {.data = {stream->bytes.at, stream->bytes.count}};
    while (cursor_left(&in)) {
        uint32_t piece = VEC_COUNT_AT_MOST(stream->pieces, in.offset) - 1;
        read_driver_item(c, &in, (struct note){stream->pieces.at[piece].time_ns, stream->tid});
    }
}

static void define_counter(struct collector *c, struct cursor *in, uint32_t pid)
{
    enum { CLASS_ABSOLUTE = 2, CLASS_ACTIVITY = 3 };
    struct gator *gator = c->gator;
    uint32_t id = (uint32_t)gator_int(in, "counter");
    struct gator_counter counter = {.type = "", .per_cpu = gator_int(in, "per cpu")};
    int64_t class = gator_int(in, "class");
    gator_int(in, "display");
    int64_t modifier = gator_int(in, "modifier");
    gator_skip(in, 5, "chart style");
    int64_t activity_count = gator_int(in, "activity count");
    gator_int(in, "cores");
    cursor_bytes(in, COLOR_SIZE, "color");
    for (; activity_count > 0 && !in->failed; activity_count--) {
        cursor_string(in, "activity");
        cursor_bytes(in, COLOR_SIZE, "color");
    }
    struct bytes title = cursor_string(in, "title"), name = cursor_string(in, "name");
    struct bytes unit = cursor_string(in, "unit");
    uint32_t *slot = map_slot(&c->arena, &c->counters, pair_key(pid, id));
    if (in->failed || *slot != NONE)
        return;
    if (gator->counters.count >= 2 * GATOR_COUNTERS_MAX) {
        count_unread(c, "counter definition beyond the limit");
        return;
    }
    counter.name =
        gator_counter_name(gator->arena, (const char *)title.start, (const char *)name.start);
    counter.unit = (const char *)unit.start;
    counter.scale = 1.0 / (double)MAX(modifier, 1);
    counter.kind = class == CLASS_ABSOLUTE ? COUNTER_LEVEL : COUNTER_DELTA;
    if (class == CLASS_ACTIVITY) {
        gator_set_activity_class(&counter);
        counter.per_cpu = true;
    }
    counter.identity = (struct event_description){counter.name, "annotation",
                                                  arena_printf(gator->arena, "%" PRIu32, pid)};
    *slot = gator->counters.count;
    VEC_PUSH(gator->arena, gator->counters, counter);
}

static struct bytes take_rest(struct cursor *in)
{
    return cursor_bytes(in, cursor_left(in), "text");
}

static int64_t read_time(const struct collector *c, struct cursor *in)
{
    uint64_t raw = (uint64_t)gator_int(in, "time"), start = c->gator->start;
    return raw < start ? 0 : (int64_t)MIN(raw - start, INT64_MAX);
}

static uint64_t get_view_item_key(uint64_t view, uint32_t id)
{
    return hash_mix(hash_mix(0, view), id);
}

static void read_job(struct collector *c, uint64_t code, struct cursor *in, struct note note)
{
    note.kind = code == MESSAGE_JOB        ? NOTE_JOB
                : code == MESSAGE_JOB_STOP ? NOTE_JOB_STOP
                                           : NOTE_JOB_START;
    note.job = (uint32_t)gator_int(in, "job");
    note.channel = note.kind == NOTE_JOB_STOP ? 0 : (uint32_t)gator_int(in, "track");
    note.time_ns = read_time(c, in);
    const int64_t duration_ns = note.kind == NOTE_JOB ? gator_int(in, "duration") : 0;
    note.duration_ns = MIN(MAX(duration_ns, 0), INT64_MAX - note.time_ns);
    cursor_bytes(in, note.kind == NOTE_JOB_STOP ? 0 : COLOR_SIZE, "color");
    if (note.kind == NOTE_JOB) {
        gator_int(in, "primary dependency");
        gator_skip(in, gator_int(in, "dependency count"), "dependency");
    }
    add_note(c, note, take_rest(in), in);
}

static void read_map_message(struct collector *c, uint64_t code, struct cursor *in, int32_t tid,
                             uint32_t pid)
{
    struct profile_builder *builder = c->gator->builder;
    const uint64_t view = pair_key(pid, (uint32_t)gator_int(in, "view"));
    if (code == MESSAGE_VIEW) {
        *map_slot(&c->arena, &c->view_names, view) = builder_intern_bytes(builder, take_rest(in));
    } else if (code == MESSAGE_TRACK) {
        const uint64_t track = get_view_item_key(view, (uint32_t)gator_int(in, "track"));
        *map_slot(&c->arena, &c->track_parents, track) = (uint32_t)gator_int(in, "parent track");
        *map_slot(&c->arena, &c->track_names, track) = builder_intern_bytes(builder, take_rest(in));
    } else if (code == MESSAGE_JOB_DEPENDENCIES) {
        count_unread(c, "job dependencies");
    } else {
        read_job(c, code, in, (struct note){.tid = tid, .view = view});
    }
}

/* The value of MESSAGE_ACTIVITY identifies an activity, and is 0 for idle. */
static void read_value(struct collector *c, uint64_t code, struct cursor *in, uint32_t pid)
{
    struct custom_value value = {.time_ns = read_time(c, in)};
    value.core = (int32_t)gator_int(in, "core");
    value.counter = pair_key(pid, (uint32_t)gator_int(in, "counter"));
    value.value = gator_int(in, "value");
    if (code == MESSAGE_ACTIVITY)
        value.value = value.value != 0;
    if (!in->failed)
        VEC_PUSH(&c->arena, c->values, value);
}

static void read_text_message(struct collector *c, uint64_t code, struct cursor *in, int32_t tid)
{
    struct note note = {read_time(c, in), tid,
                        code <= MESSAGE_COLOR_TEXT ? NOTE_TEXT : NOTE_MARKER};
    note.channel = code <= MESSAGE_CHANNEL ? (uint32_t)gator_int(in, "channel") : 0;
    uint32_t group =
        code == MESSAGE_CHANNEL || code == MESSAGE_GROUP ? (uint32_t)gator_int(in, "group") : 0;
    cursor_bytes(in, code == MESSAGE_COLOR_TEXT || code == MESSAGE_COLOR_MARKER ? COLOR_SIZE : 0,
                 "color");
    if (code == MESSAGE_CHANNEL) {
        set_name(c, &c->channel_names, tid, note.channel, take_rest(in));
        set_group(c, note, group);
    } else if (code == MESSAGE_GROUP) {
        set_name(c, &c->group_names, tid, group, take_rest(in));
    } else {
        add_note(c, note, take_rest(in), in); /* an image's text ends at a NUL */
    }
    if (code == MESSAGE_IMAGE)
        count_unread(c, "annotation picture");
}

static void read_message(struct collector *c, uint64_t code, struct cursor *in, int32_t tid,
                         uint32_t pid)
{
    if (code < MESSAGE_TEXT || code > MESSAGE_JOB_STOP)
        record_census_add_unknown(&c->gator->replay.census, "annotation", (int64_t)code, 1);
    else if (code < MESSAGE_COUNTER)
        read_text_message(c, code, in, tid);
    else if (code == MESSAGE_COUNTER)
        define_counter(c, in, pid);
    else if (code < MESSAGE_TRACK)
        read_value(c, code, in, pid);
    else
        read_map_message(c, code, in, tid, pid);
    if (in->failed)
        count_unread(c, "truncated annotation");
}

static void read_external_stream(struct collector *c, const struct annotation_stream *stream)
{
    struct bytes rest = {stream->bytes.at, stream->bytes.count}, line = {};
    uint64_t version;
    if (!scan_line(&rest, &line) || !scan_literal(&line, PROTOCOL_LINE) ||
        !scan_decimal(&line, &version)) {
        if (stream->bytes.count)
            count_unread(c, bytes_start_with(line, "FTRACE") ? "ftrace stream"
                            : bytes_start_with(line, "MALI") ? "Mali driver stream"
                                                             : "stream of an unknown protocol");
        return;
    }
    struct cursor in = {.data = rest};
    int32_t tid = (int32_t)cursor_u32(&in, "tid");
    uint32_t pid = cursor_u32(&in, "pid");
    cursor_bytes(&in, version >= 3, "flags");
    while (cursor_left(&in)) {
        uint64_t code = cursor_uint(&in, 1, "code");
        struct cursor body = {.data = cursor_bytes(&in, cursor_u32(&in, "length"), "message")};
        if (!in.failed)
            read_message(c, code, &body, tid, pid);
    }
}

static const char *name_in(const struct collector *c, const number_map *names, uint64_t key)
{
    uint32_t name = map_get(names, key);
    return builder_get_text(c->gator->builder, name == NONE ? 0 : name);
}

static string_id channel_name(struct collector *c, const struct note *note)
{
    uint64_t key = pair_key((uint32_t)note->tid, note->channel);
    const char *name = name_in(c, &c->channel_names, key);
    if (!*name)
        return builder_intern_printf(c->gator->builder, "%" PRIu32, note->channel);
    uint64_t group = pair_key((uint32_t)note->tid, map_get(&c->channel_groups, key));
    return builder_intern_string(
        c->gator->builder, gator_counter_name(&c->arena, name_in(c, &c->group_names, group), name));
}

/* "view: parent track: track". A view or track without a name has its number. */
static string_id get_track_name(struct collector *c, const struct note *note)
{
    enum { TRACK_DEPTH_MAX = 8 };
    SCRATCH(scratch);
    const char *path = "";
    uint32_t track = note->channel;
    for (unsigned depth = 0; depth < TRACK_DEPTH_MAX && (!depth || track != NONE); depth++) {
        const uint64_t key = get_view_item_key(note->view, track);
        const char *name = name_in(c, &c->track_names, key);
        path = gator_counter_name(&scratch,
                                  *name ? name : arena_printf(&scratch, "%" PRIu32, track), path);
        track = map_get(&c->track_parents, key);
    }
    const char *view = name_in(c, &c->view_names, note->view);
    return builder_intern_string(
        c->gator->builder,
        gator_counter_name(&scratch,
                           *view ? view : arena_printf(&scratch, "%" PRIu32, (uint32_t)note->view),
                           path));
}

/* Ends the open span that `note` replaces, if any, and adds the marker of `note`. */
static void add_marker(struct collector *c, struct gator_annotations *annotations,
                       const struct note *note, number_map *channels)
{
    struct profile *profile = &c->gator->builder->profile;
    struct marker marker = {profile->runs.count - 1, note->tid, note->time_ns, note->duration_ns,
                            .text = note->text};
    const bool is_text = note->kind == NOTE_TEXT;
    const bool has_marker = is_text ? note->text : note->kind != NOTE_JOB_STOP;
    const uint64_t channel = is_text ? pair_key((uint32_t)note->tid, note->channel)
                                     : get_view_item_key(note->view, note->channel);
    if (is_text || note->kind >= NOTE_JOB_START) {
        uint32_t *open = map_slot(c->gator->arena, &annotations->open_spans,
                                  is_text ? channel : get_view_item_key(note->view, note->job));
        if (*open != NONE)
            VEC_MUTABLE(profile->markers)
        [*open].duration_ns = note->time_ns - profile->markers.at[*open].time_ns;
        *open = has_marker ? profile->markers.count : NONE;
    }
    if (!has_marker)
        return;
    if (note->kind != NOTE_MARKER) {
        uint32_t *name = map_slot(&c->arena, channels, channel);
        if (*name == NONE)
            *name = is_text ? channel_name(c, note) : get_track_name(c, note);
        marker.channel = *name;
    }
    VEC_PUSH(&profile->arena, profile->markers, marker);
}

static void add_markers(struct collector *c, struct gator_annotations *annotations)
{
    keyed_vec order = {};
    for (uint32_t i = 0; i < c->notes.count; i++)
        VEC_PUSH(&c->arena, order, {(uint64_t)c->notes.at[i].time_ns, i});
    sort_keyed(order.at, order.count);
    number_map channels = {};
    VEC_EACH (next, order) {
        add_marker(c, annotations, &c->notes.at[next->id], &channels);
        annotations->last_time_ns = (int64_t)next->key;
    }
}

void gator_annotations_read(struct gator_annotations *annotations)
{
    struct collector c = {.gator = annotations->gator};
    ARENA_GUARD(&c.arena);
    VEC_EACH (stream, annotations->streams)
        (stream->pieces.count ? read_driver_stream : read_external_stream)(&c, stream);
    add_markers(&c, annotations);
    VEC_EACH (value, c.values) {
        const uint32_t counter = map_get(&c.counters, value->counter);
        const int32_t pid = (int32_t)(value->counter >> 32);
        if (counter == NONE)
            count_unread(&c, "value of an undefined counter");
        gator_add_value(c.gator, counter, value->core, pid, value->time_ns, (double)value->value);
    }
}

void gator_annotations_end_spans(struct gator_annotations *annotations)
{
    struct profile_builder *builder = annotations->gator->builder;
    const int64_t end_ns = MAX(builder_get_run(builder)->duration_ns, annotations->last_time_ns);
    struct marker *markers = VEC_MUTABLE(builder->profile.markers);
    VEC_EACH (span, annotations->open_spans)
        if (span->value != NONE)
            markers[span->value].duration_ns = end_ns - markers[span->value].time_ns;
}
