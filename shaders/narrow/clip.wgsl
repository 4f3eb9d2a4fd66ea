// Finds the touches of a candidate: one thread for each.
//!include narrow/rings
//!include narrow/spots

// Only the sides that two pieces turn to each other are searched. The rest is taken to be at least this share of the
// size farther away.
const BEHIND = 0.25;
// A normal whose cosine with a borrowed one is over this does not come from a seam.
const ALIKE = 0.9;

// The planes that are tried in turn.
const OTHER_PLANE = 0u;
const OTHER_PLANE_AHEAD = 1u;
const OWN_PLANE = 2u;
const SETTLED = 3u;

// Which plane to try after the spots of the other one have been found.
fn after_other_plane(tried: u32, flags: u32, own: Aim, other: Aim) -> u32 {
    let is_empty = spots.nearest == HUGE;
    if (flags & BY_BOXES) != 0u {
        // Nearest points on a corner and an edge are along none of the fifteen axes.
        let is_missed = is_empty && other.gap + dot(other.normal, spots.meeting.travel) < 0.0;
        let is_close = other.gap >= 0.0 && other.gap <= spots.meeting.margin;
        return select(OWN_PLANE, SETTLED, holds_nearest() || (flags & PASSES) != 0u || !(is_missed || is_close));
    } else if tried == OTHER_PLANE && spots.has_face && is_empty && any(other.shift != vec3f(0.0)) {
        return OTHER_PLANE_AHEAD;
    }
    return select(OWN_PLANE, SETTLED, spots.has_face || dot(own.normal, other.normal) < ALIKE);
}

// Gives the drafts their labels, and those on a wall its true surface and its motion.
fn label_drafts(index: u32, list: List, feature: u32, meeting: Meeting) {
    let wall = candidates[index].wall;
    var ring: Piece;
    var motion: WallMotion;
    var surface = NONE;
    if wall != NONE {
        surface = wall_images[wall].surface;
        motion = motion_of_wall(wall);
        if candidates[index].ring != NONE {
            ring = placed_piece(placed_wall(wall, places[candidates[index].item]), candidates[index].ring);
        }
    }
    var entry = list.head;
    for (var done = 0u; done < list.count; done++) {
        var touch = drafts[entry].touch;
        touch.surface = surface;
        touch.feature = feature;
        if ring.kind == RING {
            let has_corners = candidates[index].b.kind >= BOX;
            touch = made_round(touch, ring, meeting.second.travel - meeting.first.travel, meeting.second.turn * f32(has_corners));
        }
        drafts[entry].touch = followed(touch, motion, 0.0);
        entry = drafts[entry].next;
    }
}

@compute @workgroup_size(WORKGROUP)
fn clip(thread: Thread) {
    let index = index_of(thread);
    if index >= candidate_count() || (candidates[index].flags & LIVE) == 0u {
        return;
    }
    let flags = candidates[index].flags;
    let a = candidates[index].a;
    let b = candidates[index].b;
    let own = candidates[index].own;
    let other = candidates[index].other;
    let meeting = meeting_at(index);
    var aim: Aim;
    var next = select(OWN_PLANE, OTHER_PLANE, (flags & (BORROWS | BY_BOXES)) != 0u);
    var free = HUGE;
    while next != SETTLED {
        aim = other;
        if next == OWN_PLANE {
            aim = own;
        } else if (flags & BORROWS) != 0u {
            aim.gap = own.gap;
            aim.shift *= f32(next == OTHER_PLANE_AHEAD);
        }
        spots.drafts = EMPTY;
        free = aim.clearance;
        if aim.clearance > reach_along(meeting, aim.normal) {
            break;
        }
        find_spots(a, b, aim, meeting);
        // Pieces that show no spot across a borrowed plane are as far apart as along their own.
        let unseen = select(aim.clearance, own.gap, (flags & BORROWS) != 0u && spots.nearest == HUGE);
        free = min(spots.free, select(unseen, aim.clearance + BEHIND * meeting.size, holds_nearest()));
        next = select(after_other_plane(next, flags, own, other), SETTLED, next == OWN_PLANE);
    }
    label_drafts(index, spots.drafts, a.feature, meeting);
    candidates[index].drafts = spots.drafts;
    candidates[index].own.normal = aim.normal;
    candidates[index].free = min(candidates[index].free, free - meeting.sweep);
    check_loops();
}
