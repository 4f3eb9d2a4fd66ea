//! `KEY=VALUE` overrides: a dotted path, in which the entries of a list go by name, and a TOML value.

use toml::de::{DeTable, DeValue};

use super::{Node, Value};
use crate::error::{Origin, SceneError, suggest};

impl Node {
    /// Replaces or adds one value. Whether its key is known is judged later, as for the file's own keys.
    pub(crate) fn apply_override(&mut self, assignment: &str) -> Result<(), SceneError> {
        let origin = Origin::Override(assignment.into());
        let (path, value) = assignment
            .match_indices('=')
            .find_map(|(at, _)| Some((parse_path(&assignment[..at])?, &assignment[at + 1..])))
            .ok_or_else(|| {
                let cause = "expected KEY=VALUE, as in solver.tolerance=0.1; put a name with spaces or dots in quotes";
                SceneError::new(origin.clone(), "", cause)
            })?;
        let value = parse_value(value.trim(), &origin)
            .map_err(|cause| SceneError::new(origin.clone(), path.join("."), cause))?;

        let mut node = self;
        for (depth, key) in path.iter().enumerate() {
            node = node
                .child_or_new(key, &origin)
                .map_err(|cause| SceneError::new(origin.clone(), path[..depth].join("."), cause))?;
        }
        *node = value;
        Ok(())
    }

    fn child_or_new(&mut self, key: &str, origin: &Origin) -> Result<&mut Self, String> {
        match &mut self.value {
            Value::Table(entries) => {
                let index = entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                    entries.push((
                        key.to_owned(),
                        Self { origin: origin.clone(), value: Value::Table(Vec::new()) },
                    ));
                    entries.len() - 1
                });
                Ok(&mut entries[index].1)
            }
            Value::List(items) => {
                let by_name = items.iter().position(|item| item.name() == Some(key));
                match by_name.or_else(|| key.parse().ok().filter(|&index| index < items.len())) {
                    Some(index) => Ok(&mut items[index]),
                    None if items.iter().any(|item| item.name().is_some()) => Err(format!(
                        "no entry is named `{key}`; {}",
                        suggest(key, items.iter().filter_map(Self::name))
                    )),
                    None => {
                        Err(format!("no entry `{key}`; its {} entries go by number, from 0", items.len()))
                    }
                }
            }
            _ => Err(format!("is a single value, so it has no key `{key}`")),
        }
    }
}

/// Splits a dotted key by TOML's own rules, so that quoting works as it does in the file.
fn parse_path(dotted: &str) -> Option<Vec<String>> {
    if dotted.contains('\n') {
        return None;
    }
    let line = format!("{dotted} = 0");
    let mut value = &DeValue::Table(DeTable::parse(&line).ok()?.into_inner());
    let mut path = Vec::new();
    while let DeValue::Table(table) = value {
        let (key, inner) = table.iter().next()?;
        path.push(key.get_ref().to_string());
        value = inner.get_ref();
    }
    Some(path)
}

fn parse_value(text: &str, origin: &Origin) -> Result<Node, String> {
    match DeValue::parse(text) {
        Ok(value) => Ok(Node::from_toml(value.get_ref(), origin.clone(), &|_| origin.clone())),
        Err(_) if text.is_empty() => Err("the value is missing".to_owned()),
        Err(error) if text.starts_with(['[', '{', '"', '\'']) => {
            Err(format!("not a TOML value: {}", error.message()))
        }
        // The shell strips the quotes from `solver.method="pgs"`.
        Err(_) => Ok(Node { origin: origin.clone(), value: Value::Text(text.to_owned()) }),
    }
}
