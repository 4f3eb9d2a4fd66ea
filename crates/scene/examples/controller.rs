//! Balances a pole on a cart: before each step, a controller reads the joints and sets the cart's motor.
//!
//! `cargo run --release -p conestep-scene --example controller -- results/pole`

#![expect(clippy::print_stdout, reason = "an example reports on the terminal")]

use std::error::Error;

use conestep_multibody::{JointId, ModelError, Motor, World};
use conestep_scene::{Observer, RunOptions, SceneSource};

const SCENE: &str = r#"
simulation = { step = 0.002, duration = 6 }
materials.steel = { density = 7800, friction = 0.5 }
output.track = ["rail", "hinge"]

[[bodies]]
name = "cart"
material = "steel"
shape = { type = "box", size = [0.2, 0.1, 0.05] }
mass = 1

[[bodies]]
name = "pole"
material = "steel"
shape = { type = "cylinder", radius = 0.01, length = 1 }
mass = 0.1
position = [0, 0, 0.5]
velocity = [0.25, 0, 0]
angular_velocity = [0, 0.5, 0]

[[joints]]
name = "rail"
type = "prismatic"
bodies = ["world", "cart"]
anchor = [0, 0, 0]
axis = [1, 0, 0]

[[joints]]
name = "hinge"
type = "revolute"
bodies = ["cart", "pole"]
anchor = [0, 0, 0]
axis = [0, 1, 0]
"#;

struct Balancer {
    rail: JointId,
    hinge: JointId,
    /// The pole's last angle from upright, rad.
    tilt: f64,
}

impl Observer for Balancer {
    fn control(&mut self, world: &mut World) -> Result<(), ModelError> {
        let [cart, pole] =
            [self.rail, self.hinge].map(|id| world.joint_state(id).expect("it is this world's"));
        self.tilt = pole.position();
        // The cart is pushed under the pole, which is made to lean back towards the middle of the rail.
        let force = 50.0 * pole.position() + 12.0 * pole.speed() + 4.0 * cart.position() + 6.0 * cart.speed();
        world.set_motor(self.rail, Motor::effort(force).with_max_effort(20.0))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).ok_or("give a folder for the results")?;
    let scene = SceneSource::from_text("pole", SCENE).load()?;
    let joint = |name| scene.world().joint(name).ok_or("the scene lacks a joint");
    let mut balancer = Balancer { rail: joint("rail")?, hinge: joint("hinge")?, tilt: 0.0 };
    let summary = scene.run(&RunOptions::new(folder), &mut balancer)?;
    println!("after {} s the pole is {:.1e} rad from upright", summary.time(), balancer.tilt);
    Ok(())
}
