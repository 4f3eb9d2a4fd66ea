//! Solves hard frictional contact: a graph of bodies (nodes), contacts and [joints](Joint) goes in; impulses,
//! velocities and a report come out. This layer knows nothing of shapes or of time.
//!
//! Each contact asks that its relative velocity, with its bias added along the normal, does not
//! close; that its impulse lies in the friction cone; and that the two are complementary. In the
//! symbols of Anitescu and Tasora, `impulse` is γ, `velocity` of a contact is u, `bias` is Φ/h and
//! `friction` is μ. A problem may also come as matrices, with no bodies: see [`MatrixProblem`].
//!
//! ```
//! use conestep_math::DVec3;
//! use conestep_solver::{Contact, Node, Problem, Solver, SolverSettings};
//!
//! // A ball of 2 kg meets the floor at 1 m/s.
//! let mut problem = Problem::new();
//! let ball = problem.add_node(Node::sphere(2.0, 0.1).with_velocity(-DVec3::Z));
//! problem.add_contact(Contact::against_wall(ball, DVec3::Z).with_friction(0.4));
//!
//! let report = Solver::new(SolverSettings::default())?.solve(&mut problem)?;
//! assert!(report.converged());
//! assert!(problem.nodes()[0].velocity().length() < 1e-9);
//! # Ok::<(), conestep_solver::SolverError>(())
//! ```

mod accurate;
mod across;
mod apgd;
mod auto;
mod block;
mod contact;
mod effort;
mod error;
mod factor;
mod group;
mod islands;
mod joint;
mod locks;
mod matrix;
mod mechanism;
mod momentum;
mod node;
mod problem;
mod record;
mod reference;
mod report;
mod room;
mod rows;
mod scalar;
mod settings;
mod solver;
mod stopping;
mod sweeps;
#[doc(hidden)]
pub mod tuning;

pub use auto::MethodChoice;
pub use conestep_cluster::{Halo, Team};
pub use contact::{Contact, ContactDetails};
pub use effort::{Interrupt, Stint};
pub use error::SolverError;
pub use group::ContactGroup;
pub use joint::{Joint, JointRow};
pub use locks::PerThread;
pub use matrix::{Constraints, MatrixForm, MatrixProblem, SparseMatrix};
pub use mechanism::JointResponse;
pub use node::{Inertia, Node, RigidBody};
pub use problem::Problem;
pub use record::{ConvergenceRecord, RecordedIteration};
pub use report::{SolveReport, Status};
pub use room::make_room;
pub use settings::{FrictionModel, LaneWidth, Method, Precision, SolverSettings};
pub use solver::Solver;
