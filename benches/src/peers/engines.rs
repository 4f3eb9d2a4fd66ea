//! How each engine is made to drop a pile for one second, on one thread.
//!
//! The adapters in `benches/peers` take the kind, the bin's side and height, gravity, friction and the step as
//! arguments, and then their own settings. They read the start as CSV on standard input, and print the same rows at the end.

use std::f64::consts::PI;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use conestep_math::{DQuat, DVec3};
use conestep_scene::SceneSource;

use super::pile::{FRICTION, GRAVITY, HEIGHT, Kind, Piece, Pile, SCALE, SIDE};
use crate::Outcome;

/// kg/m³.
const DENSITY: f64 = 2500.0;

/// An engine with its settings. Steps are in seconds.
#[derive(Clone, Copy)]
pub(super) enum Engine {
    Conestep {
        step: f64,
    },
    Rapier {
        step: f64,
        substeps: f64,
        hertz: f64,
    },
    Chrono {
        step: f64,
        sweeps: f64,
    },
    /// Young's modulus in Pa, at the bodies' true size.
    Liggghts {
        modulus: f64,
    },
}

fn adapters() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("peers")
}

fn output_of(command: &mut Command) -> Outcome<String> {
    let output = command.output().map_err(|error| format!("{command:?} did not start: {error}"))?;
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    if output.status.success() { Ok(out) } else { Err(format!("{command:?} failed:\n{out}{errors}").into()) }
}

impl Engine {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Conestep { .. } => "conestep",
            Self::Rapier { .. } => "Rapier",
            Self::Chrono { .. } => "Chrono",
            Self::Liggghts { .. } => "LIGGGHTS",
        }
    }

    pub(super) fn settings(self) -> String {
        match self {
            Self::Conestep { step } => format!("steps of {} ms", 1e3 * step),
            Self::Rapier { step, substeps, hertz } => {
                format!("{} ms in {substeps} substeps, {hertz} Hz", 1e3 * step)
            }
            Self::Chrono { step, sweeps } => format!("{} ms, {sweeps} sweeps", 1e3 * step),
            Self::Liggghts { modulus } => format!("E = {} MPa", 1e-6 * modulus),
        }
    }

    /// Builds what needs building, into `folder`.
    pub(super) fn prepare(self, folder: &Path) -> Outcome<()> {
        if let Self::Rapier { .. } = self {
            let mut cargo = Command::new("cargo");
            cargo.args(["build", "--release", "--locked", "--target-dir"]).arg(folder);
            output_of(cargo.current_dir(adapters().join("rapier")).env("RUSTFLAGS", "-C target-cpu=native"))?;
        }
        Ok(())
    }

    /// The pile one second later. Files go in `folder`.
    pub(super) fn run(self, start: &Pile, folder: &Path) -> Outcome<Pile> {
        fs::write(folder.join("start.csv"), start.to_csv())?;
        let adapter = |command: &mut Command, settings: &[f64]| {
            let numbers = [SIDE, HEIGHT, GRAVITY, FRICTION].iter().chain(settings).map(f64::to_string);
            command.arg(start.kind.name()).args(numbers).stdin(fs::File::open(folder.join("start.csv"))?);
            Pile::from_rows(start.kind, &output_of(command)?)
        };
        match self {
            Self::Conestep { step } => {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
                pool.install(|| conestep(start.kind, step, folder))
            }
            Self::Rapier { step, substeps, hertz } => {
                adapter(&mut Command::new(folder.join("release/rapier-pile")), &[step, substeps, hertz])
            }
            Self::Chrono { step, sweeps } => {
                let python = std::env::var_os("CONESTEP_CHRONO_PYTHON").unwrap_or_else(|| "python3".into());
                adapter(Command::new(python).arg(adapters().join("chrono_pile.py")), &[step, sweeps])
            }
            Self::Liggghts { modulus } => liggghts(start, modulus, folder),
        }
    }
}

