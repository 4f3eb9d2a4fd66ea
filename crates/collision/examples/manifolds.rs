//! Finds the manifolds among 100,000 mixed shapes in a bin, and casts rays down onto them.
#![allow(clippy::print_stdout)]

use std::time::Instant;

use conestep_collision::{CollisionWorld, Ray, Shape};
use conestep_math::{DVec3, Pose, RandomStream, exp_map};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shapes = [Shape::sphere(0.015)?, Shape::cuboid(DVec3::splat(0.025))?, Shape::capsule(0.01, 0.03)?];
    let (mut world, [places, turns]) = (CollisionWorld::new(), [1, 2].map(RandomStream::new));
    world.add_fixed(Shape::bin(DVec3::splat(2.0))?, Pose::IDENTITY);
    for (index, shape) in (0..100_000).zip(shapes.iter().cycle()) {
        world.add(
            shape.clone(),
            Pose::new(places.in_cube(index) + DVec3::Z, exp_map(3.0 * turns.in_cube(index))),
        );
    }
    let start = Instant::now();
    let points: usize = world.manifolds()?.map(|manifold| manifold.points().len()).sum();
    println!("{points} points of contact in {:.0?}", start.elapsed());

    let start = Instant::now();
    let rays = (0..100_000).map(|index| Ray::new(turns.in_cube(index).with_z(3.0), -DVec3::Z));
    let hits = rays.map(|ray| world.cast_ray(ray)).collect::<Result<Vec<_>, _>>()?;
    let heights: f64 = hits.iter().flatten().map(|(_, hit)| hit.point().z).sum();
    println!("100,000 rays stop at a mean height of {:.3} m, in {:.0?}", heights / 1e5, start.elapsed());
    Ok(())
}
