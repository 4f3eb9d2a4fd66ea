//! The Rust side of the structures in `shaders/step`, `shaders/manifolds` and `shaders/solve`, which say what their fields
//! mean, and the buffers that hold them.

use crate::body::{Motion, Place};
use crate::device::{buffers, shared_struct};

/// The bits of [`Stage::flags`].
pub(super) mod flag {
    pub(crate) const POSITIONAL: u32 = 1;
    pub(crate) const RESUMED: u32 = 2;
    pub(crate) const RELAXED: u32 = 4;
    pub(crate) const JACOBI: u32 = 8;
    pub(crate) const USES_SHAPES: u32 = 16;
    pub(crate) const USES_UNEVEN: u32 = 32;
    pub(crate) const USES_BRAKES: u32 = 64;
    pub(crate) const USES_GIVE: u32 = 128;
    pub(crate) const USES_EXCLUSIONS: u32 = 256;
    pub(crate) const USES_LOADS: u32 = 512;
    pub(crate) const UNEVEN_MASSES: u32 = 1024;
    pub(crate) const STRUCK: u32 = 2048;
    pub(crate) const DENTED: u32 = 4096;
    pub(crate) const FIXED_WALLS_PINCH: u32 = 8192;
    pub(crate) const SCALED_MASSES: u32 = 16384;
    pub(crate) const RECORDS_BLOWS: u32 = 32768;
}

/// Bits of [`Strain::flags`].
pub(super) const FRESH_YIELD: u32 = 4;
pub(super) const IS_CRUSHED: u32 = 8;

/// The keys that follow those of the colours, as in `manifolds/graph`.
pub(super) const SMALL: usize = 60;
pub(super) const KEYS: usize = 64;

