//! The units of length that a file of grains may be in.

/// Each with the number of them in a metre.
pub(crate) const LENGTH_UNITS: [(&str, f64); 5] =
    [("m", 1.0), ("cm", 100.0), ("mm", 1000.0), ("um", 1e6), ("in", 1.0 / 0.0254)];

/// The number of a unit in a metre, as a header may spell it.
pub(super) fn per_metre(unit: &str) -> Option<f64> {
    let unit = unit.to_lowercase().replace(['\u{b5}', '\u{3bc}'], "u");
    LENGTH_UNITS.iter().find(|known| known.0 == unit).map(|known| known.1)
}

/// The same for a file that names one of LAMMPS's styles of units, or none. `given` is by the scene.
pub(super) fn of_lammps(style: Option<&str>, given: Option<f64>) -> Result<f64, String> {
    match (style, given) {
        (None | Some("lj"), Some(given)) => Ok(given),
        (None, None) | (Some("si"), None | Some(1.0)) => Ok(1.0),
        (Some("cgs"), None | Some(100.0)) => Ok(100.0),
        (Some(style @ ("si" | "cgs")), Some(_)) => Err(format!("is in {style} units, unlike `length_unit`")),
        (Some("lj"), None) => Err("is in lj units, which have no size; give a `length_unit`".into()),
        (Some(style), _) => Err(format!("is in {style} units, but only si, cgs and lj can be read")),
    }
}
