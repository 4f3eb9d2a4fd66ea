//! Joints, motors and springs against theory, through the library.
//!
//! A step's velocity is that of its middle. So a body that starts at rest under an acceleration a has gone
//! a t (t + h) / 2 at the time t, and its speed is exactly a t.

mod breaking;
mod chains;
mod conservation;
mod events;
mod gears;
mod invariance;
mod kinds;
mod loops;
mod motors;
mod refusals;
mod resistance;
mod rig;
mod springs;

use std::f64::consts::{PI, TAU};

use conestep_multibody::{
    Body, Coordinate, DQuat, DVec3, Joint, Motor, Pose, Shape, Signal, Spring, WorldBuilder,
};
use rig::{Rig, Run};

const G: f64 = 9.81;
const O: DVec3 = DVec3::ZERO;
const X: DVec3 = DVec3::X;
const Y: DVec3 = DVec3::Y;
const Z: DVec3 = DVec3::Z;
/// A step ends with each row right to 1e-7 rad, or that share of its smaller body's radius. A gap has three rows.
const SHUT: f64 = 2e-7;
/// A ball's moment of inertia is kept in single precision, so this share is left of whatever depends on it.
const SINGLE: f64 = 1.2e-7;

fn free() -> Coordinate {
    Coordinate::new()
}

fn plain(body: Body) -> Body {
    body
}

fn steady(vector: DVec3) -> [Signal; 3] {
    vector.to_array().map(Signal::from)
}

#[track_caller]
fn assert_near(got: f64, wanted: f64, share: f64) {
    assert!((got - wanted).abs() <= share * wanted.abs(), "got {got}, wanted {wanted} within {share:e}");
}

#[track_caller]
fn assert_small(got: f64, bound: f64) {
    assert!(got.abs() <= bound, "got {got:e}, allowed {bound:e}");
}
