//! Which of a rank's items others have copies of, and which are copies themselves.

use conestep_math::DVec3;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cover::bounds;
use crate::{Cover, Team};

/// The least number of items that is worth handing to another thread.
const ITEMS_PER_TASK: usize = 4096;

/// For one other rank: the items that it has copies of, and the copies of its own. Both ranks list them in one order.
type Neighbour = (usize, [Vec<u32>; 2]);
const LENT: usize = 0;
const BORROWED: usize = 1;

/// One rank's items by number: first its own, and then its *ghosts*, which are copies of other ranks' items.
#[derive(Clone, Debug, Default)]
pub struct Halo {
    team: Team,
    own: usize,
    ghosts: usize,
    /// By rank.
    neighbours: Vec<Neighbour>,
}

impl Halo {
    /// For a rank with so many items of its own, and no ghosts yet.
    pub fn new(team: Team, own: usize) -> Self {
        Self { team, own, ghosts: 0, neighbours: Vec::new() }
    }

    /// The ranks.
    #[inline]
    pub fn team(&self) -> &Team {
        &self.team
    }

    /// The number of this rank's own items.
    #[inline]
    pub fn own(&self) -> usize {
        self.own
    }

    /// The number of its ghosts.
    #[inline]
    pub fn ghosts(&self) -> usize {
        self.ghosts
    }

    /// The items that are ghosts, here or elsewhere. Some may come twice.
    pub fn shared(&self) -> impl Iterator<Item = usize> {
        self.neighbours.iter().flat_map(|it| it.1.iter().flatten()).map(|&item| item as usize)
    }

    /// Collective. Each rank gets the items of others that reach its `cover` and that it has no ghosts of yet; they are
    /// returned in the order of their new numbers. `ball` gives the centre and radius of each own item, and `pack`
    /// what a ghost needs of it. `lends` says whether one rank lends to another at all, and is the same everywhere.
    pub fn borrow<T: Serialize + DeserializeOwned>(
        &mut self,
        cover: Cover,
        lends: impl Fn(usize, usize) -> bool,
        ball: impl Fn(usize) -> (DVec3, f64) + Sync,
        pack: impl Fn(usize) -> T,
    ) -> Vec<T> {
        let (team, rank) = (self.team.clone(), self.team.rank());
        if team.size() == 1 {
            return Vec::new();
        }
        let stock = Cover::of_box(bounds((0..self.own).map(&ball)), cover.periods());
        let all = team.gather([cover, stock]);
        let wanted =
            |from: usize, to: usize| all[to][0].near(&all[from][1]).filter(|_| from != to && lends(from, to));
        let (own, mut parcels) = (self.own as u32, Vec::new());
        for (target, cover) in (0..team.size()).filter_map(|target| Some((target, wanted(rank, target)?))) {
            let lent = &mut self.neighbour(target)[LENT];
            let mut earlier = lent.clone();
            earlier.sort_unstable();
            let is_new = |item: &u32| {
                let (center, radius) = ball(*item as usize);
                cover.touches(center, radius) && earlier.binary_search(item).is_err()
            };
            lent.par_extend((0..own).into_par_iter().with_min_len(ITEMS_PER_TASK).filter(is_new));
            parcels.push((
                target,
                lent[earlier.len()..].iter().map(|&item| pack(item as usize)).collect::<Vec<T>>(),
            ));
        }
        let sources: Vec<usize> = (0..team.size()).filter(|&source| wanted(source, rank).is_some()).collect();
        let taken = team.trade(&parcels, &sources);
        for (&source, parcel) in sources.iter().zip(&taken) {
            let first = (self.own + self.ghosts) as u32;
            self.neighbour(source)[BORROWED].extend((first..).take(parcel.len()));
            self.ghosts += parcel.len();
        }
        taken.into_iter().flatten().collect()
    }

    fn neighbour(&mut self, rank: usize) -> &mut [Vec<u32>; 2] {
        let place = self.neighbours.binary_search_by_key(&rank, |it| it.0).unwrap_or_else(|place| {
            self.neighbours.insert(place, (rank, Default::default()));
            place
        });
        &mut self.neighbours[place].1
    }

    /// Collective. Sends something of each lent item to its ghosts. Returns what came, each with its owner's rank and
    /// its ghost's number.
    pub fn to_ghosts<T: Serialize + DeserializeOwned>(
        &self,
        of: impl Fn(usize) -> T,
    ) -> Vec<(usize, usize, T)> {
        self.pass([LENT, BORROWED], of)
    }

    /// Collective. Sends something of each ghost to its owner. Returns what came, each with the sender's rank and the
    /// own item's number, by rank.
    pub fn to_owners<T: Serialize + DeserializeOwned>(
        &self,
        of: impl Fn(usize) -> T,
    ) -> Vec<(usize, usize, T)> {
        self.pass([BORROWED, LENT], of)
    }

    fn pass<T: Serialize + DeserializeOwned>(
        &self,
        [out, back]: [usize; 2],
        of: impl Fn(usize) -> T,
    ) -> Vec<(usize, usize, T)> {
        let having = |side: usize| self.neighbours.iter().filter(move |it| !it.1[side].is_empty());
        let pack =
            |it: &Neighbour| (it.0, it.1[out].iter().map(|&item| of(item as usize)).collect::<Vec<T>>());
        let sources: Vec<usize> = having(back).map(|it| it.0).collect();
        let taken = self.team.trade(&having(out).map(pack).collect::<Vec<_>>(), &sources);
        let unpack = |(it, values): (&Neighbour, Vec<T>)| {
            it.1[back]
                .iter()
                .zip(values)
                .map(|(&item, value)| (it.0, item as usize, value))
                .collect::<Vec<_>>()
        };
        having(back).zip(taken).flat_map(unpack).collect()
    }

    /// What to store of it, for [`Halo::from_bytes`].
    #[doc(hidden)]
    pub fn to_bytes(&self) -> Vec<u8> {
        crate::team::encode(&(self.own, self.ghosts, &self.neighbours))
    }

    /// The halo that was stored on the same rank of a team of the same size, if the bytes can be that.
    #[doc(hidden)]
    pub fn from_bytes(team: Team, bytes: &[u8]) -> Option<Self> {
        let (own, ghosts, neighbours): (usize, usize, Vec<Neighbour>) = postcard::from_bytes(bytes).ok()?;
        let ranges = [0..own, own..own.checked_add(ghosts)?];
        let is_sound = |(rank, lists): &Neighbour| {
            let is_within =
                |side: usize| lists[side].iter().all(|&item| ranges[side].contains(&(item as usize)));
            *rank < team.size() && *rank != team.rank() && is_within(LENT) && is_within(BORROWED)
        };
        let is_sound = neighbours.iter().all(is_sound) && neighbours.is_sorted_by(|a, b| a.0 < b.0);
        is_sound.then_some(Self { team, own, ghosts, neighbours })
    }
}
