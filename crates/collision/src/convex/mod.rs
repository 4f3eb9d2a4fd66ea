//! The geometry of two convex pieces: the plane that parts them best, and where they touch across it.
//!
//! The *separation* along a direction is the gap between the two pieces' shadows on it. Its greatest
//! value is their distance or, if negative, the depth of their overlap. Every search here keeps the
//! best direction that it has seen, and any direction gives a plane that keeps the two apart. So a
//! search that is cut short errs towards contact, and none can fail.

mod axis;
mod boxes;
mod clip;
mod ellipsoids;
mod expand;
mod gjk;
mod hulls;
mod nearest;
mod outline;
mod piece;
mod rectangles;
mod rods;
mod simplex;
mod stack;

pub(crate) use axis::{Axes, Axis, HARMLESS, Start, best_face, find_axis, separation};
pub(crate) use boxes::{BoxAxes, BoxAxis, Cuboid};
pub(crate) use clip::{Clipper, Spot};
pub(crate) use ellipsoids::{Ellipsoid, between_ellipsoids};
pub(crate) use hulls::{Hulls, between_hulls, suits_lanes};
pub(crate) use nearest::{along, away_from_segment, nearest_on_triangle};
pub(crate) use outline::SHARP_TILT;
pub(crate) use piece::{Convex, Facet, PARALLEL_SINE, Piece};
pub(crate) use rectangles::{CORNERS, Rectangle, overlap};
pub(crate) use rods::{Segment, between_segments};
