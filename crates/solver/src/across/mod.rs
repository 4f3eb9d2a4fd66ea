//! One solve of a problem that lies on several ranks.
//!
//! Each contact is on one rank, and may act there on ghosts of other ranks' nodes. A node that has contacts on several
//! ranks is a *interface node*. An island with no interface nodes is solved where it lies, as always. One that has only a small piece on each
//! rank is [gathered](gather) on one of them, and solved as always too. The rest are swept as one *spanning* island,
//! with the mass of each interface node [split](interface).

mod gather;
mod interface;
mod wire;

use std::collections::BTreeMap;

use conestep_cluster::Halo;
use conestep_math::DVec3;

use self::gather::Gathering;
use crate::tuning::sweeps::SMALL_PIECE;
use crate::{Method, Node, Problem, SolveReport, Solver, SolverError};

pub(crate) use interface::{Interface, Key};

/// Where a piece of an island is solved: with that of this rank and this root, or else in the spanning island.
type Host = Option<(usize, u32)>;

impl Solver {
    /// Collective. Solves a problem of which each rank has a part, to the same tolerance as [`Solver::solve`]. The nodes
    /// are the items of the `halo`, and ghosts end with their owners' velocities. Each contact must be on just one rank,
    /// and all joints on rank 0 and on nodes that no other has. Settings and speed scale are the same everywhere.
    ///
    /// Islands with a large piece on some rank and contacts on another are judged together. They are swept, even under
    /// [`Method::Newton`] and [`Method::Apgd`]. Every rank gets the report of the whole.
    ///
    /// # Errors
    /// On all ranks, if [`Solver::solve`] would fail on any. Velocities and impulses may then have changed.
    pub fn solve_across(&mut self, problem: &mut Problem, halo: &Halo) -> Result<SolveReport, SolverError> {
        if halo.team().size() == 1 { self.solve(problem) } else { self.across(problem, halo, false) }
    }

    /// Collective. The same for [`Solver::resume`].
    ///
    /// # Errors
    /// As for [`Solver::solve_across`].
    pub fn resume_across(&mut self, problem: &mut Problem, halo: &Halo) -> Result<SolveReport, SolverError> {
        if halo.team().size() == 1 { self.resume(problem) } else { self.across(problem, halo, true) }
    }

    fn across(
        &mut self,
        problem: &mut Problem,
        halo: &Halo,
        resumes: bool,
    ) -> Result<SolveReport, SolverError> {
        let (team, of_other) =
            (halo.team(), |rank, cause| SolverError::new("rank", format!("number {rank}: {cause}")));
        team.agree(check(problem, halo).and_then(|()| self.islands.join(problem)), of_other)?;
        let interface = Interface::find(problem, halo);
        if resumes {
            let solved: BTreeMap<usize, Node> =
                halo.shared().map(|node| (node, problem.nodes[node])).collect();
            problem.rewind();
            reunite(problem, halo, &solved, |node| interface.share(node).map(|_| 1.0));
        }
        let free: BTreeMap<usize, Node> = halo.shared().map(|node| (node, problem.nodes[node])).collect();
        self.settings.resumed = resumes;
        let report = self.recorded(team, |solver| match solver.settings.method {
            Method::Pgs | Method::Pgj => Ok(with_split_masses(problem, &interface, |problem| {
                solver.islands.number(problem);
                solver.solve_by_reference(problem, Some(&interface))
            })),
            _ => solver.by_islands(problem, &interface),
        });
        self.settings.resumed = false;
        reunite(problem, halo, &free, |node| interface.share(node));
        let report = team.agree(report, of_other)?;
        Ok(wire::report(team.reduce(wire::of_report(report), |a, b| {
            wire::of_report(wire::report(a).merged(wire::report(b)))
        })))
    }

    /// Returns this rank's part of the report.
    fn by_islands(
        &mut self,
        problem: &mut Problem,
        interface: &Interface,
    ) -> Result<SolveReport, SolverError> {
        let roots = self.islands.roots();
        let hosts = hosts(&roots, interface);
        let gathering = Gathering::start(problem, &mut self.islands, (&roots, &hosts), interface);
        let large: Vec<u32> = hosts.iter().filter(|piece| piece.1.is_none()).map(|piece| *piece.0).collect();
        let spanning = interface.of_spanning_island(problem, |node| {
            roots.get(node).is_some_and(|it| large.binary_search(it).is_ok())
        });
        drop(roots);
        self.islands.unite(&large);
        self.islands.number(problem);
        self.islands.set_aside(large.first().copied().into_iter().chain(gathering.sent_root()));
        let swept = spanning.map(|interface| {
            let Self { islands, spanning: sweeps, settings, .. } = self;
            let island = islands.island_of(large[0] as usize) as u32;
            with_split_masses(problem, &interface, |problem| {
                sweeps.solve_spanning(problem, (islands, island), settings, &interface)
            })
        });
        self.sweeps.start(problem);
        let local = self.solve_islands(problem);
        gathering.end(problem, interface.team());
        // The islands have had other ranks' nodes.
        problem.solve = None;
        local.map(|local| local.merged(swept.unwrap_or_default()))
    }
}

