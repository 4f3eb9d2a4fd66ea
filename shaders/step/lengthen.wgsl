// The unit of time is the step. These bring what lasts into that of a step that is `factor` times as long.
//!include step/strain
//!include links/kept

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
fn of_links(thread: Thread) {
    let link = index_of(thread);
    if link >= stage.count {
        return;
    }
    let square = stage.factor * stage.factor;
    if kept[link].words[2] == HAS_POINTS {
        for (var index = kept[link].words[0]; index < kept[link].words[0] + kept[link].words[1]; index++) {
            kept_points[index].impulse *= square;
            kept_points[index].angular_impulse *= square;
            kept_points[index].rolling *= stage.factor;
        }
        return;
    }
    for (var word = 0u; word < 3u; word++) {
        kept[link].words[word] = bitcast<u32>(bitcast<f32>(kept[link].words[word]) * square);
    }
    if has(USES_BRAKES) {
        kept_twists[link] *= square;
    }
}
