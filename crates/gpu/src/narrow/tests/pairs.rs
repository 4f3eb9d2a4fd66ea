//! Shaped bodies against each other, and against plain balls.

use conestep_math::{DVec3, RandomStream};

use super::reference::{Comparison, Faults, Kinds, RADIUS, Rival, allowance, allowed_share, drawn};
use super::rig::{Body, Found, Rig};

/// So many of each two kinds, with a gap in this range of radii. Those that are `level` lie one on the other.
pub(super) fn near_pairs(kinds: &Kinds, count: u64, gaps: [f64; 2], are_level: bool) -> Vec<[Body; 2]> {
    let pair = |(case, [a, b]): (u64, [Option<usize>; 2])| {
        let random = RandomStream::new(4).branch(case);
        let first = drawn(a, 5.0 * random.in_cube(0), are_level, random.branch(0));
        let way = if are_level { -DVec3::Z } else { random.in_cube(1).normalize() };
        let start = first.center + RADIUS * (0.4 * random.in_cube(2) - 3.0 * way);
        let gap = RADIUS * (gaps[0] + (gaps[1] - gaps[0]) * random.uniform(3));
        let second = drawn(b, start, are_level, random.branch(1));
        Some([first, kinds.brought_near(Rival::Body(&first), second, way, gap)?])
    };
    let cases = (0..count).flat_map(|_| kinds.pairs());
    let pairs: Vec<_> = (0..).zip(cases).filter_map(pair).collect();
    assert!(pairs.len() > count as usize * kinds.pairs().len() * 3 / 4);
    pairs
}

/// The touches of each pair.
pub(super) fn find(rig: &mut Rig, pairs: &[[Body; 2]]) -> Vec<Vec<Found>> {
    let slots: Vec<_> = (0..pairs.len() as u32).map(|pair| [2 * pair, 2 * pair + 1]).collect();
    rig.find(pairs.as_flattened(), &slots).split_off(2 * pairs.len())
}

pub(super) fn label(kinds: &Kinds, case: usize, [first, second]: &[Body; 2]) -> String {
    format!("case {case}, {} and {}", kinds.name(first.template), kinds.name(second.template))
}

fn compare(kinds: &Kinds, pairs: &[[Body; 2]]) {
    let Some(mut rig) = kinds.rig() else { return };
    let mut comparison = Comparison::default();
    for (case, (pair @ [first, second], found)) in pairs.iter().zip(find(&mut rig, pairs)).enumerate() {
        let expected = kinds.touches(Rival::Body(first), second);
        let limit = allowance(pair.map(|body| kinds.name(body.template)));
        comparison.add(&found, &expected, limit, || label(kinds, case, pair));
        for touch in &found {
            // The two levers lead to points that face each other.
            let between = second.center + touch.levers[1] - first.center - touch.levers[0];
            let error = between.distance(touch.normal * touch.clearance) / RADIUS;
            comparison.faults.check(error, 1e-5, || format!("the levers of {}", label(kinds, case, pair)));
        }
    }
    comparison.assert_alike();
}

#[test]
fn every_two_kinds_touch_as_on_the_cpu() {
    let kinds = Kinds::new();
    compare(&kinds, &near_pairs(&kinds, 6, [-0.002, 0.004], false));
}

#[test]
fn every_kind_lies_on_every_other_as_on_the_cpu() {
    let kinds = Kinds::new();
    compare(&kinds, &near_pairs(&kinds, 6, [-0.001, 0.001], true));
}

/// The device expands no polytope, so the way out that it finds may be the shortest only among those near it.
#[test]
fn deep_overlaps_are_never_missed_and_nearly_all_are_as_deep_as_on_the_cpu() {
    let kinds = Kinds::new();
    let Some(mut rig) = kinds.rig() else { return };
    let (pairs, mut faults, mut unlike) =
        (near_pairs(&kinds, 3, [-0.15, -0.02], false), Faults::default(), 0);
    for (case, (pair @ [first, second], found)) in pairs.iter().zip(find(&mut rig, &pairs)).enumerate() {
        let depth = |touches: &[Found]| touches.iter().map(|touch| -touch.gap).fold(1e-9, f64::max);
        let excess = depth(&found) / depth(&kinds.touches(Rival::Body(first), second)) - 1.0;
        // Between bodies of several pieces, another way out for one piece also hides other seams.
        let is_convex = pair.iter().all(|body| kinds.is_convex(body.template));
        faults.check(-excess, if is_convex { 0.01 } else { 0.25 }, || label(&kinds, case, pair));
        faults.check(excess, 0.25, || label(&kinds, case, pair));
        unlike += usize::from(excess.abs() > 0.01);
    }
    faults.assert_none();
    assert!(unlike < pairs.len() / 25, "{unlike} of {}", pairs.len());
}

/// Where a plane is aimed hangs on rounding, so these are judged by what they are for.
#[test]
fn fast_shapes_that_keep_to_their_planes_stay_apart_as_well_as_on_the_cpu() {
    let kinds = Kinds::new();
    let Some(mut rig) = kinds.rig() else { return };
    let (mut pairs, mut faults, mut stopped) =
        (near_pairs(&kinds, 3, [0.05, 0.5], false), Faults::default(), 0);
    for (case, [first, second]) in (0..).zip(&mut pairs) {
        let aside = RandomStream::new(5).in_cube(case);
        second.travel = RADIUS * ((first.center - second.center).normalize() + aside);
    }
    for (case, (pair @ [first, second], found)) in pairs.iter().zip(find(&mut rig, &pairs)).enumerate() {
        faults.check(kinds.added_intrusion(Rival::Body(first), second, &found), 2e-3, || {
            label(&kinds, case, pair)
        });
        stopped += usize::from(allowed_share(&found, second.travel) < 1.0);
    }
    faults.assert_none();
    assert!(stopped > pairs.len() / 2);
}

#[test]
fn flat_faces_touch_at_the_corners_of_their_overlap() {
    let kinds = Kinds::new();
    let Some(mut rig) = kinds.rig() else { return };
    let stack = |lower: &str, upper: &str, aside: f64, degrees: f64| {
        let first = Body { template: kinds.named(lower), radius: RADIUS, ..Body::default() };
        let rotation = conestep_math::DQuat::from_rotation_z(degrees.to_radians());
        let center = RADIUS * DVec3::new(aside, 0.0, 3.0);
        let second = Body { template: kinds.named(upper), center, rotation, ..first };
        [first, kinds.brought_near(Rival::Body(&first), second, -DVec3::Z, 0.0).unwrap()]
    };
    let stacks = [
        stack("box", "box", 0.0, 0.0),
        stack("box", "box", 0.5, 0.0),
        stack("box", "box", 0.0, 90.0),
        stack("box", "box", 0.0, 20.0),
        stack("cylinder", "cylinder", 0.0, 0.0),
    ];
    let found = find(&mut rig, &stacks);
    assert_eq!(found.iter().map(Vec::len).collect::<Vec<_>>(), [4, 4, 4, 8, 8]);
    for touch in found.concat() {
        assert!(touch.normal.distance(DVec3::Z) < 1e-6 && touch.gap.abs() < 1e-6 * RADIUS, "{touch:?}");
    }
}
