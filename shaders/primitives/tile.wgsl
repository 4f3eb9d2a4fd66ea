// Prefix sums within one workgroup, which takes a tile of an array. Each thread takes a run of that tile.
//!include common/thread

// As in `primitives/mod.rs`.
const TILE: u32 = 1024u;
const RUN: u32 = TILE / WORKGROUP;
// The threads' numbers are added up in rows of this many, which takes two barriers where a tree would take six.
const ROW: u32 = 8u;

var<workgroup> within_row: array<u32, WORKGROUP>;
var<workgroup> row_sums: array<u32, WORKGROUP / ROW>;

// The start and the end of a thread's run, among `count` values.
fn run_of(thread: Thread, count: u32) -> vec2u {
    let start = min(index_of(thread) * RUN, count);
    return vec2u(start, min(start + RUN, count));
}

// The sum of the numbers of all lower lanes. Every thread of the workgroup must call it, and only once.
fn sum_before(lane: u32, number: u32) -> u32 {
    within_row[lane] = number;
    workgroupBarrier();
    if lane < WORKGROUP / ROW {
        var sum = 0u;
        for (var i = 0u; i < ROW; i++) {
            let next = within_row[lane * ROW + i];
            within_row[lane * ROW + i] = sum;
            sum += next;
        }
        row_sums[lane] = sum;
    }
    workgroupBarrier();
    var sum = within_row[lane];
    for (var row = 0u; row < lane / ROW; row++) {
        sum += row_sums[row];
    }
    return sum;
}
