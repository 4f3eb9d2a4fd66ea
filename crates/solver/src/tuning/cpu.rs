//! The tuned constants of the CPU's solvers, each with its reason. Sizes of tasks and tables stay beside their code.

/// When a solve stops, beyond what all backends share.
pub(crate) mod stopping {
    /// A part of an island may rest at this share of the bounds, which leaves room for what its neighbours do to it.
    pub(crate) const CALM_SHARE: f64 = 0.5;
    /// The tail of a solve begins once the rms error is within this share of its bound, while the worst is over so
    /// many times its own. Nearer the end, putting parts to rest costs more than it saves.
    pub(crate) const TAIL_MEAN: f64 = 0.9;
    pub(crate) const TAIL_WORST: f64 = 1.3;
    /// The contacts of a struck body undo each other, and so end a sweep closing faster than any was corrected. While most of an
    /// island rests, sweeps are cheap, and the worst correction counts so many times.
    pub(crate) const BUSY_MARGIN: f64 = 1.3;
    /// The limit on sweeps is one on their mean over the contacts. While other parts rest, a busy one may take this many times it.
    pub(crate) const BUSY_ALLOWANCE: u32 = 4;
    /// Islands of at most this many nodes are cheap, and are solved more tightly.
    pub(crate) const SMALL_ISLAND: usize = 64;
    /// Their tight test is there to stop creep. One that moves at so many times the speed scale is held to it only for so many
    /// sweeps, which is before `auto` would hand it to `newton`.
    pub(crate) const FLYING: f64 = 10.0;
    pub(crate) const FLYING_PATIENCE: u32 = 100;
    /// They take this many times a stint's sweeps.
    pub(crate) const SMALL_ISLAND_STINTS: u32 = 10;
    /// In an accurate solve, the root of the sum of all squared corrections may be this share of the
    /// speed scale. Errors add up along a chain of contacts, and a mean would hide that...
    pub(crate) const ACCURATE_SHARE: f64 = 0.01;
    /// ...and it aims at this share of that bound, which costs it little.
    pub(crate) const ACCURATE_TIGHTENING: f64 = 1e-3;
}

/// The control of the sweeps.
pub(crate) mod sweeps {
    /// From this many contacts with levers on, SIMD lanes beat scalar code, though most of the lanes are empty.
    pub(crate) const FILLS_LANES: usize = 24;
    /// An island keeps a spare body for every so many nodes, for those that missed contacts join to it. If more come, it is
    /// packed anew.
    pub(crate) const NODES_PER_NEWCOMER: usize = 8;
    /// Inactive contacts are checked at every so many sweeps...
    pub(crate) const WAKE_INTERVAL: u32 = 4;
    /// ...and whenever the error is within this factor of the goal, as the last sweep must check them.
    pub(crate) const NEARLY_DONE: f64 = 1.15;
    /// A contact that opens at less than this share of the speed scale will probably close, and is
    /// packed at once.
    pub(crate) const NEARLY_CLOSED: f64 = 0.5;
    /// The check is made in single precision. For sweeps in double precision, a contact therefore joins
    /// once it is within this share of its sides' speeds of closing, which is far more than the rounding.
    pub(crate) const DOUBT: f32 = 1e-4;
    /// Shapes that tumble get this many times their budget. Their contacts change from step to step, so `newton` has no
    /// good guess, and costs thousands of sweeps.
    pub(crate) const TUMBLING_BUDGETS: u32 = 3;
    /// Most solves are over by this sweep, and never leave Coulomb's law.
    pub(crate) const START: u32 = 24;
    /// Each copy of a split node takes at most this many contacts.
    pub(crate) const CONTACTS_PER_COPY: u32 = 8;
    /// Only every so many contacts are counted: a split node stands out in a sample, and a node that is
    /// judged wrongly costs time, never accuracy.
    pub(crate) const SAMPLE_STRIDE: usize = 16;
    /// This many sampled contacts, or about 110 in all, make a split node.
    pub(crate) const SPLIT_SAMPLES: u8 = 7;
    /// An interface node with so many contacts in all is a [split node](crate::sweeps), on each of its ranks.
    pub(crate) const SPLIT_CONTACTS: u32 = 110;
    /// An island is gathered if no piece of it has more nodes than this.
    pub(crate) const SMALL_PIECE: u32 = 256;
    /// At this tolerance, the rounding of single precision is as large as the error allowed in a resting
    /// bed whose contacts each carry about a thousand bodies.
    pub(crate) const TIGHTEST_IN_SINGLE: f64 = 0.01;
}

