//! The two readers of mean forces.

/// Impulses are summed once for each of these, so that neither's reads change a bit of the other's means.
#[derive(Clone, Copy, Debug)]
pub enum Account {
    /// The rows of a run's track files.
    Results,
    /// Whoever steps or steers the world.
    Caller,
}
