//! Finds out whether this process is one of several that were launched together.

use crate::Team;

/// The variables in which launchers give the number of ranks and this one's: Open MPI, MVAPICH, MPICH with its
/// relatives and Slurm's PMI, and Slurm's PMIx.
const VARIABLES: [[&str; 2]; 4] = [
    ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"],
    ["MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"],
    ["PMI_SIZE", "PMI_RANK"],
    ["SLURM_STEP_NUM_TASKS", "PMIX_RANK"],
];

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

/// The number of ranks and this one's, as the launcher gives them.
fn launched() -> Option<[usize; 2]> {
    let number = |name: &str| std::env::var(name).ok()?.parse().ok();
    VARIABLES.iter().find_map(|[size, rank]| Some([number(size)?, number(rank)?]))
}

impl Launch {
    /// Joins the other ranks. A process that was started alone gets a team of one, and does not touch MPI.
    ///
    /// # Errors
    /// If there are others, and the feature `mpi` is off or MPI cannot reach them.
    pub fn join() -> Result<Self, LaunchError> {
        let size = launched().map(|[size, _]| size).filter(|&size| size > 1);
        #[cfg(feature = "mpi")]
        {
            let (session, team) = size.map(crate::processes::start).transpose()?.unzip();
            Ok(Self { team: team.unwrap_or_default(), session })
        }
        #[cfg(not(feature = "mpi"))]
        size.map_or(Ok(Self { team: Team::default() }), |size| Err(LaunchError::BuiltWithoutMpi(size)))
    }

    /// Whether this process is the first of those launched, or alone: the one that should speak for all. It can be
    /// asked without joining.
    pub fn is_first() -> bool {
        launched().is_none_or(|[_, rank]| rank == 0)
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