/// The coarse correction.
pub(crate) mod coarse {
    /// A bed is deep if its contacts carry this many bodies each, as those of about 22 layers do.
    pub(crate) const DEEP: f64 = 35.0;
    /// The first correction follows so many sweeps: in a deep bed or from a cold start, and otherwise.
    pub(crate) const FIRST_IF_DEEP: u32 = 8;
    pub(crate) const FIRST_IF_SHALLOW: u32 = 100;
    /// The sweeps between corrections. The number doubles after each correction that did not pay.
    pub(crate) const SHORTEST: u32 = 10;
    pub(crate) const LONGEST: u32 = 80;
    /// A correction pays if its gain is this many times the sum of the last sweep's squared corrections.
    pub(crate) const WORTHWHILE: f64 = 0.3;
    /// The matrix is approximate, so near the answer corrections can keep a solve from settling. They end for good if the sum
    /// of a sweep's squared corrections has fallen to this share of its greatest, and has not halved in so many sweeps.
    pub(crate) const NEAR: f64 = 1e-6;
    pub(crate) const PATIENCE: u32 = 300;
    /// Wider cells are used rather than more than this, so that the grid's own solve stays cheap.
    pub(crate) const MOST_CELLS: f64 = 2048.0;
    /// The cells' width, in mean radii of the nodes.
    pub(crate) const CELL_RADII: f64 = 16.0;
    /// The matrix is made anew once the impulses have been scaled by this share.
    pub(crate) const STALE_DRIFT: f64 = 0.1;
    /// Impulses shrink by at most this share, so that they stay in their cones, and grow by at most this.
    pub(crate) const LIMITS: [f64; 2] = [-0.7, 4.0];
    /// Each diagonal entry grows by this share of itself, and of the largest. Points with next to no load
    /// round them then stay put.
    pub(crate) const DAMPING: [f64; 2] = [1e-7, 1e-9];
    /// A coarse correction is shortened if the best is under this share of it. Under a half it would raise the objective.
    pub(crate) const OVERSHOT: f64 = 0.6;
}

/// When `auto` hands an island to `newton`.
pub(crate) mod auto {
    /// The sweeps after which a small island is handed over.
    pub(crate) const SMALL_BUDGET: u32 = 150;
    /// Islands with more contacts than this are left to the sweeps.
    pub(crate) const MOST_CONTACTS: usize = 20_000;
    /// A factorisation that `auto` chooses takes at most this many bytes.
    pub(crate) const MOST_MEMORY: usize = 256_000_000;
    /// Where sweeps run out, an answer is worth this many times their cost.
    pub(crate) const FAILURE_WORTH: u32 = 10;
    /// On a loaded chain or under a very heavy body, the sweeps' own test is not trusted after this many.
    pub(crate) const DOUBTFUL_SWEEPS: u32 = 5;
    /// A chain has at most so many pairs for each node, and its factors do not fill in...
    pub(crate) const CHAIN_PAIRS: f64 = 1.05;
    /// ...and it is loaded if an impulse would give its node so many times the greatest free speed.
    pub(crate) const CHAIN_LOAD: f64 = 10.0;
    /// Under this load any island creeps away between sweeps that pass their test, and single precision rounds off
    /// speeds that matter.
    pub(crate) const OVERLOAD: f64 = 3e3;
    /// A body is taken to rest if its free speed is at most this many times the problem's speed scale.
    pub(crate) const RESTING: f64 = 3.0;
    /// A trial that fails still gives the answer, if it cut the error to this share.
    pub(crate) const BETTER: f64 = 0.5;
    /// A choice stands for this many solves at first, and for twice as many each time it is made again...
    pub(crate) const FIRST_TERM: u8 = 4;
    /// ...up to this many.
    pub(crate) const LONGEST_TERM: u8 = 128;
}

/// The rounds of `newton`, and its linear solves.
pub(crate) mod newton {
    /// Factorisations that may pass without halving the error: from a guess, and from a later start. The
    /// second grows by a quarter with each restart: the error often rises on the way to a solution.
    pub(crate) const GUESS_PATIENCE: u32 = 6;
    pub(crate) const PATIENCE: u32 = 120;
    /// The normal impulses that interior paths start from, in turn. Too large costs a step for each power of
    /// ten; too small may cost many.
    pub(crate) const FIRST_IMPULSES: [f64; 3] = [30.0, 1e4, 1.0];
    /// The penalty of each restart by splitting, in turn. After the last comes an interior path.
    pub(crate) const PENALTIES: [f64; 3] = [0.01, 0.1, 0.003];
    pub(crate) const SPLITTINGS: u32 = 200;
    /// The search ends after this many restarts in a row that do not halve the error.
    pub(crate) const IDLE_RESTARTS: u32 = 12;
    /// A guess that is polished to this share of the tolerance is not worth a fresh start.
    pub(crate) const POLISHED: f64 = 0.03;
    /// If a stalled search has scaled impulses this large, the contacts cannot all be met.
    pub(crate) const HOPELESS: f64 = 1e9;
    /// In the bodies' space a step loses as many digits as 1/σ has.
    pub(crate) const LEAST_DAMPING: f64 = 1e-12;
    /// A matrix is not worth factorising if the allowance does not pay for this many steps with it.
    pub(crate) const LEAST_STEPS: f64 = 8.0;
    /// A solve is refined until its residual is this share of the right side...
    pub(crate) const REFINED: f64 = 1e-7;
    /// ...or this many times.
    pub(crate) const MAX_REFINEMENTS: usize = 3;
}

