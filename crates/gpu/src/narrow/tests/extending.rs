//! The search that follows a solve, and searches that outgrow their buffers.

use conestep_collision::{Shape, Surface};
use conestep_math::{DVec3, Pose};

use super::pairs::{find, label, near_pairs};
use super::reference::{Faults, Kinds, RADIUS, Rival, allowed_share};
use super::rig::Body;
use super::shapes_at_walls::{alone, near_walls};

/// The pairs with each second body moving away from the first by so many radii.
fn struck(kinds: &Kinds, pairs: &[[Body; 2]], radii: f64) -> Vec<[Body; 2]> {
    let strike = |&[first, second]: &[Body; 2]| {
        let normal = kinds.nearest(Rival::Body(&first), &second).unwrap().normal;
        [first, Body { travel: radii * RADIUS * normal, ..second }]
    };
    pairs.iter().map(strike).collect()
}

#[test]
fn a_struck_shape_gets_the_touches_that_stop_it_at_its_neighbour() {
    let (kinds, mut faults) = (Kinds::new(), Faults::default());
    let Some(mut rig) = kinds.rig() else { return };
    let pairs = near_pairs(&kinds, 2, [0.06, 0.1], false);
    assert!(find(&mut rig, &pairs).concat().is_empty());
    rig.extend(pairs.as_flattened(), struck(&kinds, &pairs, -0.03).as_flattened());
    assert_eq!(rig.counters.matters, 0);

    let closing = struck(&kinds, &pairs, -0.2);
    let found = rig.extend(pairs.as_flattened(), closing.as_flattened());
    assert_eq!(rig.counters.matters, 1);
    for (case, (pair @ [first, second], found)) in closing.iter().zip(&found[2 * pairs.len()..]).enumerate() {
        let expected = kinds.touches(Rival::Body(first), second);
        let [share, wanted] = [found, &expected].map(|touches| allowed_share(touches, second.travel));
        faults.check((share - wanted).abs(), 1e-3, || label(&kinds, case, pair));
    }
    faults.assert_none();
    assert_eq!((rig.extend(pairs.as_flattened(), closing.as_flattened()), rig.counters.matters), (found, 0));
}

#[test]
fn a_struck_shape_keeps_its_floor_and_gets_the_wall_that_it_would_hit() {
    let kinds = Kinds::new();
    let Some(mut rig) = kinds.rig() else { return };
    let walls = alone(Surface::new(Shape::bin(DVec3::splat(4.0)).unwrap(), Pose::IDENTITY));
    let resting = near_walls(&kinds, &alone(Surface::new(Shape::plane(), Pose::IDENTITY)), 4, [0.0; 2]);
    let beside = |body: &Body| Body { center: body.center.with_x(2.0 - 1.1 * body.radius), ..*body };
    let resting: Vec<_> = resting.iter().map(beside).collect();
    let struck = |x: f64| resting.iter().map(|&it| Body { travel: x * DVec3::X, ..it }).collect::<Vec<_>>();
    rig.set_walls(&walls, DVec3::ZERO);
    let known = rig.find(&resting, &[]);
    rig.extend(&resting, &struck(-RADIUS));
    assert_eq!(rig.counters.matters, 0);
    let found = rig.extend(&resting, &struck(1.5 * RADIUS));
    assert_eq!(rig.counters.matters, 1);
    for ((body, found), known) in struck(1.5 * RADIUS).iter().zip(&found).zip(&known) {
        assert!(!known.is_empty() && found.starts_with(known), "{found:?} lacks {known:?}");
        let expected = kinds.touches(Rival::Walls(&walls), body);
        let [share, wanted] = [found, &expected].map(|touches| allowed_share(touches, body.travel));
        assert!(
            wanted < 1.0 && (share - wanted).abs() < 1e-3,
            "{}: {share}, not {wanted}",
            kinds.name(body.template)
        );
    }
}

#[test]
fn searches_that_outgrow_their_buffers_find_the_same_bits_as_those_with_room() {
    let kinds = Kinds::new();
    let (Some(mut tight), Some(mut roomy)) = (kinds.rig(), kinds.rig()) else { return };
    roomy.reserve(40_000);
    let pairs = near_pairs(&kinds, 2, [-0.002, 0.1], false);
    let closing = struck(&kinds, &pairs, -0.3);
    let walls = alone(Surface::new(Shape::plane(), Pose::IDENTITY));
    let [(grown, repeats), (at_once, no_repeats)] = [&mut tight, &mut roomy].map(|rig| {
        rig.set_walls(&walls, DVec3::ZERO);
        let (first, first_repeats) = (find(rig, &pairs), rig.repeats);
        let extended = rig.extend(pairs.as_flattened(), closing.as_flattened());
        ((first, extended, rig.counters.matters), [first_repeats, rig.repeats])
    });
    assert!(repeats[0] > 0 && repeats[1] > 0 && no_repeats == [0; 2], "{repeats:?}, {no_repeats:?}");
    assert!(grown == at_once);
}
