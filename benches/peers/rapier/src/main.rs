//! Drops a pile into a bin for one second with Rapier. `benches/src/peers/engines.rs` describes the input and output.

use rapier3d::prelude::*;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn numbers(words: impl Iterator<Item = impl AsRef<str>>) -> Outcome<Vec<Real>> {
    Ok(words.map(|word| word.as_ref().parse()).collect::<Result<_, _>>()?)
}

fn main() -> Outcome<()> {
    let are_cubes = std::env::args().nth(1).is_some_and(|kind| kind == "cubes");
    let [side, height, gravity, friction, step, substeps, hertz] = numbers(std::env::args().skip(2))?[..]
    else {
        return Err("usage: rapier-pile KIND SIDE HEIGHT GRAVITY FRICTION STEP SUBSTEPS HERTZ".into());
    };
    let mut world = PhysicsWorld::new();
    world.gravity = -gravity * Vector::Z;
    let settings = &mut world.integration_parameters;
    (settings.dt, settings.num_solver_iterations) = (step, substeps as usize);
    settings.contact_softness.natural_frequency = hertz;
    settings.static_contact_softness.natural_frequency = 2.0 * hertz;
    settings.normalized_max_linear_velocity = Real::MAX;
    // Its defaults, one friction force for each pair and contacts kept from step to step, leave more overlap.
    (settings.friction_model, settings.contact_recycling) = (FrictionModel::Coulomb, false);

    // Thick slabs, so that nothing is squeezed through.
    let sides = [Vector::X, Vector::NEG_X, Vector::Y, Vector::NEG_Y];
    let slabs = sides.map(|out| 1.5 * side * out).into_iter().chain([-height * Vector::Z]);
    for center in slabs {
        let slab = ColliderBuilder::cuboid(side, side, height).translation(center);
        world.insert_collider(slab.friction(friction), None);
    }
    let mut bodies = Vec::new();
    for line in std::io::stdin().lines().skip(1) {
        let [x, y, z, qw, qx, qy, qz, radius] = numbers(line?.split(','))?[..] else {
            return Err("a row needs eight numbers".into());
        };
        let pose = Pose::from_parts(Vector::new(x, y, z), Rotation::from_xyzw(qx, qy, qz, qw));
        let body = RigidBodyBuilder::dynamic().pose(pose).can_sleep(false).allow_fast_rotation(true);
        let (body, half) = (world.insert_body(body), radius / Real::sqrt(3.0));
        let shape =
            if are_cubes { ColliderBuilder::cuboid(half, half, half) } else { ColliderBuilder::ball(radius) };
        world.insert_collider(shape.friction(friction), Some(body));
        bodies.push((body, radius));
    }
    let smallest = bodies.iter().map(|body| body.1).fold(Real::MAX, Real::min);
    world.integration_parameters.length_unit = 2.0 * smallest;
    for _ in 0..step.recip().round() as u32 {
        world.step();
    }
    for (body, radius) in bodies {
        let (at, turn) = (world.bodies[body].translation(), world.bodies[body].rotation());
        println!("{},{},{},{},{},{},{},{radius}", at.x, at.y, at.z, turn.w, turn.x, turn.y, turn.z);
    }
    Ok(())
}
