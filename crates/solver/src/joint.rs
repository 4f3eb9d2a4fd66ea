//! Joints: scalar rows that tie a few nodes' velocities together.

use conestep_math::DVec3;
use conestep_math::cache::prefetch_list;

use crate::problem::MAX_NODES;
use crate::rows::small::Vector;
use crate::{Inertia, Node, Problem};

/// One scalar row of a [`Joint`]. Its *velocity* is what its terms take of the nodes' motion, plus its bias,
/// plus its compliance times its impulse. The solver makes that zero, unless the impulse would have to leave
/// its bounds.
///
/// So a row is a hinge's equality, a stop, a motor, dry friction or a spring. It may measure a length or an
/// angle, and its units follow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct JointRow {
    pub(crate) bias: f64,
    pub(crate) compliance: f64,
    pub(crate) bounds: [f64; 2],
    pub(crate) impulse: f64,
}

impl Default for JointRow {
    fn default() -> Self {
        Self { bias: 0.0, compliance: 0.0, bounds: [f64::NEG_INFINITY, f64::INFINITY], impulse: 0.0 }
    }
}

impl JointRow {
    /// A rigid row with no bias and no bounds.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what is added to the velocity: the row's error over the time step, less any speed that is imposed.
    #[inline]
    pub fn with_bias(self, bias: f64) -> Self {
        Self { bias, ..self }
    }

    /// Sets the velocity by which the row yields to a unit impulse.
    #[inline]
    pub fn with_compliance(self, compliance: f64) -> Self {
        Self { compliance, ..self }
    }

    /// Sets the least and the greatest impulse. Either may be infinite.
    #[inline]
    pub fn with_bounds(self, least: f64, greatest: f64) -> Self {
        Self { bounds: [least, greatest], ..self }
    }

    /// Sets the guess that a solve starts from.
    #[inline]
    pub fn with_impulse(self, impulse: f64) -> Self {
        Self { impulse, ..self }
    }

    /// The bias.
    #[inline]
    pub fn bias(&self) -> f64 {
        self.bias
    }

    /// The compliance.
    #[inline]
    pub fn compliance(&self) -> f64 {
        self.compliance
    }

    /// The least and the greatest impulse.
    #[inline]
    pub fn bounds(&self) -> [f64; 2] {
        self.bounds
    }

    /// The impulse. Each node gets it times its term.
    #[inline]
    pub fn impulse(&self) -> f64 {
        self.impulse
    }

    /// Whether the impulse is at one of its bounds.
    #[inline]
    pub fn is_saturated(&self) -> bool {
        self.impulse <= self.bounds[0] || self.impulse >= self.bounds[1]
    }

    #[inline]
    pub(crate) fn is_bounded(&self) -> bool {
        self.bounds != Self::default().bounds
    }

    #[inline]
    pub(crate) fn clamped(&self, impulse: f64) -> f64 {
        impulse.max(self.bounds[0]).min(self.bounds[1])
    }
}

/// Rows that act on the same nodes. A joint to the ground has one node, most have two, and a gear has more.
///
/// Nodes that joints hold together form a *mechanism*. All its rows are solved at once, exactly, so neither
/// its length nor the ratio of its masses opens it. Rows may be redundant.
///
/// ```
/// use conestep_math::DVec3;
/// use conestep_solver::{Joint, JointRow, Node, Problem, Solver, SolverSettings};
///
/// // A resistance that has 3 N·s to give slows a ball of 2 kg from 4 m/s.
/// let mut problem = Problem::new();
/// let ball = problem.add_node(Node::sphere(2.0, 0.1).with_velocity(4.0 * DVec3::X));
/// let mut resistance = Joint::new(&[ball]);
/// resistance.push(JointRow::new().with_bounds(-3.0, 3.0), &[[DVec3::X, DVec3::ZERO]]);
/// problem.joints_mut().push(resistance);
///
/// Solver::new(SolverSettings::default())?.solve(&mut problem)?;
/// assert_eq!(problem.nodes()[ball].velocity().x, 2.5);
/// # Ok::<(), conestep_solver::SolverError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Joint {
    pub(crate) nodes: Vec<u32>,
    pub(crate) rows: Vec<JointRow>,
    /// Row by row, one for each node.
    terms: Vec<[DVec3; 2]>,
    has_uneven_rows: bool,
}

impl Joint {
    /// A joint of these nodes, with no rows yet. Without rows it does nothing.
    pub fn new(nodes: &[usize]) -> Self {
        let mut joint = Self::default();
        joint.reset(nodes);
        joint
    }

