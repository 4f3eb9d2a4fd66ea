//! Places 100,000 balls round a boulder, and says how much of the box they fill.
#![allow(clippy::print_stdout)]

use conestep_beds::{Bed, Region, Sizes};
use conestep_collision::{Shape, Surface};
use conestep_math::{DVec3, Pose, sphere_volume};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let boulder = Surface::new(Shape::ellipsoid(DVec3::new(0.3, 0.2, 0.1))?, Pose::IDENTITY);
    let region = Region::aligned_box(DVec3::splat(-0.5), DVec3::splat(0.5));
    let balls = Bed::new(region, Sizes::radii(0.006, 0.01)).with_obstacle(boulder).place(100_000)?;
    let volume: f64 = balls.iter().map(|ball| sphere_volume(ball.radius())).sum();
    println!("{} balls fill {:.1}% of the box", balls.len(), 100.0 * volume);
    Ok(())
}
