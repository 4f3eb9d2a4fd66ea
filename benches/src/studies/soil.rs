//! The three soil tests among the built-in scenes, each over the setting whose trend it is to show.

use conestep_multibody::{JointReaction, JointState, World};
use conestep_scene::SceneSource;

use super::print_table;
use crate::Outcome;
use crate::plot::{self, Legend, Line, Panel};

/// What a run gave: rows of figures, and its steps that ended unconverged.
struct Run<const N: usize> {
    rows: Vec<[f64; N]>,
    unconverged: usize,
}

impl<const N: usize> Run<N> {
    /// Runs a built-in scene with one override. `read` makes a row after each `interval`, s, which is the scene's
    /// own, so that the rows are those of its track files.
    fn new(
        scene: &str,
        setting: String,
        interval: f64,
        read: impl Fn(&mut World) -> Outcome<[f64; N]>,
    ) -> Outcome<Self> {
        eprintln!("{scene} with {setting}");
        let scene = SceneSource::built_in(scene)?.with_override(setting).load()?;
        let (steps, mut world) = (scene.steps(), scene.into_world());
        let stride = (interval / world.step_size()).round() as u64;
        let mut run = Self { rows: Vec::new(), unconverged: 0 };
        for step in 1..=steps {
            run.unconverged += usize::from(!world.step()?.converged());
            if step % stride == 0 {
                run.rows.push(read(&mut world)?);
            }
        }
        Ok(run)
    }

    /// The rows whose first figure is past this one.
    fn after(&self, start: f64) -> &[[f64; N]] {
        &self.rows[self.rows.partition_point(|row| row[0] <= start * (1.0 + 1e-9))..]
    }
}

fn mean<const N: usize>(rows: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|column| rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64)
}

/// The row in which a column is greatest.
fn peak<const N: usize>(rows: &[[f64; N]], column: usize) -> Outcome<[f64; N]> {
    Ok(*rows.iter().max_by(|a, b| a[column].total_cmp(&b[column])).ok_or("the run is too short")?)
}

/// A joint's state, and the mean of its reaction since the last call.
fn gauge(world: &mut World, name: &str) -> Outcome<(JointState, JointReaction)> {
    let read = world.joint(name).and_then(|id| world.joint_state(id).zip(world.take_joint_reaction(id)));
    Ok(read.ok_or_else(|| format!("the scene has no joint `{name}`"))?)
}

fn header<const N: usize>(names: [&str; N]) -> Vec<Vec<String>> {
    vec![names.into_iter().chain(["unconverged steps"]).map(String::from).collect()]
}

/// A row of a table: figures with their numbers of decimals, then the run's unconverged steps.
fn cells<const N: usize>(figures: &[(f64, usize)], run: &Run<N>) -> Vec<String> {
    let figures = figures.iter().map(|&(value, decimals)| format!("{value:.decimals$}"));
    figures.chain([run.unconverged.to_string()]).collect()
}

pub(super) fn shear_cell() -> Outcome<()> {
    /// The sample counts as softened past this displacement, mm.
    const SOFTENED: f64 = 100.0;
    let mut table = header([
        "set stress, kPa",
        "normal at the peak, kPa",
        "peak shear, kPa",
        "peak angle, °",
        "softened shear, kPa",
        "softened angle, °",
    ]);
    let (mut curves, mut strengths) = (Vec::new(), [Vec::new(), Vec::new()]);
    for stress in [12.5, 25.0, 50.0, 100.0] {
        let run =
            Run::new("shear-cell", format!("joints.press.motor.effort={}", 1e3 * stress), 0.02, |world| {
                let (state, reaction) = gauge(world, "shear")?;
                Ok([1e3 * state.position(), 1e-3 * reaction.effort(), 1e-3 * reaction.wrench().force().z])
            })?;
        let (top, late) = (peak(&run.rows, 1)?, mean(run.after(SOFTENED)));
        let angle = |row: [f64; 3]| row[1].atan2(row[2]).to_degrees();
        let figures = [stress, top[2], top[1], angle(top), late[1], angle(late)];
        table.push(cells(&figures.map(|it| (it, 1)), &run));
        strengths.iter_mut().zip([top, late]).for_each(|(points, row)| points.push([row[2], row[1]]));
        curves.push(Line::new(
            format!("{stress} kPa"),
            run.after(0.1).iter().map(|row| [row[0], row[1] / row[2]]),
        ));
    }
    print_table(&table);
    let mut lines = Vec::new();
    for (name, points) in ["peak", "softened"].into_iter().zip(strengths) {
        let [normal, shear] = mean(&points);
        let moment = |axis: usize| points.iter().map(|point| (point[0] - normal) * point[axis]).sum::<f64>();
        let slope = moment(1) / moment(0);
        let (angle, intercept) = (slope.atan().to_degrees(), shear - slope * normal);
        println!("{name}: the line of least squares rises at {angle:.1}° from {intercept:.1} kPa");
        lines.push(Line { name: format!("{name}, {angle:.1}°"), points });
    }
    let panels = [
        Panel::linear(
            "Shearing under each normal stress",
            ["displacement, mm", "shear over normal stress"],
            curves,
            Legend::LowerRight,
        ),
        Panel::linear(
            "Strength against normal stress",
            ["normal stress, kPa", "shear stress, kPa"],
            lines,
            Legend::UpperLeft,
        ),
    ];
    plot::draw("shear-cell", &panels)
}

