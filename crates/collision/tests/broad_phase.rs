//! The grid against a search of all pairs.

use conestep_collision::{CollisionError, Detector, NeighbourList, Periodicity, Sphere, spatial_order};
use conestep_math::{DVec3, RandomStream};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn all_pairs(spheres: &[Sphere], margin: f64, periodicity: Periodicity) -> Vec<(usize, usize)> {
    let touch = |&(a, b): &(usize, usize)| {
        let offset =
            periodicity.offset(periodicity.wrap(spheres[a].center()), periodicity.wrap(spheres[b].center()));
        let radii = spheres[a].radius() + spheres[b].radius();
        offset.length() - radii <= margin * radii
    };
    (0..spheres.len()).flat_map(|a| (a + 1..spheres.len()).map(move |b| (a, b))).filter(touch).collect()
}

fn detected(spheres: &[Sphere], margin: f64, periodicity: Periodicity) -> Vec<(usize, usize)> {
    let contacts = Detector::new().with_margin(margin).with_periodicity(periodicity).detect(spheres).unwrap();
    let mut pairs: Vec<_> = contacts
        .iter()
        .map(|contact| (contact.id().other_sphere().unwrap(), contact.id().sphere()))
        .collect();
    pairs.sort_unstable();
    pairs
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn grid_finds_exactly_the_touching_pairs(
        seed: u64,
        count in 0..900u64,
        size_ratio in prop_oneof![Just(1.0), 1.0..3.0, 20.0..300.0f64],
        half_box in prop::array::uniform3(2.0..12.0f64),
        periodic: [bool; 3],
        exponent in -6..5i32,
        far: bool,
        strays: bool,
        margin in prop_oneof![Just(0.0), 0.0..2.0f64],
    ) {
        let (random, scale) = (RandomStream::new(seed), 10f64.powi(exponent));
        let (half_box, middle) = (DVec3::from_array(half_box) * scale, DVec3::splat(if far { 1e7 * scale } else { 0.0 }));
        let sphere = |i| {
            let spread = if strays && i % 100 == 99 { 1e9 } else { 1.0 };
            Sphere::new(middle + random.in_cube(i) * half_box * spread, 0.99 * scale * size_ratio.powf(-random.branch(1).uniform(i)))
        };
        let spheres: Vec<Sphere> = (0..count).map(sphere).collect();
        let periodicity = (0..3).filter(|&axis| periodic[axis]).fold(Periodicity::default(), |periodicity, axis| {
            periodicity.with_axis(axis, (middle - half_box)[axis], (middle + half_box)[axis]).unwrap()
        });
        prop_assert_eq!(detected(&spheres, margin, periodicity), all_pairs(&spheres, margin, periodicity));
    }
}

fn listed(list: &NeighbourList) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for chunk in 0..list.chunk_count() {
        let owners: Vec<usize> = list.pairs(chunk).map(|pair| pair.0).collect();
        assert!(owners.is_sorted() && owners.iter().all(|owner| owner / list.chunk_size() == chunk));
        pairs.extend(list.pairs(chunk).map(|(a, b)| (a.min(b), a.max(b))));
    }
    pairs.sort_unstable();
    pairs
}

