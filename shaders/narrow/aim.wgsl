// Finds the plane that keeps a candidate's two pieces apart: one thread for each candidate.
//!include narrow/axis
//!include narrow/boxes

// Where a face's edge may be a seam, a point that is in the face up to this share of the size leaves by the face.
const SHALLOW_TIP = 3e-3;

// The plane for any two pieces. Like a ball's, it is taken where a fast one will arrive.
fn aim_pieces(a: Piece, b: Piece, meeting: Meeting, guess: vec3f, tip: f32) -> Aim {
    const MAX_ADVANCES = 6u;
    // With less travel across the normal than this share of the size, the plane need not be aimed.
    const STRAIGHT = 0.02;
    var aim = aim_along(guess, 0.0, 0.0);
    // Shares of the travel: the present plane's, the one to try, and the least that is known to be too far.
    var now = 0.0;
    var next = 0.0;
    var receding = HUGE;
    var room = 0.0;
    for (var advance = 0u; advance <= MAX_ADVANCES; advance++) {
        let shift = meeting.travel * next;
        var moved = b;
        moved.origin += shift;
        let axis = find_axis(a, moved, aim.normal, meeting.size, tip, select(HUGE, reach_of(meeting), advance == 0u));
        let clearance = axis.gap - dot(axis.normal, shift);
        // A later plane is of use only if the second starts on its free side.
        if advance > 0u && clearance < 0.0 {
            receding = next;
        } else {
            aim = Aim(axis.normal, clearance, shift, select(aim.gap, axis.gap, advance == 0u), axis.witness - shift, 1u);
            now = next;
            room = axis.gap;
        }
        let closing = -dot(aim.normal, meeting.travel);
        let is_straight = length(cross(meeting.travel, aim.normal)) < STRAIGHT * meeting.size;
        if room <= NEAR * meeting.size || room >= (1.0 - now) * closing || is_straight {
            break;
        }
        next = min(now + (room - 0.5 * NEAR * meeting.size) / closing, 0.5 * (now + receding));
    }
    return aim;
}

// The depth behind a facet that is surely solid; zero for a piece that collides on all sides.
fn skin_of(piece: Piece) -> f32 {
    return select(0.0, piece.size.w, piece.kind == TRIANGLE);
}

// Whether a normal from the first piece to the second leaves each solid's facet outwards.
fn is_outward(a: Piece, b: Piece, normal: vec3f) -> bool {
    // It may lean this far behind a facet's plane, as it does at a square edge.
    const LEAN = -0.05;
    return (skin_of(a) == 0.0 || dot(z_axis(a), normal) > LEAN) && (skin_of(b) == 0.0 || dot(z_axis(b), -normal) > LEAN);
}

// What is just behind a solid's facet is pushed out through it. The result's clearance is -HUGE if nothing is.
fn way_out(a: Piece, b: Piece, own: Aim, tip: f32) -> Aim {
    // As for any shallow point, the first's face leads, from whichever side of it the second came.
    let by_first = select(vec3f(0.0), face_towards(a, -z_axis(b)), skin_of(b) > 0.0);
    let depths = vec3f(select(0.0, tip, any(by_first != vec3f(0.0))), skin_of(a), skin_of(b));
    var best = aim_along(own.normal, -HUGE, own.gap);
    for (var way = 0u; way < 3u; way++) {
        let normal = mat3x3f(by_first, z_axis(a), -z_axis(b)) * unit_axis(way);
        let depth = dot(depths, unit_axis(way));
        if depth > 0.0 && is_outward(a, b, normal) {
            let gap = separation(a, b, normal);
            if gap >= -depth && gap > best.clearance {
                best = aim_along(normal, gap, own.gap);
                if way == 0u {
                    break;
                }
            }
        }
    }
    return best;
}

// Whether a way out is a face of the first piece, with the second's deepest point within it. The two then surely touch.
// Facets that lie all but flat on each other have such a way out, and it must hide the seams beside it.
fn is_over_face(a: Piece, b: Piece, way: Aim, size: f32) -> bool {
    let point = core_support(b, -way.normal) - way.normal * (rounding_of(b) + way.clearance);
    let is_face = a.kind != HULL && distance(face_towards(a, way.normal), way.normal) < 10.0 * ROUNDING;
    return is_face && way.clearance >= -SHALLOW_TIP * size && is_within_face(a, point, EQUAL_GAPS * size);
}

// The flags of the sides that have a face with this normal.
fn faces_along(a: Piece, b: Piece, normal: vec3f) -> u32 {
    var flags = 0u;
    for (var side = 0u; side < 2u; side++) {
        let outward = normal * sign_of_side(side);
        flags |= select(0u, ON_FACE << side, distance(face_towards(piece_of_side(a, b, side), outward), outward) < 10.0 * ROUNDING);
    }
    return flags;
}

@compute @workgroup_size(WORKGROUP)
fn aim(thread: Thread) {
    let index = index_of(thread);
    if index >= candidate_count() || (candidates[index].flags & LIVE) == 0u {
        return;
    }
    let a = candidates[index].a;
    let b = candidates[index].b;
    let meeting = meeting_at(index);
    var flags = candidates[index].flags;
    var own: Aim;
    var is_far = false;
    if (flags & WHOLE) != 0u && a.kind == BOX && b.kind == BOX {
        let boxes = aim_boxes(a, b, meeting);
        own = boxes.aim;
        candidates[index].other = own;
        flags |= BY_BOXES | select(0u, PASSES, boxes.passes);
        is_far = own.clearance > reach_along(meeting, own.normal);
    }
    let tip = select(HARMLESS, SHALLOW_TIP, (flags & HAS_SEAMS) != 0u) * meeting.size;
    if !is_far {
        own = aim_pieces(a, b, meeting, own.normal, tip);
        // A piece that the other is leaving still hides the seams beside it.
        is_far = own.gap > reach_of(meeting);
    }
    if is_far {
        candidates[index].free = min(candidates[index].free, own.clearance - meeting.sweep);
        flags &= ~LIVE;
    } else if !is_outward(a, b, own.normal) {
        own = way_out(a, b, own, tip);
        if own.clearance == -HUGE {
            flags &= ~LIVE;
        } else if is_over_face(a, b, own, meeting.size) {
            own.gap = own.clearance;
            flags |= ON_FACE;
        } else {
            flags |= PUSHES_OUT;
        }
    } else if (flags & HAS_SEAMS) != 0u {
        flags |= faces_along(a, b, own.normal);
    }
    candidates[index].own = own;
    candidates[index].flags = flags;
    check_loops();
}
