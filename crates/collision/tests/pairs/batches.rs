//! Pairs that are taken many at a time, in SIMD lanes, against the same pairs taken one by one.

use conestep_collision::{Collider, Pair, Placed, Shape, Touch};
use conestep_math::{DVec3, RandomStream};

use crate::oracle::{Solid, convex_solids, random_pose};
use crate::{SCALES, nearest};

/// What a collider holds: its touches, free distance and axis, and whether all was faceted.
type Findings = (Vec<Touch>, f64, Option<DVec3>, bool);

fn findings(collider: &Collider) -> Findings {
    (collider.touches().to_vec(), collider.free_distance(), collider.axis(), collider.is_faceted())
}

fn alone(pair: &Pair) -> Findings {
    let mut collider = Collider::new();
    collider.between_shifted(pair.first, pair.shift, pair.second, pair.margin, Some(pair.axis));
    findings(&collider)
}

fn together(pairs: &[Pair]) -> Vec<Findings> {
    let mut all = vec![None; pairs.len()];
    Collider::new().between_each(pairs, &mut |index, collider| {
        assert!(all[index].replace(findings(collider)).is_none());
    });
    all.into_iter().map(Option::unwrap).collect()
}

/// Several shapes of each kind that lanes take, and last some of every kind.
fn families(random: RandomStream, scale: f64) -> Vec<Vec<Shape>> {
    let solids: Vec<Solid> = (0..3).flat_map(|draw| convex_solids(random.branch(draw))).collect();
    let of = |is_wanted: fn(&&Solid) -> bool| -> Vec<Shape> {
        solids.iter().filter(is_wanted).map(|solid| solid.shape(scale)).collect()
    };
    let clump = |count: u64| {
        let part = |part: u64| {
            let (random, radius) = (random.branch(count).branch(part), 0.2 + 0.02 * part as f64);
            (Shape::sphere(radius * scale).unwrap(), random_pose(random, 0.4 * scale * random.in_cube(0)))
        };
        Shape::compound((0..count).map(part).collect()).unwrap()
    };
    let hulls = of(|solid| matches!(solid, Solid::Hull(_)));
    vec![
        of(|solid| matches!(solid, Solid::Cuboid(_))),
        hulls[..1].to_vec(),
        hulls,
        of(|solid| matches!(solid, Solid::Ellipsoid(_))),
        of(|solid| matches!(solid, Solid::Capsule(..))),
        vec![clump(3)],
        vec![clump(2), clump(12), clump(13), Shape::sphere(0.5 * scale).unwrap()],
        of(|_| true),
    ]
}

/// Calls `check` with pairs of each family that touch, overlap or are apart, and move by up to `motion` of their sizes. Their
/// axes are those of a moment ago, or none. The scale comes with them.
fn for_each_batch(seed: u64, motion: f64, mut check: impl FnMut(&[Pair], f64)) {
    for (round, scale) in (0..).zip(SCALES) {
        let random = RandomStream::new(seed).branch(round);
        for (number, shapes) in (10..).zip(families(random, scale)) {
            let cases: Vec<_> = (0..150).map(|case| random.branch(number).branch(case)).collect();
            let side = |random: RandomStream| {
                let shape = &shapes[random.bits(0) as usize % shapes.len()];
                let share = motion * random.uniform(1).powi(3);
                Placed::new(shape, random_pose(random, DVec3::ZERO))
                    .with_scale(0.8 + 0.4 * random.uniform(2))
                    .with_motion(share * scale * random.in_cube(3), share * random.in_cube(4))
            };
            let sides: Vec<_> =
                cases.iter().map(|case| [side(case.branch(0)), side(case.branch(1))]).collect();
            let mut pairs = Vec::new();
            for (random, [first, second]) in cases.iter().zip(&sides) {
                let still = [first, second].map(|side| side.with_motion(DVec3::ZERO, DVec3::ZERO));
                let far = 4.0 * scale * random.in_cube(2).normalize();
                let mut collider = Collider::new();
                let apart = nearest(collider.between(&still[0].shifted(far), &still[1], 9.0 * scale));
                let (normal, distance) = (apart.separation().normal(), apart.separation().gap());
                let gap =
                    0.2 * scale * 1e-4f64.powf(random.uniform(3)) * [1.0, -0.2][random.bits(4) as usize % 2];
                let axis = (normal + 0.05 * random.in_cube(5)) * (random.bits(6) % 4).min(1) as f64;
                pairs.push(Pair {
                    first,
                    shift: far + normal * (distance - gap),
                    second,
                    margin: 0.01 * scale,
                    axis,
                });
            }
            check(&pairs, scale);
        }
    }
}

