//! A set of ranks, and what they do together.
//!
//! Everything is built from messages between two ranks, in a pattern that depends only on their number. So a sum has
//! the same bits on every rank, in every run, and with every MPI library.

use std::fmt::{Debug, Display};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Carries messages. Those from one rank to another arrive in the order that they were sent.
pub(crate) trait Transport: Debug + Send + Sync {
    /// Sends all, without waiting for any to be taken, and then takes one message from each of the `sources`.
    fn exchange(&self, sends: &[(usize, &[u8])], sources: &[usize]) -> Vec<Vec<u8>>;
}

#[derive(Debug)]
struct Connection {
    transport: Box<dyn Transport>,
    neighbours_on_host: usize,
    /// Messages and bytes sent, and global operations joined.
    counts: [AtomicU64; 3],
}

/// One rank's handle on a set of ranks. The default is a rank that is alone, for which every call returns at once.
///
/// Every rank must make the same *collective* calls in the same order, and from one thread at a time. Otherwise they
/// wait for ever, or panic at a message that is not the one they expect.
#[derive(Clone, Debug, Default)]
pub struct Team {
    connection: Option<Arc<Connection>>,
    /// Each member's rank on the transport.
    members: Arc<[usize]>,
    rank: usize,
}

/// What one rank has sent so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic([u64; 3]);

impl Traffic {
    /// The number of messages, with those of global operations.
    pub fn messages(&self) -> u64 {
        self.0[0]
    }

    /// Their bytes.
    pub fn bytes(&self) -> u64 {
        self.0[1]
    }

    /// The number of sums, gathers and broadcasts. Each takes a message for every doubling of the ranks.
    pub fn global_operations(&self) -> u64 {
        self.0[2]
    }
}

pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    postcard::to_stdvec(value).expect("a message has only parts of known length")
}

fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> T {
    let (value, rest) = postcard::take_from_bytes(bytes).expect("the ranks make the same calls");
    *bytes = rest;
    value
}

pub(crate) fn decode<T: DeserializeOwned>(mut bytes: &[u8]) -> T {
    take(&mut bytes)
}

impl Team {
    /// Of the `size` ranks, so many are on this rank's machine, itself included.
    pub(crate) fn new(transport: Box<dyn Transport>, rank: usize, size: usize, on_host: usize) -> Self {
        let connection =
            Connection { transport, neighbours_on_host: on_host - 1, counts: Default::default() };
        Self { connection: Some(Arc::new(connection)), members: (0..size).collect(), rank }
    }

    /// This rank's number, from 0.
    #[inline]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    #[inline]
    pub fn size(&self) -> usize {
        self.members.len().max(1)
    }

    /// How many ranks share this one's machine, itself included.
    pub fn ranks_on_host(&self) -> usize {
        self.connection.as_ref().map_or(1, |connection| connection.neighbours_on_host + 1)
    }

    /// Collective. What each rank has sent so far, in this team and in all that have its origin.
    pub fn traffic(&self) -> Vec<Traffic> {
        let own = self
            .connection
            .as_ref()
            .map_or([0; 3], |connection| connection.counts.each_ref().map(|it| it.load(Relaxed)));
        self.gather(own).into_iter().map(Traffic).collect()
    }

    /// The team of just the chosen ranks, if this one is among them. They keep their order.
    pub fn among(&self, is_chosen: impl Fn(usize) -> bool) -> Option<Self> {
        let chosen: Vec<usize> = (0..self.size()).filter(|&rank| is_chosen(rank)).collect();
        let rank = chosen.binary_search(&self.rank).ok()?;
        let members = chosen.iter().filter_map(|&rank| self.members.get(rank).copied()).collect();
        Some(Self { connection: self.connection.clone(), members, rank })
    }

    /// This rank's stretch of so many items, which are shared out evenly and in order.
    pub fn share_of(&self, count: u64) -> Range<u64> {
        let bound = |rank: usize| (u128::from(count) * rank as u128 / self.size() as u128) as u64;
        bound(self.rank)..bound(self.rank + 1)
    }

    /// Sends bytes to some other ranks, and takes one message from each of the `sources`. Only those ranks take part.
    ///
    /// # Panics
    /// If a rank is not in the team.
    pub fn exchange(&self, sends: &[(usize, &[u8])], sources: &[usize]) -> Vec<Vec<u8>> {
        let Some(connection) = self.connection.as_ref().filter(|_| sends.len() + sources.len() > 0) else {
            return Vec::new();
        };
        connection.counts[0].fetch_add(sends.len() as u64, Relaxed);
        connection.counts[1].fetch_add(sends.iter().map(|send| send.1.len() as u64).sum(), Relaxed);
        let sends: Vec<_> = sends.iter().map(|&(rank, bytes)| (self.members[rank], bytes)).collect();
        connection
            .transport
            .exchange(&sends, &sources.iter().map(|&rank| self.members[rank]).collect::<Vec<_>>())
    }

    /// The same with values.
    pub fn trade<T: Serialize + DeserializeOwned>(&self, sends: &[(usize, T)], sources: &[usize]) -> Vec<T> {
        let encoded: Vec<Vec<u8>> = sends.iter().map(|send| encode(&send.1)).collect();
        let sends: Vec<_> = sends.iter().zip(&encoded).map(|(send, bytes)| (send.0, &bytes[..])).collect();
        self.exchange(&sends, sources).into_iter().map(|bytes| decode(&bytes)).collect()
    }

