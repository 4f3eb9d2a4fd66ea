// For each link of a small island, counted from the first of them all, the island's next link.

const LAST: u32 = 0x7fffffffu;
// Marks the island's first link.
const LEADS: u32 = 0x80000000u;

var<storage, read_write> chain: array<u32>;
