// What the threads that sweep the large islands share.
//!include solve/control

var<storage, read_write> control: Control;
// Each thread number adds to its own sums in every colour of a sweep. So no thread waits, and the order is fixed.
var<storage, read_write> sums: array<vec4f>;