    /// Collective. Combines one value from each rank, and gives all the result. `combine` gets lower ranks first.
    pub fn reduce<T: Serialize + DeserializeOwned>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        if self.size() == 1 {
            return value;
        }
        decode(&self.double(encode(&value), &|low, high| encode(&combine(decode(&low), decode(&high)))))
    }

    /// Collective. Each rank's value, by rank.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, value: T) -> Vec<T> {
        if self.size() == 1 {
            return vec![value];
        }
        let all = self.double(encode(&value), &|low, high| [low, high].concat());
        let mut rest = &all[..];
        (0..self.size()).map(|_| take(&mut rest)).collect()
    }

    /// Collective. The value of the lowest rank that has one.
    pub fn first<T: Serialize + DeserializeOwned>(&self, value: Option<T>) -> Option<T> {
        if self.size() == 1 {
            return value;
        }
        let own = value.map_or(Vec::new(), |value| encode(&(true, value)));
        let first = self.double(own, &|low, high| if low.is_empty() { high } else { low });
        (!first.is_empty()).then(|| decode::<(bool, T)>(&first).1)
    }

    /// Collective. Whether it is true on any rank.
    pub fn any(&self, is_true: bool) -> bool {
        self.first(is_true.then_some(())).is_some()
    }

    /// Collective. The sum of the lower ranks' counts, and that of all.
    pub fn count_before(&self, count: u64) -> (u64, u64) {
        let counts = self.gather(count);
        (counts[..self.rank].iter().sum(), counts.iter().sum())
    }

    /// Collective. Makes a failure on any rank one on all, so that none is left waiting. A rank that has not failed
    /// itself makes its error from the lowest rank that has, and that one's message.
    ///
    /// # Errors
    /// If any rank's outcome is one.
    pub fn agree<T, E: Display>(
        &self,
        outcome: Result<T, E>,
        of_other: impl FnOnce(usize, String) -> E,
    ) -> Result<T, E> {
        let own =
            outcome.as_ref().err().filter(|_| self.size() > 1).map(|error| (self.rank, error.to_string()));
        match self.first(own) {
            Some((rank, message)) if outcome.is_ok() => Err(of_other(rank, message)),
            _ => outcome,
        }
    }

    /// Collective. Hands parcels, at most one for each rank, to ranks that do not know that they will get any. Returns
    /// those for this one with their senders, by rank.
    pub fn deliver<T: Serialize + DeserializeOwned>(&self, mut parcels: Vec<(usize, T)>) -> Vec<(usize, T)> {
        let own: Vec<_> = parcels.extract_if(.., |parcel| parcel.0 == self.rank).collect();
        let targets = self.gather(parcels.iter().map(|parcel| parcel.0).collect::<Vec<_>>());
        let sources: Vec<usize> =
            (0..self.size()).filter(|&rank| targets[rank].contains(&self.rank)).collect();
        let mut taken: Vec<_> =
            sources.iter().copied().zip(self.trade(&parcels, &sources)).chain(own).collect();
        taken.sort_by_key(|parcel| parcel.0);
        taken
    }

    /// Collective. Hands each item to the rank that comes with it. Those that this rank gets are in the order of
    /// their senders, and then in the order given.
    pub fn route<T: Serialize + DeserializeOwned>(
        &self,
        items: impl IntoIterator<Item = (usize, T)>,
    ) -> Vec<T> {
        let mut parcels: Vec<(usize, Vec<T>)> = (0..self.size()).map(|rank| (rank, Vec::new())).collect();
        items.into_iter().for_each(|(rank, item)| parcels[rank].1.push(item));
        parcels.retain(|parcel| !parcel.1.is_empty());
        let mut taken = self.deliver(parcels).into_iter().map(|parcel| parcel.1);
        let mut all = taken.next().unwrap_or_default();
        all.extend(taken.flatten());
        all
    }

    /// Recursive doubling. Ranks beyond a power of two first pair off with a neighbour, which stands for both.
    fn double(&self, mut own: Vec<u8>, combine: &dyn Fn(Vec<u8>, Vec<u8>) -> Vec<u8>) -> Vec<u8> {
        self.connection.iter().for_each(|connection| _ = connection.counts[2].fetch_add(1, Relaxed));
        let (rank, places) = (self.rank, 1 << self.size().ilog2());
        let pairs = self.size() - places;
        let swap = |sends: &[(usize, &[u8])], source: usize| self.exchange(sends, &[source]).swap_remove(0);
        let is_paired = rank < 2 * pairs;
        if is_paired && rank % 2 == 1 {
            return swap(&[(rank - 1, &own)], rank - 1);
        } else if is_paired {
            own = combine(own, swap(&[], rank + 1));
        }
        let place = if is_paired { rank / 2 } else { rank - pairs };
        for other in (0..places.ilog2()).map(|bit| place ^ 1 << bit) {
            let partner = if other < pairs { 2 * other } else { other + pairs };
            let theirs = swap(&[(partner, &own)], partner);
            own = if other < place { combine(theirs, own) } else { combine(own, theirs) };
        }
        if is_paired {
            self.exchange(&[(rank + 1, &own)], &[]);
        }
        own
    }
}
