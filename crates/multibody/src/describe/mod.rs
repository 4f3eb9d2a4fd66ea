//! Descriptions of a world's parts. Each checks itself when it is added to the builder.

mod assembly;
mod body;
mod grains;
mod material;
mod meeting;
mod overlaps;

pub use assembly::Assembly;
pub use body::Body;
pub use grains::{Grain, Grains, Sink};
pub(crate) use grains::{Origin, Rate, apportion};
pub use material::{Material, MaterialId, MaterialPair};
pub use meeting::Meeting;
