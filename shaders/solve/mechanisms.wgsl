// After a pass, gives the bodies of each mechanism the motions that its joints allow under the contacts' impulses.
//
// The host has factorised the joints, and sends their answer to a unit impulse on each body that has contacts.
//!include solve/shared
//!include solve/touched

var<storage, read_write> totals: array<array<vec4f, 2>>;
// `motions`, as single numbers.
var<storage, read_write> motion_parts: array<f32>;
// For the host: the totals of the touched bodies.
var<storage, read_write> touched_impulses: array<f32>;

// A thread for each row.
@compute @workgroup_size(WORKGROUP)
fn follow_joints(thread: Thread) {
    let index = index_of(thread);
    if index >= stage.count || control.is_done != 0u {
        return;
    }
    let body = touched[index / 6u];
    let rows = 6u * body.count;
    var entry = body.start + index - 6u * body.first;
    var motion = 0.0;
    for (var half = 0u; half < 2u * body.count; half++) {
        let total = totals[named_slots[touched[body.first + half / 2u].group]][half % 2u].xyz;
        motion += dot(total, vec3f(answers[entry], answers[entry + rows], answers[entry + 2u * rows]));
        entry += 3u * rows;
    }
    let slot = named_slots[body.group];
    let part = vec2u(index % 6u / 3u, index % 3u);
    motion_parts[8u * slot + 4u * part.x + part.y] = motion + answers[entry];
    touched_impulses[index] = totals[slot][part.x][part.y];
}
