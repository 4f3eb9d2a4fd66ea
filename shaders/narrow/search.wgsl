// One search for touches: its settings, and the room that its kernels share.
//
// A manifold is a body with all the walls, or a pair of bodies. Whatever it finds on the way is kept in linked
// lists, not in arrays of a thread's own, so no number of pieces or points is too many. Where an entry lies varies
// from run to run, but the order of each list does not.
//!include common/body
//!include common/groups
//!include narrow/counters
//!include narrow/touch

// The working buffers hold this many entries for each touch that there is room for, and so many more.
const FEATURES_PER_TOUCH = 2u;
const CANDIDATES_PER_TOUCH = 1u;
const DRAFTS_PER_TOUCH = 2u;
const SPARE_ENTRIES = 64u;

struct Settings {
    bodies: u32,
    // The manifolds: the bodies, and the pairs too if any body has a template.
    items: u32,
    walls: u32,
    // Of `touches`.
    capacity: u32,
    // The least margin, and the overlap that is not worth another solve, as shares of the smaller diameter.
    least_margin: f32,
    tolerated_share: f32,
    extending: u32,
    walls_move: u32,
    // Which side's seams are being hidden.
    side: u32,
    // The number two, which the compiler must not know.
    two: u32,
}

// The entries that have been asked for in this search, which may be more than there are.
struct NarrowDemand {
    features: atomic<u32>,
    candidates: atomic<u32>,
    drafts: atomic<u32>,
    // Not zero if some were refused.
    is_short: atomic<u32>,
    // Where the ranges of `touches` end if the search ran out of room, and otherwise their capacity.
    filled: atomic<u32>,
}

// A touch on its way into `touches`.
struct Draft {
    touch: Touch,
    next: u32,
    // For whoever walks the list.
    is_marked: u32,
}

struct List {
    head: u32,
    tail: u32,
    count: u32,
}

const EMPTY = List(NONE, NONE, 0u);

var<immediate> search: Settings;
// The bodies' expected motions, or the solved ones in a search that extends.
var<storage, read_write> moving: array<Motion>;
// For each manifold, its first touch and their number.
var<storage, read_write> spans: array<vec2u>;
var<storage, read_write> touches: array<Touch>;
var<storage, read_write> narrow_demand: NarrowDemand;
var<storage, read_write> drafts: array<Draft>;

// Whether this thread was refused an entry.
var<private> was_refused: bool;

fn extends_touches() -> bool {
    return search.extending != 0u;
}

fn room_for(per_touch: u32) -> u32 {
    return search.capacity * per_touch + SPARE_ENTRIES;
}

// The entry that a counter gave, or NONE if it is past the end. The host then hears of as many touches as would
// have made room for it.
fn granted(entry: u32, per_touch: u32) -> u32 {
    if entry < room_for(per_touch) {
        return entry;
    }
    was_refused = true;
    atomicStore(&narrow_demand.is_short, 1u);
    atomicMin(&narrow_demand.filled, atomicMax(&narrow_counters.touches, entry / per_touch + 1u));
    return NONE;
}

// Puts a list of drafts at the end of another.
fn join(list: ptr<function, List>, more: List) {
    if more.count == 0u {
        return;
    }
    if (*list).count == 0u {
        (*list).head = more.head;
    } else {
        drafts[(*list).tail].next = more.head;
    }
    (*list).tail = more.tail;
    (*list).count += more.count;
}

fn add_draft(list: ptr<function, List>, touch: Touch) {
    let entry = granted(atomicAdd(&narrow_demand.drafts, 1u), DRAFTS_PER_TOUCH);
    if entry != NONE {
        drafts[entry] = Draft(touch, NONE, 0u);
        join(list, List(entry, entry, 1u));
    }
}

// Each kernel ends with this. Once a thread has gone round 65,535 times, Mesa's software adapter ends every loop
// after its first turn, and says nothing. One more loop finds that out.
fn check_loops() {
    var bits = search.two;
    while bits != 0u {
        bits >>= 1u;
    }
    if bits != 0u {
        atomicAdd(&narrow_counters.crowded, 1u);
    }
}