fn check(problem: &Problem, halo: &Halo) -> Result<(), SolverError> {
    let (count, items) = (problem.nodes.len(), halo.own() + halo.ghosts());
    if count != items {
        return Err(SolverError::new("node", format!("there are {count}, but the halo has {items}")));
    } else if problem.joints.is_empty() {
        return Ok(());
    }
    let mut is_shared = vec![halo.team().rank() > 0; count];
    halo.shared().for_each(|node| is_shared[node] = true);
    let is_misplaced =
        |joint: &crate::Joint| joint.nodes.iter().any(|&it| is_shared.get(it as usize) == Some(&true));
    problem.joints.iter().position(is_misplaced).map_or(Ok(()), |joint| {
        Err(SolverError::new("joint", format!("number {joint} must be on rank 0, and hold no shared node")))
    })
}

/// Where each piece that has interface nodes is solved, by its root. The least host spreads over each island.
fn hosts(roots: &[u32], interface: &Interface) -> BTreeMap<u32, Host> {
    let mut sizes = vec![0u32; if interface.nodes().len() > 0 { roots.len() } else { 0 }];
    roots.iter().take(sizes.len()).for_each(|&root| sizes[root as usize] += 1);
    let first =
        |root: u32| (root, (sizes[root as usize] <= SMALL_PIECE).then_some((interface.team().rank(), root)));
    let mut hosts: BTreeMap<u32, Host> = interface.nodes().map(|node| first(roots[node])).collect();
    loop {
        let mut has_changed = false;
        for (node, theirs) in interface.swap(|node| hosts[&roots[node]]) {
            let own = hosts.entry(roots[node]).or_default();
            has_changed |= theirs < *own;
            *own = theirs.min(*own);
        }
        if !interface.team().any(has_changed) {
            return hosts;
        }
    }
}

/// Lets a solve see each interface node with just this rank's share of its mass. All ranks get the same report of it, and only
/// the first counts that.
fn with_split_masses(
    problem: &mut Problem,
    interface: &Interface,
    solve: impl FnOnce(&mut Problem) -> SolveReport,
) -> SolveReport {
    let split = |(node, share): (usize, f64)| {
        let mass = &mut problem.nodes[node].mass;
        std::mem::replace(mass, *mass * share)
    };
    let masses: Vec<f64> = interface.nodes().zip(interface.shares()).map(split).collect();
    let report = solve(problem);
    interface.nodes().zip(masses).for_each(|(node, mass)| problem.nodes[node].mass = mass);
    if interface.team().rank() == 0 { report } else { SolveReport::default() }
}

/// Gives each shared node, and all its ghosts, the sum of the changes that the ranks have made to it since `before`.
/// `weight` is the factor on this rank's change, if it has made any.
fn reunite(
    problem: &mut Problem,
    halo: &Halo,
    before: &BTreeMap<usize, Node>,
    weight: impl Fn(usize) -> Option<f64>,
) {
    let motion = |node: &Node| [node.velocity, node.angular_velocity];
    let change = |node: usize| {
        let ([now, before], weight) = ([&problem.nodes[node], &before[&node]].map(motion), weight(node)?);
        Some([0, 1].map(|part| weight * (now[part] - before[part])))
    };
    let mut sums: BTreeMap<usize, [DVec3; 2]> = BTreeMap::new();
    for (_, node, theirs) in halo.to_owners(change) {
        let Some(theirs) = theirs else { continue };
        let sum = sums.entry(node).or_insert_with(|| change(node).unwrap_or_default());
        *sum = [0, 1].map(|part| sum[part] + theirs[part]);
    }
    let set = |node: &mut Node, motion: [DVec3; 2]| [node.velocity, node.angular_velocity] = motion;
    for (node, sum) in sums {
        set(&mut problem.nodes[node], [0, 1].map(|part| motion(&before[&node])[part] + sum[part]));
    }
    for (_, ghost, motion) in halo.to_ghosts(|node| motion(&problem.nodes[node])) {
        set(&mut problem.nodes[ghost], motion);
    }
}

impl Problem {
    /// Collective. The whole of a problem that lies on several ranks, as for [`Solver::solve_across`]. Only rank 0 gets
    /// it, with the nodes in the order of their ranks.
    pub fn gathered(&self, halo: &Halo) -> Option<Self> {
        let (team, own) = (halo.team(), halo.own().min(self.nodes.len()));
        let first = team.count_before(own as u64).0 as u32;
        let mut numbers: Vec<u32> = (first..).take(halo.own() + halo.ghosts()).collect();
        halo.to_ghosts(|node| first + node as u32).into_iter().for_each(|(_, ghost, it)| numbers[ghost] = it);
        let number = |node: u32| numbers.get(node as usize).copied().unwrap_or(node);
        let pack = |group: &crate::ContactGroup| {
            (0..group.contacts.len()).map(|index| wire::of_contact(group, index, number)).collect::<Vec<_>>()
        };
        let nodes: Vec<_> = (0..own).map(|node| wire::of_node(self, node)).collect();
        let parts = team.deliver(vec![(0, (nodes, self.groups.iter().map(pack).collect::<Vec<_>>()))]);
        let mut whole =
            Self { joints: self.joints.clone(), speed_scale: self.speed_scale, ..Self::default() };
        for (_, (nodes, groups)) in parts {
            nodes.into_iter().for_each(|node| _ = wire::add_node(&mut whole, node));
            whole.groups.extend(groups.into_iter().map(|contacts| wire::group(contacts, |node| node)));
        }
        (team.rank() == 0).then_some(whole)
    }
}
