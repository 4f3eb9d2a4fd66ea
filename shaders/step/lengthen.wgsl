// The unit of time is the step. These bring what lasts into that of a step that is `factor` times as long.
//!include step/strain
//!include manifolds/kept

@compute @workgroup_size(WORKGROUP)
fn of_bodies(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies {
        free[slot].velocity *= stage.factor;
        free[slot].rim *= stage.factor;
        strains[slot].load *= stage.factor * stage.factor;
    }
}

// The forces stay as they are.
@compute @workgroup_size(WORKGROUP)
fn of_manifolds(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let square = stage.factor * stage.factor;
    if kept[manifold].words[2] == HAS_POINTS {
        for (var index = kept[manifold].words[0]; index < kept[manifold].words[0] + kept[manifold].words[1]; index++) {
            kept_points[index].impulse *= square;
            kept_points[index].angular_impulse *= square;
            kept_points[index].rolling *= stage.factor;
        }
        return;
    }
    for (var word = 0u; word < 3u; word++) {
        kept[manifold].words[word] = bitcast<u32>(bitcast<f32>(kept[manifold].words[word]) * square);
    }
    if has(USES_BRAKES) {
        kept_twists[manifold] *= square;
    }
}
