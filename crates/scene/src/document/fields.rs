//! Typed reading of the tree, with errors that carry the origin and the dotted path.

use std::fmt::Display;

use conestep_multibody::{DVec3, ModelError};

use super::{Node, Value, excerpt};
use crate::error::SceneError;
use crate::hints::hint;
use crate::readers::NOT_UTF8;

/// A value, and the dotted path that leads to it.
#[derive(Clone, Debug)]
pub(crate) struct Field<'a> {
    node: &'a Node,
    path: String,
}

impl<'a> Field<'a> {
    pub(crate) fn root(node: &'a Node) -> Self {
        Self { node, path: String::new() }
    }

    fn child(&self, key: impl Display, node: &'a Node) -> Self {
        let path = if self.path.is_empty() { key.to_string() } else { format!("{}.{key}", self.path) };
        Self { node, path }
    }

    pub(crate) fn error(&self, cause: impl Into<String>) -> SceneError {
        SceneError::new(self.node.origin.clone(), &self.path, cause)
    }

    /// For what the scene format defines but the engine cannot simulate.
    pub(crate) fn unsupported(&self, what: impl Display) -> SceneError {
        self.error(format!("{what} is not supported by this version of conestep"))
    }

    pub(crate) fn expected(&self, wanted: impl Display) -> SceneError {
        let found = match &self.node.value {
            Value::Text(text) => format!("the text \"{}\"", excerpt(text)),
            Value::Whole(whole) => whole.to_string(),
            Value::Real(real) => format!("{real:?}"),
            Value::Boolean(boolean) => boolean.to_string(),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Table(_) => "a table".to_owned(),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    /// Places an error of the engine at the key of this table that it names, or else at the table.
    pub(crate) fn blame(&self, error: &ModelError) -> SceneError {
        self.get(error.key()).unwrap_or_else(|| self.child(error.key(), self.node)).error(error.cause())
    }

    /// A key of this table, without a check of the other keys.
    pub(crate) fn get(&self, key: &str) -> Option<Self> {
        self.node.get(key).map(|node| self.child(key, node))
    }

    /// The entry of this list that has the name.
    pub(crate) fn named(&self, name: &str) -> Option<Self> {
        let Value::List(items) = &self.node.value else { return None };
        items.iter().find(|item| item.name() == Some(name)).map(|item| self.child(name, item))
    }

    /// A text that two fields share if they hold the same, wherever they were written.
    pub(crate) fn fingerprint(&self) -> String {
        fn of(node: &Node) -> String {
            match &node.value {
                Value::List(items) => format!("[{}]", items.iter().map(of).collect::<Vec<_>>().join(",")),
                Value::Table(entries) => {
                    let entries: Vec<_> =
                        entries.iter().map(|(key, node)| format!("{key:?}={}", of(node))).collect();
                    format!("{{{}}}", entries.join(","))
                }
                value => format!("{value:?}"),
            }
        }
        of(self.node)
    }

    /// Visits each value that holds no table, with a text that is the same however the value was spelt. A list of
    /// tables is visited after its entries, with their names in order. Checkpoints store these paths and texts.
    pub(crate) fn visit_leaves(&self, visit: &mut dyn FnMut(&Self, String)) {
        fn has_table(node: &Node) -> bool {
            matches!(&node.value, Value::Table(_))
                || matches!(&node.value, Value::List(it) if it.iter().any(has_table))
        }
        fn spelt(node: &Node) -> String {
            match &node.value {
                Value::Text(text) => format!("\"{text}\""),
                Value::Whole(whole) => whole.to_string(),
                Value::Real(real) if real.fract() == 0.0 && real.abs() < 1e18 => (*real as i64).to_string(),
                Value::Real(real) => format!("{real:?}"),
                Value::Boolean(boolean) => boolean.to_string(),
                Value::List(items) => format!("[{}]", items.iter().map(spelt).collect::<Vec<_>>().join(", ")),
                Value::Table(_) => node.name().unwrap_or("unnamed").to_owned(),
            }
        }
        match &self.node.value {
            Value::Table(entries) => {
                return entries.iter().for_each(|(key, node)| self.child(key, node).visit_leaves(visit));
            }
            Value::List(items) if has_table(self.node) => {
                let mut names = std::collections::BTreeSet::new();
                for (index, item) in items.iter().enumerate() {
                    let name = item.name().filter(|&name| names.insert(name));
                    self.child(name.map_or(index.to_string(), str::to_owned), item).visit_leaves(visit);
                }
            }
            _ => {}
        }
        visit(self, spelt(self.node));
    }

    pub(crate) fn is_table(&self) -> bool {
        matches!(self.node.value, Value::Table(_))
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.node.value, Value::List(_))
    }

    /// A finite number.
    pub(crate) fn number(&self) -> Result<f64, SceneError> {
        match self.node.value {
            Value::Whole(whole) => Ok(whole as f64),
            Value::Real(real) if real.is_finite() => Ok(real),
            Value::Real(_) => Err(self.expected("a finite number")),
            _ => Err(self.expected("a number")),
        }
    }

    /// A number, `inf` or `-inf`.
    pub(crate) fn bound(&self) -> Result<f64, SceneError> {
        match self.node.value {
            Value::Real(real) if real.is_infinite() => Ok(real),
            _ => self.number(),
        }
    }

    pub(crate) fn positive(&self) -> Result<f64, SceneError> {
        let number = self.number()?;
        if number > 0.0 { Ok(number) } else { Err(self.expected("a number above 0")) }
    }

    /// A whole number that is not negative. `1e6` counts as one.
    pub(crate) fn whole<T: TryFrom<i128>>(&self) -> Result<T, SceneError> {
        let whole = match self.node.value {
            Value::Whole(whole) if whole >= 0 => whole,
            Value::Real(real) if real >= 0.0 && real.fract() == 0.0 => real as i128,
            _ => return Err(self.expected("a whole number, 0 or more")),
        };
        T::try_from(whole).map_err(|_| self.expected("a smaller number"))
    }

    pub(crate) fn boolean(&self) -> Result<bool, SceneError> {
        match self.node.value {
            Value::Boolean(boolean) => Ok(boolean),
            _ => Err(self.expected("true or false")),
        }
    }

    pub(crate) fn text(&self) -> Result<&'a str, SceneError> {
        match &self.node.value {
            Value::Text(text) if text.contains(char::REPLACEMENT_CHARACTER) => Err(self.error(NOT_UTF8)),
            Value::Text(text) => Ok(text),
            _ => Err(self.expected("text in quotes")),
        }
    }

