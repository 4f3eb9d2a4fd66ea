// Thins many touches out to the few that hold a body.
//!include narrow/candidate

// Two convex pieces keep all their touches, up to this many.
const MOST_TOUCHES = 8u;
// Touches whose normals have a cosine over this form one patch.
const SAME_PATCH = 0.9995;
// Points within this share of the size are one, and slopes under this are level.
const SAME_POINT = 1e-3;
const LEVEL = 1e-4;

fn alone(entry: u32) -> List {
    return List(entry, entry, 1u);
}

// A draft's point on the second side, and its clearance.
fn spot_of(entry: u32) -> vec4f {
    return vec4f(drafts[entry].touch.second_lever, drafts[entry].touch.clearance);
}

struct Patch {
    drafts: List,
    deepest: u32,
    // The greatest slope from that one to another.
    steepest: f32,
}

// Takes the deepest draft out of a list that is not empty, and those of its surface whose normals are like its own.
fn take_patch(list: ptr<function, List>, size: f32) -> Patch {
    let whole = *list;
    var found = Patch(EMPTY, whole.head, LEVEL);
    var least = HUGE;
    var entry = whole.head;
    for (var done = 0u; done < whole.count; done++) {
        found.deepest = select(found.deepest, entry, drafts[entry].touch.clearance < least);
        least = min(least, drafts[entry].touch.clearance);
        entry = drafts[entry].next;
    }
    let deepest = drafts[found.deepest].touch;
    var taken = EMPTY;
    *list = EMPTY;
    entry = whole.head;
    for (var done = 0u; done < whole.count; done++) {
        let is_alike = drafts[entry].touch.surface == deepest.surface && dot(drafts[entry].touch.normal, deepest.normal) > SAME_PATCH;
        if is_alike || entry == found.deepest {
            let spot = spot_of(entry);
            found.steepest = max(found.steepest, (spot.w - least) / (distance(spot.xyz, deepest.second_lever) + SAME_POINT * size));
            join(&taken, alone(entry));
        } else {
            join(list, alone(entry));
        }
        entry = drafts[entry].next;
    }
    found.drafts = taken;
    return found;
}

// The drafts that lead in four contests, and their scores.
struct Leaders {
    entries: vec4u,
    scores: vec4f,
}

fn challenged(leaders: Leaders, entry: u32, scores: vec4f) -> Leaders {
    return Leaders(select(leaders.entries, vec4u(entry), scores > leaders.scores), max(scores, leaders.scores));
}

// The drafts of a patch that tilting would press deepest in each of eight directions, and its deepest. The directions
// turn with `axes`, so that a body at rest keeps the same points.
fn outermost(group: Patch, axes: mat3x3f, size: f32) -> List {
    // In units of the steepest slope. The first finds the patch's rim, and the second its belly if it is curved.
    const TILTS = vec2f(4.0, 1.0);
    // Half the directions. None is square to the edge of a box, or of a disk's eight points.
    const DIRECTIONS = mat4x2f(0.98, 0.2, 0.55, 0.83, -0.2, 0.98, -0.83, 0.55);
    let normal = drafts[group.deepest].touch.normal;
    let deepest = spot_of(group.deepest);
    let along = normalize(cross(select(axes[0], axes[1], abs(dot(axes[0], normal)) > 0.8), normal));
    let flatten = mat2x3f(along, cross(normal, along));
    let start = Leaders(vec4u(group.deepest), vec4f(0.0));
    var leaders = array(start, start, start, start);
    var entry = group.drafts.head;
    for (var done = 0u; done < group.drafts.count; done++) {
        let apart = spot_of(entry) - deepest;
        let pressed = (apart.xyz * flatten) * DIRECTIONS * group.steepest;
        leaders[0] = challenged(leaders[0], entry, TILTS.x * pressed - apart.w);
        leaders[1] = challenged(leaders[1], entry, -TILTS.x * pressed - apart.w);
        leaders[2] = challenged(leaders[2], entry, TILTS.y * pressed - apart.w);
        leaders[3] = challenged(leaders[3], entry, -TILTS.y * pressed - apart.w);
        entry = drafts[entry].next;
    }
    var chosen = EMPTY;
    var least = HUGE;
    entry = group.drafts.head;
    for (var done = 0u; done < group.drafts.count; done++) {
        let own = vec4u(entry);
        if any((leaders[0].entries == own) | (leaders[1].entries == own) | (leaders[2].entries == own) | (leaders[3].entries == own)) {
            join(&chosen, alone(entry));
            least = min(least, drafts[entry].touch.clearance);
        }
        entry = drafts[entry].next;
    }
    // On a level patch rounding chooses the deepest touch, and it adds nothing to those around it.
    if least > deepest.w + EQUAL_GAPS * size {
        join(&chosen, alone(group.deepest));
    }
    return chosen;
}

// Whether a spot lies on the line between two others, and is not the deepest of the three.
fn is_between(spot: vec4f, one: vec4f, other: vec4f, size: f32) -> bool {
    let a = one.xyz - spot.xyz;
    let b = other.xyz - spot.xyz;
    let is_on_line = dot(a, b) < 0.0 && length(cross(a, b)) < distance(a, b) * SAME_POINT * size;
    return is_on_line && spot.w > min(one.w, other.w) - EQUAL_GAPS * size;
}

// Drops the shallower of two drafts at one point. Of five to eight, it also drops each that lies between two others:
// where two edges are all but flush, they cross at such a point, which would race to and fro and take the load with it.
fn distinct(list: List, size: f32) -> List {
    let has_lines = list.count > 4u && list.count <= MOST_TOUCHES;
    var entry = list.head;
    for (var done = 0u; done < list.count; done++) {
        let spot = spot_of(entry);
        var is_spare = false;
        var one = list.head;
        for (var count = 0u; count < list.count && !is_spare; count++) {
            if one != entry && drafts[one].is_marked == 0u {
                let rival = spot_of(one);
                is_spare = distance(rival.xyz, spot.xyz) < SAME_POINT * size && rival.w <= spot.w;
                var other = list.head;
                for (var earlier = 0u; has_lines && earlier < count; earlier++) {
                    is_spare = is_spare || (drafts[other].is_marked == 0u && is_between(spot, rival, spot_of(other), size));
                    other = drafts[other].next;
                }
            }
            one = drafts[one].next;
        }
        drafts[entry].is_marked = u32(is_spare);
        entry = drafts[entry].next;
    }
    var kept = EMPTY;
    entry = list.head;
    for (var done = 0u; done < list.count; done++) {
        if drafts[entry].is_marked == 0u {
            join(&kept, alone(entry));
        }
        entry = drafts[entry].next;
    }
    return kept;
}

// `axes` are the second body's. `is_pieced` says that the drafts come from several candidates.
fn reduced(list: List, axes: mat3x3f, size: f32, is_pieced: bool) -> List {
    var rest = list;
    var kept = EMPTY;
    while rest.count > 0u {
        var group = take_patch(&rest, size);
        if group.drafts.count > select(MOST_TOUCHES, 2u, is_pieced) {
            group.drafts = outermost(group, axes, size);
        }
        join(&kept, distinct(group.drafts, size));
    }
    return kept;
}
