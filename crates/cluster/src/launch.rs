//! Finds out whether this process is one of several that were launched together.

use crate::Team;

/// The variables in which launchers give the number of ranks and this one's: Open MPI, MVAPICH, MPICH with its
/// relatives and Slurm's PMI, and Slurm's PMIx.
const VARIABLES: [[&str; 2]; 4] = [
    ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"],
    ["MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"],
    ["PMI_SIZE", "PMI_RANK"],
    [SLURM_TASKS, PMIX_RANK],
];
/// `srun` sets this whether or not it starts MPI.
const SLURM_TASKS: &str = "SLURM_STEP_NUM_TASKS";
/// Some launchers set only this, and leave it to MPI to tell the number of ranks.
const PMIX_RANK: &str = "PMIX_RANK";

/// Why ranks could not be started.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// So many ranks were launched, but the feature `mpi` is off.
    #[error(
        "{0} ranks were launched, but this program was built without MPI, so each would do all the work alone; \
         build it with --features mpi, or launch just one"
    )]
    BuiltWithoutMpi(usize),
    /// `srun` started so many tasks, but gave them no way to reach each other.
    #[error(
        "srun started {0} tasks without MPI, so each would do all the work alone; launch them with srun --mpi=pmix"
    )]
    LaunchedWithoutMpi(usize),
    /// MPI did not start as it should.
    #[error("MPI cannot be used: {0}")]
    Mpi(String),
    /// Threads did not.
    #[error("cannot start the ranks: {0}")]
    Threads(String),
}

/// This process, among those that `mpirun` or `srun` started with it. Dropping it ends MPI, so it must outlive all
/// that uses its team. If it is dropped by a panic, it ends every rank.
pub struct Launch {
    team: Team,
    #[cfg(feature = "mpi")]
    session: Option<crate::processes::Session>,
}

fn number(variable: &str) -> Option<usize> {
    std::env::var(variable).ok()?.parse().ok()
}

/// The number of ranks, if the launcher gives it, and this one's.
fn launched() -> Option<(Option<usize>, usize)> {
    let told = VARIABLES.iter().find_map(|[size, rank]| Some((Some(number(size)?), number(rank)?)));
    told.or_else(|| Some((None, number(PMIX_RANK)?)))
}

impl Launch {
    /// Joins the other ranks. A process that was started alone gets a team of one, and does not touch MPI.
    ///
    /// # Errors
    /// If there are others, and the feature `mpi` is off or MPI cannot reach them.
    pub fn join() -> Result<Self, LaunchError> {
        match launched() {
            None => match number(SLURM_TASKS) {
                Some(tasks @ 2..) => Err(LaunchError::LaunchedWithoutMpi(tasks)),
                _ => Ok(Self::alone()),
            },
            Some((Some(..=1), _)) => Ok(Self::alone()),
            #[cfg(feature = "mpi")]
            Some((size, _)) => {
                crate::processes::start(size).map(|(session, team)| Self { team, session: Some(session) })
            }
            #[cfg(not(feature = "mpi"))]
            Some((None, 0)) => Ok(Self::alone()),
            #[cfg(not(feature = "mpi"))]
            Some((size, rank)) => Err(LaunchError::BuiltWithoutMpi(size.unwrap_or(rank + 1))),
        }
    }

    /// A team of one, whatever started this process: for a task of a farm, or a child of another program's rank.
    pub fn alone() -> Self {
        Self {
            team: Team::default(),
            #[cfg(feature = "mpi")]
            session: None,
        }
    }

    /// Whether this process is the first of those launched, or alone: the one that should speak for all. It can be
    /// asked without joining.
    pub fn is_first() -> bool {
        launched().is_none_or(|(_, rank)| rank == 0)
    }

    /// How many threads this rank can run without getting in the others' way.
    pub fn threads(&self) -> usize {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        #[cfg(feature = "mpi")]
        let processors = processors / self.session.as_ref().map_or(1, |session| session.sharers);
        processors.max(1)
    }

    /// All the ranks.
    pub fn team(&self) -> &Team {
        &self.team
    }
}

impl std::fmt::Debug for Launch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Launch as rank {} of {}", self.team.rank(), self.team.size())
    }
}
