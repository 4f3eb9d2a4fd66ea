// The blows that the host will ask about.
//!include manifolds/view

struct RecordedBlow {
    view: ContactView,
    slots: vec2u,
    // Together they give an order that repeats.
    manifold: u32,
    number: u32,
}

// What does not fit is only counted.
var<storage, read_write> blows: array<RecordedBlow>;
