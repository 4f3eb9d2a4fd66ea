// Finds the features of the walls that are within reach of a ball, whose centre is at zero.
//!include narrow/nearest
//!include narrow/wall

// A convex piece of a wall near the ball.
struct Feature {
    piece: Piece,
    // The ball's expected travel relative to the wall.
    travel: vec3f,
    // How far a hollow round wall curves in on that travel.
    bend: f32,
    // From the wall's origin to the ball's centre.
    lever: vec3f,
    wall: u32,
    // From the piece to the ball's centre, and their distance.
    normal: vec3f,
    distance: f32,
    // Features are taken in the order of this, which is nearly the distance.
    rank: f32,
    // How far it may stand above a plane that hides it.
    flatness: f32,
    movers: u32,
    next: u32,
}

// A body's sphere, or the whole of a ball.
struct Probe {
    place: Place,
    // From the body's centre of mass.
    center: vec3f,
    radius: f32,
    // How it is expected to move, and the most that it may.
    travel: vec3f,
    margin: f32,
}

// A flat strip that stands for a ring at one meridian.
struct Strip {
    outward: vec2f,
    bend: f32,
    is_needed: bool,
}

// A ring may need the ball's own meridian, the one that it will touch first, the one that it ends at, and two more.
const MERIDIANS = 5u;

var<storage, read_write> features: array<Feature>;

// About where a ball on a straight path first touches a ring, in the ring's frame; w is zero if it does not.
fn first_touch(ring: vec4f, start: vec3f, travel: vec3f, radius: f32) -> vec4f {
    // Each stride is the gap, but at least this share of the radius and of the path.
    const LEAST_STRIDE = vec2f(0.1, 1e-3);
    var gone = 0.0;
    var found = vec4f(0.0);
    loop {
        let point = start + travel * min(gone, 1.0);
        let gap = length(away_from_segment(ring.xy, ring.zw, vec2f(length(point.xy), point.z))) - radius;
        found = vec4f(point, f32(gap < 0.0));
        if gap < 0.0 || !(gone < 1.0) {
            break;
        }
        gone += max(max(gap, LEAST_STRIDE.x * radius) / length(travel), LEAST_STRIDE.y);
    }
    return found;
}

// A ring is nearest on the ball's own meridian, and for a short path the strip there stands for all of it. Longer
// paths, and hollow walls, need more. `center` and `travel` are in the ring's frame.
fn strip_of(ring: vec4f, meridian: u32, center: vec3f, travel: vec3f, radius: f32, reach: f32) -> Strip {
    // Lengths under this share of the radius count as small.
    const SMALL = 0.05;
    // A bend up to this share of the radius is allowed for on the ball's own meridian.
    const GENTLE_BEND = 0.3;
    let off_axis = length(center.xy);
    let outward = outward_of(center);
    let onward = vec2f(-outward.y, outward.x);
    let away = away_from_segment(ring.xy, ring.zw, vec2f(off_axis, center.z));
    // How much farther from the axis the path ends than the own meridian's plane sees.
    let end = vec2f(off_axis + dot(travel.xy, outward), dot(travel.xy, onward));
    let bend = end.y * end.y / (length(end) + end.x);
    let is_short = length(travel.xy) <= 0.25 * off_axis;
    let is_straight = is_short && !(bend > SMALL * radius);
    let is_gentle = is_short && !(bend > GENTLE_BEND * radius);
    let is_hollow = away.x < 0.0;
    if length(away) > reach {
        return Strip(outward, 0.0, false);
    } else if meridian == 0u && !(is_hollow && is_gentle && off_axis > 0.0) {
        return Strip(outward, 0.0, true);
    } else if meridian == 0u {
        let inward = away / length(away);
        let gap = length(away) - radius;
        let closing = -dot(inward, vec2f(dot(travel.xy, outward), travel.z));
        let curving = -inward.x * bend;
        // A ball that is about to hit a hollow wall must rebound from the normal there. That is where its gap has
        // fallen to the bend of the rest of its path.
        if gap <= curving || gap >= closing + curving {
            return Strip(outward, curving, true);
        }
        let slope = closing - 2.0 * curving;
        let when = 2.0 * (gap - curving) / (slope + sqrt(slope * slope + 8.0 * curving * (gap - curving)));
        let aimed = outward_of(center + travel * when);
        let aside = dot((center + travel).xy, vec2f(-aimed.y, aimed.x));
        return Strip(aimed, -inward.x * aside * aside / (2.0 * length(end)), true);
    } else if meridian == 1u && !is_straight && length(away) > (1.0 + SMALL) * radius {
        let touch = first_touch(ring, center, travel, radius);
        return Strip(outward_of(touch.xyz), 0.0, touch.w != 0.0);
    } else if meridian == 2u {
        return Strip(outward_of(center + travel), 0.0, is_hollow && !is_gentle);
    }
    // Near the axis a hollow ring is close on every side, and three planes hold the ball there.
    let third = onward * select(sqrt(0.75), -sqrt(0.75), meridian == 4u) - 0.5 * outward;
    return Strip(third, 0.0, meridian > 2u && is_hollow && off_axis <= reach - (1.0 - SMALL) * radius);
}

