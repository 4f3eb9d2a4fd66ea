//! Draws a stack of balls on a floor, as `stack.png`.

use conestep_multibody::{Body, DVec3, Grains, Lattice, Material, Shape, WorldBuilder};
use conestep_render::{Picture, Style};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut builder = WorldBuilder::new(0.002);
    let glass = builder.add_material(Material::new("glass", 2500.0, 0.4))?;
    builder.add_body(Body::new("floor", glass).with_shape(Shape::plane()).fixed())?;
    let lattice = Lattice::close_packed().with_counts(DVec3::ZERO, [12, 10, 6]);
    builder.add_grains(Grains::stacked("balls", glass, lattice, [0.01; 2]))?;
    let picture = Picture::of(&builder.build()?, &Style::new())?;
    Ok(std::fs::write("stack.png", picture.to_png())?)
}
