// Turns a manifold's drafts into its range of touches.
//!include narrow/search

// How a search that extends judges what it finds.
struct Judge {
    // Each body's travel, and its turn as a rotation vector. A wall's are zero.
    travels: mat2x3f,
    turns: mat2x3f,
    // The overlap that is not worth another solve.
    tolerated: f32,
    // A touch is a known one if its normal and its point are within these distances of that one's.
    same_normal: f32,
    same_point: f32,
    // Whether touches that do not matter are added too.
    keeps_all: bool,
}

// The overlap that the step's motion would add.
fn overlap_after(touch: Touch, judge: Judge) -> f32 {
    let first = touch.wall_travel + judge.travels[0] + cross(judge.turns[0], touch.first_lever);
    let second = judge.travels[1] + cross(judge.turns[1], touch.second_lever);
    return min(touch.gap, 0.0) - touch.clearance - dot(touch.normal, second - first);
}

fn is_known(touch: Touch, span: vec2u, judge: Judge) -> bool {
    var is_found = false;
    for (var index = span.x; index < span.x + span.y && !is_found; index++) {
        is_found = touches[index].surface == touch.surface
            && distance(touches[index].normal, touch.normal) < judge.same_normal
            && distance(touches[index].second_lever, touch.second_lever) < judge.same_point;
    }
    return is_found;
}

// Writes the known touches and the new ones to a fresh range. If there is no room for that, the manifold keeps
// what it had, and the result is false.
fn publish(item: u32, list: List, judge: Judge) -> bool {
    let known = select(vec2u(0u), spans[item], extends_touches());
    spans[item] = known;
    var added = 0u;
    var matters = false;
    var entry = list.head;
    for (var done = 0u; done < list.count; done++) {
        let touch = drafts[entry].touch;
        let would_overlap = extends_touches() && overlap_after(touch, judge) > judge.tolerated;
        let is_added = (judge.keeps_all || would_overlap) && !is_known(touch, known, judge);
        drafts[entry].is_marked = u32(is_added);
        added += u32(is_added);
        matters = matters || (is_added && would_overlap);
        entry = drafts[entry].next;
    }
    if added == 0u {
        return true;
    }
    let first = atomicAdd(&narrow_counters.touches, known.y + added);
    if first + known.y + added > search.capacity {
        atomicMin(&narrow_demand.filled, first);
        return false;
    }
    var count = 0u;
    for (; count < known.y; count++) {
        touches[first + count] = touches[known.x + count];
    }
    entry = list.head;
    for (var done = 0u; done < list.count; done++) {
        if drafts[entry].is_marked != 0u {
            touches[first + count] = drafts[entry].touch;
            count++;
        }
        entry = drafts[entry].next;
    }
    spans[item] = vec2u(first, count);
    if matters {
        atomicMax(&narrow_counters.matters, 1u);
    }
    return true;
}