    /// Makes it a new joint, and keeps the memory.
    #[inline]
    pub fn reset(&mut self, nodes: &[usize]) {
        self.nodes.clear();
        self.nodes.extend(nodes.iter().map(|&node| node.min(MAX_NODES) as u32));
        self.rows.clear();
        self.terms.clear();
        self.has_uneven_rows = false;
    }

    /// Adds a row. It has a term for each node: the vectors by which it multiplies that node's velocity and
    /// its angular velocity, in the world frame.
    #[inline]
    pub fn push(&mut self, row: JointRow, terms: &[[DVec3; 2]]) {
        self.has_uneven_rows |= terms.len() != self.nodes.len();
        self.rows.push(row);
        self.terms.extend(terms);
    }

    /// The rows, in the order they were added.
    #[inline]
    pub fn rows(&self) -> &[JointRow] {
        &self.rows
    }

    /// The rows, to change.
    #[inline]
    pub fn rows_mut(&mut self) -> &mut [JointRow] {
        &mut self.rows
    }

    /// Each node of the row with this index, and its term. Nothing if there is no such row.
    #[inline]
    pub fn terms(&self, row: usize) -> impl Iterator<Item = (usize, [DVec3; 2])> + Clone {
        let terms = self.terms.get(row.saturating_mul(self.nodes.len())..).unwrap_or_default();
        self.nodes.iter().zip(terms).map(|(&node, &term)| (node as usize, term))
    }

    /// The same terms, for each node's velocity and its rim velocity.
    #[inline]
    pub(crate) fn rim_terms(&self, problem: &Problem, row: usize) -> impl Iterator<Item = (usize, Vector)> {
        self.terms(row).map(|(index, [linear, angular])| {
            let rim = match problem.node(index) {
                (node, None) => angular / f64::from(node.radius),
                (node, inertia) => node.turn_per_rim(inertia).as_dmat3().mul_transpose_vec3(angular),
            };
            (index, [linear.x, linear.y, linear.z, rim.x, rim.y, rim.z])
        })
    }

    pub(crate) fn prefetch(&self) {
        prefetch_list(&self.nodes);
        prefetch_list(&self.rows);
        prefetch_list(&self.terms);
    }

    /// What is wrong with the joint, if anything.
    pub(crate) fn fault(&self, nodes: usize) -> Option<&'static str> {
        let is_repeated = |(place, node)| self.nodes[..place].contains(node);
        if self.nodes.iter().any(|&node| node as usize >= nodes) {
            Some("names a node that does not exist")
        } else if self.nodes.iter().enumerate().any(is_repeated) {
            Some("names a node twice")
        } else if self.has_uneven_rows || (self.nodes.is_empty() && !self.rows.is_empty()) {
            Some("needs one node or more, and in each row one term for each")
        } else if !self.terms.iter().fold(DVec3::ZERO, |sum, term| sum + term[0] + term[1]).is_finite() {
            Some("has a term that is not finite")
        } else {
            self.fault_in_rows()
        }
    }

    pub(crate) fn fault_in_rows(&self) -> Option<&'static str> {
        self.rows.iter().find_map(|&JointRow { bias, compliance, bounds: [least, greatest], impulse }| {
            if !(bias + impulse).is_finite() {
                Some("has a bias or an impulse that is not finite")
            } else if !(0.0..f64::INFINITY).contains(&compliance) {
                Some("has a compliance that is negative or not finite")
            } else if !(least <= greatest && least < f64::INFINITY && greatest > f64::NEG_INFINITY) {
                Some("has bounds between which there is no impulse")
            } else {
                None
            }
        })
    }

    /// Adds `factor` times the impulses' effect to the velocities of the chosen nodes.
    pub(crate) fn add_effects(
        &self,
        nodes: &mut [Node],
        inertias: &[Inertia],
        factor: f64,
        chosen: impl Fn(u32) -> bool,
    ) {
        for (place, &index) in self.nodes.iter().enumerate().filter(|&(_, &index)| chosen(index)) {
            let terms = self.terms.iter().skip(place).step_by(self.nodes.len()).zip(&self.rows);
            let [impulse, angular] = terms.fold([DVec3::ZERO; 2], |sum, (term, row)| {
                [sum[0] + term[0] * row.impulse, sum[1] + term[1] * row.impulse]
            });
            let (node, inertia) = (&mut nodes[index as usize], Inertia::of(inertias, index as usize));
            let twist = match inertia {
                None => angular / f64::from(node.radius),
                Some(_) => node.turn_per_rim(inertia).as_dmat3().mul_transpose_vec3(angular),
            };
            let [linear, rim] = node.inverse_masses(inertia);
            node.velocity += impulse * (factor * linear);
            node.add_rim_velocity(twist * (factor * rim), inertia);
        }
    }
}
