//! The scenes that come with conestep. Each is an ordinary scene file under `scenes/`.

/// A scene that comes with conestep.
#[derive(Clone, Copy, Debug)]
pub struct BuiltInScene {
    name: &'static str,
    text: &'static str,
}

macro_rules! embed {
    ($($name:literal),*) => {
        &[$(BuiltInScene { name: $name, text: include_str!(concat!("../scenes/", $name, ".toml")) }),*]
    };
}

impl BuiltInScene {
    /// All of them, in the order in which to list them.
    pub fn all() -> &'static [Self] {
        embed!(
            "hourglass",
            "packing",
            "silo",
            "pebble-bed",
            "shaker",
            "tank",
            "mixer",
            "brick-wall",
            "drum",
            "column-collapse",
            "tracked-vehicle",
            "obstacle-course",
            "forklift",
            "anchor",
            "wheel-rig",
            "shear-cell",
            "cone-test",
            "screw-feeder",
            "screen"
        )
    }

    /// The name that [`SceneSource::built_in`](crate::SceneSource::built_in) takes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// One line about what happens in it: the comment that opens its file.
    pub fn description(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches(['#', ' '])
    }

    /// Its scene file.
    pub fn text(&self) -> &'static str {
        self.text
    }
}
