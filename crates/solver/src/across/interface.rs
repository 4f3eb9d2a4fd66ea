//! The nodes that have contacts on several ranks, and the split of their masses.
//!
//! Each of those ranks takes a share of the mass, and sweeps as if the node were its own.
//! Then all take the mean velocity by mass. That gives the node the sum of all impulses on it, so momentum is conserved,
//! and the sweeps converge to the answer of the uncut problem.

use std::collections::BTreeMap;

use conestep_cluster::{Halo, Team};
use conestep_math::lanes::Real;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Problem;
use crate::tuning::sweeps::SPLIT_CONTACTS;

/// Names a node on every rank: its owner, and its number there.
pub(crate) type Key = (u32, u32);

#[derive(Clone, Copy, Debug)]
struct SharedNode {
    key: Key,
    node: u32,
    share: f64,
    is_split_node: bool,
}

/// Another rank, and the interface nodes that it has too: their places in this rank's list, and its shares of them.
#[derive(Debug)]
struct Partner {
    rank: usize,
    shared: Vec<(u32, f64)>,
}

#[derive(Debug)]
pub(crate) struct Interface {
    team: Team,
    /// By key, which puts them in one order on all ranks.
    shared: Vec<SharedNode>,
    /// By rank.
    partners: Vec<Partner>,
    /// The share of each node of the halo that has contacts here, whether or not it is a shared.
    shares: BTreeMap<u32, f64>,
    /// The spanning island's heaviest node over its lightest, with their whole masses.
    pub(crate) mass_ratio: f64,
}

impl Interface {
    /// Collective. The contacts have been checked.
    pub(super) fn find(problem: &Problem, halo: &Halo) -> Self {
        let (rank, tallies) = (halo.team().rank(), tallies(problem, halo));
        // For each own node that others have contacts with, all the ranks that do.
        let mut claims: BTreeMap<usize, Vec<(usize, u32)>> = BTreeMap::new();
        for (other, node, tally) in halo.to_owners(|ghost| tallies.get(&(ghost as u32)).copied()) {
            let own = || Vec::from_iter(tallies.get(&(node as u32)).map(|&own| (rank, own)));
            tally.into_iter().for_each(|tally| claims.entry(node).or_insert_with(own).push((other, tally)));
        }
        claims.retain(|_, claims| claims.len() > 1);
        let told = halo.to_ghosts(|node| Some((node as u32, claims.get(&node)?.clone())));
        let told = told
            .into_iter()
            .filter_map(|(owner, ghost, it)| it.map(|it| ((owner as u32, it.0), ghost, it.1)));
        let own = claims.into_iter().map(|(node, claims)| ((rank as u32, node as u32), node, claims));
        let mut all: Vec<_> = own.chain(told).filter(|it| tallies.contains_key(&(it.1 as u32))).collect();
        all.sort_unstable_by_key(|shared| shared.0);

        let mut shares: BTreeMap<u32, f64> = tallies.keys().map(|&node| (node, 1.0)).collect();
        let (mut shared, mut partners) = (Vec::new(), BTreeMap::<usize, Vec<(u32, f64)>>::new());
        for (key, node, claims) in all {
            let contacts: u32 = claims.iter().map(|claim| claim.1).sum();
            let (node, is_split_node) = (node as u32, contacts >= SPLIT_CONTACTS);
            // The slowest contact decides when a solve ends. With shares by contacts, or by loaded ones, a flowing silo
            // takes up to half as many sweeps again.
            let share = |own: u32| {
                if is_split_node {
                    f64::from(own) / f64::from(contacts)
                } else {
                    (claims.len() as f64).recip()
                }
            };
            for &(other, tally) in claims.iter().filter(|claim| claim.0 != rank) {
                partners.entry(other).or_default().push((shared.len() as u32, share(tally)));
            }
            shared.push(SharedNode { key, node, share: share(tallies[&node]), is_split_node });
            shares.insert(node, share(tallies[&node]));
        }
        let partners = partners.into_iter().map(|(rank, shared)| Partner { rank, shared }).collect();
        Self { team: halo.team().clone(), shared, partners, shares, mass_ratio: 1.0 }
    }

    /// Collective. The interface nodes among the nodes of the spanning island, in a team of the ranks that have any.
    pub(super) fn of_spanning_island(
        &self,
        problem: &Problem,
        is_member: impl Fn(usize) -> bool,
    ) -> Option<Self> {
        let kept: Vec<usize> =
            (0..self.shared.len()).filter(|&it| is_member(self.shared[it].node as usize)).collect();
        let members = (0..if kept.is_empty() { 0 } else { problem.nodes.len() }).filter(|&it| is_member(it));
        let widen = |[least, most]: [f64; 2], mass: f64| [least.min(mass), most.max(mass)];
        let ranges =
            self.team.gather(members.map(|it| problem.nodes[it].mass).fold([f64::INFINITY, 0.0], widen));
        let ranks: Vec<usize> = (0..ranges.len()).filter(|&rank| ranges[rank][1] > 0.0).collect();
        let team = self.team.among(|rank| ranks.binary_search(&rank).is_ok())?;
        let [least, most] = ranks.iter().flat_map(|&rank| ranges[rank]).fold([f64::INFINITY, 0.0], widen);
        let partner = |partner: &Partner| {
            let place = |&(place, share): &(u32, f64)| {
                Some((kept.binary_search(&(place as usize)).ok()? as u32, share))
            };
            let shared: Vec<_> = partner.shared.iter().filter_map(place).collect();
            Some(Partner { rank: ranks.binary_search(&partner.rank).ok()?, shared })
                .filter(|it| !it.shared.is_empty())
        };
        Some(Self {
            team,
            shared: kept.iter().map(|&place| self.shared[place]).collect(),
            partners: self.partners.iter().filter_map(partner).collect(),
            shares: BTreeMap::new(),
            mass_ratio: most / least,
        })
    }