/// The spheres lie on a grid of halves, so that no pair misses by a rounding error.
#[test]
fn a_list_that_is_patched_holds_the_pairs_of_a_new_one() {
    let reach = |_| 0.05;
    for seed in 0..12 {
        let random = RandomStream::new(seed);
        let periodicity = (0..3)
            .filter(|axis| seed >> axis & 1 == 1)
            .fold(Periodicity::default(), |all, axis| all.with_axis(axis, -14.0, 14.0).unwrap());
        let draw = |round: u64, index: usize| {
            let center = (26.0 * random.branch(round).in_cube(index as u64)).round() / 2.0;
            Sphere::new(center * DVec3::new(1.0, 1.0, 0.5), if index.is_multiple_of(400) { 3.0 } else { 0.5 })
        };
        let unsorted: Vec<Sphere> = (0..2100).map(|index| draw(0, index)).collect();
        let mut spheres: Vec<Sphere> =
            spatial_order(&unsorted).iter().map(|&it| unsorted[it as usize]).collect();
        let (mut list, mut new) = (NeighbourList::new(), NeighbourList::new());
        list.rebuild(&spheres, reach, &periodicity).unwrap();
        for round in 1..8 {
            let one_in = [700, 30, 3][round as usize % 3];
            let is_drawn =
                |index: usize| random.branch(100 + round).bits(index as u64).is_multiple_of(one_in);
            if round % 2 == 0 {
                let gone: Vec<usize> = (0..spheres.len()).filter(|&index| is_drawn(index)).collect();
                list.remove(&gone, spheres.len());
                spheres = (0..spheres.len())
                    .filter(|&index| !is_drawn(index))
                    .map(|index| spheres[index])
                    .collect();
            } else {
                let are_chosen: Vec<bool> = (0..spheres.len()).map(is_drawn).collect();
                for index in (0..spheres.len()).filter(|&index| are_chosen[index]) {
                    spheres[index] = draw(round, index);
                }
                spheres.extend((0..200 * (round as usize - 1)).map(|index| draw(50 + round, index)));
                assert!(
                    !list.refresh(&spheres, &are_chosen, reach, &periodicity, 0).unwrap()
                        || !are_chosen.contains(&true)
                );
                assert!(list.refresh(&spheres, &are_chosen, reach, &periodicity, usize::MAX).unwrap());
            }
            new.rebuild(&spheres, reach, &periodicity).unwrap();
            assert!(listed(&new).len() > 500);
            assert_eq!(
                (list.chunk_count(), listed(&list)),
                (new.chunk_count(), listed(&new)),
                "{seed}, {round}"
            );
        }
    }
}

#[test]
fn spheres_that_just_touch_on_cell_borders_are_found() {
    let at = |i: u32| DVec3::new(f64::from(i % 10), f64::from(i / 10 % 10), f64::from(i / 100));
    let spheres: Vec<Sphere> = (0..1000).map(|i| Sphere::new(at(i), 0.5)).collect();
    let round = (0..3)
        .fold(Periodicity::default(), |periodicity, axis| periodicity.with_axis(axis, 0.0, 10.0).unwrap());
    assert_eq!(detected(&spheres, 0.0, Periodicity::default()).len(), 2700);
    assert_eq!(detected(&spheres, 0.0, round).len(), 3000);
}

#[test]
fn ids_last_while_spheres_move() {
    let ids = |shift: f64| {
        let row = |i: u32| Sphere::new(DVec3::X * shift * (f64::from(i) * 1.9 + 50.0), 1.0);
        let contacts = Detector::new().detect(&(0..2000).map(row).collect::<Vec<_>>()).unwrap();
        assert!(contacts.iter().all(|contact| contact.normal().abs_diff_eq(DVec3::X * shift, 1e-12)
            && (contact.gap() + 0.1).abs() < 1e-9));
        contacts.iter().map(|contact| contact.id()).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!((ids(1.0).len(), ids(1.0)), (1999, ids(-1.0)));
}

#[test]
fn nonsense_is_refused_by_index() {
    let good = Sphere::new(DVec3::ONE, 1.0);
    for bad in [
        Sphere::new(DVec3::NAN, 1.0),
        Sphere::new(DVec3::MAX, 1.0),
        Sphere::new(DVec3::ZERO, -1.0),
        Sphere::new(DVec3::ZERO, f64::INFINITY),
    ] {
        assert_eq!(Detector::new().detect(&[good, good, bad]), Err(CollisionError::BadSphere(2)));
    }
    let narrow = Periodicity::default().with_axis(0, 0.0, 3.0).unwrap();
    assert_eq!(
        Detector::new().with_periodicity(narrow).detect(&[good]),
        Err(CollisionError::WiderThanPeriod(0))
    );
    let ends_of_the_world = [1e99, -1e99, 1e99].map(|x| Sphere::new(DVec3::splat(x), 1.0));
    assert_eq!(Detector::new().detect(&ends_of_the_world).unwrap().len(), 1);
}
