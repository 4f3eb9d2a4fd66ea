//! Properties of the cone projection, the exponential map and the generator.

use conestep_math::{DQuat, DVec3, FrictionCone, Pose, RandomStream, exp_map};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Vectors are at most 17 long, so this is a few hundred roundings.
const ROUNDING: f64 = 1e-12;

fn vector() -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-10.0..10.0).prop_map(DVec3::from_array)
}

fn cone() -> impl Strategy<Value = FrictionCone> {
    (vector(), prop_oneof![Just(0.0), 0.0..3.0])
        .prop_map(|(axis, friction)| FrictionCone::new(axis.normalize_or(DVec3::Z), friction))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn projecting_twice_is_projecting_once(cone in cone(), v in vector()) {
        prop_assert!(cone.project(cone.project(v)).distance(cone.project(v)) < ROUNDING);
        prop_assert!(cone.clamp(cone.clamp(v)).distance(cone.clamp(v)) < ROUNDING);
    }

    #[test]
    fn projection_is_non_expansive(cone in cone(), a in vector(), b in vector()) {
        prop_assert!(cone.project(a).distance(cone.project(b)) <= a.distance(b) + ROUNDING);
    }

    #[test]
    fn projection_splits_into_orthogonal_parts_in_cone_and_polar(cone in cone(), v in vector()) {
        let (inside, rest) = (cone.project(v), v - cone.project(v));
        let (along, across) = cone.split(inside);
        prop_assert!(along > -ROUNDING && across.length() <= cone.friction() * along + ROUNDING);
        let (along, across) = cone.split(rest);
        prop_assert!(along + cone.friction() * across.length() < ROUNDING);
        prop_assert!(inside.dot(rest).abs() < ROUNDING);
    }

    #[test]
    fn weighted_projection_is_nearest_in_its_metric(
        cone in cone(), v in vector(), other in vector(), weight in 0.1..10.0f64,
    ) {
        let distance = |point: DVec3| {
            let (along, across) = cone.split(point - v);
            (along * along + weight * across.length_squared()).sqrt()
        };
        prop_assert!(distance(cone.project_weighted(v, weight)) <= distance(cone.project(other)) + ROUNDING);
    }

    #[test]
    fn exponential_map_turns_about_its_vector(v in vector(), scale in 0.0..1.0f64) {
        let turn = v * scale.powi(4);
        prop_assert!(exp_map(turn).abs_diff_eq(DQuat::from_scaled_axis(turn), 1e-14));
    }

    #[test]
    fn poses_compose_and_invert(a in vector(), b in vector(), point in vector()) {
        let (outer, inner) = (Pose::new(a, exp_map(b)), Pose::new(b, exp_map(a)));
        let moved = (outer * inner).transform_point(point);
        prop_assert!(outer.inverse_transform_point(moved).distance(inner.transform_point(point)) < ROUNDING);
    }
}

#[test]
fn random_draws_are_uniform_and_branches_unrelated() {
    let (first, second) = (RandomStream::new(1).branch(0), RandomStream::new(1).branch(1));
    let mean = |term: &dyn Fn(u64) -> f64| (0..100_000).map(term).sum::<f64>() / 1e5;
    // Four standard errors.
    assert!((mean(&|i| first.uniform(i)) - 0.5).abs() < 0.004);
    assert!((mean(&|i| first.uniform(i) * second.uniform(i)) - 0.25).abs() < 0.003);
}
