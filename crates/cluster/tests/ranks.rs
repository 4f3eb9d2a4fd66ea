//! The collective calls, the cuts and the halo, on ranks that are threads.

use std::collections::BTreeSet;

use conestep_cluster::{Cover, Halo, Partition, Team};
use conestep_math::{DVec3, RandomStream};

#[test]
fn collective_calls_keep_the_order_of_the_ranks() {
    for size in 1..=9 {
        let all: Vec<usize> = (0..size).collect();
        let check = |team: Team| {
            let rank = team.rank();
            assert_eq!(team.reduce(vec![rank], |low, high| [low, high].concat()), all);
            assert_eq!(team.gather(rank), all);
            assert_eq!(team.first((rank >= 2).then_some(rank)), (size > 2).then_some(2));
            assert_eq!(team.count_before(3), (3 * rank as u64, 3 * size as u64));
            assert_eq!(
                team.route(all.iter().map(|&target| (target, 10 * rank + target)))[size - 1],
                10 * (size - 1) + rank
            );
            let outcome = team
                .agree(if rank == size - 1 { Err("lost".to_owned()) } else { Ok(()) }, |rank, why| {
                    format!("{why} on {rank}")
                });
            assert_eq!(
                outcome,
                Err(if rank == size - 1 { "lost".into() } else { format!("lost on {}", size - 1) })
            );
            let odd = team.among(|rank| rank % 2 == 1);
            assert_eq!(odd.map(|odd| odd.gather(rank).len()), (rank % 2 == 1).then_some(size / 2));
        };
        Team::run_on_threads(size, check).unwrap();
    }
}

/// A cone of points, so that even cuts would not balance it.
fn point(number: u64) -> DVec3 {
    let draw = RandomStream::new(7).in_cube(number);
    DVec3::new(draw.x, draw.y * (1.0 + draw.x), 0.2 * draw.z)
}

#[test]
fn cuts_balance_the_load_and_spare_a_rank_that_has_more() {
    for (size, pinned) in [(2, 0.0), (3, 0.0), (7, 0.0), (4, 9000.0), (3, 1e9)] {
        let load = |number: u64| if point(number).x > 0.5 { 3.0 } else { 1.0 };
        let partitions = Team::run_on_threads(size, |team| {
            let mut partition = Partition::default();
            partition.balance(
                &team,
                team.share_of(40_000).map(|it| (point(it), load(it))),
                pinned,
                DVec3::ONE,
            );
            partition
        });
        let (partitions, mut loads) = (partitions.unwrap(), vec![0.0; size]);
        assert!(partitions.iter().all(|it| *it == partitions[0]));
        (0..40_000).for_each(|number| loads[partitions[0].rank_of(point(number))] += load(number));
        loads[0] += pinned;
        let shared = if pinned > 1e6 { &loads[1..] } else { &loads[..] };
        let mean = shared.iter().sum::<f64>() / shared.len() as f64;
        assert!(shared.iter().all(|load| (load / mean - 1.0).abs() < 0.06), "{loads:?}");
    }
}

#[test]
fn every_near_pair_lies_on_the_lower_of_its_ranks() {
    const COUNT: u64 = 1500;
    let periods = DVec3::new(2.0, 0.0, 0.0);
    let radius = |number: u64, growth: f64| growth * if number.is_multiple_of(300) { 0.3 } else { 0.02 };
    let near = |a: u64, b: u64, growth: f64| {
        let offset = (point(a) - point(b)).abs();
        a < b && offset.with_x(offset.x.min(2.0 - offset.x)).length() <= radius(a, growth) + radius(b, growth)
    };
    let found = Team::run_on_threads(5, |team| {
        let mut partition = Partition::default();
        partition.balance(&team, team.share_of(COUNT).map(|it| (point(it), 1.0)), 0.0, DVec3::ONE);
        let own = team.route(team.share_of(COUNT).map(|it| (partition.rank_of(point(it)), it)));
        let (mut halo, mut items) = (Halo::new(team.clone(), own.len()), own.clone());
        // The second call only adds to the first.
        for growth in [1.0, 2.0] {
            let cover =
                Cover::of_balls(own.iter().map(|&it| (point(it), radius(it, growth), false)), periods);
            let ball = |item: usize| (point(own[item]), radius(own[item], growth));
            items.extend(halo.borrow(cover, |from, to| from > to, ball, |item| own[item]));
        }
        let halo = Halo::from_bytes(team, &halo.to_bytes()).unwrap();
        assert!(halo.to_ghosts(|item| items[item]).iter().all(|&(_, item, number)| items[item] == number));
        assert!(halo.to_owners(|item| items[item]).iter().all(|&(_, item, number)| items[item] == number));
        assert!(halo.ghosts() < COUNT as usize / 2);
        let pairs = (0..own.len()).flat_map(|a| (a + 1..items.len()).map(move |b| [a, b]));
        let pairs = pairs.map(|[a, b]| (items[a].min(items[b]), items[a].max(items[b])));
        pairs.filter(|&(a, b)| near(a, b, 2.0)).collect::<Vec<_>>()
    });
    let found = found.unwrap().concat();
    let all: BTreeSet<_> =
        (0..COUNT).flat_map(|a| (0..COUNT).map(move |b| (a, b))).filter(|&(a, b)| near(a, b, 2.0)).collect();
    assert_eq!((found.len(), found.into_iter().collect::<BTreeSet<_>>()), (all.len(), all));
}
