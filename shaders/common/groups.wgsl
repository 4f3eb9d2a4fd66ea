// What the bodies of one group share. Each named body, fixed or free, is a group of its own.
//!include common/thread

const INTANGIBLE: u32 = 1u;
const TRACKED: u32 = 2u;
// A grain, which sinks may take.
const GRAIN: u32 = 4u;
// Held by a joint.
const HELD: u32 = 8u;
// Driven, a conveyor or held, so that it may press with any force; or else free, so that it yields where it is pinched.
const MACHINE: u32 = 16u;
const LOOSE: u32 = 32u;
// Its shape is one convex solid.
const CONVEX: u32 = 64u;
// A load acts on it, or a joint holds it.
const FORCED: u32 = 128u;
// Tracked, and the host is also told of each contact on it.
const MERGED: u32 = 256u;

// Lengths of the shape are in bounding radii, and its vectors in the body's frame.
struct Group {
    // The turn from the principal axes to the body's frame.
    axes: vec4f,
    // The principal moments of inertia over the mass; zero if they are all the same.
    gyration: vec3f,
    // The diameter of the ball of equal volume.
    size: f32,
    // The velocity of a fixed body's surface, in the world frame.
    conveyor: vec3f,
    material: u32,
    // From the centre of mass to the centre of the volume.
    centroid: vec3f,
    flags: u32,
    // The number of its shape, or NONE for plain balls.
    template_index: u32,
    // Its range of `exclusions`.
    first_exclusion: u32,
    exclusion_count: u32,
    // Its place among the tracked bodies, if it is one.
    tracked: u32,
    // From the centre of mass to the body's origin.
    origin: vec3f,
    // Its thickness over its size, up to 1.
    thinness: f32,
    // Friction along this direction is `anisotropy` times that across it. That is 1 if it has no such direction.
    grain: vec3f,
    anisotropy: f32,
}

var<storage, read_write> groups: array<Group>;
// For each group, those of the same or a higher number that it passes through, and then its marks; all rising. Two
// groups with a mark in common pass through each other too.
var<storage, read_write> exclusions: array<u32>;
const FIRST_MARK: u32 = 0x80000000u;

// Whether a group's range of `exclusions` has an entry.
fn excludes(group: u32, entry: u32) -> bool {
    var start = groups[group].first_exclusion;
    var end = start + groups[group].exclusion_count;
    while start < end {
        let middle = (start + end) / 2u;
        let other = exclusions[middle];
        if other == entry {
            return true;
        }
        start = select(start, middle + 1u, other < entry);
        end = select(middle, end, other < entry);
    }
    return false;
}

fn collides(a: u32, b: u32) -> bool {
    let lower = min(a, b);
    let higher = max(a, b);
    if ((groups[a].flags | groups[b].flags) & INTANGIBLE) != 0u || excludes(lower, higher) {
        return false;
    }
    for (var left = select(groups[higher].exclusion_count, 0u, a == b); left > 0u; left--) {
        let mark = exclusions[groups[higher].first_exclusion + left - 1u];
        if mark < FIRST_MARK {
            break;
        }
        if excludes(lower, mark) {
            return false;
        }
    }
    return true;
}
