//! What is measured, and how.

use std::time::Instant;

use conestep_collision::{Detector, Sphere};
use conestep_math::RandomStream;
use conestep_multibody::{Method, SolverSettings, StepReport, World};
use conestep_scene::SceneSource;
use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::bed::Cell;

const PILE: &str = r#"
simulation = { step = 0.002, duration = 1 }
materials.glass = { density = 2500, friction = 0.4 }
bodies = [{ name = "bin", material = "glass", fixed = true, shape = { type = "bin", size = [0.4, 0.4, 1] } }]

[[grains]]
name = "grains"
material = "glass"
region = { type = "box", min = [-0.2, -0.2, 0], max = [0.2, 0.2, 0.72] }
"#;

/// The rest of that scene, for each kind of grain. All but the balls are about 16 mm in size.
const PILE_GRAINS: [(&str, &str); 6] = [
    ("falling pile", "count = 8000\nradius = [0.009, 0.011]"),
    ("falling cubes", "count = 4000\nshape = { type = 'box', size = [0.016, 0.016, 0.016] }"),
    (
        "falling clumps",
        "count = 4000\nshape = { type = 'clump', spheres = [[-0.005, 0, 0, 0.008], [0.005, 0, 0, 0.008]] }",
    ),
    ("falling ellipsoids", "count = 4000\nshape = { type = 'ellipsoid', radii = [0.013, 0.01, 0.008] }"),
    ("falling cylinders", "count = 4000\nshape = { type = 'cylinder', radius = 0.009, length = 0.016 }"),
    (
        "falling stones",
        "count = 4000\nshape = { type = 'hull', scale = 0.001, points = [[13, 1, -2], [-13, -2, 2], [7, 8, 5], \
         [5, -3, 9], [8, -9, -2], [5, 4, -9], [-6, 5, 8], [-8, 9, -4], [-6, -5, -8], [-5, -9, 5]] }",
    ),
];

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
enum Work {
    /// Grains fall into a bin. The number is their place in [`PILE_GRAINS`].
    Pile(usize),
    /// The first five seconds of the built-in scene.
    Hourglass,
    /// A settled bed of so many cells. `sweeps` fixes their number; without it the tolerance rules.
    Bed { copies: [u32; 2], pgs: bool, sweeps: Option<u32>, warm_up: u32, steps: u32 },
    /// Collision detection alone, among five million spheres in random order.
    Detection,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) threads: usize,
    /// The fastest of so many runs counts.
    pub(crate) rounds: u32,
    work: Work,
}

/// Means over the measured steps, but for the worst residual.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Measurement {
    pub(crate) bodies: usize,
    /// Seconds a step: collision, assembly, solver, integration.
    pub(crate) stages: [f64; 4],
    /// Contacts that go to the solver, and those that end up loaded.
    pub(crate) contacts: f64,
    pub(crate) loaded: f64,
    pub(crate) sweeps: f64,
    pub(crate) residual: f64,
    /// The most memory that the process ever held, where the system tells.
    pub(crate) peak_bytes: Option<f64>,
    pub(crate) hash: u64,
}

impl Measurement {
    /// Seconds a step.
    pub(crate) fn total(&self) -> f64 {
        self.stages.iter().sum()
    }
}

impl Case {
    pub(crate) fn all() -> Vec<Self> {
        let bed = |copies, pgs, sweeps, warm_up, steps| Work::Bed { copies, pgs, sweeps, warm_up, steps };
        let cases: [(&str, &[usize], Work); 7] = [
            ("hourglass", &[1, 2], Work::Hourglass),
            ("resting bed", &[1, 2], bed([6, 3], false, None, 300, 300)),
            ("bed, pgs", &[1], bed([6, 3], true, Some(100), 10, 10)),
            ("bed, sweeps", &[1, 2], bed([6, 3], false, Some(100), 10, 30)),
            ("bed of 100k", &[1, 2], bed([10, 5], false, Some(50), 10, 40)),
            ("bed of 1M", &[1, 2], bed([29, 18], false, Some(50), 10, 6)),
            ("detection", &[1, 2], Work::Detection),
        ];
        let on_threads = |(name, threads, work): (&'static str, &'static [usize], Work)| {
            let rounds = if name == "bed, sweeps" { 5 } else { 1 };
            threads.iter().map(move |&threads| Self { name: name.into(), threads, rounds, work })
        };
        let piles = (0..)
            .zip(PILE_GRAINS)
            .map(|(kind, (name, _))| (name, if kind < 2 { &[1, 2][..] } else { &[1] }, Work::Pile(kind)));
        piles.chain(cases).flat_map(on_threads).collect()
    }