// The strip as a flat box that reaches so far to each side of its meridian.
fn strip_piece(ring: Piece, outward: vec2f, meridian: u32, half_width: f32) -> Piece {
    let meridional = mat2x3f(mat2x3f(ring.x_axis, ring.y_axis) * outward, z_axis(ring));
    let edge = ring.size.zw - ring.size.xy;
    return Piece(
        ring.origin + meridional * (ring.size.xy + 0.5 * edge),
        BOX,
        meridional * normalize(edge),
        8u * ring.feature + meridian,
        ring.y_axis * outward.x - ring.x_axis * outward.y,
        0u,
        vec4f(0.5 * length(edge), half_width, 0.0, 0.0),
    );
}

// Returns the head of the list of features.
fn gather_features(probe: Probe) -> u32 {
    var head = NONE;
    for (var wall = 0u; wall < search.walls; wall++) {
        var shape = placed_wall(wall, probe.place);
        shape.origin -= probe.center;
        let motion = motion_of_wall(wall);
        let lever = wall_images[wall].anchor - shape.origin;
        let reach = probe.radius + probe.margin + sweep_at(motion, lever);
        if !reaches_wall(wall, shape.origin, reach) || !collides(wall_images[wall].group, probe.place.group) {
            continue;
        }
        let travel = probe.travel - motion.travel - swept(motion, lever);
        var walk = start_walk(shape, Zone(vec3f(0.0), shape.axes, vec3f(0.0), reach));
        // Of the ring that is being visited, or zero when the next piece is due.
        var meridian = 0u;
        while meridian != 0u || advance(&walk) {
            var piece = placed_piece(shape, walk.piece);
            var strip = Strip(vec2f(0.0), 0.0, true);
            if piece.kind == RING {
                strip = strip_of(piece.size, meridian, walk.zone.middle, travel * shape.axes, probe.radius, reach);
                piece = strip_piece(piece, strip.outward, meridian, 4.0 * (reach + length(travel)));
                meridian = (meridian + 1u) % MERIDIANS;
            }
            if !strip.is_needed {
                continue;
            }
            let away = away_to(piece, vec3f(0.0));
            // A ring's other strips are needed however far they are now.
            if away.distance > reach && all(strip.outward == vec2f(0.0)) {
                continue;
            }
            let entry = granted(atomicAdd(&narrow_demand.features, 1u), FEATURES_PER_TOUCH);
            if entry != NONE {
                let flatness = FLATNESS * probe.radius + ROUNDING * (length(shape.origin) + length(piece.origin));
                // Among features that are equally near a face leads, as an edge beside it may be a seam.
                let rank = away.distance - select(0.0, 0.1 * flatness, away.is_on_face);
                features[entry] = Feature(
                    piece, travel, strip.bend, lever, wall, away.normal, away.distance, rank, flatness,
                    movers_of(wall, motion), head,
                );
                head = entry;
            }
        }
    }
    return head;
}
