//! Settled beds of any size, made by repeating one small periodic bed sideways.

use conestep_multibody::{
    Body, DVec3, Grain, Grains, Material, MaterialId, Region, Shape, SolverSettings, World, WorldBuilder,
};
use serde::{Deserialize, Serialize};

use crate::Outcome;

/// The cell is ten grains of 20 mm wide, and about eighteen deep.
const WIDTH: f64 = 0.2;
pub(crate) const GRAINS: u64 = 2000;

/// Each grain's position and radius, m.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Cell(Vec<([f64; 3], f64)>);

impl Cell {
    /// Settles without friction, which packs densest and gives the most contacts: three to a grain.
    pub(crate) fn settle() -> Outcome<Self> {
        let (mut builder, glass) = floor([1, 1], 0.0)?;
        let region = Region::aligned_box(DVec3::ZERO, DVec3::new(WIDTH, WIDTH, 0.7));
        builder.add_grains(Grains::scattered("grains", glass, GRAINS, [0.009, 0.011], region))?;
        let mut world = builder.build()?;
        while world.time() < 4.0 {
            world.step()?;
        }
        Ok(Self(world.states().map(|grain| (grain.position().to_array(), grain.radius())).collect()))
    }

    /// So many copies along x and y, with a friction of 0.4.
    pub(crate) fn repeated(&self, copies: [u32; 2], solver: SolverSettings) -> Outcome<World> {
        let (mut builder, glass) = floor(copies, 0.4)?;
        let copy = |index: u32| {
            let shift = DVec3::new(f64::from(index % copies[0]), f64::from(index / copies[0]), 0.0) * WIDTH;
            self.0
                .iter()
                .map(move |&(position, radius)| Grain::new(DVec3::from_array(position) + shift, radius))
        };
        builder.add_grains(Grains::listed(
            "grains",
            glass,
            (0..copies[0] * copies[1]).flat_map(copy).collect(),
        ))?;
        Ok(builder.with_solver(solver).build()?)
    }
}

fn floor(copies: [u32; 2], friction: f64) -> Outcome<(WorldBuilder, MaterialId)> {
    let [x, y] = copies.map(|count| WIDTH * f64::from(count));
    let mut builder = WorldBuilder::new(0.002).with_periodic(0, 0.0, x).with_periodic(1, 0.0, y);
    let glass = builder.add_material(Material::new("glass", 2500.0, friction))?;
    builder.add_body(Body::new("floor", glass).with_shape(Shape::plane()).fixed())?;
    Ok((builder, glass))
}
