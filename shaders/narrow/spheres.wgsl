// The spheres of a clump or a compound meet the walls one by one, as plain balls do: one thread for each candidate.
//!include narrow/candidate
//!include narrow/sphere

@compute @workgroup_size(WORKGROUP)
fn spheres(thread: Thread) {
    let index = index_of(thread);
    if index >= candidate_count() || (candidates[index].flags & SPHERES) == 0u {
        return;
    }
    let slot = candidates[index].item;
    let pieces = candidates[index].ids;
    let body = placed_body(slot, vec3f(0.0));
    let meeting = meeting_at(index);
    var list = EMPTY;
    var free = candidates[index].free;
    for (var piece = pieces.x; piece < pieces.y; piece++) {
        let sphere = placed_piece(body, piece);
        if sphere.kind == BALL {
            let travel = meeting.second.travel + cross(meeting.second.turn, sphere.origin);
            let margin = meeting.margin + length(travel);
            join(&list, meet_walls(Probe(places[slot], sphere.origin, sphere.size.w, travel, margin)));
            free = min(free, margin);
        }
    }
    candidates[index].drafts = list;
    candidates[index].free = free;
    check_loops();
}
