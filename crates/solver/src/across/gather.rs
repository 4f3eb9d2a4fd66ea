//! Brings the pieces of each small island together on one rank, and its answer back.
//!
//! So a stack of blocks is solved as tightly, and by the same method, wherever the cuts between the ranks happen to lie.

use std::collections::BTreeMap;

use conestep_cluster::Team;
use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use rayon::prelude::*;

use super::wire::{self, WireContact, WireNode};
use super::{Host, Interface, Key};
use crate::Problem;
use crate::islands::Islands;

/// Nodes, each with its key if it is a seam, and contacts that name them by their places in that list.
type Parcel = (Vec<(Option<Key>, WireNode)>, Vec<WireContact>);
/// Their velocities and angular velocities, and the contacts' impulses and angular impulses.
type Answer = (Vec<[DVec3; 2]>, Vec<[Vec3; 2]>);

/// What was sent to one host: the nodes, in rising order, and each contact's group and index.
#[derive(Default)]
struct Sent {
    nodes: Vec<u32>,
    contacts: Vec<[u32; 2]>,
}

pub(super) struct Gathering {
    sent: BTreeMap<usize, Sent>,
    /// For each rank that sent a parcel, where its nodes are in the problem. Its contacts are a further group.
    guests: Vec<(usize, Vec<u32>)>,
    /// How many nodes, inertias and groups the problem had of its own.
    own: [usize; 3],
}

impl Gathering {
    /// Collective. Sends off the pieces that have another host, and adds those of others to the problem and its islands.
    pub(super) fn start(
        problem: &mut Problem,
        islands: &mut Islands,
        (roots, hosts): (&[u32], &BTreeMap<u32, Host>),
        interface: &Interface,
    ) -> Self {
        let team = interface.team();
        let leaving =
            hosts.iter().filter_map(|(&root, host)| Some((root, host.filter(|it| it.0 != team.rank())?.0)));
        let leaving: BTreeMap<u32, usize> = leaving.collect();
        let (sent, own) = (
            pick(problem, roots, &leaving),
            [problem.nodes.len(), problem.inertias.len(), problem.groups.len()],
        );
        islands.unite(&leaving.keys().copied().collect::<Vec<_>>());
        let small = interface.nodes().zip(interface.keys()).filter(|seam| hosts[&roots[seam.0]].is_some());
        let keys: BTreeMap<u32, Key> = small.map(|(node, key)| (node as u32, key)).collect();
        let pack = |(&host, Sent { nodes, contacts }): (&usize, &Sent)| -> (usize, Parcel) {
            let place = |node: u32| nodes.partition_point(|&it| it < node) as u32;
            let contact = |&[group, index]: &[u32; 2]| {
                wire::of_contact(&problem.groups[group as usize], index as usize, place)
            };
            let nodes =
                nodes.iter().map(|node| (keys.get(node).copied(), wire::of_node(problem, *node as usize)));
            (host, (nodes.collect(), contacts.iter().map(contact).collect()))
        };
        let parcels = team.deliver(sent.iter().map(pack).collect());

        let (mut known, mut guests): (BTreeMap<Key, u32>, _) =
            (keys.iter().map(|it| (*it.1, *it.0)).collect(), Vec::new());
        for (sender, (nodes, contacts)) in parcels {
            let add = |(key, node): (Option<Key>, WireNode)| match key {
                Some(key) => *known.entry(key).or_insert_with(|| wire::add_node(problem, node)),
                None => wire::add_node(problem, node),
            };
            let places: Vec<u32> = nodes.into_iter().map(add).collect();
            problem.groups.push(wire::group(contacts, |place| places[place as usize]));
            guests.push((sender, places));
        }
        islands.join_further(problem, own[2]);
        Self { sent, guests, own }
    }

    /// A node of the pieces that were sent off. They have been made one island.
    pub(super) fn sent_root(&self) -> Option<u32> {
        self.sent.values().next().map(|sent| sent.nodes[0])
    }

    /// Collective. Returns the guests' answers and takes them out of the problem, and stores the answers of the hosts.
    pub(super) fn end(self, problem: &mut Problem, team: &Team) {
        let [nodes, inertias, groups] = self.own;
        let answer =
            |((sender, places), group): (&(usize, Vec<u32>), &crate::ContactGroup)| -> (usize, Answer) {
                let motions = places
                    .iter()
                    .map(|&it| &problem.nodes[it as usize])
                    .map(|it| [it.velocity, it.angular_velocity]);
                let impulses = group
                    .contacts
                    .iter()
                    .enumerate()
                    .map(|(index, it)| [it.impulse, group.angular_impulse(index).as_vec3()]);
                (*sender, (motions.collect(), impulses.collect()))
            };
        let answers: Vec<_> = self.guests.iter().zip(&problem.groups[groups..]).map(answer).collect();
        let answers = team.trade(&answers, &self.sent.keys().copied().collect::<Vec<_>>());
        problem.nodes.truncate(nodes);
        problem.choices.truncate(nodes);
        problem.inertias.truncate(inertias);
        problem.groups.truncate(groups);
        for (sent, (motions, impulses)) in self.sent.values().zip(answers) {
            for (&node, motion) in sent.nodes.iter().zip(motions) {
                let node = &mut problem.nodes[node as usize];
                [node.velocity, node.angular_velocity] = motion;
            }
            for (&[group, index], [impulse, angular]) in sent.contacts.iter().zip(impulses) {
                let group = &mut problem.groups[group as usize];
                group.contacts[index as usize].impulse = impulse;
                group
                    .resistances
                    .get_mut(index as usize)
                    .into_iter()
                    .for_each(|it| it.angular_impulse = angular);
            }
        }
    }
}

/// The nodes and contacts of the pieces that are `leaving`, by host.
fn pick(problem: &Problem, roots: &[u32], leaving: &BTreeMap<u32, usize>) -> BTreeMap<usize, Sent> {
    let mut sent: BTreeMap<usize, Sent> = BTreeMap::new();
    if leaving.is_empty() {
        return sent;
    }
    let mut leaves = vec![false; roots.len()];
    leaving.keys().for_each(|&root| leaves[root as usize] = true);
    for (node, root) in (0..).zip(roots) {
        leaves[node as usize] = leaves[*root as usize];
        if leaves[node as usize] {
            sent.entry(leaving[root]).or_default().nodes.push(node);
        }
    }
    let contacts = problem.groups.par_iter().enumerate().flat_map_iter(|(number, group)| {
        let own = (0..).zip(&group.contacts).filter(|(_, contact)| leaves[contact.second()]);
        own.map(move |(index, contact)| (leaving[&roots[contact.second()]], [number as u32, index]))
    });
    for (host, contact) in contacts.collect::<Vec<_>>() {
        sent.entry(host).or_default().contacts.push(contact);
    }
    sent
}
