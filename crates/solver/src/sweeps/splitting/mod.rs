//! Mass splitting, for nodes with very many contacts (Tonge, Benevolenski and Voroshilov, 2012).

pub(super) mod choice;
pub(super) mod copies;
