//! Runs one check on each backend.

use conestep_multibody::{Team, World, WorldBuilder};

/// On one CPU, on two ranks and on a GPU. It gives the outcomes.
pub(crate) fn check<T: Send>(builder: &WorldBuilder, check: impl Fn(World) -> T + Sync) -> Vec<T> {
    let mut outcomes = vec![check(builder.clone().build().unwrap())];
    let on_ranks = Team::run_on_threads(2, |team| builder.clone().build_across(&team).unwrap().map(&check));
    outcomes.extend(on_ranks.unwrap().into_iter().flatten());
    #[cfg(feature = "gpu")]
    if let Some(gpu) = conestep_multibody::Gpu::for_tests() {
        let mut world = builder.clone().build().unwrap();
        world.use_gpu(&gpu).unwrap();
        assert!(world.gpu().is_some(), "{:?}", world.take_warnings());
        outcomes.push(check(world));
    }
    outcomes
}
