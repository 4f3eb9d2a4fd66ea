// Keeps a shape from feeling the seams between the pieces of one side.
//
// The candidates that share a piece of the other side are peers, and the thread of the first of them takes them all,
// nearest first. One that lies wholly behind the plane of a nearer one borrows that plane's normal, and touches only
// where the outlines overlap. One that rises from such a plane, as a ramp does, takes the normal of its own face.
// Neither rule needs pieces to share vertices, or to belong to one shape.
//!include narrow/faces

fn has_seams(index: u32) -> bool {
    return (candidates[index].flags & (LIVE | HAS_SEAMS)) == (LIVE | HAS_SEAMS);
}

// Peers have the same key.
fn key_of(index: u32) -> vec2u {
    let ids = candidates[index].ids;
    return vec2u(select(ids.x, ids.y, search.side == 0u), candidates[index].movers);
}

fn is_peer(index: u32, key: vec2u) -> bool {
    return has_seams(index) && all(key_of(index) == key);
}

// The piece of the side whose seams are being hidden, or that of the other.
fn piece_at(index: u32, is_own: bool) -> Piece {
    if is_own == (search.side == 0u) {
        return candidates[index].a;
    }
    return candidates[index].b;
}

fn unlink_peer(head: ptr<function, u32>, before: u32, entry: u32) {
    if before == NONE {
        *head = candidates[entry].next_peer;
    } else {
        candidates[before].next_peer = candidates[entry].next_peer;
    }
}

// Takes the nearest out of a list of peers that is not empty. Among those that are equally near a face leads by
// `lead`, as an edge beside it may be a seam.
fn take_nearest_peer(head: ptr<function, u32>, lead: f32) -> u32 {
    var nearest = vec2u(NONE, *head);
    var least = HUGE;
    var before = NONE;
    for (var entry = *head; entry != NONE; entry = candidates[entry].next_peer) {
        let rank = candidates[entry].own.gap - select(0.0, lead, (candidates[entry].flags & (ON_FACE << search.side)) != 0u);
        if rank < least {
            nearest = vec2u(before, entry);
            least = rank;
        }
        before = entry;
    }
    unlink_peer(head, nearest.x, nearest.y);
    return nearest.y;
}

// The plane that a candidate shields others with. Its shift is where to look if the outlines do not overlap yet.
fn plane_of(index: u32) -> Aim {
    if (candidates[index].flags & BORROWS) != 0u {
        return candidates[index].other;
    }
    return candidates[index].own;
}

fn lend(index: u32, plane: Aim) {
    candidates[index].other = plane;
    candidates[index].flags |= BORROWS;
}

// Lends a candidate its own face, if that rises from one of the nearer planes and its own normal is like none of them.
fn try_ramp(index: u32, shields: u32, meeting: Meeting) {
    // A face rises from a plane if the cosine between their normals is over this.
    const RAMP = 0.05;
    // A normal whose cosine with a nearer plane's is over this does not come from a seam.
    const ALIKE = 0.9;
    let sign = sign_of_side(search.side);
    let own = candidates[index].own.normal;
    let piece = piece_at(index, true);
    let other = piece_at(index, false);
    var face = best_face(piece, other);
    if piece.kind == HULL {
        face.normal = face_towards(piece, own * sign);
        face.gap = separation(piece, other, face.normal);
    }
    var plane = aim_along(face.normal * sign, face.gap, face.gap);
    plane.shift = meeting.travel;
    var is_alike = false;
    var rises = false;
    var deepest = 0.0;
    for (var entry = shields; entry != NONE; entry = candidates[entry].next_peer) {
        let shield = plane_of(entry);
        is_alike = is_alike || dot(shield.normal, own) >= ALIKE;
        rises = rises || dot(shield.normal, plane.normal) > RAMP;
        deepest = select(deepest, min(shield.clearance, 0.0), entry == shields);
        // The two will slide along the nearer planes, not pass through them.
        plane.shift -= shield.normal * min(dot(shield.normal, plane.shift) + max(shield.clearance, 0.0), 0.0);
    }
    if rises && !is_alike && face.gap >= 2.0 * deepest - GRAZE * meeting.size {
        lend(index, plane);
    }
}

// Lends a shield's plane to the peers that are wholly behind it, and takes them out of their list.
fn hide_peers(head: ptr<function, u32>, shield: u32, flatness: f32) {
    let plane = plane_of(shield);
    let outward = plane.normal * sign_of_side(search.side);
    let level = extent(piece_at(shield, true), outward);
    var before = NONE;
    for (var entry = *head; entry != NONE; entry = candidates[entry].next_peer) {
        let above = extent(piece_at(entry, true), outward) - level;
        if above <= flatness {
            lend(entry, Aim(plane.normal, plane.clearance - above, plane.shift, plane.gap, vec3f(0.0), 0u));
            unlink_peer(head, before, entry);
        } else {
            before = entry;
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn seams(thread: Thread) {
    let index = index_of(thread);
    if index >= candidate_count() || !has_seams(index) {
        return;
    }
    let key = key_of(index);
    var first = candidates[index].head;
    while first != index && !is_peer(first, key) {
        first = candidates[first].next;
    }
    if first != index {
        return;
    }
    var last = index;
    // Rounding moves a wall's pieces against each other by a share of their distance from its origin.
    var flatness = 0.0;
    for (var entry = index; entry != NONE; entry = candidates[entry].next) {
        if is_peer(entry, key) {
            candidates[last].next_peer = entry;
            last = entry;
            let is_facet_of_wall = is_facet(candidates[entry].a) && candidates[entry].wall != NONE;
            let far = length(candidates[entry].a.origin) + select(0.0, length(candidates[entry].origin), is_facet_of_wall);
            flatness = max(flatness, ROUNDING * far);
        }
    }
    candidates[last].next_peer = NONE;
    let meeting = meeting_at(index);
    flatness += FLATNESS * meeting.size;

    var peers = select(index, NONE, last == index);
    var shields = vec2u(NONE);
    while peers != NONE {
        let nearest = take_nearest_peer(&peers, flatness);
        let flags = candidates[nearest].flags;
        if (flags & PUSHES_OUT) != 0u {
            continue;
        }
        if shields.x != NONE && (flags & (BORROWS | (ON_FACE << search.side))) == 0u {
            try_ramp(nearest, shields.x, meeting);
        }
        hide_peers(&peers, nearest, flatness);
        candidates[select(shields.y, nearest, shields.x == NONE)].next_peer = nearest;
        candidates[nearest].next_peer = NONE;
        shields = vec2u(select(shields.x, nearest, shields.x == NONE), nearest);
    }
    check_loops();
}