    pub(crate) fn needs_bed(&self) -> bool {
        matches!(self.work, Work::Bed { .. })
    }

    pub(crate) fn measure(&self, cell: &Cell) -> Outcome<Measurement> {
        let measurement = match self.work {
            Work::Pile(kind) => {
                let text = format!("{PILE}{}", PILE_GRAINS[kind].1);
                step(SceneSource::from_text("pile", &text).load()?.into_world(), 0, 500)?
            }
            Work::Hourglass => step(SceneSource::built_in("hourglass")?.load()?.into_world(), 0, 500)?,
            Work::Bed { copies, pgs, sweeps, warm_up, steps } => {
                let solver =
                    SolverSettings::default().with_method(if pgs { Method::Pgs } else { Method::Sweeps });
                let solver = sweeps.map_or(solver.clone(), |sweeps| with_exactly(solver, sweeps));
                step(cell.repeated(copies, solver)?, warm_up, steps)?
            }
            Work::Detection => detect()?,
        };
        Ok(Measurement { peak_bytes: peak_bytes(), ..measurement })
    }
}

/// Has every solve take so many sweeps, and do nothing else.
pub(crate) fn with_exactly(solver: SolverSettings, sweeps: u32) -> SolverSettings {
    solver.with_tolerance(0.0).with_max_iterations(sweeps).with_coarse_correction(false)
}

fn step(mut world: World, warm_up: u32, steps: u32) -> Outcome<Measurement> {
    let reports: Vec<StepReport> = (0..warm_up + steps).map(|_| world.step()).collect::<Result<_, _>>()?;
    let reports = &reports[warm_up as usize..];
    let mean = |value: fn(&StepReport) -> f64| reports.iter().map(value).sum::<f64>() / f64::from(steps);
    Ok(Measurement {
        bodies: world.body_count(),
        stages: [
            mean(|report| report.seconds().collision()),
            mean(|report| report.seconds().assembly()),
            mean(|report| report.seconds().solver()),
            mean(|report| report.seconds().integration()),
        ],
        contacts: mean(|report| report.candidate_contacts() as f64),
        loaded: mean(|report| report.contacts() as f64),
        sweeps: mean(|report| f64::from(report.iterations())),
        residual: reports.iter().map(StepReport::residual).fold(0.0, f64::max),
        peak_bytes: None,
        hash: world.state_hash(),
    })
}

/// They fill a tenth of their box, which gives two contacts for every five, as in the papers' test.
pub(crate) fn random_spheres(count: u64) -> Vec<Sphere> {
    let (random, radius) =
        (RandomStream::new(1), (0.1 * 8.0 / count as f64 / conestep_math::sphere_volume(1.0)).cbrt());
    (0..count).map(|index| Sphere::new(random.in_cube(index), radius)).collect()
}

fn detect() -> Outcome<Measurement> {
    let (spheres, random) = (random_spheres(5_000_000), RandomStream::new(1));
    let mut detector = Detector::new();
    detector.detect(&spheres)?;
    let start = Instant::now();
    let contacts = detector.detect(&spheres)?;
    Ok(Measurement {
        stages: [start.elapsed().as_secs_f64(), 0.0, 0.0, 0.0],
        bodies: spheres.len(),
        contacts: contacts.len() as f64,
        hash: contacts.iter().fold(random, |hash, contact| hash.branch(contact.gap().to_bits())).bits(0),
        ..Measurement::default()
    })
}

pub(crate) fn peak_bytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(1024.0 * kibibytes.parse::<f64>().ok()?)
}
