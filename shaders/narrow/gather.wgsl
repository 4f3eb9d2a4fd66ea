// Lists the candidates of each shaped manifold: one thread for each item.
//!include narrow/candidate
//!include narrow/rings

// Pieces are sought this share of the size farther than is needed, for a free distance that lasts.
const LOOKOUT = 0.05;
// A clump's pieces go to the walls so many at a time.
const SPHERES_PER_CANDIDATE = 16u;

// The two sides as they are, and with a ball in place of the first or of the second.
const BOTH_WHOLE = 0u;
const FIRST_CORE = 1u;
const SECOND_CORE = 2u;

// The manifold's list so far, and the number of its first side's pieces that have been visited.
var<private> head: u32 = NONE;
var<private> tail: u32 = NONE;
var<private> first_pieces: u32;

fn add_candidate(candidate: Candidate) {
    let entry = granted(atomicAdd(&narrow_demand.candidates, 1u), CANDIDATES_PER_TOUCH);
    if entry != NONE {
        if head == NONE {
            head = entry;
        } else {
            candidates[tail].next = entry;
        }
        tail = entry;
        var linked = candidate;
        linked.head = head;
        linked.next = NONE;
        candidates[entry] = linked;
    }
}

// Whether the solved motion could use up the gap of what the last look left out.
fn may_have_missed(look: Look, first: Course, second: Course) -> bool {
    // A packed axis is off by less than this.
    const COARSE = 0.01;
    let movement = movement_of(first, second);
    let axis = unpack4x8snorm(look.axis).xyz;
    let swing = length(cross(first.turn, axis)) * first.radius + length(cross(second.turn, axis)) * second.radius;
    let closing = select(swing + dot(axis, first.travel - second.travel) + COARSE * movement, movement, look.axis == 0u);
    return closing - max(look.free, 0.0) > tolerated_between(first, second);
}

// A ball within a convex body that travels farther in the step than it is thick; its scale is zero for any other. A
// glancing hit sets such a body turning so fast that stopping the point that hits would not stop the rest.
fn core_of(slot: u32, shape: Placed) -> Placed {
    // It must also travel this share of its bounding radius.
    const FAST = 0.5;
    // The share of the thickness that the ball takes, so that it never touches in a gentle meeting.
    const FILL = 0.8;
    let template_index = template_of(slot);
    let depth = template_shapes[template_index].depth * shape.scale;
    let is_fast = length(moving[slot].velocity) > max(FAST * shape.scale, depth);
    let middle = shape.origin + shape.axes * (template_shapes[template_index].core * shape.scale);
    return Placed(template_shapes[0].root, middle, shape.axes, select(0.0, FILL * depth, is_fast));
}

// The part of a box or a half space that is around a ball at zero, as a box. Its corners are then near, and keep their
// digits. The cuts are too far away to be touched, or to be the way out for what is buried.
fn cropped(piece: Piece, radius: f32) -> Piece {
    if piece.kind != BOX && piece.kind != HALF_SPACE {
        return piece;
    }
    let axes = axes_of(piece);
    let middle = piece.origin * axes;
    let is_endless = piece.kind == HALF_SPACE;
    let low = select(middle - piece.size.xyz, vec3f(-HUGE), is_endless);
    let high = select(middle + piece.size.xyz, vec3f(HUGE, HUGE, middle.z), is_endless);
    let within = min(high, -low);
    let width = vec3f(2.0 * (radius + max(min(min(within.x, within.y), within.z), 0.0)));
    if all(low >= -width) && all(high <= width) {
        return piece;
    }
    let kept = mat2x3f(min(max(low, -width), high), max(min(high, width), low));
    let size = vec4f(0.5 * (kept[1] - kept[0]), 0.0);
    return Piece(axes * (0.5 * (kept[0] + kept[1])), BOX, piece.x_axis, piece.feature, piece.y_axis, 0u, size);
}

// Adds a copy of `blank` for each two pieces within `reach` of each other. Returns whether some piece of the first is
// near the second at all.
fn pair_pieces(first: Placed, second: Placed, meeting: Meeting, reach: f32, blank: Candidate, skips_spheres: bool) -> bool {
    let bounds = tree_nodes[second.root];
    let middle = second.origin + second.axes * (bounds.middle * second.scale);
    let envelope = Zone(middle, second.axes, bounds.half * second.scale, reach);
    var candidate = blank;
    var is_near = false;
    var walk = start_walk(first, envelope);
    while advance(&walk) {
        let whole = placed_piece(first, walk.piece);
        var fan: Fan;
        fan.count = 1u;
        if whole.kind == RING {
            fan = fan_of(whole.size, walk.zone, meeting.size);
        }
        candidate.ring = select(NONE, walk.piece, whole.kind == RING);
        for (var facet = 0u; facet < fan.count; facet++) {
            candidate.a = cropped(whole, meeting.second.radius + reach);
            if whole.kind == RING {
                candidate.a = next_facet(&fan, whole, facet);
            }
            if !meets_piece(envelope, candidate.a) {
                continue;
            }
            is_near = true;
            first_pieces++;
            let zone = zone_around(candidate.a, reach);
            var inner = start_walk(second, zone);
            while advance(&inner) {
                candidate.b = placed_piece(second, inner.piece);
                candidate.ids = vec2u(first_pieces, 4u * inner.piece + blank.ids.y);
                if !(skips_spheres && candidate.b.kind == BALL) && meets_piece(zone, candidate.b) {
                    add_candidate(candidate);
                }
            }
        }
    }
    return is_near;
}

