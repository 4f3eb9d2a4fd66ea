//! Pours beads into a bin, and weighs them by the force on it.
#![allow(clippy::print_stdout)]

use conestep_multibody::{Body, DVec3, Grains, Material, Region, Shape, WorldBuilder};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut builder = WorldBuilder::new(0.002);
    let glass = builder.add_material(Material::new("glass", 2500.0, 0.4))?;
    let bin = builder.add_body(
        Body::new("bin", glass).with_shape(Shape::bin(DVec3::new(0.3, 0.3, 0.5))?).fixed().tracked(),
    )?;
    let spout = Region::cylinder(DVec3::new(0.0, 0.0, 0.4), 0.1, 0.06);
    builder.add_grains(
        Grains::scattered("beads", glass, 2000, [0.009, 0.011], spout)
            .with_rate(1000.0)
            .with_velocity(-DVec3::Z),
    )?;
    let mut world = builder.build()?;
    for _ in 0..8 {
        for _ in 0..250 {
            world.step()?;
        }
        let weight = 9.81 * world.states().map(|bead| bead.mass()).sum::<f64>();
        let load = -world.take_contact_wrench(bin).unwrap_or_default().force().z;
        println!(
            "{:.1} s: {} beads weigh {weight:.1} N and press with {load:.1} N",
            world.time(),
            world.body_count()
        );
    }
    Ok(())
}
