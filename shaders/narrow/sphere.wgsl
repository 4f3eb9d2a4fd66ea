// The touches of one sphere with all the walls.
//
// Features are taken nearest first, and one that lies wholly behind the plane of one already taken is dropped, since
// that plane keeps the sphere off it. This removes the seams of a mesh, and those between fixed shapes, while real
// corners keep a touch for each face.
//!include common/separation
//!include narrow/features

// The plane that keeps the sphere off a feature, taken where the two first touch or pass closest. The path is traced
// with the radius `traced`, which leaves out any overlap that the sphere already has with the wall that it rolls on.
fn aim_at(feature: Feature, radius: f32, traced: f32) -> Separation {
    const MAX_STEPS = 24u;
    let touching = 0.01 * feature.flatness;
    var normal = feature.normal;
    var distance = feature.distance;
    // Distance is convex along the path, so Newton's steps never pass the first touch. They may pass the closest
    // point of a miss, and then bisection takes over.
    var now = 0.0;
    var receding = -1.0;
    for (var turn = 0u; turn < MAX_STEPS; turn++) {
        let room = distance - traced;
        let closing = -dot(normal, feature.travel);
        if room <= touching || room >= (1.0 - now) * closing {
            break;
        }
        let next = select(0.5 * (now + receding), now + room / closing, receding < 0.0);
        let later = away_to(feature.piece, feature.travel * next);
        // A plane is of use only if the sphere starts on its free side.
        if later.distance - next * dot(later.normal, feature.travel) < traced {
            receding = next;
        } else {
            now = next;
            normal = later.normal;
            distance = later.distance;
        }
    }
    return Separation(normal, feature.distance - radius, distance - now * dot(normal, feature.travel) - radius);
}

// Takes the feature of the least rank out of a list that is not empty.
fn take_nearest(head: ptr<function, u32>) -> Feature {
    var nearest = *head;
    var rank = HUGE;
    var before_nearest = NONE;
    var before = NONE;
    for (var entry = *head; entry != NONE; entry = features[entry].next) {
        // The list runs backwards, so of equals this takes the one that was found first.
        if features[entry].rank <= rank {
            nearest = entry;
            rank = features[entry].rank;
            before_nearest = before;
        }
        before = entry;
    }
    let feature = features[nearest];
    unlink(head, before_nearest, feature.next);
    return feature;
}

fn unlink(head: ptr<function, u32>, before: u32, after: u32) {
    if before == NONE {
        *head = after;
    } else {
        features[before].next = after;
    }
}

// Drops the features that a plane hides. The sphere will slide along that plane on its way to the others.
fn hide_behind(head: ptr<function, u32>, plane: Separation, radius: f32, giver: Feature) {
    let room = max(plane.clearance - giver.bend, 0.0);
    var before = NONE;
    for (var entry = *head; entry != NONE; entry = features[entry].next) {
        if features[entry].movers == giver.movers {
            if extent(features[entry].piece, plane.normal) <= features[entry].flatness - plane.clearance - radius {
                unlink(head, before, features[entry].next);
                continue;
            }
            let travel = features[entry].travel;
            features[entry].travel -= plane.normal * min(dot(plane.normal, travel) + room, 0.0);
        }
        before = entry;
    }
}

// Returns the drafts, nearest first.
fn meet_walls(probe: Probe) -> List {
    var list = EMPTY;
    var head = gather_features(probe);
    var traced = probe.radius;
    while head != NONE {
        let feature = take_nearest(&head);
        traced = min(traced, feature.distance);
        let plane = aim_at(feature, probe.radius, traced);
        hide_behind(&head, plane, probe.radius, feature);
        let on_sphere = plane.normal * -probe.radius;
        let touch = Touch(
            plane.normal, plane.gap, feature.lever + on_sphere, plane.clearance - feature.bend, probe.center + on_sphere,
            wall_images[feature.wall].surface, vec3f(0.0), feature.piece.feature,
        );
        add_draft(&list, followed(touch, motion_of_wall(feature.wall), probe.radius));
    }
    return list;
}