fn conestep(kind: Kind, step: f64, folder: &Path) -> Outcome<Pile> {
    let shape = if kind == Kind::Cubes { ", shape = { type = 'box', size = [1, 1, 1] }" } else { "" };
    let text = format!(
        "simulation = {{ step = {step}, duration = 1, gravity = [0, 0, -{GRAVITY}] }}
        materials.glass = {{ density = {DENSITY}, friction = {FRICTION} }}
        bodies = [{{ name = 'bin', material = 'glass', fixed = true, shape = {{ type = 'bin', size = [{SIDE}, {SIDE}, {HEIGHT}] }} }}]
        grains = [{{ name = 'pile', material = 'glass', file = 'start.csv'{shape} }}]"
    );
    let scene = SceneSource::from_text("pile", text).with_folder(folder).load()?;
    let (steps, mut world) = (scene.steps(), scene.into_world());
    for _ in 0..steps {
        world.step()?;
    }
    let pieces = world.states().map(|it| Piece {
        position: it.position(),
        rotation: it.rotation(),
        radius: it.radius(),
    });
    Ok(Pile { kind, pieces: pieces.collect() })
}

/// Hertz's law with a history of friction, at the spheres' true size.
fn liggghts(start: &Pile, modulus: f64, folder: &Path) -> Outcome<Pile> {
    const POISSON: f64 = 0.3;
    /// The step over the time that a Rayleigh wave takes round half the smallest sphere: the most that its manual advises.
    const RAYLEIGH_SHARE: f64 = 0.2;
    let smallest = start.pieces.iter().map(|piece| piece.radius / SCALE).fold(f64::MAX, f64::min);
    let shear_speed = (modulus / (2.0 * (1.0 + POISSON) * DENSITY)).sqrt();
    let steps = ((0.1631 * POISSON + 0.8766) * shear_speed / (RAYLEIGH_SHARE * PI * smallest)).ceil();
    let (half, top, gravity) = (0.5 * SIDE / SCALE, HEIGHT / SCALE, GRAVITY / SCALE);

    let mut data = format!(
        "pile\n\n{} atoms\n1 atom types\n\n-{half} {half} xlo xhi\n-{half} {half} ylo yhi\n0 {top} zlo zhi\n\nAtoms\n\n",
        start.pieces.len()
    );
    for (id, piece) in (1..).zip(&start.pieces) {
        let (at, diameter) = (piece.position / SCALE, 2.0 * piece.radius / SCALE);
        data += &format!("{id} 1 {diameter} {DENSITY} {} {} {}\n", at.x, at.y, at.z);
    }
    let law = "model hertz tangential history";
    let planes = [("x", -half), ("x", half), ("y", -half), ("y", half), ("z", 0.0)];
    let walls: String = (0..)
        .zip(planes)
        .map(|(id, (axis, at))| {
            format!("fix wall{id} all wall/gran {law} primitive type 1 {axis}plane {at}\n")
        })
        .collect();
    // It refuses a restitution of 0.05 or less.
    let script = format!(
        "atom_style granular\natom_modify map array\nboundary f f f\nnewton off\ncommunicate single vel yes\nunits si
        read_data start.data\nneighbor {skin} bin\nneigh_modify delay 0
        fix modulus all property/global youngsModulus peratomtype {modulus}
        fix poisson all property/global poissonsRatio peratomtype {POISSON}
        fix bounce all property/global coefficientRestitution peratomtypepair 1 0.1
        fix friction all property/global coefficientFriction peratomtypepair 1 {FRICTION}
        pair_style gran {law}\npair_coeff * *\n{walls}
        fix weight all gravity {gravity} vector 0 0 -1\nfix move all nve/sphere\ntimestep {step}
        dump end all custom {steps} end.dump x y z radius\ndump_modify end format \"%.12g %.12g %.12g %.12g\"\nrun {steps}\n",
        skin = 0.1 * smallest,
        step = steps.recip(),
    );
    fs::write(folder.join("start.data"), data)?;
    fs::write(folder.join("pile.in"), script)?;
    output_of(Command::new("liggghts").args(["-in", "pile.in"]).current_dir(folder))?;

    let dump = fs::read_to_string(folder.join("end.dump"))?;
    let last = dump.rsplit("ITEM: ATOMS").next().unwrap_or_default();
    let piece = |line: &str| -> Outcome<Piece> {
        let [x, y, z, radius] = line.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?[..]
        else {
            return Err(format!("`{line}` in the dump is not four numbers").into());
        };
        Ok(Piece { position: SCALE * DVec3::new(x, y, z), rotation: DQuat::IDENTITY, radius: SCALE * radius })
    };
    Ok(Pile { kind: start.kind, pieces: last.lines().skip(1).map(piece).collect::<Outcome<_>>()? })
}