fn flags_for(slots: vec2u, round: u32) -> u32 {
    var both = 0u;
    if slots.x != NONE {
        both = template_shapes[template_of(slots.x)].flags & template_shapes[template_of(slots.y)].flags;
    }
    if round != BOTH_WHOLE {
        return LIVE | HAS_SEAMS | UNTHINNED;
    } else if (both & ONLY_SPHERES) != 0u {
        return LIVE | UNTHINNED;
    }
    return LIVE | select(HAS_SEAMS, WHOLE, (both & ONE_PIECE) != 0u);
}

// Returns a distance that all other pieces are beyond.
fn gather_candidates(item: u32, slots: vec2u, first: Course, second: Course) -> f32 {
    let place = places[slots.y];
    let body = placed_body(slots.y, vec3f(0.0));
    var cores = array(body, core_of(slots.y, body));
    var other = body;
    cores[0].scale = 0.0;
    if slots.x != NONE {
        other = placed_body(slots.x, first.origin);
        cores[0] = core_of(slots.x, other);
    }
    var blank: Candidate;
    blank.item = item;
    blank.free = HUGE;
    var free = HUGE;
    var is_near = false;
    for (var round = BOTH_WHOLE; round <= SECOND_CORE; round++) {
        var shapes = array(other, body);
        if round == FIRST_CORE {
            shapes[0] = cores[0];
        } else if round == SECOND_CORE {
            shapes[1] = cores[1];
        }
        blank.flags = flags_for(slots, round);
        blank.ids.y = round;
        let rivals = select(0u, select(1u, search.walls, slots.x == NONE), shapes[0].scale > 0.0 && shapes[1].scale > 0.0);
        for (var wall = 0u; wall < rivals; wall++) {
            var course = first;
            blank.wall = select(NONE, wall, slots.x == NONE);
            if slots.x == NONE {
                shapes[0] = placed_wall(wall, place);
                course = course_of_wall(wall, shapes[0].origin - wall_images[wall].anchor);
                blank.movers = movers_of(wall, motion_of_wall(wall));
            }
            blank.origin = course.origin;
            let meeting = meeting_of(course, second);
            let reach = reach_of(meeting) + LOOKOUT * meeting.size;
            free = min(free, reach - meeting.sweep);
            if slots.x != NONE || (reaches_wall(wall, shapes[0].origin, place.radius + reach) && collides(wall_images[wall].group, place.group)) {
                let meets = pair_pieces(shapes[0], shapes[1], meeting, reach, blank, slots.x == NONE && round == BOTH_WHOLE);
                is_near = is_near || meets;
            }
        }
        // Most bodies have no core.
        round = select(SECOND_CORE, round, cores[0].scale + cores[1].scale > 0.0);
    }
    let own_template = template_shapes[template_of(slots.y)];
    if is_near && slots.x == NONE && (own_template.flags & SOME_SPHERES) != 0u {
        blank.flags = SPHERES | UNTHINNED;
        blank.wall = NONE;
        for (var piece = own_template.first_piece; piece < own_template.end_piece; piece += SPHERES_PER_CANDIDATE) {
            blank.ids = vec2u(piece, min(piece + SPHERES_PER_CANDIDATE, own_template.end_piece));
            add_candidate(blank);
        }
    }
    return free;
}

@compute @workgroup_size(WORKGROUP)
fn gather(thread: Thread) {
    let item = index_of(thread);
    if item >= search.items {
        return;
    }
    if !extends_touches() {
        spans[item] = vec2u(0u);
    }
    let slots = slots_of(item);
    let place = places[slots.y];
    var is_shaped = template_of(slots.y) != 0u;
    var origin = vec3f(0.0);
    var look = Look(0.0, 0u);
    var is_apart = false;
    if slots.x != NONE {
        let other = places[slots.x];
        is_shaped = (is_shaped || template_of(slots.x) != 0u) && other.radius > 0.0 && collides(other.group, place.group);
        origin = offset(place, other);
        look.free = length(origin) - other.radius - place.radius;
        is_apart = look.free > margins[slots.x].now + margins[slots.y].now;
    }
    if !is_shaped || place.radius == 0.0 {
        return;
    }
    let first = course_of_body(slots.x, origin);
    let second = course_of_body(slots.y, vec3f(0.0));
    if extends_touches() && !may_have_missed(looks[item], first, second) {
        return;
    }
    if !is_apart {
        look.free = gather_candidates(item, slots, first, second);
    }
    if head != NONE {
        candidates[head].free = look.free;
    } else if !was_refused {
        looks[item] = look;
    }
    check_loops();
}
