//! The free velocities of the large islands that `newton` may yet be tried on. The sweeps overwrite them.

use crate::islands::{Islands, Run};
use crate::{Node, Problem};

const NONE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Candidates {
    /// By island, where its nodes start, or [`NONE`]. Empty if there is no candidate.
    starts: Vec<u32>,
    /// Island by island, and by local index. Each comes with its index.
    nodes: Vec<(u32, Node)>,
}

impl Candidates {
    /// Copies the nodes of these islands.
    pub(super) fn note(&mut self, problem: &Problem, islands: &Islands, chosen: impl Iterator<Item = u32>) {
        let mut count = 0;
        self.starts.clear();
        for island in chosen.map(|island| island as usize) {
            self.starts.resize(islands.sizes.len(), NONE);
            (self.starts[island], count) = (count, count + islands.sizes[island]);
        }
        let Some(&any) = problem.nodes.first().filter(|_| count > 0) else { return };
        self.nodes.resize(count as usize, (0, any));
        for (index, (node, &local)) in problem.nodes.iter().zip(&islands.local_indices).enumerate() {
            let start = self.starts[islands.island_of(index)];
            if start != NONE {
                self.nodes[(start + local) as usize] = (index as u32, *node);
            }
        }
    }

    /// An island's nodes as they were noted, if they were.
    pub(super) fn of(&self, islands: &Islands, island: u32) -> Option<&[(u32, Node)]> {
        let start = *self.starts.get(island as usize).filter(|&&start| start != NONE)? as usize;
        Some(&self.nodes[start..start + islands.sizes[island as usize] as usize])
    }
}

/// The nodes of the island that has these runs, less the effect of its impulses. One that the sweeps have
/// [kept](Islands::is_kept) never had its free velocities in this solve.
pub(super) fn rewound(problem: &mut Problem, islands: &Islands, runs: &[Run]) -> Vec<(u32, Node)> {
    let solved = islands.nodes_of(problem, runs);
    let Problem { nodes, inertias, groups, joints, .. } = problem;
    islands.add_effects(runs, groups, (nodes, inertias), -1.0, |_| true);
    for mechanism in islands.mechanisms.of_island(runs[0].island) {
        mechanism
            .joints
            .iter()
            .for_each(|&it| joints[it as usize].add_effects(nodes, inertias, -1.0, |_| true));
    }
    solved
        .into_iter()
        .map(|(index, node)| (index, std::mem::replace(&mut nodes[index as usize], node)))
        .collect()
}
