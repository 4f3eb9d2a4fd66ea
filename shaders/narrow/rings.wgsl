// A revolved profile as a shape with corners meets it.
//
// The wall near the shape is cut into narrow facets, counted from the shape's own meridian, so they move round with
// it and it never bumps over their edges. A point that touches a hollow wall is then measured against the true surface.
//!include narrow/touch
//!include narrow/tree

// A facet's edges stand off the true surface by at most this share of the size.
const ROUNDNESS = 2e-4;
const HALF_TURN = 3.14159265;
const LEAST_FACETS = 16.0;

// The facets of one ring, from the middle one outwards to each side in turn.
struct Fan {
    // The ends of the part of the segment that is near, as (radius, height). The first is not nearer the axis.
    wide: vec2f,
    narrow: vec2f,
    // The middle facet's meridian, and the cosine and sine of the turn from that to the present one.
    outward: vec2f,
    turn: vec2f,
    // The tangent of half a facet's angle.
    slope: f32,
    count: u32,
    // If the ring is a flat one that fills the zone, the middle and the half edges of the one facet that stands for it.
    plate: vec4f,
}

fn turned_by(vector: vec2f, turn: vec2f) -> vec2f {
    return vec2f(vector.x * turn.x - vector.y * turn.y, vector.x * turn.y + vector.y * turn.x);
}

// The facets that may reach into a zone of the ring's frame.
fn fan_of(ring: vec4f, zone: Zone, size: f32) -> Fan {
    let half = absolute(zone.axes) * zone.half + zone.reach;
    let off_axis = length(zone.middle.xy);
    let middle = vec2f(off_axis, zone.middle.z);
    let window = vec2f(length(half.xy), half.z);
    // The shares of the segment at which it enters and leaves that window.
    let edge = ring.zw - ring.xy;
    let is_level = edge == vec2f(0.0);
    let crossings = (middle - ring.xy) / edge;
    let enters = select(crossings - window / abs(edge), vec2f(0.0), is_level);
    let leaves = select(crossings + window / abs(edge), vec2f(1.0), is_level);
    let shares = vec2f(max(max(enters.x, enters.y), 0.0), min(min(leaves.x, leaves.y), 1.0));
    let is_near = shares.x <= shares.y && all(select(vec2f(0.0), abs(middle - ring.xy), is_level) <= window);
    let spare = size / length(edge);
    let start = ring.xy + edge * max(shares.x - spare, 0.0);
    let end = ring.zw - edge * max(1.0 - shares.y - spare, 0.0);

    var fan = Fan(select(end, start, start.x > end.x), select(start, end, start.x > end.x), outward_of(zone.middle), vec2f(1.0, 0.0), 0.0, 0u, vec4f(0.0));
    let inner = min(ring.x, ring.z);
    if !is_near || !(fan.wide.x > 0.0) {
        return fan;
    } else if is_level.y && off_axis + window.x <= max(ring.x, ring.z) && (inner == 0.0 || off_axis - window.x >= inner) {
        fan.plate = vec4f(zone.middle.xy, half.xy);
        fan.count = 1u;
        return fan;
    }
    fan.slope = min(sqrt(2.0 * ROUNDNESS * size / fan.wide.x), HALF_TURN / LEAST_FACETS);
    // Both of these err towards more facets. Those that meet behind the axis overlap a little.
    let angle = 2.0 * fan.slope * (1.0 - fan.slope * fan.slope / 3.0);
    let half_angle = select(HALF_TURN, asin(min(window.x / off_axis, 1.0)), off_axis > window.x);
    fan.count = 1u + 2u * u32(ceil(min(half_angle / angle, HALF_TURN / angle - 0.5)));
    return fan;
}

// The facets must be asked for in the order of their numbers.
fn next_facet(fan: ptr<function, Fan>, ring: Piece, number: u32) -> Piece {
    let axes = axes_of(ring);
    let plate = (*fan).plate;
    if plate.z > 0.0 {
        let origin = ring.origin + axes * vec3f(plate.xy, ring.size.y);
        return Piece(origin, TRAPEZOID, ring.x_axis, ring.feature, ring.y_axis, 0u, vec4f(plate.zwz, 0.0));
    }
    let slope = (*fan).slope;
    if number % 2u == 1u {
        (*fan).turn = normalize(turned_by((*fan).turn, vec2f(1.0 - slope * slope, 2.0 * slope)));
    }
    let outward = turned_by((*fan).outward, (*fan).turn * vec2f(1.0, select(-1.0, 1.0, number % 2u == 1u)));
    let meridional = mat2x3f(axes * vec3f(outward, 0.0), axes[2]);
    let edge = (*fan).narrow - (*fan).wide;
    // A facet touches the surface along its middle.
    return Piece(
        ring.origin + meridional * ((*fan).wide + 0.5 * edge),
        select(TRIANGLE, TRAPEZOID, (*fan).narrow.x > 0.0),
        axes * vec3f(-outward.y, outward.x, 0.0),
        ring.feature,
        meridional * normalize(edge),
        0u,
        vec4f(slope * (*fan).wide.x, 0.5 * length(edge), slope * (*fan).narrow.x, 0.0),
    );
}

// Moves a touch on a hollow facet to the true surface, and allows for the wall curving in as the point slides along it
// by `travel`. A corner also goes round with the `turn` of its body, which is zero for a point that rolls on.
fn made_round(start: Touch, ring: Piece, travel: vec3f, turn: vec3f) -> Touch {
    // A normal whose slope is within this of the segment's is a facet's own.
    const SAME_SLOPE = 1e-3;
    let axes = axes_of(ring);
    let point = (start.second_lever - ring.origin) * axes;
    let normal = start.normal * axes;
    let edge = normalize(ring.size.zw - ring.size.xy);
    let inward = vec2f(-edge.y, edge.x) * side_of(edge.y);
    let outward = outward_of(point);
    var touch = start;
    if inward.x < 0.0 && abs(normal.z - inward.y) < SAME_SLOPE && dot(normal.xy, outward) < 0.9 * inward.x {
        let off_axis = length(point.xy);
        let swing = cross(turn, start.second_lever);
        let curl = 0.5 * cross(turn, swing);
        let reached = turned_by(((travel + swing + curl) * axes).xy, outward * vec2f(1.0, -1.0)) + vec2f(off_axis, 0.0);
        // The first form loses no digits on a wide wall.
        let bend = select(length(reached) - reached.x, reached.y * reached.y / (length(reached) + reached.x), reached.x > 0.0);
        touch.normal = axes * vec3f(outward * inward.x, inward.y);
        touch.gap = dot(inward, vec2f(off_axis, point.z) - ring.size.xy);
        touch.clearance = touch.gap + bend * inward.x + dot(touch.normal, curl);
        touch.first_lever = start.second_lever - ring.origin - touch.normal * touch.gap;
    }
    return touch;
}
