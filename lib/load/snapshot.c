#include "snapshot.h"

#include "calls_metric.h"
#include "frame_pruning.h"
#include "resolver.h"

void snapshot_init(struct snapshot *snapshot, const struct symbolized_profile *base,
                   bool with_lines, unsigned jobs)
{
    PROFILE_OVERLAY(overlay, &base->profile);
    source_checksum_table checksums = {};
    resolve_locations(&overlay, base, with_lines || frame_pruning_needs_lines(&base->profile), jobs,
                      &checksums);
    prune_frames(&overlay);
    snapshot->symbolized.bindings = base->bindings;
    snapshot->symbolized.debuginfod = base->debuginfod;
    snapshot->symbolized.checksums = checksums;
    overlay_finish(&overlay, &snapshot->symbolized.profile);
    names_init(&snapshot->names, snapshot_get_profile(snapshot));
}

void snapshot_init_with_calls(struct snapshot *snapshot, const struct snapshot *base)
{
    snapshot->symbolized.bindings = base->symbolized.bindings;
    snapshot->symbolized.debuginfod = base->symbolized.debuginfod;
    snapshot->symbolized.checksums = base->symbolized.checksums;
    profile_derive_calls_metric(snapshot_get_profile(base), &snapshot->symbolized.profile);
    names_init(&snapshot->names, snapshot_get_profile(snapshot));
}

void snapshot_deinit(struct snapshot *snapshot)
{
    names_deinit(&snapshot->names);
    profile_deinit(&snapshot->symbolized.profile);
    *snapshot = (struct snapshot){};
}
