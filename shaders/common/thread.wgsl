// Numbers the threads of a dispatch. A kernel starts so:
//
//     @compute @workgroup_size(WORKGROUP) fn name(thread: Thread) { let i = index_of(thread); if i >= count { return; }

const WORKGROUP: u32 = 64u;
// Workgroups are laid out in rows of this many, as one dimension holds only 65,535.
const GROUPS_PER_ROW: u32 = 32768u;
// Stands for no index.
const NONE: u32 = 0xffffffffu;
// Larger than any length or speed, and its square is still finite. Shaders need not keep infinities.
const HUGE: f32 = 1e18;

struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) lane: u32,
}

fn group_of(thread: Thread) -> u32 {
    return thread.group.y * GROUPS_PER_ROW + thread.group.x;
}

// For kernels whose workgroups have the usual size.
fn index_of(thread: Thread) -> u32 {
    return group_of(thread) * WORKGROUP + thread.lane;
}

// Mixes the bits of a number. No two numbers give the same.
fn scramble(number: u32) -> u32 {
    var bits = (number ^ (number >> 16u)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15u)) * 0x846ca68bu;
    return bits ^ (bits >> 16u);
}
