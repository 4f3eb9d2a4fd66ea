//! Ranks that are threads of one process.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

use crate::team::Transport;
use crate::{LaunchError, Team};

/// Each rank has a channel to every other.
const MOST_RANKS: usize = 256;

#[derive(Debug)]
struct Channels {
    outboxes: Vec<Sender<Vec<u8>>>,
    inboxes: Mutex<Vec<Receiver<Vec<u8>>>>,
}

impl Transport for Channels {
    fn exchange(&self, sends: &[(usize, &[u8])], sources: &[usize]) -> Vec<Vec<u8>> {
        // A rank that has ended is noticed by whoever waits for it.
        sends.iter().for_each(|&(rank, bytes)| drop(self.outboxes[rank].send(bytes.to_vec())));
        let inboxes = self.inboxes.lock().unwrap_or_else(PoisonError::into_inner);
        sources
            .iter()
            .map(|&rank| inboxes[rank].recv().expect("a rank ended while another waited for it"))
            .collect()
    }
}

impl Team {
    /// Does some work on so many ranks, up to 256, and returns each one's result. A rank is a rayon pool of one thread.
    /// It needs no MPI and gives the same bits, which suits tests, and studies of how a problem would scale.
    ///
    /// # Errors
    /// If the threads cannot be started.
    pub fn run_on_threads<T: Send>(
        ranks: usize,
        work: impl Fn(Self) -> T + Sync,
    ) -> Result<Vec<T>, LaunchError> {
        if !(1..=MOST_RANKS).contains(&ranks) {
            return Err(LaunchError::Threads(format!("there must be from 1 to {MOST_RANKS}, not {ranks}")));
        }
        let pools = (0..ranks).map(|_| rayon::ThreadPoolBuilder::new().num_threads(1).build());
        let pools: Vec<_> =
            pools.collect::<Result<_, _>>().map_err(|it| LaunchError::Threads(it.to_string()))?;
        let mut outboxes: Vec<Vec<_>> = vec![Vec::new(); ranks];
        let mut inbox = || {
            outboxes
                .iter_mut()
                .map(|own| {
                    let (sender, receiver) = channel();
                    own.push(sender);
                    receiver
                })
                .collect::<Vec<_>>()
        };
        let inboxes: Vec<_> = (0..ranks).map(|_| Mutex::new(inbox())).collect();
        let channels =
            outboxes.into_iter().zip(inboxes).map(|(outboxes, inboxes)| Channels { outboxes, inboxes });
        Ok(std::thread::scope(|scope| {
            let work = &work;
            let start = |(rank, (channels, pool)): (usize, (Channels, rayon::ThreadPool))| {
                scope.spawn(move || pool.install(|| work(Self::new(Box::new(channels), rank, ranks, ranks))))
            };
            let running: Vec<_> = channels.zip(pools).enumerate().map(start).collect();
            running
                .into_iter()
                .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        }))
    }
}
