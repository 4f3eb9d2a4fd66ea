//! Ranks that are MPI processes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex, PoisonError};

use mpi::Threading;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

use crate::team::Transport;
use crate::{LaunchError, Team};

/// MPI counts in 32 bits, so a longer message goes in pieces. One of this length says that another follows.
const PIECE_BYTES: usize = 1 << 30;
/// A process that panics ends all with this status, which is also Rust's.
const PANIC_STATUS: i32 = 101;

/// Keeps MPI running.
pub(crate) struct Session {
    /// Whether it still is. The lock also keeps threads from calling it at once.
    is_open: Arc<Mutex<bool>>,
    /// The ranks that may run on just the same processors as this one, itself included.
    pub(crate) sharers: usize,
    _universe: Universe,
}

#[derive(Debug)]
struct Processes(Arc<Mutex<bool>>);

/// Starts MPI in one of so many processes, if the launcher has told their number.
pub(crate) fn start(launched: Option<usize>) -> Result<(Session, Team), LaunchError> {
    let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized)
        .ok_or(LaunchError::Mpi("it has been started before in this process".into()))?;
    let world = universe.world();
    let (rank, size) = (world.rank() as usize, world.size() as usize);
    if threading < Threading::Serialized {
        return Err(LaunchError::Mpi("this MPI library was built without support for threads".into()));
    } else if let Some(launched) = launched.filter(|&it| it != size) {
        return Err(LaunchError::Mpi(format!(
            "{launched} ranks were launched, but MPI sees {size}; launch with the MPI that the program was built with"
        )));
    }
    let (host, is_open) = (world.split_shared(0), Arc::new(Mutex::new(true)));
    let (own, mut all) = (processors(), vec![0; host.size() as usize]);
    host.all_gather_into(&own, &mut all[..]);
    let (on_host, sharers) = (all.len(), all.iter().filter(|&&other| other == own).count());
    let team = Team::new(Box::new(Processes(is_open.clone())), rank, size, on_host);
    Ok((Session { is_open, sharers, _universe: universe }, team))
}

/// A hash of the set of processors that this process is bound to, where the system tells.
fn processors() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    BuildHasherDefault::<DefaultHasher>::new()
        .hash_one(status.lines().find(|line| line.starts_with("Cpus_allowed:")))
}

impl Drop for Session {
    fn drop(&mut self) {
        // The others wait for messages that will never come, and an orderly end would wait for them.
        if std::thread::panicking() {
            SimpleCommunicator::world().abort(PANIC_STATUS);
        }
        *self.is_open.lock().unwrap_or_else(PoisonError::into_inner) = false;
    }
}

impl Transport for Processes {
    fn exchange(&self, sends: &[(usize, &[u8])], sources: &[usize]) -> Vec<Vec<u8>> {
        let is_open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        assert!(*is_open, "a team is used after its launch was dropped");
        let world = SimpleCommunicator::world();
        mpi::request::scope(|scope| {
            let mut requests = Vec::new();
            for &(rank, bytes) in sends {
                let process = world.process_at_rank(rank as i32);
                let (whole, rest) = bytes.split_at(bytes.len() - bytes.len() % PIECE_BYTES);
                let pieces = whole.chunks(PIECE_BYTES).chain([rest]);
                requests.extend(pieces.map(|piece| process.immediate_send(scope, piece)));
            }
            let receive = |&rank: &usize| {
                let piece = || world.process_at_rank(rank as i32).receive_vec::<u8>().0;
                let mut bytes = piece();
                let mut last = bytes.len();
                while last == PIECE_BYTES {
                    let next = piece();
                    last = next.len();
                    bytes.extend(next);
                }
                bytes
            };
            let received = sources.iter().map(receive).collect();
            requests.into_iter().for_each(|request| request.wait_without_status());
            received
        })
    }
}
