//! Scene files in, result files out.
//!
//! A [`SceneSource`] is the text of a scene with any overrides. Loading it checks every key, reads the meshes
//! and grain tables that it names, and gives a [`Scene`], which holds a world that is ready to step.
//! [`Scene::run`] steps it to the end and writes the results; [`Scene::into_world`] hands it over instead.
//!
//! A [`Urdf`] is a robot's description, which becomes an assembly for a world.
//!
//! An [`FclibFile`] holds one contact problem, in the format that solver researchers exchange.
//!
//! This crate knows files but not terminals: it prints nothing, and reports to an [`Observer`].
//!
//! ```
//! use conestep_scene::SceneSource;
//!
//! let scene = SceneSource::built_in("packing")?
//!     .with_override("grains.spheres.count=20")
//!     .with_override("simulation.duration=0.1")
//!     .load()?;
//! let steps = scene.steps();
//! let mut world = scene.into_world();
//! for _ in 0..steps {
//!     world.step()?;
//! }
//! assert_eq!((world.body_count(), world.steps()), (20, 10));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
mod bounds;
mod built_in;
mod checkpoints;
mod document;
mod error;
mod facts;
mod fclib;
mod format;
mod hints;
mod memory;
mod mistakes;
mod pattern;
mod readers;
mod results;
mod run;
mod scene;
mod schedule;
mod source;
mod summary;
mod urdf;

pub use built_in::BuiltInScene;
pub use error::SceneError;
pub use facts::{AssemblyFacts, Facts, GroupFacts, PairFacts, SurfaceFacts};
pub use fclib::{FclibError, FclibFile};
pub use run::{LastControl, Observer, Progress, RunError, RunOptions};
pub use scene::Scene;
pub use source::SceneSource;
pub use summary::{Status, Summary};
pub use urdf::{Robot, Urdf, UrdfFacts, UrdfOptions};