#[test]
fn a_pair_has_the_same_bits_in_any_company() {
    for_each_batch(1, 0.5, |pairs, _| {
        for (pair, found) in pairs.iter().zip(together(pairs)) {
            assert_eq!(format!("{found:?}"), format!("{:?}", together(&[*pair])[0]));
        }
    });
}

#[test]
fn lanes_find_the_touches_that_single_searches_do() {
    let (mut count, mut ties) = (0, 0);
    for_each_batch(2, 0.3, |pairs, scale| {
        for (pair, found) in pairs.iter().zip(together(pairs)) {
            let wanted = alone(pair);
            let case = format!("{found:?} against {wanted:?}");
            // An overlap that the solver tolerates leaves by the first way out that a search finds.
            let is_harmless = |found: &Findings| {
                !found.0.is_empty() && (-4e-4 * scale..0.0).contains(&nearest(&found.0).separation().gap())
            };
            let is_turned = found.2.zip(wanted.2).is_some_and(|(a, b)| a.distance(b) > 1e-6);
            if is_turned && is_harmless(&found) && is_harmless(&wanted) {
                ties += 1;
                continue;
            }
            assert_eq!((found.0.len(), found.3), (wanted.0.len(), wanted.3), "{case}");
            for touch in &wanted.0 {
                let is_same = |other: &Touch| {
                    let (own, others) = (touch.separation(), other.separation());
                    own.normal().distance(others.normal()) < 1e-6
                        && (own.clearance() - others.clearance()).abs() < 1e-7 * scale
                        && touch.levers()[1].distance(other.levers()[1]) < 1e-4 * scale
                };
                assert!(found.0.iter().any(is_same), "{case}");
            }
            // The search may end early for pairs that are out of reach, with any gap that proves it.
            assert!(
                found.1 == wanted.1 || found.0.is_empty() || (found.1 - wanted.1).abs() < 1e-6 * scale,
                "{case}"
            );
            count += found.0.len();
        }
    });
    assert!(count > 4000 && ties < 100, "{count} touches, {ties} ties");
}

#[test]
fn no_pair_without_touches_is_nearer_than_its_free_distance() {
    for_each_batch(3, 0.0, |pairs, scale| {
        for (pair, found) in pairs.iter().zip(together(pairs)).filter(|it| it.1.0.is_empty()) {
            let gap = nearest(&alone(&Pair { margin: scale, ..*pair }).0).separation().gap();
            assert!(found.1 <= gap + 1e-7 * scale && gap > 0.99 * pair.margin, "{gap} against {found:?}");
        }
    });
}

#[test]
fn a_negative_margin_leaves_out_only_the_overlaps_that_are_shallower() {
    let mut count = 0;
    for_each_batch(4, 0.0, |pairs, scale| {
        let (margin, deepest) = (-0.01 * scale, |found: &Findings| {
            found.0.iter().map(|touch| touch.separation().gap()).fold(0.0, f64::min)
        });
        let strict: Vec<_> = pairs.iter().map(|&pair| Pair { margin, ..pair }).collect();
        for (pair, found) in pairs.iter().zip(together(&strict)) {
            let wanted = deepest(&alone(&Pair { margin: 0.0, ..*pair }));
            if wanted < 1.01 * margin {
                assert!((deepest(&found) / wanted - 1.0).abs() < 0.01, "{found:?} against {wanted}");
                count += 1;
            } else if wanted > 0.99 * margin {
                assert!(found.0.is_empty(), "{found:?} against {wanted}");
            }
        }
    });
    assert!(count > 200, "{count}");
}
