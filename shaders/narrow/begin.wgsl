// Sets the counters for a search.
//!include narrow/search

@compute @workgroup_size(1)
fn begin() {
    if !extends_touches() {
        atomicStore(&narrow_counters.touches, 0u);
        atomicStore(&narrow_counters.matters, 0u);
        atomicStore(&narrow_counters.crowded, 0u);
    } else if atomicLoad(&narrow_counters.touches) > atomicLoad(&narrow_demand.filled) {
        // This search repeats one that overflowed. What that one did add is now known, and still matters.
        atomicStore(&narrow_counters.touches, atomicLoad(&narrow_demand.filled));
    } else {
        atomicStore(&narrow_counters.matters, 0u);
    }
    atomicStore(&narrow_demand.features, 0u);
    atomicStore(&narrow_demand.candidates, 0u);
    atomicStore(&narrow_demand.drafts, 0u);
    atomicStore(&narrow_demand.is_short, 0u);
    atomicStore(&narrow_demand.filled, search.capacity);
}
