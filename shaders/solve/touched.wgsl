// The bodies that joints hold, and how they answer impulses.

// A held body that has contacts.
struct Touched {
    group: u32,
    // Its mechanism's range of such bodies, and where that one's numbers start in `answers`.
    first: u32,
    count: u32,
    start: u32,
}

var<storage, read_write> touched: array<Touched>;
// For each mechanism a square matrix, column by column, with six rows to a body; then the motions under no impulses.
var<storage, read_write> answers: array<f32>;
