//! Simulates rigid bodies in frictional contact by the million.
//!
//! This crate gathers the layers of conestep under one name, and builds the `conestep` command. Each layer is
//! also a crate of its own, and uses only those above it in this table.
//!
//! | module | job |
//! |---|---|
//! | [`math`] | friction cones, poses, SIMD lanes |
//! | [`cluster`] | ranks, their messages, and the cutting of space among them |
//! | [`collision`] | shapes and poses in, contacts out |
//! | [`solver`] | bodies and constraints in, impulses and velocities out |
//! | [`gpu`] | adapters and devices; collision detection and the time step on them |
//! | [`beds`] | sizes, regions and places for grains |
//! | [`multibody`] | the world, and its time step |
//! | [`scene`] | scene files, built-in scenes, result files and checkpoints |
//! | [`render`] | pictures, films and the report |
//!
//! ```
//! use conestep::scene::SceneSource;
//!
//! let mut world = SceneSource::built_in("packing")?.load()?.into_world();
//! let report = world.step()?;
//! assert!(report.converged());
//! assert_eq!(world.body_count(), 220);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod command;

pub use conestep_beds as beds;
pub use conestep_cluster as cluster;
pub use conestep_collision as collision;
pub use conestep_gpu as gpu;
pub use conestep_math as math;
pub use conestep_multibody as multibody;
pub use conestep_render as render;
pub use conestep_scene as scene;
pub use conestep_solver as solver;
