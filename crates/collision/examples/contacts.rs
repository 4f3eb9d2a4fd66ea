//! Counts the contacts among a million random spheres in a bin.
#![allow(clippy::print_stdout)]

use conestep_collision::{Detector, Shape, Sphere, Surface};
use conestep_math::{DVec3, Pose, RandomStream};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let random = RandomStream::new(1);
    let spheres: Vec<Sphere> =
        (0..1_000_000).map(|i| Sphere::new(random.in_cube(i) + DVec3::Z, 0.008)).collect();
    let bin = Surface::new(Shape::bin(DVec3::splat(2.0))?, Pose::IDENTITY);
    let contacts = Detector::new().with_surface(bin).detect(&spheres)?;
    let on_walls = contacts.iter().filter(|contact| contact.id().surface().is_some()).count();
    println!("{} contacts between spheres, {on_walls} with the bin", contacts.len() - on_walls);
    Ok(())
}
