//! Shares a command among the ranks that were launched together.

use std::ffi::OsString;

use crate::cluster::{Launch, Team};
use crate::scene::{Scene, SceneSource};

use super::arguments::SceneArguments;
use super::{Failure, threads};

/// Ends each message that tasks with work of their own may meet.
pub(super) const FARM_ADVICE: &str = "; if each task has a job of its own, add --alone";

pub(super) fn failure_of(rank: usize, message: String) -> Failure {
    Failure::BadInput(format!("on rank {rank}: {message}"))
}

/// Collective. Whether some rank has another text than the first.
pub(super) fn differ(team: &Team, own: String) -> bool {
    team.any(team.first(Some(own.clone())) != Some(own))
}

/// For work that is not shared out. If all ranks were given the same `words` the first does it, and otherwise each its own.
pub(super) fn once(
    launch: Launch,
    words: &[OsString],
    work: impl FnOnce() -> Result<(), Failure>,
) -> Result<(), Failure> {
    let is_own = differ(launch.team(), format!("{:?} {words:?}", std::env::current_dir().ok()))
        || launch.team().rank() == 0;
    drop(launch);
    if is_own { work() } else { Ok(()) }
}

/// Has every rank `prepare`, loads the scene on so many threads of each, and gives it to `work` on rank 0. The others do
/// their share until that has dropped it.
pub(super) fn with_scene<T: Send>(
    launch: &Launch,
    arguments: &SceneArguments,
    threads: Option<u16>,
    prepare: impl FnOnce(&Team) -> Result<T, Failure>,
    work: impl FnOnce(Scene, &SceneSource, T) -> Result<(), Failure> + Send,
) -> Result<(), Failure> {
    let team = launch.team();
    let start = || {
        let own = (team.size() > 1).then(|| u16::try_from(launch.threads()).unwrap_or(u16::MAX));
        if team.rank() > 0 {
            // A batch system signals every rank. It is for the first to stop the run, and it needs the others for that.
            threads::stop_on_signals()?;
        }
        Ok((threads::pool(threads.or(own))?, prepare(team)?, arguments.source()?))
    };
    let (pool, prepared, source) = team.agree(start(), failure_of)?;
    if differ(team, [source.name(), source.text(), &arguments.overrides.join("\n")].join("\n")) {
        return Err(Failure::BadInput(format!(
            "{}: is not the same scene on every rank{FARM_ADVICE}",
            source.name()
        )));
    }
    pool.install(|| source.load_across(team)?.map_or(Ok(()), |scene| work(scene, &source, prepared)))
}
