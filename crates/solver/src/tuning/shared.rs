//! The constants that every backend shares. The GPU's shaders get them through [`wgsl`], so the two cannot drift apart.
#![allow(missing_docs)]

/// Declares constants, and lists them as WGSL, in which every real number is an `f32`.
macro_rules! shared {
    ($($(#[$comment:meta])* const $name:ident: $kind:ident = $value:literal;)*) => {
        $($(#[$comment])* pub const $name: $kind = $value;)*

        /// Every constant of this module, as WGSL declarations.
        pub fn wgsl() -> String {
            let lines = [$((stringify!($name), stringify!($kind).replace("f64", "f32"), stringify!($value))),*];
            lines.map(|(name, kind, value)| format!("const {name}: {kind} = {value};\n")).concat()
        }
    };
}

shared! {
    // When a solve stops.

    /// The worst error may be this share of the hardest impact, up to so many times a contact's tolerance.
    const IMPACT_SHARE: f64 = 0.02;
    const IMPACT_ALLOWANCE: f64 = 8.0;
    /// In a busy island, the speed scale is this share of the rms closing speed.
    const CLOSING_SHARE: f64 = 0.01;
    /// In a large island under load, it is this share of the rms speed that the impulses would give their bodies.
    /// Where masses are scaled, that speed counts as an impact too.
    const LOAD_SHARE: f64 = 0.01;
    /// The speed scale is at least this share of the fastest node's speed, which sets the rounding.
    const FASTEST_SHARE: f64 = 1e-4;
    /// The rms error may be this share of the speed scale...
    const MEAN_SHARE: f64 = 0.05;
    /// ...or less where masses are scaled, but no less than this share of that...
    const SCALED_TIGHTENING: f64 = 0.15;
    /// ...and this share of the first sweep's...
    const FIRST_SWEEP_SHARE: f64 = 0.2;
    /// ...though it need never be below this share of the first of those bounds...
    const QUIET_SHARE: f64 = 1e-3;
    /// ...nor below the rounding of single precision, as a share of the largest speed. Sweeps in double too start
    /// from impulses that were kept in single. This eases only the call for progress, never the first bound.
    const SPEED_ROUNDING: f64 = 3e-7;
    /// The first sweep's bound asks for progress, not accuracy, and lapses after this many sweeps (more
    /// at a tighter tolerance). With Coulomb's law a bed at rest can shift load about for ever.
    const FIRST_SWEEP_PATIENCE: f64 = 60.0;
    /// A small island is cheap, and aims at this share of the bounds...
    const SMALL_ISLAND_TIGHTENING: f64 = 1e-3;
    /// ...for this many sweeps. Then it settles for the ordinary test.
    const SMALL_ISLAND_PATIENCE: u32 = 1000;
    /// The tight test is there to stop creep. An island with levers that moves faster than the speed scale
    /// settles sooner: the several points of a sliding face can shift load among them without end.
    const HURRIED_PATIENCE: u32 = 4;

    /// A contact yields if it holds this share of its greatest impulse, which allows for rounding.
    const AT_THE_LIMIT: f64 = 0.999;

    // The momentum between sweeps.

    /// Keeps rounding errors from being amplified without bound.
    const FULL_CAP: f64 = 0.998;
    /// Coulomb's law minimises nothing, and with more momentum than this a bed may never converge.
    const COULOMB_CAP: f64 = 0.8;
    /// Under that cap the schedule may start this many sweeps in, which saves a tenth of a short solve.
    const COULOMB_HEAD_START: u32 = 4;
    /// A heavy body on light ones, though, needs full momentum. In an island whose masses differ by
    /// more than this ratio, so many falls of the error in a row lift the cap until the next restart.
    /// In an even bed the same rule would triple the sweeps.
    const UNEVEN_MASS_RATIO: f64 = 100.0;
    const STEADY_FALLS: u32 = 30;
    /// Close to full momentum, sweeps can feed a wave that never points against their motion. So from this many sweeps
    /// after a restart, a sweep this many times worse than the best of those, in squares, is a restart too.
    const WAVE_START: u32 = 60;
    const WAVE_GROWTH: f64 = 5.0;
    /// A sweep this many times worse than the best so far, in squares, means divergence.
    const DIVERGENCE: f64 = 1e4;
    /// With Coulomb's law, this many sweeps without a new best mean a cycle.
    const STALL: u32 = 150;
    /// In the relaxed model these many do, once the squares have fallen to this share of the first sweep's. Momentum
    /// is then only stirring the rounding.
    const RELAXED_STALL: u32 = 1000;
    const STALLED_SHARE: f64 = 1e-8;

    // What a time step asks of its contacts. Lengths are shares of the smaller diameter, unless another is named.

    /// The solver may leave a contact wrong by this much in a step.
    const CONTACT_TOLERANCE: f64 = 3e-4;
    /// An elastic contact that carries so many bodies may be wrong by this share of that: a real approach is not much more.
    const ELASTIC_LOAD: f64 = 100.0;
    const ELASTIC_TOLERANCE: f64 = 0.05;
    /// Cohesion holds across a gap up to this.
    const TOUCHING: f64 = 9e-4;
    /// The two coefficients by which the pull of a liquid bridge falls with its gap.
    const BRIDGE_LINEAR: f64 = 1.05;
    const BRIDGE_SQUARE: f64 = 2.5;
    /// A bond that is idle, or whose work a blow has done, has this share of its pull, by which the next step knows it.
    const TRACE: f64 = 1e-6;
    /// A bond that holds closes this share in a step of any gap beyond that, unless its turning has opened it.
    const TIGHTENING: f64 = 0.1;
    /// That turning is told from the spins, or from the velocities where this share of what they tell is more.
    const SLID_SHARE: f64 = 0.9;
    /// The gap between a bond's levers is closed if, under its whole pull, it would add this share of the speed scale.
    const NOTABLE_MISFIT: f64 = 0.02;
    /// Contacts whose normals have a cosine above this lie on one face.
    const SAME_FACE: f64 = 0.9995;
    /// Faces twist as under an even pressure once their friction is at this share of what that allows.
    const NOTABLE_TWIST: f64 = 0.5;
    /// Two faces turn on each other if their spin times the size is over this share of the speed scale.
    const TWISTING: f64 = 0.1;
    /// Rolling changes a contact's velocity in a step by at most about so many times the turn, times the rims' speeds.
    const SMOOTH_ROLLING: f64 = 8.0;
    /// The slip that turning adds between two free bodies is allowed for from this share of the speed scale on.
    const NOTABLE_DRIFT: f64 = 1e-4;
    /// A contact slides if it slipped faster than this share of the speed scale in the last step.
    const SLIDING: f64 = 0.25;
    /// A wider gap has no use for the last step's impulse.
    const WARM_GAP: f64 = 0.02;
    /// An impact that is slower than this many times the speed scale does not bounce, so bodies come to rest.
    const SLOWEST_BOUNCE: f64 = 2.0;
    /// Blows are taken in so many spells of a step, one after another. Within a spell, each body's earliest goes first.
    const SPELLS: u32 = 32;
    /// A step takes at most so many rounds of blows. What is still closing then is stopped without a bounce.
    const MOST_ROUNDS: u32 = 400;
    /// A blow is passed on while it keeps this share of its speed, times the share of energy that each impact takes.
    const FADED: f64 = 0.15;
    /// The impulses of a blow are sought to this share of its speed, in at most so many sweeps. If they are then still
    /// wrong by the last share, something is wedged, and nothing bounces.
    const BLOW_TOLERANCE: f64 = 1e-6;
    const BLOW_SWEEPS: u32 = 200;
    const WEDGED: f64 = 0.05;
    /// Stands for the kept normal impulse of a bond that is being pulled apart. No pull is so strong.
    const PARTING: f64 = -1e18;
    /// Overlap up to this from a missed contact is not worth another solve: the next step undoes it...
    const TOLERATED: f64 = 1e-3;
    /// ...and nor is this share of the overlap that turning leaves anyway, up to `TURNED_IN`.
    const LAG_TOLERATED: f64 = 0.5;
    /// Overlap of more than the first of these, which turning would leave at the end of a step, is brought down to the
    /// second, at most so often for one pair.
    const TURNED_IN: f64 = 0.015;
    const TURNED_BACK: f64 = 0.004;
    const MOST_LOOKS_AHEAD: u32 = 8;
    /// If it is still over this then, the step is cut.
    const TURNED_TOO_FAR: f64 = 0.02;
    /// The contact that brings it down lies at most this far from that overlap.
    const FARTHEST_SHIFT: f64 = 0.5;
    /// It is looked for wherever turning takes a point this far off its straight line. Where one face or line tips onto
    /// another, the overlap is many times that.
    const NOTABLE_LAG: f64 = 2.25e-4;
    /// A body that travels more than this share of its radius has its walls checked after each solve.
    const FAST_TRAVEL: f32 = 0.25;
    /// Contacts may turn a body from its expected path, so margins allow for this share of its motion in any direction.
    const STRAY: f32 = 0.35;
    /// A dent under this has closed.
    const LEAST_DENT: f64 = 2e-4;
    /// A body is crushed once it is dented by this share of its size, or of its thickness if that is less. It is just
    /// under a half, so that no centre crosses a thin wall.
    const CRUSHED: f64 = 0.48;
    /// A soft body yields to a wall or a machine once its elastic approach is this share of the same.
    const DEEPEST_APPROACH: f64 = 0.35;
    /// An elastic contact takes up overlap that its force does not account for by this share of its approach in a step.
    const ELASTIC_RECOVERY: f64 = 0.3;
    /// For mass scaling, a body counts as bearing at least this share of each neighbour's load, which may be its own
    /// next. That is passed on so many times.
    const NEIGHBOURS_SHARE: f32 = 0.5;
    const SPREADINGS: u32 = 2;
    /// The neighbour list looks beyond a body's margin by so many margins more, but within these two shares of its radius.
    const SKIN_MARGINS: f32 = 3.0;
    const LEAST_SKIN: f32 = 0.06;
    const GREATEST_SKIN: f32 = 0.25;
}