pub(super) fn wheel_rig() -> Outcome<()> {
    /// The wheel has sunk in by this time, s.
    const STEADY: f64 = 1.5;
    let mut table = header(["slip", "drawbar pull, N", "torque, N·m", "sinkage, mm"]);
    let mut means = Vec::new();
    for slip in [0.0, 0.15, 0.3, 0.45, 0.6] {
        let run = Run::new("wheel-rig", format!("assemblies.rig.slip={slip}"), 0.05, |world| {
            let (pull, torque) =
                (gauge(world, "rig.drawbar")?.1.effort(), gauge(world, "rig.axle")?.1.effort());
            Ok([world.time(), pull, torque, 1e3 * gauge(world, "rig.slide")?.0.position()])
        })?;
        let [_, pull, torque, sinkage] = mean(run.after(STEADY));
        table.push(cells(&[(slip, 2), (pull, 1), (torque, 1), (sinkage, 1)], &run));
        means.push([slip, pull, torque, sinkage]);
    }
    print_table(&table);
    let line = |name, column: usize| Line::new(name, means.iter().map(|row| [row[0], row[column]]));
    let efforts = vec![line("drawbar pull, N", 1), line("torque, N·m", 2)];
    let panels = [
        Panel::linear("Pull and torque against slip", ["slip", "N, or N·m"], efforts, Legend::UpperLeft),
        Panel::linear(
            "Sinkage against slip",
            ["slip", "sinkage, mm"],
            vec![line("under 150 N", 3)],
            Legend::UpperLeft,
        ),
    ];
    plot::draw("wheel-rig", &panels)
}

pub(super) fn anchor() -> Outcome<()> {
    /// The anchor is pulled from this time on, s.
    const PULLED: f64 = 5.0;
    let mut table = header(["torque, N·m", "depth of the tip, m", "greatest resistance to pulling, N"]);
    let (mut curves, mut holds) = (Vec::new(), Vec::new());
    for torque in [30.0, 60.0, 90.0, 120.0] {
        let run = Run::new("anchor", format!("joints.drive.motor.max_effort={torque}"), 0.05, |world| {
            let depth = gauge(world, "drive")?.0.second_position().ok_or("the drive has no travel")?;
            let soil = world.body("screw.anchor").and_then(|id| world.take_contact_wrench(id));
            Ok([world.time(), depth, -soil.ok_or("the anchor is not tracked")?.force().z])
        })?;
        let (depth, hold) = (peak(&run.rows, 1)?[1], peak(run.after(PULLED), 2)?[2]);
        table.push(cells(&[(torque, 0), (depth, 2), (hold, 0)], &run));
        curves.push(Line::new(format!("{torque} N·m"), run.rows.iter().map(|row| [row[0], row[1]])));
        holds.push([depth, hold]);
    }
    print_table(&table);
    let (depth, holds) = ("depth of the tip, m", vec![Line::new("pulled at 0.2 m/s", holds.into_iter())]);
    let panels = [
        Panel::linear(
            "Turned in from 1 s, and pulled from 5 s",
            ["time, s", depth],
            curves,
            Legend::UpperLeft,
        ),
        Panel::linear(
            "Resistance to pulling against depth",
            [depth, "greatest force of the soil, N"],
            holds,
            Legend::UpperLeft,
        ),
    ];
    plot::draw("anchor", &panels)
}
