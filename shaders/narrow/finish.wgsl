// Collects and publishes the touches of each shaped manifold, on the thread of its first candidate.
//!include narrow/publish
//!include narrow/reduce

// A point within this share of the smaller diameter of a known touch, with a normal as close as this, is that touch.
const KNOWN_POINT = 0.01;
const KNOWN_NORMAL = 0.045;

@compute @workgroup_size(WORKGROUP)
fn finish(thread: Thread) {
    let index = index_of(thread);
    if index >= candidate_count() || atomicLoad(&narrow_demand.is_short) != 0u || candidates[index].head != index {
        return;
    }
    var thinned = EMPTY;
    var unthinned = EMPTY;
    var sources = 0u;
    var look = Look(HUGE, 0u);
    var wall_radius = HUGE;
    for (var entry = index; entry != NONE; entry = candidates[entry].next) {
        let list = candidates[entry].drafts;
        look.free = min(look.free, candidates[entry].free);
        if (candidates[entry].flags & UNTHINNED) != 0u {
            join(&unthinned, list);
        } else if list.count > 0u {
            join(&thinned, list);
            sources++;
            if candidates[entry].wall != NONE {
                wall_radius = min(wall_radius, wall_images[candidates[entry].wall].radius);
            }
        }
    }
    if (candidates[index].flags & WHOLE) != 0u {
        look.axis = pack4x8snorm(vec4f(candidates[index].own.normal, 0.0));
    }
    let item = candidates[index].item;
    let slots = slots_of(item);
    let first = course_of_body(slots.x, vec3f(0.0));
    let second = course_of_body(slots.y, vec3f(0.0));
    var kept = reduced(thinned, axes_of_body(slots.y), min(min(first.radius, second.radius), wall_radius), sources > 1u);
    join(&kept, unthinned);
    let judge = Judge(
        mat2x3f(first.travel, second.travel), mat2x3f(first.turn, second.turn), tolerated_between(first, second),
        KNOWN_NORMAL, KNOWN_POINT * min(first.diameter, second.diameter), true,
    );
    if publish(item, kept, judge) {
        looks[item] = look;
    }
    check_loops();
}
