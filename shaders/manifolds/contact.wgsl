// The geometry and the law of single contacts.
//!include manifolds/manifold
//!include common/separation
//!include narrow/touch

// What two touching materials do to each other.
struct Law {
    friction: f32,
    kinetic_friction: f32,
    restitution: f32,
    tangential_restitution: f32,
    // Whether its impacts are blows.
    is_struck: u32,
    // Against rolling, the lesser of a length and a share of the reduced radius counts.
    rolling_friction: f32,
    rolling_coefficient: f32,
    spinning_friction: f32,
    // The pull of a dry bond: a force, and another for each unit of the reduced radius.
    cohesion: f32,
    adhesion: f32,
    // That of a liquid bridge for each such unit, and the gap at which it breaks.
    capillarity: f32,
    rupture: f32,
    // Hertz's 1/E* and Mindlin's 1/G*. Both are zero if the contact is rigid.
    compliance: f32,
    shear_compliance: f32,
    // One over each side's crushing strength, or zero.
    first_weakness: f32,
    second_weakness: f32,
}

// What a surface belongs to.
struct WallOwner {
    // From the body's origin to the surface's.
    lever: vec3f,
    group: u32,
    spin: vec3f,
    // One over its radius if it is a ball, and otherwise zero.
    curvature: f32,
    // The body's rotation, and how its origin moves in the step.
    rotation: vec4f,
    travel: vec3f,
}

var<storage, read_write> laws: array<Law>;
var<storage, read_write> wall_owners: array<WallOwner>;
var<storage, read_write> touches: array<Touch>;

fn law_between(a: u32, b: u32) -> Law {
    return laws[groups[a].material * stage.materials + groups[b].material];
}

// The group of a touch's first side.
fn first_group(slots: vec2u, touch: Touch) -> u32 {
    if slots.x == WALLS {
        return wall_owners[touch.surface].group;
    }
    return places[slots.x].group;
}

// The smaller diameter. That of a shape is the one of the ball of equal volume.
fn size_of(slots: vec2u) -> f32 {
    let second = groups[places[slots.y].group].size * places[slots.y].radius;
    if slots.x == WALLS {
        return second;
    }
    return min(second, groups[places[slots.x].group].size * places[slots.x].radius);
}

// R*. `surface` counts only against the walls.
fn reduced_radius(slots: vec2u, surface: u32) -> f32 {
    var curvature = 2.0 / size_of(vec2u(WALLS, slots.y));
    if slots.x == WALLS {
        curvature += wall_owners[surface].curvature;
    } else {
        curvature += 2.0 / size_of(vec2u(WALLS, slots.x));
    }
    return 1.0 / curvature;
}

// The velocity of a body's point, given from its centre of mass in radii.
fn velocity_at(motion: Motion, arm: vec3f) -> vec3f {
    return motion.velocity + cross(motion.rim, arm);
}

// How far a body's turning moves its surface, and by what angle. A ball's changes no gap.
fn swing_of(slot: u32) -> vec2f {
    if slot == WALLS || groups[places[slot].group].template_index == NONE {
        return vec2f(0.0);
    }
    return length(unconstrained(slot).rim) * vec2f(1.0, 1.0 / places[slot].radius);
}

// The solver takes each point to move in a straight line. This is about the most overlap that a step of turning
// leaves on that account.
fn lag_of(slots: vec2u, wall_travel: vec3f) -> f32 {
    let swing = swing_of(slots.x) + swing_of(slots.y);
    var first = wall_travel;
    if slots.x != WALLS {
        first = unconstrained(slots.x).velocity;
    }
    return 0.5 * swing.y * (swing.x + length(unconstrained(slots.y).velocity - first));
}
