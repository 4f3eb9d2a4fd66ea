//! Blows on bodies that several ranks have. They are few, so every rank is told of them all, and strikes them alike.

use std::collections::BTreeMap;

use conestep_cluster::Team;

use super::blow::{Blow, Coupling, Point};
use super::gather::Gathered;
use super::rounds::root;
use crate::cpu::bodies::Bodies;

/// The slots of the bodies that are ghosts, here or elsewhere, by id.
pub(super) struct SharedBodies(BTreeMap<u64, usize>);

impl SharedBodies {
    pub(super) fn new(bodies: &Bodies) -> Self {
        Self(bodies.halo.shared().map(|slot| (bodies.ids[slot], slot)).collect())
    }

    #[inline]
    pub(super) fn slot_of(&self, id: u64) -> Option<usize> {
        self.0.get(&id).copied()
    }

    /// Collective. Joins each rank's blows with those of others that have a body in common.
    pub(super) fn join(&self, team: &Team, own: Vec<Gathered>) -> Vec<Gathered> {
        let all = team.gather(own.iter().map(|it| it.blow.clone()).collect::<Vec<_>>());
        let mut parts: Vec<(Blow, Option<&Gathered>)> = Vec::new();
        for (rank, blows) in all.into_iter().enumerate() {
            parts.extend(
                blows
                    .into_iter()
                    .zip(0..)
                    .map(|(blow, it)| (blow, own.get(it).filter(|_| rank == team.rank()))),
            );
        }
        let (mut parents, mut first_parts): (Vec<u32>, _) =
            ((0..parts.len() as u32).collect(), BTreeMap::new());
        for (number, (blow, _)) in (0..).zip(&parts) {
            for party in &blow.parties {
                let roots =
                    [number, *first_parts.entry(party.id).or_insert(number)].map(|it| root(&mut parents, it));
                parents[roots[0].max(roots[1]) as usize] = roots[0].min(roots[1]);
            }
        }
        let mut joined: BTreeMap<u32, (Gathered, BTreeMap<u64, usize>)> = BTreeMap::new();
        for (number, (blow, own)) in (0..).zip(parts) {
            let (whole, numbers) = joined.entry(root(&mut parents, number)).or_default();
            whole.blow.time = if numbers.is_empty() { blow.time } else { whole.blow.time.min(blow.time) };
            let renumber = |(index, party): (usize, &super::blow::Party)| {
                *numbers.entry(party.id).or_insert_with(|| {
                    whole.blow.parties.push(*party);
                    whole.slots.push(own.map_or_else(|| self.slot_of(party.id), |own| own.slots[index]));
                    whole.slots.len() - 1
                })
            };
            let new: Vec<usize> = blow.parties.iter().enumerate().map(renumber).collect();
            let couplings =
                blow.couplings.iter().map(|it| Coupling { from: new[it.from], to: new[it.to], ..*it });
            whole.blow.couplings.extend(couplings);
            let points = blow.points.iter().map(|it| Point {
                first: it.first.map(|it| new[it]),
                second: new[it.second],
                ..*it
            });
            whole.blow.points.extend(points);
            whole.places.extend((0..blow.points.len()).map(|index| own.and_then(|own| own.places[index])));
        }
        joined.into_values().map(|it| it.0).filter(|it| it.slots.iter().any(Option::is_some)).collect()
    }
}
