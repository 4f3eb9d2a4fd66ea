//! Loads a scene on all the ranks that were launched together, or on one that is alone.

use crate::cluster::{Launch, Team};
use crate::scene::{Scene, SceneSource};

use super::arguments::SceneArguments;
use super::{Failure, threads};

/// Has every rank `prepare`, loads the scene on so many threads of each, and gives it to `work` on rank 0. The others do
/// their share until that has dropped it.
pub(super) fn with_scene<T: Send>(
    (arguments, threads): (&SceneArguments, Option<u16>),
    prepare: impl FnOnce(&Team) -> Result<T, Failure>,
    work: impl FnOnce(Scene, &SceneSource, T) -> Result<(), Failure> + Send,
) -> Result<(), Failure> {
    let launch = Launch::join()?;
    let team = launch.team();
    let start = || {
        let own = (team.size() > 1).then(|| u16::try_from(launch.threads()).unwrap_or(u16::MAX));
        if team.rank() > 0 {
            // A batch system signals every rank. It is for the first to stop the run, and it needs the others for that.
            threads::stop_on_signals()?;
        }
        Ok((threads::pool(threads.or(own))?, prepare(team)?, arguments.source()?))
    };
    let (pool, prepared, source) =
        team.agree(start(), |rank, message| Failure::BadInput(format!("on rank {rank}: {message}")))?;
    pool.install(|| source.load_across(team)?.map_or(Ok(()), |scene| work(scene, &source, prepared)))
}
