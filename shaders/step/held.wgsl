// Takes in the bodies that joints hold, whose state the host keeps.
//!include step/inertia

struct HeldBody {
    place: Place,
    rotation: vec4f,
    motion: Motion,
    before: Motion,
    turning: Turning,
}

var<storage, read_write> held: array<HeldBody>;

@compute @workgroup_size(WORKGROUP)
fn take_states(thread: Thread) {
    if index_of(thread) >= stage.count {
        return;
    }
    let body = held[index_of(thread)];
    let slot = named_slots[body.place.group];
    places[slot] = body.place;
    rotations[slot] = body.rotation;
    free[slot] = body.motion;
    before[slot] = body.before;
    if has(USES_UNEVEN) {
        turnings[slot] = body.turning;
    }
}

// After a solve, the motions with which their joints are shut.
@compute @workgroup_size(WORKGROUP)
fn take_solved(thread: Thread) {
    if index_of(thread) < stage.count {
        motions[named_slots[held[index_of(thread)].place.group]] = held[index_of(thread)].motion;
    }
}
