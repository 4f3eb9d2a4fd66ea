//! Names in which `*` stands for any run of characters.

use std::collections::BTreeMap;

pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = tail.rsplit_once('*').unwrap_or(("", tail));
    let between = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    between
        .and_then(|rest| middle.split('*').try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

/// The keys that match. A plain name costs one look-up.
pub(crate) fn select<'a, T>(pattern: &str, among: &BTreeMap<&'a str, T>) -> Vec<&'a str> {
    match among.get_key_value(pattern) {
        Some((name, _)) => vec![name],
        None => among.keys().copied().filter(|name| matches(pattern, name)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn stars_stand_for_any_text() {
        for pattern in ["*", "front_knee", "*knee", "front*", "f*_*e", "front_**knee"] {
            assert!(matches(pattern, "front_knee"), "{pattern}");
        }
        for pattern in ["", "front", "*front", "f*k*_*e", "front_k*_knee"] {
            assert!(!matches(pattern, "front_knee"), "{pattern}");
        }
    }
}
