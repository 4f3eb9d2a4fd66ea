//! Table B: one step of a packed bed, stage by stage.

use std::time::Instant;

use conestep_gpu::{Adapter, Gpu, Usage};
use conestep_multibody::{Method, SolverSettings, StepReport, World};

use super::{Part, milliseconds};
use crate::bed::{self, Cell};
use crate::cases::with_exactly;
use crate::{Outcome, table};

const SWEEPS: u32 = 50;
/// The bed's length over its width.
const ASPECT: f64 = 1.6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Steps {
    /// These compile the kernels, size the buffers, and give the contacts their warm starts.
    pub(super) warm_up: u32,
    pub(super) measured: u32,
}

/// Each figure with the name of its row.
type Column = Vec<(String, String)>;

/// Returns what failed. The other columns are printed all the same.
pub(super) fn print(adapter: &Adapter, parts: &[Part], grains: u32, steps: Steps) -> Outcome<Vec<String>> {
    eprintln!("settling a block of the bed on the CPU");
    let (cell, copies) = (Cell::settle()?, copies(grains));
    let (mut columns, mut faults) = (Vec::new(), Vec::new());
    // Without a tolerance, the default method is the sweeps alone.
    let all = [
        (Part::Default, "GPU, default", Some(adapter), Method::Sweeps),
        (Part::Pgj, "GPU, pgj", Some(adapter), Method::Pgj),
        (Part::Cpu, "CPU, default", None, Method::Sweeps),
    ];
    for (_, name, adapter, method) in all.into_iter().filter(|it| parts.contains(&it.0)) {
        eprintln!("stepping the bed: {name}");
        let world =
            cell.repeated(copies, with_exactly(SolverSettings::default().with_method(method), SWEEPS));
        match world.and_then(|world| measure(world, adapter, steps)) {
            Ok(column) => columns.push((name, column)),
            Err(error) => faults.push(format!("the bed, {name}: {error}")),
        }
    }
    println!("\n### B. One step of a packed bed\n");
    table::print_markdown(rows(&columns));
    let Steps { warm_up, measured } = steps;
    println!(
        "\nMeans over {measured} step(s), after {warm_up} to warm up. Every solve takes exactly {SWEEPS} sweeps, so a step with more \
         has solved again. The device's clock slows a step, so its rows are from {measured} later step(s). The list of pairs \
         outlasts many steps of a bed at rest, and a stage that did not run has no figure."
    );
    Ok(faults)
}

/// The blocks along x and y that come near to so many grains.
fn copies(grains: u32) -> [u32; 2] {
    let blocks = f64::from(grains) / bed::GRAINS as f64;
    let length = (blocks * ASPECT).sqrt().round().max(1.0);
    [length, (blocks / length).round().max(1.0)].map(|count| count as u32)
}

fn measure(mut world: World, adapter: Option<&Adapter>, steps: Steps) -> Outcome<Column> {
    let Steps { warm_up, measured: steps } = steps;
    // A device of its own has a peak of its own.
    let gpu = adapter.map(Gpu::open).transpose()?;
    if let Some(gpu) = &gpu {
        world.use_gpu(gpu)?;
        if world.gpu().is_none() {
            return Err(world.take_warnings().iter().map(ToString::to_string).collect::<String>().into());
        }
    }
    let (grains, per_step) = (world.body_count(), |sum: f64| sum / f64::from(steps));
    take_steps(&mut world, warm_up)?;
    let start = Instant::now();
    let (reports, usage) = take_steps(&mut world, steps)?;
    let seconds = per_step(start.elapsed().as_secs_f64());

    let mean = |value: fn(&StepReport) -> f64| per_step(reports.iter().map(value).sum());
    let mut column = Column::new();
    let mut add = |name: &str, figure| column.push((name.to_owned(), figure));
    add("grains", grains.to_string());
    add("contacts", format!("{:.0}", mean(|report| report.candidate_contacts() as f64)));
    add("sweeps", format!("{:.1}", mean(|report| report.iterations().into())));
    add("residual", format!("{:.2e}", mean(StepReport::residual)));
    add("**whole step, ms**", milliseconds(seconds));
    add("host's clock: collision, ms", milliseconds(mean(|report| report.seconds().collision())));
    add("host's clock: assembly, ms", milliseconds(mean(|report| report.seconds().assembly())));
    add("host's clock: solver, ms", milliseconds(mean(|report| report.seconds().solver())));
    add("host's clock: integration, ms", milliseconds(mean(|report| report.seconds().integration())));
    if let Some(gpu) = &gpu {
        for (name, count) in [
            ("dispatches", usage.dispatches()),
            ("waits", usage.waits()),
            ("bytes read back", usage.bytes_read()),
            ("bytes sent", usage.bytes_written()),
        ] {
            add(name, format!("{:.0}", per_step(count as f64)));
        }
        add("peak device bytes a grain", format!("{:.0}", gpu.peak_bytes() as f64 / grains as f64));

        world.time_gpu_stages(true);
        let timed = take_steps(&mut world, steps)?.1;
        let total = timed.stages().map(|stage| per_step(stage.1)).reduce(|a, b| a + b);
        add("device's clock: all stages, ms", total.map_or("no clock".into(), milliseconds));
        for (stage, seconds) in timed.stages() {
            add(&format!("device's clock: {stage}, ms"), milliseconds(per_step(seconds)));
        }
    }
    Ok(column)
}

/// Also gives what they asked of a GPU.
fn take_steps(world: &mut World, steps: u32) -> Outcome<(Vec<StepReport>, Usage)> {
    let reports = (0..steps).map(|_| world.step()).collect::<Result<_, _>>()?;
    Ok((reports, world.take_gpu_usage().unwrap_or_default()))
}

/// The headings, and a row for each name that some column has.
fn rows(columns: &[(&str, Column)]) -> Vec<Vec<String>> {
    let mut rows = vec![vec!["for one step".to_owned()]];
    rows[0].extend(columns.iter().map(|column| column.0.to_owned()));
    for (place, (_, column)) in (1..).zip(columns) {
        for (name, figure) in column {
            let row = rows.iter().position(|row| row[0] == *name).unwrap_or(rows.len());
            rows.resize(rows.len().max(row + 1), vec![String::new(); 1 + columns.len()]);
            (rows[row][0], rows[row][place]) = (name.clone(), figure.clone());
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bed_has_nearly_the_grains_asked_for_and_at_least_one_block() {
        assert_eq!([1, 12_000, 1_044_000].map(copies), [[1, 1], [3, 2], [29, 18]]);
    }

    #[test]
    fn a_figure_that_a_column_lacks_is_left_blank() {
        let column = |figures: [(&str, &str); 2]| figures.map(|it| (it.0.into(), it.1.into())).to_vec();
        let columns = [("a", column([("x", "1"), ("y", "2")])), ("b", column([("z", "3"), ("x", "4")]))];
        assert_eq!(
            rows(&columns),
            [["for one step", "a", "b"], ["x", "1", "4"], ["y", "2", ""], ["z", "", "3"]]
        );
    }
}