/// Its semismooth method.
pub(crate) mod semismooth {
    /// A round ends when |F| falls to this share, or after so many full steps. A line search would stop at
    /// every contact that changes state.
    pub(crate) const FORCING: f64 = 0.3;
    pub(crate) const STEPS: u32 = 5;
    /// A few contacts may cycle while the rest converge, so a round's best step is still taken if it leaves
    /// this many times |F|.
    pub(crate) const TOLERATED: f64 = 2.0;
    /// Redundant impulses move by |F|/σ. The first σ keeps that to this share of all the impulses' length, as the move
    /// may fall on a few of them, and opening those sends the next steps astray...
    pub(crate) const FIRST_MOVE: f64 = 1.0 / 30.0;
    /// ...but it is at most this.
    pub(crate) const FIRST_DAMPING: f64 = 1e-2;
    pub(crate) const MOST_DAMPING: f64 = 100.0;
}

/// Its interior point method.
pub(crate) mod interior {
    /// Keeps the equations regular where rows are redundant.
    pub(crate) const DAMPING: f64 = 1e-11;
    /// A pair's product is never aimed below this share of the product of its lengths. Contacts that are
    /// both idle and touching converge only as the root of the gap, and can then go on when others cannot.
    pub(crate) const RESOLUTION: f64 = 1e-13;
    pub(crate) const LEAST_GAP: f64 = 1e-40;
    /// After a step of less than this share, the next ones treat Coulomb's law more like the relaxed one.
    pub(crate) const SHORT_STEP: f64 = 0.2;
    /// The method gives up after so many steps that halve neither the error nor the root of the gap.
    pub(crate) const PATIENCE: u32 = 15;
}

/// `apgd`.
pub(crate) mod apgd {
    /// After each iteration, the estimate of W's largest eigenvalue falls to this share.
    pub(crate) const OPTIMISM: f64 = 0.9;
    /// The estimate doubles at most so often in one iteration.
    pub(crate) const MAX_BACKTRACKS: usize = 64;
}

/// The direct solve of joints.
pub(crate) mod mechanism {
    /// A solve is repeated while it leaves more than this share of the mechanism's speed...
    pub(crate) const REFINED: f64 = 1e-9;
    /// ...and more than halves its error, at most so many times.
    pub(crate) const REFINEMENTS: usize = 8;
    /// The rows contradict each other if they leave more than this share of the speed scale, and of the fastest
    /// node's speed. Less can come from linearising a loop that is redundant only where it is shut.
    pub(crate) const CONTRADICTION: [f64; 2] = [0.05, 0.002];
    /// A row is part of a contradiction if it takes this share of the greatest impulse that would force it.
    pub(crate) const INVOLVED: f64 = 1e-4;
    /// The rounds in which all wrong rows change sides, and all rounds.
    pub(crate) const BOLD_ROUNDS: usize = 8;
    pub(crate) const ROUNDS: usize = 64;
    /// Bounded rows are softened in the factors by this many times the least pivot. Where one opposes rigid rows or
    /// another of its kind, none is then left out as dependent: it is driven to its bound.
    pub(crate) const BOUNDED_SOFTNESS: f64 = 100.0;
    /// A held row is freed once its velocity is wrong by this share of the mechanism's speed. Less may be rounding.
    pub(crate) const RELEASE: f64 = 1e-6;
    /// Without loops no rigid row depends on others, and only a pivot that is all rounding is left out.
    pub(crate) const LEAST_PIVOT_IN_TREES: f64 = 1e-14;
    /// In a loop the rounding of a pivot that should be zero grows as the cube of its length. This share of that
    /// cube, within these bounds, tells such a pivot from that of a light link under a heavy load.
    pub(crate) const LOOP_ROUNDING: f64 = 1e-15;
    pub(crate) const LEAST_PIVOT_IN_LOOPS: [f64; 2] = [1e-10, 1e-7];
}
