//! A scene as a tree of TOML values, each of which remembers where it was written.
//!
//! Overrides edit this tree, and the format is read from it through [`Field`] and [`Table`], so that every
//! error can name a line or an override. Nothing here knows the scene format's keys.

mod fields;
mod overrides;

use toml::de::{DeTable, DeValue};

pub(crate) use fields::{Field, Table};

use crate::error::{Origin, SceneError};

#[derive(Clone, Debug)]
pub(crate) struct Node {
    origin: Origin,
    value: Value,
}

#[derive(Clone, Debug)]
enum Value {
    Text(String),
    /// Wide enough for every 64-bit seed, signed or not.
    Whole(i128),
    Real(f64),
    Boolean(bool),
    List(Vec<Node>),
    /// In the order written.
    Table(Vec<(String, Node)>),
}

impl Node {
    pub(crate) fn parse(text: &str) -> Result<Self, SceneError> {
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_at = |offset: usize| line_ends.partition_point(|&end| end < offset) + 1;
        let table = DeTable::parse(text).map_err(|error| {
            let Some(span) = error.span() else {
                return SceneError::new(Origin::Scene, "", format!("not valid TOML: {}", error.message()));
            };
            let line = line_at(span.start);
            let written = excerpt(text.lines().nth(line - 1).unwrap_or_default());
            SceneError::new(
                Origin::Line(line),
                "",
                format!("not valid TOML: {}, in `{written}`", error.message()),
            )
        })?;
        let root = DeValue::Table(table.into_inner());
        Ok(Self::from_toml(&root, Origin::Scene, &|offset| Origin::Line(line_at(offset))))
    }

    /// `origin_at` turns a byte offset in the parsed text into an origin.
    fn from_toml(value: &DeValue<'_>, origin: Origin, origin_at: &dyn Fn(usize) -> Origin) -> Self {
        // A number too large to hold becomes infinite, and is refused with its key when it is read.
        let value = match value {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Datetime(date) => Value::Text(date.to_string()),
            DeValue::Integer(whole) => i128::from_str_radix(whole.as_str(), whole.radix())
                .map_or(Value::Real(f64::INFINITY), Value::Whole),
            DeValue::Float(real) => Value::Real(real.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Boolean(boolean) => Value::Boolean(*boolean),
            DeValue::Array(items) => Value::List(
                items
                    .iter()
                    .map(|item| Self::from_toml(item.get_ref(), origin_at(item.span().start), origin_at))
                    .collect(),
            ),
            DeValue::Table(entries) => Value::Table(
                entries
                    .iter()
                    .map(|(key, item)| {
                        let node = Self::from_toml(item.get_ref(), origin_at(key.span().start), origin_at);
                        (key.get_ref().to_string(), node)
                    })
                    .collect(),
            ),
        };
        Self { origin, value }
    }

    /// Leaves each value with no place but its key.
    pub(crate) fn forget_lines(&mut self) {
        self.origin = Origin::Scene;
        match &mut self.value {
            Value::List(items) => items.iter_mut().for_each(Self::forget_lines),
            Value::Table(entries) => entries.iter_mut().for_each(|entry| entry.1.forget_lines()),
            _ => {}
        }
    }

    fn get(&self, key: &str) -> Option<&Self> {
        match &self.value {
            Value::Table(entries) => entries.iter().find(|(name, _)| name == key).map(|(_, node)| node),
            _ => None,
        }
    }

    /// The name by which an entry of a list goes in a dotted path.
    fn name(&self) -> Option<&str> {
        match &self.get("name")?.value {
            Value::Text(name) if !name.is_empty() => Some(name),
            _ => None,
        }
    }
}

/// A short, printable part of some input, to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    let mut characters = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut short: String = characters.by_ref().take(MOST_CHARACTERS).collect();
    if characters.next().is_some() {
        short.push_str("...");
    }
    short
}
