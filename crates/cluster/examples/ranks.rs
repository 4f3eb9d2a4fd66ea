//! Shares random points out among four ranks, and lends each the points of the others that lie near its own.
#![allow(clippy::print_stdout)]

use conestep_cluster::{Cover, Halo, LaunchError, Partition, Team};
use conestep_math::{DVec3, RandomStream};

const REACH: f64 = 0.01;

fn main() -> Result<(), LaunchError> {
    let counts = Team::run_on_threads(4, |team| {
        let drawn = team.share_of(100_000).map(|number| RandomStream::new(1).in_cube(number));
        let mut partition = Partition::default();
        partition.balance(&team, drawn.clone().map(|point| (point, 1.0)), 0.0, DVec3::ONE);
        let points = team.route(drawn.map(|point| (partition.rank_of(point), point)));

        let cover = Cover::of_balls(points.iter().map(|&point| (point, REACH, false)), DVec3::ZERO);
        let mut halo = Halo::new(team, points.len());
        let ghosts = halo.borrow(cover, |_, _| true, |item| (points[item], REACH), |item| points[item]);
        (points.len(), ghosts.len())
    })?;
    for (rank, (own, ghosts)) in counts.into_iter().enumerate() {
        println!("rank {rank} has {own} points and {ghosts} ghosts");
    }
    Ok(())
}
