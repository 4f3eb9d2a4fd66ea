//! The units that a data file may be in.

use super::ReadError;
use super::rows::Row;

/// Each with the number of them in a metre.
pub(crate) const LENGTH_UNITS: [(&str, f64); 6] =
    [("m", 1.0), ("cm", 100.0), ("mm", 1000.0), ("um", 1e6), ("in", 1.0 / 0.0254), ("ft", 1.0 / 0.3048)];
/// How they are written out, by the start of the word.
const SPELT_OUT: [(&str, &str); 8] = [
    ("meter", "m"),
    ("metre", "m"),
    ("centimet", "cm"),
    ("millimet", "mm"),
    ("micromet", "um"),
    ("micron", "um"),
    ("inch", "in"),
    ("feet", "ft"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dimension {
    None,
    Length,
    Speed,
    Spin,
    Mass,
}

impl Dimension {
    /// The number of a unit in the SI one. It is spelt as by [`words`], and joined.
    pub(super) fn per_si_unit(self, unit: &str) -> Option<f64> {
        let over_seconds = || ["pers", "ps", "s1", "sec", "s"].iter().find_map(|it| unit.strip_suffix(it));
        match self {
            Self::None => Some(1.0),
            Self::Length => per_metre(unit),
            Self::Speed => over_seconds().and_then(per_metre),
            Self::Spin if unit == "rpm" => Some(60.0 / std::f64::consts::TAU),
            Self::Spin => over_seconds().and_then(|angle| match angle {
                "rad" | "1" => Some(1.0),
                "deg" => Some(1f64.to_degrees()),
                _ => None,
            }),
            Self::Mass => (unit == "kg").then_some(1.0),
        }
    }

    pub(super) fn has_length(self) -> bool {
        matches!(self, Self::Length | Self::Speed)
    }
}

fn per_metre(unit: &str) -> Option<f64> {
    let symbol = SPELT_OUT.iter().find(|it| unit.starts_with(it.0)).map_or(unit, |it| it.1);
    LENGTH_UNITS.iter().find(|known| known.0 == symbol).map(|known| known.1)
}

/// The runs of letters and digits in a text, in lower case and with `u` for the micro sign.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && c != char::REPLACEMENT_CHARACTER);
    runs.filter(|run| !run.is_empty()).map(|run| run.to_lowercase().replace(['\u{b5}', '\u{3bc}'], "u"))
}

/// The refusal for a table that is about to be read in metres, if this title or comment names another unit. One that
/// follows a number, as in `5 mm beads`, or a part of a date, says nothing of the table.
pub(super) fn doubt(title: &Row<'_>) -> Option<ReadError> {
    let words: Vec<String> = title.cells.iter().flat_map(|cell| words(cell)).collect();
    let is_apart = |before: &str| {
        !before.ends_with(|c: char| c.is_ascii_digit()) && !["dd", "hh", "yy", "yyyy"].contains(&before)
    };
    let is_unit = |&(place, word): &(usize, &String)| {
        // A micro sign in another encoding than UTF-8 is lost.
        (word == "\u{fffd}m" || word != "in" && per_metre(word).is_some_and(|it| it != 1.0))
            && (place == 0 || is_apart(&words[place - 1]))
    };
    let (_, unit) = words.iter().enumerate().find(is_unit)?;
    Some(
        title.error(format!(
            "speaks of `{unit}`, but the numbers would be read as metres; give a `length_unit`"
        )),
    )
}

/// The number of a file's units in a metre, if it names one of LAMMPS's styles of units, or none. `given` is by the scene.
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

/// The kg/m³ in such a file's unit of density, if that is known. Centimetres go with grams.
pub(super) fn per_lammps_density(style: Option<&str>, per_metre: f64) -> Option<f64> {
    [(1.0, 1.0), (100.0, 1000.0)]
        .into_iter()
        .find(|it| it.0 == per_metre && style != Some("lj"))
        .map(|it| it.1)
}
