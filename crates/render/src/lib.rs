//! Pictures, films and reports, drawn with no display and no GPU. This layer knows nothing of dynamics.
//!
//! A [`Recording`] is the frames in a run's folder, and gives pictures and a film in some [`Style`].
//! [`Picture::of`] draws a world as it stands. [`write_report`] sums a run up in one page.
//!
//! ```
//! use conestep_multibody::{Body, Material, Shape, WorldBuilder};
//! use conestep_render::{Picture, Style};
//!
//! let mut builder = WorldBuilder::new(0.01);
//! let steel = builder.add_material(Material::new("steel", 7800.0, 0.3))?;
//! builder.add_body(Body::new("ball", steel).with_shape(Shape::sphere(0.1)?))?;
//! let picture = Picture::of(&builder.build()?, &Style::new().with_size(320, 240))?;
//! assert!(picture.to_png().starts_with(b"\x89PNG"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod camera;
mod draw;
mod error;
mod figure;
mod film;
mod frame;
mod html;
mod legend;
mod mesh;
mod paint;
mod picture;
mod plan;
mod povray;
mod recording;
mod report;
mod style;
mod vtp;
mod walls;

pub use error::RenderError;
pub use film::FilmOptions;
pub use picture::Picture;
pub use recording::Recording;
pub use report::write_report;
pub use style::{Colouring, Containers, Style};