    pub(crate) fn team(&self) -> &Team {
        &self.team
    }

    pub(crate) fn nodes(&self) -> impl ExactSizeIterator<Item = usize> {
        self.shared.iter().map(|shared| shared.node as usize)
    }

    /// In the order of the nodes, as are the next two.
    pub(crate) fn shares(&self) -> impl Iterator<Item = f64> {
        self.shared.iter().map(|shared| shared.share)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Key> {
        self.shared.iter().map(|shared| shared.key)
    }

    pub(crate) fn are_split_nodes(&self) -> impl Iterator<Item = bool> {
        self.shared.iter().map(|shared| shared.is_split_node)
    }

    /// This rank's share of a node of the halo, if it has contacts with it.
    pub(super) fn share(&self, node: usize) -> Option<f64> {
        self.shares.get(&(node as u32)).copied()
    }

    fn sources(&self) -> Vec<usize> {
        self.partners.iter().map(|partner| partner.rank).collect()
    }

    /// Tells the other ranks of each interface node something of its node, and returns what they tell of it.
    pub(super) fn swap<T: Serialize + DeserializeOwned>(&self, of: impl Fn(usize) -> T) -> Vec<(usize, T)> {
        let node = |shared: &(u32, f64)| self.shared[shared.0 as usize].node as usize;
        let pack = |it: &Partner| (it.rank, it.shared.iter().map(node).map(&of).collect::<Vec<T>>());
        let taken = self.team.trade(&self.partners.iter().map(pack).collect::<Vec<_>>(), &self.sources());
        self.partners
            .iter()
            .zip(taken)
            .flat_map(|(it, values)| it.shared.iter().map(node).zip(values))
            .collect()
    }

    /// Replaces each interface node's numbers by their mean by mass over its ranks. It takes one message to each partner, and
    /// gives the same bits on all.
    pub(crate) fn average<R: Real, const N: usize>(&self, values: &mut [[R; N]]) {
        let width = if R::IS_DOUBLE { 8 } else { 4 };
        let pack = |partner: &Partner| {
            let mut bytes = Vec::with_capacity(partner.shared.len() * N * width);
            for value in partner.shared.iter().flat_map(|shared| values[shared.0 as usize]) {
                match R::IS_DOUBLE {
                    true => bytes.extend_from_slice(&value.to_f64().to_le_bytes()),
                    false => bytes.extend_from_slice(&value.to_f32().to_le_bytes()),
                }
            }
            bytes
        };
        let (packed, sources): (Vec<_>, _) = (self.partners.iter().map(pack).collect(), self.sources());
        let sends: Vec<_> = sources.iter().zip(&packed).map(|(&rank, bytes)| (rank, &bytes[..])).collect();
        let taken = self.team.exchange(&sends, &sources);
        let read = |bytes: &[u8]| match R::IS_DOUBLE {
            true => bytes.first_chunk().map_or(0.0, |&it| f64::from_le_bytes(it)),
            false => bytes.first_chunk().map_or(0.0, |&it| f32::from_le_bytes(it).into()),
        };
        let add = |sums: &mut [[f64; N]], partners: std::ops::Range<usize>| {
            for (partner, bytes) in self.partners[partners.clone()].iter().zip(&taken[partners]) {
                for (&(place, share), bytes) in partner.shared.iter().zip(bytes.chunks_exact(N * width)) {
                    let terms = sums[place as usize].iter_mut().zip(bytes.chunks_exact(width));
                    terms.for_each(|(sum, bytes)| *sum += share * read(bytes));
                }
            }
        };
        let (mut sums, lower) =
            (vec![[0.0; N]; values.len()], sources.partition_point(|&it| it < self.team.rank()));
        add(&mut sums, 0..lower);
        for ((sum, own), shared) in sums.iter_mut().zip(&*values).zip(&self.shared) {
            sum.iter_mut().zip(own).for_each(|(sum, own)| *sum += shared.share * own.to_f64());
        }
        add(&mut sums, lower..sources.len());
        values.iter_mut().zip(sums).for_each(|(value, sum)| *value = sum.map(R::nearest));
    }
}

/// The number of contacts here of each node of the halo that has any.
fn tallies(problem: &Problem, halo: &Halo) -> BTreeMap<u32, u32> {
    if halo.shared().next().is_none() {
        return BTreeMap::new();
    }
    let mut is_shared = vec![false; problem.nodes.len()];
    halo.shared().for_each(|node| is_shared[node] = true);
    let ends = problem.groups.par_iter().flat_map_iter(|group| {
        let mut ends = Vec::new();
        for contact in &group.contacts {
            for node in [contact.first, contact.second] {
                if is_shared.get(node as usize) == Some(&true) {
                    ends.push(node);
                }
            }
        }
        ends
    });
    let mut ends: Vec<u32> = ends.collect();
    ends.sort_unstable();
    ends.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u32)).collect()
}
