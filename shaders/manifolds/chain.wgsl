// For each manifold of a small island, counted from the first of them all, the island's next manifold.

const LAST: u32 = 0x7fffffffu;
// Marks the island's first manifold.
const LEADS: u32 = 0x80000000u;

var<storage, read_write> chain: array<u32>;
