//! What can go wrong on a device.

/// Why the GPU could not do what was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// The machine has no adapter that wgpu can use.
    #[error("no GPU adapter was found; install the card's Vulkan, Metal or DirectX 12 driver")]
    NoAdapter,
    /// No adapter has the number or the name that was asked for.
    #[error("no GPU adapter matches \"{wanted}\"; there are: {found}")]
    #[non_exhaustive]
    NoSuchAdapter {
        /// What was asked for.
        wanted: String,
        /// The adapters, each with its number.
        found: String,
    },
    /// The adapter lacks something that the shaders need.
    #[error("the GPU cannot be used: {0}")]
    Unfit(String),
    /// The device's memory, or one buffer of it, is too small.
    #[error("the GPU has too little memory: {0}")]
    OutOfMemory(String),
    /// The device was reset or removed, or its driver failed.
    #[error("the GPU was lost: {0}")]
    Lost(String),
    /// The input makes no sense, or lies past a limit.
    #[error("{0}")]
    Input(String),
    /// A body has left the range of the device's numbers.
    #[error(
        "body {id} has left the GPU's range: it must stay within 1e10 of the smallest radii from the others, and move \
         less than 1e8 of them in a step"
    )]
    #[non_exhaustive]
    OutOfRange {
        /// The body's id.
        id: u64,
    },
    /// A fault in conestep or in the driver.
    #[error("the GPU refused a command: {0}")]
    Internal(String),
}
