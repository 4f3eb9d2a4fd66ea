// Picks out the few bodies that the host must see, and removes those that it names.
//!include step/strain

// A box, by its middle and half its edges.
struct Window {
    high: vec3i,
    low: vec3u,
    half: vec3f,
}

struct Picked {
    place: Place,
    rotation: vec4f,
    motion: Motion,
    handle: u32,
    slot: u32,
}

var<storage, read_write> windows: array<Window>;
// In no particular order. What does not fit is only counted.
var<storage, read_write> picked: array<Picked>;
var<storage, read_write> removed: array<u32>;

fn list(slot: u32) {
    let index = atomicAdd(&counters.listed, 1u);
    if index < arrayLength(&picked) {
        picked[index] = Picked(places[slot], rotations[slot], free[slot], handles[slot], slot);
    }
}

// Whether a box about a body's centre meets any of the `count` windows.
fn is_seen(place: Place, half: vec3f) -> bool {
    for (var index = 0u; index < stage.count; index++) {
        let window = windows[index];
        let away = abs(offset(Place(window.high, 0.0, window.low, 0u), place));
        // Rounding must not hide a body.
        if all(away <= (window.half + half) * 1.00001) {
            return true;
        }
    }
    return false;
}

// The grains whose last step may have led into or through a window.
@compute @workgroup_size(WORKGROUP)
fn crossing(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies && places[slot].radius > 0.0 && (groups[places[slot].group].flags & GRAIN) != 0u {
        // The box reaches both ways, as the path may have crossed another image of a window than the nearest.
        if is_seen(places[slot], abs(free[slot].velocity)) {
            list(slot);
        }
    }
}

// The bodies that may reach into one.
@compute @workgroup_size(WORKGROUP)
fn reaching(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies && places[slot].radius > 0.0 && is_seen(places[slot], vec3f(places[slot].radius)) {
        list(slot);
    }
}

// The named body of the group `number`.
@compute @workgroup_size(WORKGROUP)
fn named(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies && places[slot].radius > 0.0 && places[slot].group == stage.number {
        list(slot);
    }
}

// The bodies whose strains have the flag `number`.
@compute @workgroup_size(WORKGROUP)
fn flagged(thread: Thread) {
    if is_present(index_of(thread)) && (strains[index_of(thread)].flags & stage.number) != 0u {
        list(index_of(thread));
    }
}

@compute @workgroup_size(WORKGROUP)
fn remove(thread: Thread) {
    if index_of(thread) < stage.count {
        places[removed[index_of(thread)]].radius = 0.0;
    }
}
