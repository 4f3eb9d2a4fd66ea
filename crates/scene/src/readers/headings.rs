//! The headings of a table's columns: which quantity each names, and in what unit.

use super::numbers::Numbers;
use super::rows::Row;
use super::units::{Dimension, words};
use crate::document::excerpt;

const BRACKETS: [char; 3] = ['(', '[', '\u{ff08}'];

/// The `N` columns of a vector, which come all together or not at all, or one column.
pub(super) struct Quantity<const N: usize> {
    /// What messages call them.
    pub(super) names: [&'static str; N],
    /// What else they go by, best first, in lower case without punctuation. A `*` stands for the axis, and a `#` for its
    /// number from 0, as ParaView writes it. Names that are listed with spaces count only if all are there.
    pub(super) spellings: &'static [&'static str],
    pub(super) dimension: Dimension,
}

pub(super) const POSITION: Quantity<3> = Quantity {
    names: ["x", "y", "z"],
    spellings: &[
        "position*",
        "pos*",
        "*position",
        "*pos",
        "points#",
        "position#",
        "centre*",
        "center*",
        "*coordinate",
        "*coord",
        "coordinates#",
        "easting northing elevation",
        "easting northing elev",
        "easting northing height",
        "easting northing z",
        "x y elevation",
        "x y elev",
        "x y height",
    ],
    dimension: Dimension::Length,
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Column {
    pub(super) index: usize,
    pub(super) name: &'static str,
    /// The number of its units in the SI one.
    pub(super) per_unit: f64,
}

/// A header's cell, such as `V_x [m/s]` or `d_mm`.
#[derive(Clone, Debug)]
struct Heading {
    text: String,
    /// Those before any bracket.
    words: Vec<String>,
    /// What stands in brackets, with its words joined.
    bracketed: Option<String>,
}

impl Heading {
    fn new(text: &str) -> Self {
        let (name, unit) = text.split_once(BRACKETS).unwrap_or((text, ""));
        let bracketed = Some(words(unit).collect::<String>()).filter(|unit| !unit.is_empty());
        Self { text: excerpt(text), words: words(name).collect(), bracketed }
    }

    /// If it has this name, any unit that it gives. Words after the name must be a unit, or it is another name.
    fn unit_after(&self, name: &str, dimension: Dimension) -> Option<Option<String>> {
        let (mut rest, mut words) = (name, &self.words[..]);
        while !rest.is_empty() {
            (rest, words) = (rest.strip_prefix(words.first()?.as_str())?, &words[1..]);
        }
        let unit = match words {
            [] => return Some(self.bracketed.clone()),
            [first, unit @ ..] if first == "in" && !unit.is_empty() => unit.concat(),
            unit => unit.concat(),
        };
        (dimension != Dimension::None && dimension.per_si_unit(&unit).is_some()).then_some(Some(unit))
    }
}

/// A header, which notes the columns that are taken from it.
#[derive(Clone, Debug)]
pub(super) struct Headings {
    all: Vec<Heading>,
    is_taken: Vec<bool>,
    /// The number of the file's units of length in a metre, if the scene says.
    per_metre: Option<f64>,
    /// The first length that was taken with no unit, and the first with another than the scene's, or else the metre.
    bare: Option<usize>,
    foreign: Option<usize>,
}

impl Headings {
    pub(super) fn new(names: impl IntoIterator<Item = impl AsRef<str>>, per_metre: Option<f64>) -> Self {
        let all: Vec<Heading> = names.into_iter().map(|name| Heading::new(name.as_ref())).collect();
        Self { is_taken: vec![false; all.len()], all, per_metre, bare: None, foreign: None }
    }

    /// `None` unless the row names the three coordinates. A comment need not part its names as the rows do their cells.
    pub(super) fn of_row(row: &Row<'_>, separator: u8, per_metre: Option<f64>) -> Option<Self> {
        let cells = row.cells.strip_prefix(&["#"]).filter(|_| separator == b' ').unwrap_or(&row.cells);
        let has_quoted_spaces = cells.iter().any(|cell| cell.contains(' '));
        let by_cells = (separator != b' ' || has_quoted_spaces).then(|| Self::new(cells, per_metre));
        let by_words = || {
            let text = row.cells.join(" ");
            // Yade names its columns as in `#format x_y_z_r`. With `attrs`, the next line names them all.
            let of_yade = text.strip_prefix("#format ").filter(|it| !it.contains("attrs"));
            let text = of_yade.map_or(text.clone(), |names| names.replace('_', " "));
            let mut names: Vec<String> = Vec::new();
            for word in text
                .trim_start_matches(['#', '%'])
                .split([' ', '\t', ',', ';', '|'])
                .filter(|it| !it.is_empty())
            {
                match names.last_mut().filter(|_| word.starts_with(BRACKETS)) {
                    Some(name) => name.push_str(word),
                    None => names.push(word.to_owned()),
                }
            }
            Self::new(names, per_metre)
        };
        let has_position = |headings: &Self| headings.spelling(&POSITION).is_some();
        by_cells.filter(has_position).or_else(|| Some(by_words()).filter(has_position))
    }

    /// The same with the units of this row, if it has a length's under the first coordinate.
    pub(super) fn with_units(&self, row: &Row<'_>) -> Option<Self> {
        let (first, _) = self.matches(&self.spelling(&POSITION)?[0], Dimension::Length).next()?;
        let unit = |index| Some(words(row.cell(index)).collect::<String>()).filter(|unit| !unit.is_empty());
        Dimension::Length.per_si_unit(&unit(first)?)?;
        let mut headings = self.clone();
        for (index, heading) in headings.all.iter_mut().enumerate() {
            heading.bracketed = unit(index).or(heading.bracketed.take());
        }
        Some(headings)
    }

    /// Keeps the headings with such a text from being taken for any quantity.
    pub(super) fn pass_over(&mut self, is_unknown: impl Fn(&str) -> bool) {
        self.all.iter_mut().filter(|it| is_unknown(&it.text)).for_each(|it| it.words.insert(0, "?".into()));
    }

    pub(super) fn begins_with(&self, names: &[&str]) -> bool {
        self.all.iter().map(|it| &it.text).take(names.len()).eq(names)
    }

    /// The least and the greatest number of cells in a row: up to the last heading, and with the empty cells after it.
    pub(super) fn widths(&self) -> [usize; 2] {
        [self.all.iter().rposition(|it| !it.text.is_empty()).map_or(0, |last| last + 1), self.all.len()]
    }

    fn matches(&self, name: &str, dimension: Dimension) -> impl Iterator<Item = (usize, Option<String>)> {
        self.all
            .iter()
            .enumerate()
            .filter_map(move |(index, it)| Some((index, it.unit_after(name, dimension)?)))
    }

    /// The best names under which all the columns are there.
    fn spelling<const N: usize>(&self, quantity: &Quantity<N>) -> Option<[String; N]> {
        let is_there = |name: &String| self.matches(name, quantity.dimension).next().is_some();
        quantity.all_spellings().map(|it| it.0).find(|names| names.iter().all(is_there))
    }

    pub(super) fn take<const N: usize>(
        &mut self,
        quantity: &Quantity<N>,
    ) -> Result<Option<[Column; N]>, String> {
        let dimension = quantity.dimension;
        let Some(names) = self.spelling(quantity) else {
            for (names, _) in quantity.all_spellings().filter(|it| it.1) {
                let found = names.each_ref().map(|name| self.matches(name, dimension).next());
                if let Some(((index, _), missing)) =
                    found.iter().flatten().next().zip(found.iter().position(Option::is_none))
                {
                    let (present, missing) = (&self.all[*index].text, quantity.names[missing]);
                    return Err(format!("the header has `{present}` but no `{missing}`"));
                }
            }
            return Ok(None);
        };
        let mut columns = Vec::new();
        for (spelt, name) in names.iter().zip(quantity.names) {
            let [(index, unit)] = &self.matches(spelt, dimension).collect::<Vec<_>>()[..] else {
                return Err(format!("the header has more than one column for `{name}`"));
            };
            let (given, text) = (self.per_metre.filter(|_| dimension.has_length()), &self.all[*index].text);
            let per_unit = match unit.as_ref().map(|unit| (unit, dimension.per_si_unit(unit))) {
                None => given.unwrap_or(1.0),
                Some((unit, None)) => {
                    return Err(format!(
                        "the column `{text}` is in `{}`, which is not a known unit of it",
                        excerpt(unit)
                    ));
                }
                Some((_, Some(own))) => own,
            };
            if dimension.has_length() {
                self.bare = self.bare.or(unit.is_none().then_some(*index));
                self.foreign = self.foreign.or((per_unit != given.unwrap_or(1.0)).then_some(*index));
            }
            self.is_taken[*index] = true;
            columns.push(Column { index: *index, name, per_unit });
        }
        Ok(columns.try_into().ok())
    }

    /// Whether some length that was taken is in metres only because nothing says otherwise.
    ///
    /// # Errors
    /// If another is in millimetres, say, for then it may well be in those too. Or if the scene gives a unit that no length
    /// lacks and one contradicts.
    pub(super) fn assumes_metres(&self) -> Result<bool, String> {
        let [foreign, bare] = [self.foreign, self.bare].map(|index| index.map(|it| &self.all[it].text));
        match (foreign, bare, self.per_metre) {
            (Some(foreign), None, Some(_)) => {
                Err(format!("the column `{foreign}` is in another unit than `length_unit`"))
            }
            (Some(foreign), Some(bare), None) => Err(format!(
                "the column `{foreign}` has a unit, and `{bare}` has no unit; give it one, or give a `length_unit`"
            )),
            _ => Ok(bare.is_some() && self.per_metre.is_none()),
        }
    }

    /// A remark that names the columns which were not taken, but for those that only tell the rows apart.
    pub(super) fn passed_over(&self) -> Option<String> {
        const MOST_NAMED: usize = 30;
        let is_label = |it: &Heading| ["", "id", "name"].contains(&&*it.words.concat());
        let left = self.all.iter().zip(&self.is_taken).filter(|(it, is_taken)| !**is_taken && !is_label(it));
        let names: Vec<String> = left.map(|(it, _)| format!("`{}`", it.text)).collect();
        let more = if names.len() > MOST_NAMED { " and more" } else { "" };
        (!names.is_empty()).then(|| {
            format!(
                "has columns that are passed over: {}{more}",
                names[..names.len().min(MOST_NAMED)].join(", ")
            )
        })
    }
}

impl<const N: usize> Quantity<N> {
    /// Each with whether one of its names shows that the others should be there too.
    fn all_spellings(&self) -> impl Iterator<Item = ([String; N], bool)> {
        let spelt = |spelling: &&str| {
            let name = |axis: usize| match spelling.split(' ').nth(axis).filter(|_| spelling.contains(' ')) {
                Some(name) => name.to_owned(),
                None => spelling.replace('*', ["x", "y", "z", "w"][axis]).replace('#', &axis.to_string()),
            };
            (std::array::from_fn(name), !spelling.contains(' '))
        };
        std::iter::once((self.names.map(str::to_owned), true)).chain(self.spellings.iter().map(spelt))
    }
}

impl Column {
    /// The column's number in a row, in SI units.
    #[inline]
    pub(super) fn read(&self, cells: &[&str], numbers: &mut Numbers) -> Result<f64, String> {
        Ok(self.parse(cells.get(self.index).copied().unwrap_or_default(), numbers)? / self.per_unit)
    }

    /// The number in one of its cells, in the file's unit.
    #[inline]
    pub(super) fn parse(&self, cell: &str, numbers: &mut Numbers) -> Result<f64, String> {
        numbers.parse(cell).map_err(|cause| self.refusal(cell, &cause))
    }

    #[cold]
    fn refusal(&self, cell: &str, cause: &str) -> String {
        format!("{}: {}", self.name, if cell.is_empty() { "the cell is empty" } else { cause })
    }
}

/// Checks a row against the [widths](Headings::widths) of its header. With a cell too many or too few, there is no
/// telling which cell belongs to which column.
pub(super) fn check_width(cells: &[&str], [least, most]: [usize; 2]) -> Result<(), String> {
    let has_surplus = cells.iter().skip(most).any(|cell| !cell.is_empty());
    if has_surplus || cells.len() < least {
        let hint = if has_surplus {
            "; `columns` can name them all, and decimal commas need another separator than the comma"
        } else {
            ""
        };
        return Err(format!("the row has {} cells, but there are {least} columns{hint}", cells.len()));
    }
    Ok(())
}

/// The number of columns that a comment would name, if its words look like names of coordinates: `xc yc zc dp`, `N E H`.
pub(super) fn width_named_by(comment: &Row<'_>) -> Option<usize> {
    let text = comment.cells.join(" ").to_lowercase();
    let names = text.split([' ', '\t', ',', ';', '|', '#']).filter(|it| it.starts_with(char::is_alphabetic));
    let names: Vec<String> =
        names.filter_map(|name| Heading::new(name).words.into_iter().reduce(|a, b| a + &b)).collect();
    let has_axis = |axis: char| names.iter().any(|name| name.starts_with(axis) || name.ends_with(axis));
    let is_northing =
        |name: &String| ["north", "nord", "hochwert", "latitude"].iter().any(|it| name.starts_with(it));
    let are_symbols = names.iter().all(|name| name.len() <= 3);
    let are_numbered = names.iter().filter(|name| name.ends_with(|c: char| c.is_ascii_digit())).count() >= 3;
    (are_symbols || are_numbered || "xyz".chars().all(has_axis) || names.iter().any(is_northing))
        .then_some(names.len())
}

/// Whether the cells count from 0 or from 1, as the labels that pandas and R make up do.
pub(super) fn is_numbering<'c>(cells: impl Iterator<Item = &'c str> + Clone) -> bool {
    [0, 1]
        .into_iter()
        .any(|first: usize| cells.clone().zip(first..).all(|(cell, number)| cell.parse() == Ok(number)))
}
