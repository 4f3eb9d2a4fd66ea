//! Mends the inertias that rounding or carelessness has left a little impossible.

use conestep_multibody::{DMat3, DVec3, MassProperties};

use crate::SceneError;
use crate::urdf::model::{Connection, Geometry, Link};

/// The engine takes moments that miss the triangle inequality by this share of their sum.
const ROUNDING: f64 = 0.004;
/// A moment is a little impossible if it is off by at most this share of the greatest.
const A_LITTLE: f64 = 0.5;
/// A rod's moment about its length must still be above 0, and is given this share of the greatest.
const THINNEST: f64 = 1e-4;
/// Radii of gyration, as shares of the robot's longest measure: below the first the moments are noise about 0, and below
/// the second they are placeholders on which nothing depends.
const NOISE: f64 = 1e-6;
const PLACEHOLDER: f64 = 0.03;

/// Returns a remark on what was changed. Moments that are far from any body's stay, to be refused if a free body has them.
pub(super) fn mend(links: &mut [Link], joints: &[Connection]) -> Option<SceneError> {
    let size = longest_measure(links, joints);
    let mut remarks = links.iter_mut().filter_map(|link| {
        let inertial = link.inertial.as_mut().filter(|it| it.mass > 0.0 && it.tensor.is_finite())?;
        // The search for the axes counts on positive moments. Adding the same to each leaves the axes as they are.
        let shift: f64 = inertial.tensor.abs().to_cols_array().iter().sum();
        let (axes, moments) =
            MassProperties::new(1.0, DVec3::ZERO, inertial.tensor + DMat3::IDENTITY * shift).principal_axes();
        let moments = moments - shift;
        let gyration = (moments.abs().max_element() / inertial.mass).sqrt() / size;
        let mended = possible(moments, gyration)?;
        let (turn, line) = (DMat3::from_quat(axes), inertial.line);
        inertial.tensor = turn * DMat3::from_diagonal(mended) * turn.transpose();
        let [old, new] = [moments, mended].map(|it| format!("{:.3e}, {:.3e} and {:.3e}", it.x, it.y, it.z));
        Some(
            link.error(line, format!("no body has the principal moments {old}, so they are mended to {new}")),
        )
    });
    Some(remarks.next()?.and_likewise(remarks.count()))
}

/// The nearest moments that a body can have, unless these are such, or are too far off.
fn possible(moments: DVec3, gyration: f64) -> Option<DVec3> {
    let (least, greatest) = (moments.min_element(), moments.max_element());
    let excess = 2.0 * greatest - moments.element_sum();
    if moments == DVec3::ZERO
        || (least > f64::EPSILON.sqrt() * greatest && excess <= ROUNDING * moments.element_sum())
    {
        return None;
    } else if gyration < NOISE || (greatest <= 0.0 && (gyration < PLACEHOLDER || gyration.is_infinite())) {
        return Some(DVec3::ZERO);
    } else if gyration >= PLACEHOLDER && excess.max(-least) > A_LITTLE * greatest {
        return None;
    }
    let raised = moments.max(DVec3::splat(THINNEST * greatest));
    let share = (2.0 * greatest - raised.element_sum()).max(0.0) / 3.0;
    Some(raised.map(|moment| if moment == greatest { moment - share } else { moment + share }))
}

/// Of those that the file itself gives, m. It is 0 for a lone mesh.
fn longest_measure(links: &[Link], joints: &[Connection]) -> f64 {
    let of_shapes =
        links.iter().flat_map(|link| &link.collisions).map(|collision| match collision.geometry {
            Geometry::Box(size) => size.max_element(),
            Geometry::Cylinder([radius, length]) | Geometry::Capsule([radius, length]) => {
                length.max(2.0 * radius)
            }
            Geometry::Sphere(radius) => 2.0 * radius,
            Geometry::Mesh { .. } => 0.0,
        });
    of_shapes.chain(joints.iter().map(|joint| joint.origin.position().length())).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_a_little_impossible_is_mended() {
        let mend = |moments: [f64; 3], gyration| possible(moments.into(), gyration);
        assert!(mend([4.0, 2.0, 6.3], 0.2).unwrap().distance(DVec3::new(4.1, 2.1, 6.2)) < 1e-12);
        assert_eq!(mend([5.0, -1e-3, 5.0], 0.2), Some(DVec3::new(5.0, 5e-4, 5.0)));
        assert_eq!(mend([-3e-20, -3e-20, 0.0], 1e-9), Some(DVec3::ZERO));
        assert!(mend([0.0, 0.0, 3.0], 0.01).unwrap().distance(DVec3::new(1.0, 1.0, 2.0)) < 1e-3);
        for moments in [[4.0, 2.0, 6.0], [4.0, 2.0, 63.0], [4.0, -4.0, 6.0], [-1.0; 3]] {
            assert_eq!(mend(moments, 0.2), None);
        }
    }
}
