// Looks, after a solve, whether a ball that outran its margin would run into another that it had no contact with.
//!include manifolds/graph
//!include common/separation

@compute @workgroup_size(WORKGROUP)
fn missed_balls(thread: Thread) {
    let index = index_of(thread);
    if index >= stage.count || keys[stage.bodies + index] != NO_MANIFOLD {
        return;
    }
    let slots = pairs[index];
    if (margins[slots.x].outran | margins[slots.y].outran) == 0u || has_points(slots) {
        return;
    }
    let a = places[slots.x];
    let b = places[slots.y];
    let travel = motions[slots.y].velocity - motions[slots.x].velocity;
    let apart = separation_of_spheres(offset(a, b), a.radius + b.radius, travel);
    let size = 2.0 * min(a.radius, b.radius);
    let overlap = min(apart.gap, 0.0) - apart.clearance - dot(apart.normal, travel);
    if overlap > min(TOLERATED * size, 0.5 * deep_overlap(size)) && collides(a.group, b.group) {
        atomicStore(&counters.matters, 1u);
    }
}
