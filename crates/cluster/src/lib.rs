//! Domain decomposition: ranks, their messages, and which of them has what. This layer knows points and bytes, but
//! no bodies.
//!
//! A [`Team`] is a set of ranks: the processes that `mpirun` [launched](Launch), or threads. A [`Partition`] cuts
//! space among them, and a [`Halo`] lends each rank the items of others that lie near its own.
//!
//! ```
//! use conestep_cluster::Team;
//!
//! let sums = Team::run_on_threads(3, |team| team.reduce(team.rank() + 1, |a, b| a + b))?;
//! assert_eq!(sums, [6, 6, 6]);
//! # Ok::<(), conestep_cluster::LaunchError>(())
//! ```

mod cover;
mod halo;
mod launch;
mod partition;
#[cfg(feature = "mpi")]
mod processes;
mod team;
mod threads;

pub use cover::Cover;
pub use halo::Halo;
pub use launch::{Launch, LaunchError};
pub use partition::Partition;
pub use team::{Team, Traffic};
