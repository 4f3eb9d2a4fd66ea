//! Inputs whose cost could grow faster than they do. Each is made into a world at a tenth of its size and at its size, in a
//! process of its own, so that the peak memory is its own.

use std::f64::consts::TAU;
use std::process::Command;
use std::time::Instant;

use conestep_math::RandomStream;
use conestep_multibody::{
    Assembly, Body, DQuat, DVec3, Grain, Grains, Material, MaterialId, Pose, Shape, WorldBuilder,
};

use super::print_table;
use crate::Outcome;
use crate::cases::peak_bytes;

/// Makes the process measure one input, given by its number and its size.
pub(crate) const CHILD: &str = "--limit";

/// What is counted, how many there are at full size, and what adds so many to a world.
type Input = (&'static str, u32, fn(&mut WorldBuilder, MaterialId, u32) -> Outcome<()>);

const INPUTS: [Input; 5] = [
    ("points of a hull, on two flat faces", 16_000, hull),
    ("triangles of a convex mesh", 500_000, convex_mesh),
    ("spheres of a clump, which all overlap", 1000, clump),
    ("bodies in one exclusion", 3000, exclusion),
    ("grains with radii in the wrong unit", 50_000, wrong_unit),
];

pub(super) fn study() -> Outcome<()> {
    let mut rows = vec![["input", "count", "seconds", "peak MB", "outcome"].map(String::from).to_vec()];
    for (number, (name, full, _)) in INPUTS.into_iter().enumerate() {
        for size in [full / 10, full].map(|size| size.to_string()) {
            let output =
                Command::new(std::env::current_exe()?).args([CHILD, &number.to_string(), &size]).output()?;
            if !output.status.success() {
                return Err(
                    format!("{size} {name} failed: {}", String::from_utf8_lossy(&output.stderr)).into()
                );
            }
            rows.push(
                [name.to_owned(), size]
                    .into_iter()
                    .chain(String::from_utf8(output.stdout)?.lines().map(String::from))
                    .collect(),
            );
        }
    }
    print_table(&rows);
    Ok(())
}

/// Prints the time, the peak memory and the outcome, each on a line.
pub(crate) fn measure(number: &str, size: &str) -> Outcome<()> {
    let (_, _, describe) = INPUTS.get(number.parse::<usize>()?).ok_or("there is no such input")?;
    let (start, mut builder) = (Instant::now(), WorldBuilder::new(0.001));
    let material = builder.add_material(Material::new("stone", 2500.0, 0.5))?;
    describe(&mut builder, material, size.parse()?)?;
    let outcome = if builder.build().is_ok() { "accepted" } else { "refused" };
    let peak = peak_bytes().map_or("unknown".into(), |bytes| format!("{:.0}", bytes / 1e6));
    println!("{:.2}\n{peak}\n{outcome}", start.elapsed().as_secs_f64());
    Ok(())
}

fn add(builder: &mut WorldBuilder, material: MaterialId, shape: Shape) -> Outcome<()> {
    Ok(builder.add_body(Body::new("it", material).with_shape(shape)).map(drop)?)
}

fn at(position: DVec3) -> Pose {
    Pose::new(position, DQuat::IDENTITY)
}

fn hull(builder: &mut WorldBuilder, material: MaterialId, count: u32) -> Outcome<()> {
    let point = |index: u32| {
        let angle = TAU * f64::from(index / 2) / f64::from(count / 2);
        DVec3::new(angle.cos(), angle.sin(), f64::from(index % 2))
    };
    add(builder, material, Shape::hull(&(0..count).map(point).collect::<Vec<_>>())?)
}

/// A ball, unwelded and in single precision as an STL file has it.
fn convex_mesh(builder: &mut WorldBuilder, material: MaterialId, count: u32) -> Outcome<()> {
    let corners = Shape::sphere(1.0)?.facets(0.0, count.isqrt()).into_flattened();
    let triangles =
        (0..corners.len() as u32 / 3).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect();
    add(
        builder,
        material,
        Shape::mesh(corners.iter().map(|corner| corner.as_vec3().as_dvec3()).collect(), triangles)?,
    )
}

fn clump(builder: &mut WorldBuilder, material: MaterialId, count: u32) -> Outcome<()> {
    let random = RandomStream::new(1);
    let part = |index: u64| {
        Ok((Shape::sphere(0.9 + 0.2 * random.branch(1).uniform(index))?, at(0.5 * random.in_cube(index))))
    };
    add(builder, material, Shape::compound((0..count.into()).map(part).collect::<Outcome<_>>()?)?)
}

fn exclusion(builder: &mut WorldBuilder, material: MaterialId, count: u32) -> Outcome<()> {
    let ball = Shape::sphere(0.1)?;
    let body = |index: u32| {
        Body::new(index.to_string(), material)
            .with_shape(ball.clone())
            .with_pose(at(DVec3::X * f64::from(index)))
    };
    let row = (0..count).map(body).fold(Assembly::new(), Assembly::with_body);
    Ok(builder.add_assembly("row", row.with_exclusion((0..count).map(|index| index.to_string())))?)
}

/// Their positions are in metres, and their radii in millimetres.
fn wrong_unit(builder: &mut WorldBuilder, material: MaterialId, count: u32) -> Outcome<()> {
    let side = f64::from(count).cbrt().ceil() as u32;
    let place = |index: u32| {
        DVec3::from_array([index % side, index / side % side, index / side / side].map(f64::from))
    };
    let grains = (0..count).map(|index| Grain::new(0.002 * place(index), 1.0)).collect();
    Ok(builder.add_grains(Grains::listed("bed", material, grains))?)
}
