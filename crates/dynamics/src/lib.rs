//! The time step of rigid bodies in hard frictional contact, on the CPU's threads, a GPU or several ranks. This layer knows
//! nothing of how a world is described or filled.
//!
//! The types that are documented here go into a step or come out of one, and `conestep-multibody` re-exports them all. Its
//! `World` is the way to run a step. The hidden modules serve that crate and are not part of the stable interface:
//!
//! | module | holds |
//! |---|---|
//! | `model` | What no step changes: groups, contact laws, loads and the fluid. |
//! | `state`, `walls` | The free bodies as they are passed in and out; the fixed and driven ones. |
//! | `joints` | Joints and their rows, for any backend. |
//! | `step` | The step, written once over the trait `Stages`. |
//! | `cpu`, `gpu` | The backends, which own the state and implement those stages. |
//! | `stored` | What backends write into a checkpoint. |

#[doc(hidden)]
pub mod account;
#[doc(hidden)]
pub mod cpu;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod free_body;
#[cfg(feature = "gpu")]
#[doc(hidden)]
pub mod gpu;
#[doc(hidden)]
pub mod joints;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod state;
#[doc(hidden)]
pub mod step;
#[doc(hidden)]
pub mod stored;
#[doc(hidden)]
pub mod walls;

pub use error::{StepError, Trouble, Warning};
pub use joints::{JointReaction, JointState};
pub use model::fluid::Fluid;
pub use model::joints::{Coordinate, Joint, JointId, Motor, Spring};
pub use model::load::Load;
pub use model::merged_link::MergedLink;
pub use model::signal::Signal;
pub use model::stabilisation::Stabilisation;
pub use report::{StageSeconds, StepReport};
pub use state::{BodyId, BodyState, ContactForce, Wrench};
pub use stored::CheckpointError;