    /// What this word stands for among the `choices`.
    pub(crate) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, SceneError> {
        let word = self.text()?;
        choices.iter().find(|(name, _)| *name == word).map(|(_, choice)| *choice).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            self.error(format!("`{word}` is unknown; {}", hint(word, &names)))
        })
    }

    pub(crate) fn list(&self) -> Result<Vec<Self>, SceneError> {
        let Value::List(items) = &self.node.value else { return Err(self.expected("a list")) };
        let fields = items.iter().enumerate().map(|(index, item)| match item.name() {
            Some(name) => self.child(name, item),
            None => self.child(index, item),
        });
        Ok(fields.collect())
    }

    /// A list of exactly `N` values, which are described as `what`.
    pub(crate) fn array<const N: usize>(&self, what: &str) -> Result<[Self; N], SceneError> {
        let items = self.list().ok().and_then(|items| items.try_into().ok());
        items.ok_or_else(|| self.expected(format_args!("a list of {N} {what}")))
    }

    pub(crate) fn numbers<const N: usize>(&self) -> Result<[f64; N], SceneError> {
        let mut numbers = [0.0; N];
        for (number, item) in numbers.iter_mut().zip(self.array::<N>("numbers")?) {
            *number = item.number()?;
        }
        Ok(numbers)
    }

    pub(crate) fn vector(&self) -> Result<DVec3, SceneError> {
        self.numbers().map(DVec3::from_array)
    }

    /// A list of pairs of numbers.
    pub(crate) fn points(&self) -> Result<Vec<[f64; 2]>, SceneError> {
        self.list()?.iter().map(Self::numbers).collect()
    }

    /// The keys and values of a table whose keys the user chooses.
    pub(crate) fn entries(&self) -> Result<Vec<(&'a str, Self)>, SceneError> {
        let Value::Table(entries) = &self.node.value else { return Err(self.expected("a table")) };
        Ok(entries.iter().map(|(key, node)| (key.as_str(), self.child(key, node))).collect())
    }

    /// A table that has no keys but the `known` ones.
    pub(crate) fn table(&self, known: &[&str]) -> Result<Table<'a>, SceneError> {
        match self.entries()?.into_iter().find(|(key, _)| !known.contains(key)) {
            Some((key, field)) => Err(field.error(format!("unknown key; {}", hint(key, known)))),
            None => Ok(Table(self.clone())),
        }
    }
}

/// A table whose keys are all known.
#[derive(Clone, Debug)]
pub(crate) struct Table<'a>(Field<'a>);

impl<'a> Table<'a> {
    pub(crate) fn field(&self) -> &Field<'a> {
        &self.0
    }

    pub(crate) fn get(&self, key: &str) -> Option<Field<'a>> {
        self.0.get(key)
    }

    pub(crate) fn require(&self, key: &str) -> Result<Field<'a>, SceneError> {
        self.get(key).ok_or_else(|| self.0.child(key, self.0.node).error("this key is required"))
    }

    pub(crate) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Field<'a>) -> Result<T, SceneError>,
    ) -> Result<Option<T>, SceneError> {
        self.get(key).as_ref().map(read).transpose()
    }

    /// The entries of a `[[key]]` list, which may be absent.
    pub(crate) fn entries_of(&self, key: &str) -> Result<Vec<Field<'a>>, SceneError> {
        match self.get(key) {
            None => Ok(Vec::new()),
            Some(field) if field.is_list() => field.list(),
            Some(field) => Err(field.expected(format_args!("a list of entries, each headed [[{key}]]"))),
        }
    }

    /// Refuses the first of `keys` that is present, for a `cause` that makes it meaningless.
    pub(crate) fn forbid(&self, keys: &[&str], cause: &str) -> Result<(), SceneError> {
        keys.iter().find_map(|key| self.get(key)).map_or(Ok(()), |field| Err(field.error(cause)))
    }

    /// The one of `keys` that is present.
    pub(crate) fn one_of<'k>(&self, keys: [&'k str; 2]) -> Result<(&'k str, Field<'a>), SceneError> {
        let [first, second] = keys;
        match (self.get(first), self.get(second)) {
            (Some(field), None) => Ok((first, field)),
            (None, Some(field)) => Ok((second, field)),
            (Some(_), Some(field)) => Err(field.error(format!("give `{first}` or `{second}`, not both"))),
            (None, None) => Err(self.0.error(format!("needs `{first}` or `{second}`"))),
        }
    }
}
