// Sorts the bodies along a space-filling curve, so that neighbours lie near in memory. Removed ones go last.
//!include step/stage

var<storage, read_write> keys: array<u32>;
var<storage, read_write> order: array<u32>;
var<storage, read_write> unsorted: array<u32>;
var<storage, read_write> sorted: array<u32>;

// Puts two zeros after each of the lowest ten bits.
fn spread(cell: vec3u) -> vec3u {
    var bits = cell & vec3u(0x3ffu);
    bits = (bits | (bits << vec3u(16u))) & vec3u(0x030000ffu);
    bits = (bits | (bits << vec3u(8u))) & vec3u(0x0300f00fu);
    bits = (bits | (bits << vec3u(4u))) & vec3u(0x030c30c3u);
    return (bits | (bits << vec3u(2u))) & vec3u(0x09249249u);
}

// The curve's cells are two units wide, and it repeats after 1,024 of them.
@compute @workgroup_size(WORKGROUP)
fn find_keys(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies {
        let place = places[slot];
        let bits = spread((bitcast<vec3u>(place.high) << vec3u(5u)) | (place.low >> vec3u(27u)));
        keys[slot] = select(bits.x | (bits.y << 1u) | (bits.z << 2u), 1u << 30u, place.radius == 0.0);
        order[slot] = slot;
    }
}

// For closing the gaps that removed bodies have left, with the order kept.
@compute @workgroup_size(WORKGROUP)
fn flag_present(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies {
        keys[slot] = u32(places[slot].radius > 0.0);
    }
}

// A thread for each word of an array that has `number` words to a body.
@compute @workgroup_size(WORKGROUP)
fn gather(thread: Thread) {
    let word = index_of(thread);
    if word < stage.count {
        sorted[word] = unsorted[order[word / stage.number] * stage.number + word % stage.number];
    }
}
