//! The broad phase against a test of every pair.

use conestep_collision::Periodicity;
use conestep_math::{DVec3, RandomStream};

use super::BroadPhase;
use crate::body::Margin;
use crate::device::{Buffer, Commands};
use crate::units::Units;
use crate::{Gpu, GpuError};

#[derive(Clone, Copy)]
struct Ball {
    center: DVec3,
    radius: f64,
    reach: f64,
}

/// One broad phase with its buffers, so that each search meets what the last one left in them.
struct Bench {
    commands: Commands,
    broad: BroadPhase,
    scratch: [Buffer; 4],
    pairs: Buffer,
}

impl Bench {
    fn new() -> Option<Self> {
        let (commands, scratch) = (Commands::new(&Gpu::for_tests()?), ["scratch"; 4].map(Buffer::new));
        Some(Self { commands, broad: BroadPhase::default(), scratch, pairs: Buffer::new("pairs") })
    }

    /// A unit of length is a metre.
    fn find(&mut self, balls: &[Ball], periodicity: Periodicity) -> Result<Vec<[u32; 2]>, GpuError> {
        let (commands, units) = (&mut self.commands, Units::new(1.0, 1.0, 1.0, DVec3::ZERO, periodicity));
        let [mut places, mut margins, mut space] = ["places", "margins", "space"].map(Buffer::new);
        let place = |ball: &Ball| units.place(ball.center, ball.radius, 0);
        let margin = |ball: &Ball| Margin { reach: ball.reach as f32, ..Margin::default() };
        commands.write(&mut places, 0, &balls.iter().map(place).collect::<Vec<_>>());
        commands.write(&mut margins, 0, &balls.iter().map(margin).collect::<Vec<_>>());
        commands.write(&mut space, 0, &[units.space()]);
        let (bodies, scratch) = (balls.len() as u32, self.scratch.each_mut());
        let count =
            self.broad.find(commands, &[&places, &margins, &space], bodies, scratch, &mut self.pairs)?;
        commands.read(&self.pairs, 0..count as usize)
    }

    /// Every near pair must be listed once, and no other, except within the rounding of single precision.
    fn check(&mut self, balls: &[Ball], periodicity: Periodicity) -> usize {
        let listed = self.find(balls, periodicity).unwrap();
        assert!(listed == self.find(balls, periodicity).unwrap(), "the order changed");
        let mut sorted: Vec<_> =
            listed.iter().map(|&[a, b]| [a.min(b), a.max(b)].map(|it| it as usize)).collect();
        sorted.sort_unstable();
        let centers: Vec<_> = balls.iter().map(|ball| periodicity.wrap(ball.center)).collect();
        let mut rest = sorted.into_iter().peekable();
        for (a, b) in (0..balls.len()).flat_map(|a| (a + 1..balls.len()).map(move |b| (a, b))) {
            let within = balls[a].radius + balls[a].reach + balls[b].radius + balls[b].reach;
            let excess = periodicity.offset(centers[a], centers[b]).length() / within - 1.0;
            let is_near = excess <= 0.0 && balls[a].radius > 0.0 && balls[b].radius > 0.0;
            let is_listed = rest.next_if_eq(&[a, b]).is_some();
            assert!(is_listed == is_near || excess.abs() < 1e-6, "{a} and {b}, listed: {is_listed}");
        }
        assert_eq!(rest.next(), None, "a pair is listed twice");
        listed.len()
    }
}

/// Balls in a box that starts at the origin, with radii from 1 to `ratio`, most of them small.
fn cloud(seed: u64, count: u64, size: DVec3, ratio: f64) -> Vec<Ball> {
    let [places, radii, reaches] = [0, 1, 2].map(|part| RandomStream::new(seed).branch(part));
    let ball = |index| Ball {
        center: size * DVec3::from_array([0, 1, 2].map(|axis| places.uniform(3 * index + axis))),
        radius: ratio.powf(radii.uniform(index).powi(4)),
        reach: 0.3 * reaches.uniform(index),
    };
    (0..count).map(ball).collect()
}

fn repeating(size: DVec3, axes: &[usize]) -> Periodicity {
    axes.iter().fold(Periodicity::default(), |space, &axis| space.with_axis(axis, 0.0, size[axis]).unwrap())
}

#[test]
fn any_number_of_bodies_is_paired_and_removed_ones_are_skipped() {
    let Some(mut bench) = Bench::new() else { return };
    for count in [0, 1, 2, 33, 63, 64, 65, 200, 3000, 70] {
        let mut balls = cloud(count, count, DVec3::splat(1.8 * (count as f64).cbrt()), 1.0);
        assert!(bench.check(&balls, Periodicity::default()) as u64 >= count / 3);
        balls.iter_mut().step_by(3).for_each(|ball| ball.radius = 0.0);
        bench.check(&balls, Periodicity::default());
        balls.iter_mut().for_each(|ball| ball.radius = 0.0);
        assert_eq!(bench.check(&balls, Periodicity::default()), 0);
    }
}

