//! Counts the contacts among random spheres on the best GPU: a million, or as many as the first argument
//! says.
#![allow(clippy::print_stdout)]

use std::time::Instant;

use conestep_collision::Sphere;
use conestep_gpu::{Adapter, Detector, Gpu};
use conestep_math::RandomStream;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count: u32 = std::env::args().nth(1).map_or(Ok(1_000_000), |word| word.parse())?;
    // At this radius a sphere touches about two others, however many there are.
    let (random, radius) = (RandomStream::new(1), 0.8 / f64::from(count).cbrt());
    let spheres: Vec<Sphere> = (0..count).map(|i| Sphere::new(random.in_cube(i.into()), radius)).collect();

    let gpu = Gpu::open(&Adapter::best()?)?;
    let mut detector = Detector::new(&gpu).with_stage_timing();
    let start = Instant::now();
    let contacts = detector.detect(&spheres)?;
    let seconds = start.elapsed().as_secs_f64();

    let on_device: f64 = detector.usage().flat_map(|usage| usage.stages()).map(|stage| stage.1).sum();
    println!("{} contacts among {count} spheres, on {}", contacts.len(), gpu.adapter());
    println!("{seconds:.3} s, of which {on_device:.3} s in kernels; boxes: {}", detector.boxes());
    Ok(())
}
