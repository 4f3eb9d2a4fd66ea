//! Table A: collision detection alone, among random spheres.

use std::time::Instant;

use conestep_gpu::{Adapter, Detector, Gpu, Usage};

use super::milliseconds;
use crate::cases::random_spheres;
use crate::{Outcome, table};

const HEADINGS: [&str; 10] = [
    "spheres",
    "contacts",
    "GPU ms",
    "kernels ms",
    "CPU ms",
    "GPU M/s",
    "kernels M/s",
    "CPU M/s",
    "device MB",
    "same as CPU",
];

/// Returns what failed. A card that is too small for one size still gives the others.
pub(super) fn print(adapter: &Adapter, sizes: &[u32], repeats: u32) -> Vec<String> {
    let (mut rows, mut faults) = (vec![HEADINGS.map(String::from).to_vec()], Vec::new());
    for &count in sizes {
        eprintln!("detection among {count} spheres");
        match measure(adapter, count, repeats) {
            Ok(row) => rows.push(row),
            Err(error) => faults.push(format!("{count} spheres: {error}")),
        }
    }
    println!("\n### A. Contacts among random spheres\n");
    table::print_markdown(rows);
    println!(
        "\nThe fastest of {repeats} call(s), after one to warm up. M/s is millions of contacts a second. \"GPU\" is the whole \
         call, from spheres to sorted contacts in the host's memory, and \"kernels\" its part on the device, by the device's \
         clock. The two detectors are compared to the bit."
    );
    faults
}

fn measure(adapter: &Adapter, count: u32, repeats: u32) -> Outcome<Vec<String>> {
    // A device of its own has a peak of its own.
    let (spheres, gpu) = (random_spheres(count.into()), Gpu::open(adapter)?);
    let mut detector = Detector::new(&gpu).with_stage_timing();
    let (gpu_seconds, (found, kernel_seconds)) = fastest(repeats, || {
        let found = detector.detect(&spheres)?;
        Ok((found, detector.usage().flat_map(Usage::stages).map(|stage| stage.1).reduce(|a, b| a + b)))
    })?;
    let mut detector = conestep_collision::Detector::new();
    let (cpu_seconds, mut expected) = fastest(repeats, || Ok(detector.detect(&spheres)?))?;

    expected.sort_unstable_by_key(|contact| (contact.id().other_sphere(), contact.id().sphere()));
    let is_same = found.len() == expected.len()
        && found.iter().zip(&expected).all(|(found, expected)| {
            found.spheres().map(Some) == [expected.id().other_sphere(), Some(expected.id().sphere())]
                && (found.normal(), found.gap()) == (expected.normal(), expected.gap())
        });
    if !is_same {
        return Err(format!("the GPU's {} contacts are not the CPU's {}", found.len(), expected.len()).into());
    }

    let times = [Some(gpu_seconds), kernel_seconds, Some(cpu_seconds)];
    let rate = |seconds: f64| format!("{:.2}", found.len() as f64 / seconds / 1e6);
    let mut row = vec![count.to_string(), found.len().to_string()];
    row.extend(times.map(|seconds| seconds.map_or("no clock".into(), milliseconds)));
    row.extend(times.map(|seconds| seconds.map_or("no clock".into(), rate)));
    row.extend([format!("{:.0}", gpu.peak_bytes() as f64 / 1e6), "yes".into()]);
    Ok(row)
}

/// The seconds and the result of the fastest call. An untimed one first compiles the kernels and sizes the buffers.
fn fastest<T>(repeats: u32, mut call: impl FnMut() -> Outcome<T>) -> Outcome<(f64, T)> {
    let mut best = (f64::INFINITY, call()?);
    for _ in 0..repeats {
        let start = Instant::now();
        let (result, seconds) = (call()?, start.elapsed().as_secs_f64());
        if seconds < best.0 {
            best = (seconds, result);
        }
    }
    Ok(best)
}
