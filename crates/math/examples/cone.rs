//! Shows what a contact makes of impulses inside, beside and below its friction cone.
#![allow(clippy::print_stdout)]

use conestep_math::{DVec3, FrictionCone};

fn main() {
    let cone = FrictionCone::new(DVec3::Z, 0.5);
    for impulse in [DVec3::new(1.0, 0.0, 4.0), DVec3::new(4.0, 0.0, 3.0), DVec3::new(1.0, 0.0, -4.0)] {
        println!("{impulse}: nearest {}, by Coulomb's law {}", cone.project(impulse), cone.clamp(impulse));
    }
}
