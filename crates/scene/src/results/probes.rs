//! The columns of `probes/<name>.csv`.

use conestep_multibody::{DVec3, Probe, World};

use super::csv::Row;
use crate::schedule::time_of;

pub(super) const HEADER: &str =
    "time,count,mass,packing,coordination,vx,vy,vz,sxx,syy,szz,sxy,sxz,syz,mixing\n";

/// What is not defined, such as the velocity of no grains, is written as NaN.
pub(super) fn row(world: &World, probe: &Probe) -> String {
    let found = probe.measure(world);
    let [x, y, z] = found.stress().unwrap_or([[f64::NAN; 3]; 3]);
    Row::default()
        .reals([time_of(world)])
        .whole(found.count())
        .reals([found.mass(), found.packing(), found.coordination().unwrap_or(f64::NAN)])
        .reals(found.velocity().unwrap_or(DVec3::NAN).to_array())
        .reals([x[0], y[1], z[2], x[1], x[2], y[2], found.mixing().unwrap_or(f64::NAN)])
        .end()
        .to_owned()
}