#[test]
fn a_few_bodies_take_one_dispatch_and_many_take_two_waits() {
    let Some(mut bench) = Bench::new() else { return };
    let heap = |count| cloud(1, count, DVec3::splat(0.5), 1.0);
    assert_eq!(bench.find(&heap(64), Periodicity::default()).unwrap().len(), 64 * 63 / 2);
    // The test's own reading of the pairs is one of the waits.
    let usage = bench.commands.take_usage();
    assert_eq!((usage.dispatches(), usage.waits()), (1, 2));
    assert_eq!(bench.find(&heap(300), Periodicity::default()).unwrap().len(), 300 * 299 / 2);
    assert_eq!(bench.commands.take_usage().waits(), 3);
}

#[test]
fn bodies_of_very_different_sizes_find_each_other() {
    let Some(mut bench) = Bench::new() else { return };
    for (ratio, side) in [(2.0, 30.0), (20.0, 90.0), (1000.0, 3000.0)] {
        let mut balls = cloud(2, 3000, DVec3::splat(side), ratio);
        (balls[7].radius, balls[2900].reach, balls[1500].reach) = (30.0, 100.0, 1e18);
        assert!(bench.check(&balls, Periodicity::default()) > 5000);
    }
}

#[test]
fn pairs_cross_periodic_faces_however_few_bins_a_period_has() {
    let Some(mut bench) = Bench::new() else { return };
    for period in [2.5, 4.0, 5.3, 7.99, 8.0, 11.0, 12.0, 17.0, 36.5, 70.0] {
        for (size, axes, ratio) in [
            (DVec3::splat(period), &[0, 1, 2][..], 1.0),
            (DVec3::new(period, 40.0, 31.0), &[0, 2], 12.0),
            (DVec3::new(25.0, period, 25.0), &[1], 3.0),
        ] {
            let found =
                [50, 900].map(|count| bench.check(&cloud(3, count, size, ratio), repeating(size, axes)));
            assert!(found[1] > 20, "{found:?}");
        }
    }
}

#[test]
fn neither_distance_from_the_origin_nor_scale_nor_strays_matter() {
    let Some(mut bench) = Bench::new() else { return };
    for (scale, shift) in [(1.0, -15.0), (1.0, 3e10), (1.0, -1e7), (1.0 / 64.0, 63.9), (1e6, -2e7)] {
        let mut balls = cloud(4, 1500, DVec3::splat(30.0), 4.0);
        for ball in &mut balls {
            // On a grid that fixed point holds exactly.
            ball.center =
                (ball.center * 1024.0).round() / 1024.0 * scale + (shift * 1024.0f64).round() / 1024.0;
            (ball.radius, ball.reach) = (ball.radius * scale, ball.reach * scale);
        }
        balls[0].center = DVec3::splat(-3.1e10);
        balls[1].center = balls[0].center + DVec3::X * scale;
        // At the first scale these are just 2³² bins from a body of the cloud, and so have its keys.
        for (stray, twin) in [(2, 4), (3, 5)] {
            balls[stray].center = balls[twin].center - DVec3::Y * (1u64 << 34) as f64;
        }
        assert!(bench.check(&balls, Periodicity::default()) > 2000);
    }
}

#[test]
fn bodies_on_the_faces_of_bins_are_paired_once() {
    let Some(mut bench) = Bench::new() else { return };
    let ball = |index: u32| {
        let center = 2.0 * DVec3::from_array([index % 8, index / 8 % 8, index / 64].map(f64::from));
        Ball { center, radius: 1.0, reach: 0.0 }
    };
    let lattice: Vec<Ball> = (0..512).map(ball).collect();
    assert_eq!(bench.check(&lattice, Periodicity::default()), 3 * 7 * 64);
    assert_eq!(bench.check(&lattice, repeating(DVec3::splat(16.0), &[0, 1, 2])), 3 * 512);
}

#[test]
fn a_period_may_be_billions_of_radii_long() {
    let Some(mut bench) = Bench::new() else { return };
    let mut balls = cloud(5, 1500, DVec3::splat(50.0), 8.0);
    balls.iter_mut().for_each(|ball| ball.center = ball.center.round() - 25.0);
    for period in [(1u64 << 34) as f64, (1u64 << 34) as f64 + 9.0] {
        assert!(bench.check(&balls, repeating(DVec3::splat(period), &[0, 1, 2])) > 2000);
    }
}

#[test]
fn a_crowd_too_dense_to_search_is_an_error_and_not_a_short_list() {
    let Some(mut bench) = Bench::new() else { return };
    let ball = Ball { center: DVec3::splat(2.0), radius: 1.0, reach: 0.0 };
    let outcome = bench.find(&vec![ball; 17_000], Periodicity::default());
    assert!(matches!(outcome, Err(GpuError::Input(cause)) if cause.contains("too crowded")));
    assert_eq!(bench.check(&[ball; 100], Periodicity::default()), 100 * 99 / 2);
}
