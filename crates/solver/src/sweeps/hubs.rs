//! Split masses, for nodes with very many contacts.
//!
//! Contacts that share a node must be solved one after another, so a boulder in sand would leave
//! lanes and threads idle. Such a hub is replaced by copies, each with an equal part of its mass
//! and a few of its contacts. Averaging the copies after each sweep conserves momentum, and at
//! convergence gives the unsplit answer. In single precision a heavy body's row rounds small pushes
//! away, so there the hub's own velocity is summed from its impulses at the end.

use crate::Problem;
use crate::across::Seams;

/// Each copy of a hub takes at most this many contacts.
pub(super) const CONTACTS_PER_COPY: u32 = 8;
/// Only every so many contacts are counted: a hub stands out in a sample, and a node that is
/// judged wrongly costs time, never accuracy.
const SAMPLE_STRIDE: usize = 16;
/// This many sampled contacts, or about 110 in all, make a hub.
const HUB_SAMPLES: u8 = 7;

/// The problem's hubs, in rising order. The ranks have agreed on which of the seams are.
pub(super) fn find(problem: &Problem, seams: Option<&Seams>) -> Vec<u32> {
    let mut counts = vec![0u8; problem.nodes.len()];
    let mut hubs = Vec::new();
    for (node, is_hub) in seams.iter().flat_map(|seams| seams.nodes().zip(seams.are_hubs())) {
        counts[node] = u8::MAX;
        hubs.extend(is_hub.then_some(node as u32));
    }
    for contact in problem.groups.iter().flat_map(|group| group.contacts.iter().step_by(SAMPLE_STRIDE)) {
        for node in [contact.first, contact.second] {
            if let Some(count) = counts.get_mut(node as usize) {
                *count = count.saturating_add(1);
                if *count == HUB_SAMPLES {
                    hubs.push(node);
                }
            }
        }
    }
    hubs.sort_unstable();
    hubs
}