shared_struct! {
    LAYOUTS;
    "step/stage" struct Stage {
        fall: [f32; 3], flags: u32, bodies: u32, first: u32, count: u32, number: u32, materials: u32, table_size: u32,
        max_sweeps: u32, least_margin: f32, speed_scale: f32, tolerance: f32, omega: f32, acceptance: f32,
        warm_gap: f32, dead_band: f32, undone_share: f32, most_undone: f32, lag_share: f32, shallow: f32,
        deep_length: f32, deep_share: f32, stresses: [f32; 2], least_forces: [f32; 2], acceleration: f32, ceiling: f32,
        factor: f32, parts: f32,
    }
    "step/stage" struct Counters {
        wild: u32, deepest: u32, is_deep: u32, points: u32, small_balls: u32, rounds: u32, split_sides: u32, matters: u32, unlisted: u32,
        dues: [u32; 2], blows: u32, spells_left: u32, work: u32, loaded: u32, residual: u32, drift: u32, speeds: [u32; 3], listed: u32,
        dents: u32,
    }
    "step/strain" struct Strain { load: f32, next_load: f32, dent: f32, flags: u32, greatest: u32 }
    "step/inertia" struct Turning { diagonal: [f32; 3], _a: u32, across: [f32; 3], _b: u32 }
    "step/forces" struct Push { impulse: [f32; 3], _a: u32, angular: [f32; 3], _b: u32 }
    "step/fluid" struct Fluid {
        velocity: [f32; 3], density: f32, up: [f32; 3], viscosity: f32, level_high: [i32; 3], drag_coefficient: f32,
        level_low: [u32; 3], has_level: u32,
    }
    "step/held" struct HeldBody { place: Place, rotation: [f32; 4], motion: Motion, before: Motion, turning: Turning }
    "step/pick" struct Window { high: [i32; 3], _a: u32, low: [u32; 3], _b: u32, half: [f32; 3], _c: u32 }
    "step/pick" struct Picked { place: Place, rotation: [f32; 4], motion: Motion, handle: u32, slot: u32, _a: [u32; 2] }
    "manifolds/manifold" struct ContactPoint {
        normal: [f32; 3], bias: f32, first_arm: [f32; 3], friction: f32, second_arm: [f32; 3], tolerance: f32,
        coupling: [f32; 3], normal_response: f32, impulse: [f32; 3], tangent_response: f32, earlier: [f32; 3], limit: f32,
        surface_velocity: [f32; 3], _a: u32,
    }
    "manifolds/manifold" struct Give { preload: [f32; 3], limit: f32, compliance: [f32; 2], _a: [u32; 2] }
    "manifolds/readings" struct Reading {
        heaviest: f32, fastest: f32, gained_travel: f32, mass: f32, inertial_force: [f32; 3], kinetic_energy: f32,
        scaled_force: [f32; 3], wall_force: f32, log_stress: f32, pinch_force: f32, added_energy: f32, pressed: u32,
        pinched: u32, yielding: u32, strong: u32, closing: f32,
    }
    "manifolds/manifold" struct Brake {
        impulse: [f32; 3], rolling: f32, earlier: [f32; 3], spinning: f32, wall_spin: [f32; 3], cohesion: f32,
        weak_axis: [f32; 4], inverse_radii: [f32; 2], _a: [u32; 2], surface_velocity: [f32; 3], overhang: f32,
    }
    "manifolds/manifold" struct SplitSide { slot: u32, parts: f32 }
    "manifolds/graph" struct Node { degree: u32, colours: u32, bids: [u32; 3], parent: u32, island_manifolds: u32, head: u32 }
    "manifolds/contact" struct Law {
        friction: f32, kinetic_friction: f32, restitution: f32, tangential_restitution: f32, is_struck: u32, rolling_friction: f32,
        rolling_coefficient: f32, spinning_friction: f32, cohesion: f32, adhesion: f32, capillarity: f32, rupture: f32,
        compliance: f32, shear_compliance: f32, first_weakness: f32, second_weakness: f32,
    }
    "manifolds/contact" struct WallOwner {
        lever: [f32; 3], group: u32, spin: [f32; 3], curvature: f32, rotation: [f32; 4], travel: [f32; 3], _a: u32,
    }
    "manifolds/kept" struct Kept { first: u32, second: u32, colour: u32, words: [u32; 3] }
    "manifolds/kept" struct KeptPoint {
        arm: [f32; 3], _a: u32, normal: [f32; 3], _b: u32, impulse: [f32; 3], _c: u32, angular_impulse: [f32; 3],
        _d: u32, rolling: [f32; 3], _e: u32, preload: [f32; 3], _f: u32,
    }
    "manifolds/network" struct LoadedContact {
        place: Place, normal: [f32; 3], manifold: u32, impulse: [f32; 3], number: u32, first_lever: [f32; 3], first: u32,
        second_lever: [f32; 3], second: u32, wall: [u32; 2], _a: [u32; 2],
    }
    "manifolds/tracking" struct ListedPush {
        rotation: [f32; 4], lever: [f32; 3], group: u32, outward: [f32; 3], manifold: u32, impulse: [f32; 3], number: u32,
        angular_impulse: [f32; 3], is_blow: u32,
    }
    "solve/control" struct Control {
        is_done: u32, sweeps: u32, residual: f32, loaded: f32, carry: f32, omega: f32, impact: f32, alone_weight: f32,
        speed_scale: f32, largest_speed: f32, closing_squares: f32, first_rms: f32, patience: u32, cap: f32,
        may_lift: u32, is_lifted: u32, since_restart: u32, since_rise: u32, since_best: u32, last_squares: f32,
        best_squares: f32, calmest_squares: f32, first_squares: f32, load_speed: f32,
    }
    "solve/touched" struct Touched { group: u32, first: u32, count: u32, start: u32 }
    "manifolds/view" struct ContactView {
        normal: [f32; 3], bias: f32, limit: f32, _a: [u32; 3], first_arm: [f32; 3], _b: u32, second_arm: [f32; 3], _c: u32,
        impulse: [f32; 3], _d: u32, angular_impulse: [f32; 3], first_group: u32, wall_lever: [f32; 3], _e: u32,
        wall: [u32; 2], _f: [u32; 2],
    }
    "impacts/record" struct RecordedBlow { view: ContactView, slots: [u32; 2], manifold: u32, number: u32 }
    "impacts/paths" struct Path {
        motion: Motion, kick: [f32; 3], last: f32, kick_rim: [f32; 3], faded: f32, late: [f32; 3], changed: u32,
        late_rim: [f32; 3], place: u32, start: [f32; 3], actor: u32, start_rim: [f32; 3], is_awake: u32, partner: u32,
        earliest: u32, head: u32, least: u32,
    }
    "impacts/paths" struct ManifoldTiming {
        time: f32, soonest: f32, repeats: f32, instant_end: f32, next: [u32; 2], is_ready: u32, listed: u32,
    }
}

buffers! {
    pub(super) struct Buffers {
        // What the host describes.
        space, groups, exclusions, laws, fluid, loads, wall_owners, windows, removed,
        // The bodies' state, and what a step works out for each.
        places, rotations, free, handles, named_slots, motions, earlier_motions, before, arriving, turnings, margins,
        strains, places_ahead, rotations_ahead,
        // From neighbours to manifolds.
        pairs, keys, order, starts, ends, axes, impulses, earliers, points, ball_brakes, point_brakes, chain,
        ball_gives, point_gives,
        // Blows.
        paths, timings, blows,
        // Warm starts.
        kept, kept_points, kept_twists, kept_preloads, table,
        // Split bodies and mechanisms.
        side_ends, side_slots, spare_ends, spare_slots, split_sides, side_impulses, side_twists, totals,
        held, held_groups, held_degrees, touched, answers, touched_impulses,
        // Sums and lists.
        counters, control, sums, tracked_sums, energies, picked, loaded_contacts, listed_pushes, readings,
    }
}
