//! Split masses, for nodes with very many contacts.
//!
//! Contacts that share a node must be solved one after another, so a boulder in sand would leave
//! lanes and threads idle. Such a split node is replaced by copies, each with an equal part of its mass
//! and a few of its contacts. Averaging the copies after each sweep conserves momentum, and at
//! convergence gives the unsplit answer. In single precision a heavy body's body rounds small pushes
//! away, so there the split node's own velocity is summed from its impulses at the end.

use crate::Problem;
use crate::across::Interface;
use crate::tuning::sweeps::{SAMPLE_STRIDE, SPLIT_SAMPLES};

/// Lists the problem's split nodes, in rising order. The ranks have agreed on which of the interface nodes are.
/// `counts` is spare memory.
pub(crate) fn find(
    problem: &Problem,
    interface: Option<&Interface>,
    split_nodes: &mut Vec<u32>,
    counts: &mut Vec<u8>,
) {
    counts.clear();
    counts.resize(problem.nodes.len(), 0);
    split_nodes.clear();
    for (node, is_split_node) in
        interface.iter().flat_map(|interface| interface.nodes().zip(interface.are_split_nodes()))
    {
        counts[node] = u8::MAX;
        split_nodes.extend(is_split_node.then_some(node as u32));
    }
    for contact in problem.groups.iter().flat_map(|group| group.contacts.iter().step_by(SAMPLE_STRIDE)) {
        for node in [contact.first, contact.second] {
            if let Some(count) = counts.get_mut(node as usize) {
                *count = count.saturating_add(1);
                if *count == SPLIT_SAMPLES {
                    split_nodes.push(node);
                }
            }
        }
    }
    split_nodes.sort_unstable();
}
