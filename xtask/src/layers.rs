//! The rule on layers: each crate may depend only on the workspace crates listed for it here.

use serde_json::Value;

const LAYERS: [(&str, &[&str]); 15] = [
    ("conestep-math", &[]),
    ("conestep-cluster", &["conestep-math"]),
    ("conestep-collision", &["conestep-math"]),
    ("conestep-solver", &["conestep-math", "conestep-cluster"]),
    ("conestep-shaders", &[]),
    ("conestep-gpu", &["conestep-math", "conestep-collision", "conestep-solver", "conestep-shaders"]),
    ("conestep-beds", &["conestep-math", "conestep-cluster", "conestep-collision"]),
    (
        "conestep-dynamics",
        &["conestep-math", "conestep-cluster", "conestep-collision", "conestep-solver", "conestep-gpu"],
    ),
    (
        "conestep-multibody",
        &[
            "conestep-math",
            "conestep-cluster",
            "conestep-collision",
            "conestep-solver",
            "conestep-gpu",
            "conestep-beds",
            "conestep-dynamics",
        ],
    ),
    ("conestep-scene", &["conestep-math", "conestep-solver", "conestep-multibody"]),
    ("conestep-render", &["conestep-math", "conestep-multibody", "conestep-scene"]),
    ("conestep", LIBRARIES),
    ("conestep-python", &["conestep"]),
    ("conestep-benches", LIBRARIES),
    ("xtask", &[]),
];

const LIBRARIES: &[&str] = &[
    "conestep-math",
    "conestep-cluster",
    "conestep-collision",
    "conestep-solver",
    "conestep-gpu",
    "conestep-beds",
    "conestep-dynamics",
    "conestep-multibody",
    "conestep-scene",
    "conestep-render",
];

/// Checks the output of `cargo metadata --no-deps`. Dependencies of tests and build scripts count too.
pub(crate) fn check(metadata: &Value) -> Result<(), String> {
    let packages = metadata["packages"].as_array().ok_or("cargo lists no packages")?;
    for package in packages {
        let name = &package["name"];
        let (_, allowed) = LAYERS
            .iter()
            .find(|layer| name == layer.0)
            .ok_or(format!("{name} has no place in xtask/src/layers.rs"))?;
        for dependency in
            package["dependencies"].as_array().into_iter().flatten().map(|dependency| &dependency["name"])
        {
            let is_ours = packages.iter().any(|package| package["name"] == *dependency);
            if is_ours && !allowed.iter().any(|allowed| dependency == allowed) {
                return Err(format!("{name} must not depend on {dependency}: see docs/architecture.md"));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn sideways_upward_and_unplaced_crates_are_refused() {
        let solver_needs = |dependency: &str| {
            let solver =
                json!({"name": "conestep-solver", "dependencies": [{"name": "rayon"}, {"name": dependency}]});
            check(&json!({"packages": [solver, {"name": dependency}]}))
        };
        assert_eq!(solver_needs("conestep-math"), Ok(()));
        assert!(solver_needs("conestep-collision").is_err() && solver_needs("conestep-scene").is_err());
        assert!(check(&json!({"packages": [{"name": "conestep-new"}]})).is_err());
    }
}
