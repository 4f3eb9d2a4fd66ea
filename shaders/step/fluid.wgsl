// Buoyancy and drag. Drag is that of the ball of equal volume, at the velocity that ends the step. Only balls may
// meet a fluid's surface.
//!include step/inertia

struct Fluid {
    velocity: vec3f,
    density: f32,
    up: vec3f,
    viscosity: f32,
    // A point of the surface, if it has one.
    level_high: vec3i,
    drag_coefficient: f32,
    level_low: vec3u,
    has_level: u32,
}

var<uniform> fluid: Fluid;

const PI: f32 = 3.14159265;
// A step follows a body's bobbing while the square of its angular frequency is under this.
const RESOLVED: f32 = 0.25;

// What drag takes of a speed in a step: 1 - k, where k (1 + linear + quadratic k) = 1.
fn lost_share(linear: vec3f, quadratic: vec3f) -> vec3f {
    let kept = 2.0 / (1.0 + linear + sqrt((1.0 + linear) * (1.0 + linear) + 4.0 * quadratic));
    return kept * (linear + quadratic * kept);
}

// The share of a ball that is under the surface, if its centre is so many radii deep.
fn share_under(depth: f32) -> f32 {
    let height = clamp(depth, -1.0, 1.0);
    return 0.25 * (1.0 + height) * (1.0 + height) * (2.0 - height);
}

// What buoyancy and drag add to the velocity. `lift` is the impulse of buoyancy on the whole volume.
fn fluid_kick(motion: Motion, radius: f32, lift: vec3f, share: f32) -> vec3f {
    let exposure = share * PI * radius * motion.inverse_mass;
    let linear = exposure * 6.0 * fluid.viscosity;
    let quadratic = exposure * 0.5 * fluid.density * fluid.drag_coefficient * radius;
    let relative = motion.velocity - fluid.velocity;
    let buoyed = lift * (share * motion.inverse_mass);
    let unbraked = relative + stage.fall + buoyed;
    let drag = -unbraked * lost_share(vec3f(linear), vec3f(quadratic * length(unbraked)));
    // A body that lies on the bottom must not be dragged for the fall that its contacts prevent.
    let at_first = -(linear + quadratic * length(relative)) * dot(relative, fluid.up);
    let along = dot(drag, fluid.up);
    return buoyed + drag + fluid.up * (clamp(along, min(at_first, 0.0), max(at_first, 0.0)) - along);
}

// The share where the step starts or, if the step is too long to follow the bobbing, where it ends.
fn immersed_share(place: Place, motion: Motion, lift: vec3f) -> f32 {
    if fluid.has_level == 0u {
        return 1.0;
    }
    let depth = dot(fluid.up, vector_of(point_difference(point_of(place), Point(fluid.level_high, fluid.level_low))));
    if 0.75 * length(lift) * motion.inverse_mass <= RESOLVED * place.radius {
        return share_under(depth / place.radius);
    }
    var bounds = vec2f(0.0, 1.0);
    var ending = 0.0;
    for (var halvings = 0; halvings < 32; halvings++) {
        let share = 0.5 * (bounds.x + bounds.y);
        let rise = dot(fluid.up, motion.velocity + stage.fall + fluid_kick(motion, place.radius, lift, share));
        ending = share_under((depth - rise) / place.radius);
        bounds = select(vec2f(bounds.x, share), vec2f(share, bounds.y), ending > share);
    }
    return clamp(ending, bounds.x, bounds.y);
}

fn immersed(slot: u32, motion: Motion, moments: Moments) -> Motion {
    let place = places[slot];
    let radius = 0.5 * groups[place.group].size * place.radius;
    let cube = radius * radius * radius;
    let lift = -stage.fall * (fluid.density * 4.0 / 3.0 * PI * cube);
    let share = immersed_share(place, motion, lift);

    let lever = rotate(rotations[slot], groups[place.group].centroid);
    let start = rotate_back(moments.axes, motion.rim);
    var rim = start + rotate_back(moments.axes, cross(lever, lift * share)) / moments.principal;
    // A body whose mass is off the centre of its volume swings. Where the step cannot follow that, it is damped.
    let least = min(moments.principal.x, min(moments.principal.y, moments.principal.z));
    let swinging = share * length(lift) * length(lever) / (least * place.radius);
    if swinging > RESOLVED {
        let up = rotate_back(moments.axes, fluid.up);
        let tilting = rim - up * (dot(up, moments.principal * rim) / dot(up, moments.principal * up));
        rim -= tilting * (swinging / (1.0 + swinging));
    }
    let exposure = share * cube / (moments.principal * place.radius * place.radius);
    let quadratic = 0.5 * fluid.density * fluid.drag_coefficient * radius * radius * length(rim) / place.radius;
    rim *= 1.0 - lost_share(exposure * 8.0 * PI * fluid.viscosity, exposure * quadratic);

    let velocity = motion.velocity + fluid_kick(motion, radius, lift, share);
    return Motion(velocity, motion.inverse_mass, motion.rim + rotate(moments.axes, rim - start), motion.inverse_rim_mass);
}
