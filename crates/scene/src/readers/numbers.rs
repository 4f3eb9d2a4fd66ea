//! The numbers of one file, which has one decimal mark and may group its digits.

use conestep_multibody::DVec3;

use crate::document::excerpt;

/// For the key `decimal_mark`.
pub(crate) const DECIMAL_MARKS: [(&str, char); 2] = [(".", '.'), (",", ',')];
/// What stands between thousands and is never a decimal mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '\u{2019}'];
const SETTLE: &str = "say which is the decimal mark, with decimal_mark = \".\" or \",\"";

#[derive(Debug, Default)]
pub(super) struct Numbers {
    mark: Option<char>,
    /// Whether the scene, or a number such as 0.25, has shown that the mark does not stand between thousands.
    is_certain: bool,
    /// Whether the scene, or a number such as 1,234.5, has shown that the other mark does.
    has_groups: bool,
    /// The first number that reads either way, such as 1,250.
    doubtful: Option<String>,
    has_hundreds: bool,
}

impl Numbers {
    pub(super) fn with_mark(mark: Option<char>) -> Self {
        Self { mark, is_certain: mark.is_some(), has_groups: mark.is_some(), ..Self::default() }
    }

    pub(super) fn is_number(word: &str) -> bool {
        Self::default().parse(word).is_ok()
    }

    #[inline]
    pub(super) fn parse(&mut self, word: &str) -> Result<f64, String> {
        let plain = word.parse().ok();
        match plain.filter(|it: &f64| it.is_finite() && self.is_certain && self.mark == Some('.')) {
            Some(number) => Ok(number),
            None => self.parse_with_care(word, plain.filter(|_| !word.contains('.'))),
        }
    }

    /// `plain` is the word's value if it is a number with no mark.
    #[inline(never)]
    fn parse_with_care(&mut self, word: &str, plain: Option<f64>) -> Result<f64, String> {
        let number = if plain.is_some() { plain } else { self.respelt(word)?.parse().ok() };
        let number = number.filter(|number: &f64| number.is_finite());
        self.has_hundreds |= plain.is_some() && word.len() >= 3;
        number.ok_or_else(|| format!("`{}` is not a plain, finite number", excerpt(word)))
    }

    /// The word with a decimal point and no groups, if it is a number at all.
    fn respelt(&mut self, word: &str) -> Result<String, String> {
        let is_mark = |c| matches!(c, '.' | ',');
        let other = |mark| if mark == '.' { ',' } else { '.' };
        let (first, last) = (word.chars().find(|&c| is_mark(c)), word.chars().rfind(|&c| is_mark(c)));
        let has_several = word.matches(is_mark).nth(1).is_some();
        let mark = match last {
            Some(last) if has_several && first == Some(last) => Some(other(last)),
            Some(last) if self.has_groups && self.mark == Some(other(last)) && is_grouped(word) => self.mark,
            last => last,
        };
        let (whole, rest) = word.split_at(mark.and_then(|mark| word.find(mark)).unwrap_or(word.len()));
        let is_separator = |c| is_mark(c) || SPACERS.contains(&c);
        let whole = if is_grouped(whole) { whole.replace(is_separator, "") } else { whole.to_owned() };
        // Typesetting gives the long minus sign, and Fortran the exponent letter D.
        let plain = (whole + &rest.replace(',', ".")).replace('\u{2212}', "-").replace(['D', 'd'], "e");
        let Some(mark) = mark.filter(|_| plain.parse::<f64>().is_ok()) else { return Ok(plain) };
        if *self.mark.get_or_insert(mark) != mark {
            let word = excerpt(word);
            return Err(format!("`{word}` is ambiguous, since the numbers have both `.` and `,`; {SETTLE}"));
        }
        self.has_groups |= has_several;
        self.is_certain |= has_several || !is_grouped(word);
        self.doubtful.get_or_insert_with(|| word.to_owned());
        Ok(plain)
    }

    /// Refuses a table, whose cells this separator parts, if each of its marks may stand between thousands.
    ///
    /// Points with three digits behind them are everyday decimals. They are doubted only where a spreadsheet with decimal
    /// commas may be the writer: between semicolons, or between tabs and beside a whole number such as 900.
    pub(super) fn check(&self, separator: u8) -> Result<(), String> {
        let may_group =
            self.mark == Some(',') || separator == b';' || (separator == b'\t' && self.has_hundreds);
        match self.doubtful.as_ref().filter(|_| may_group && !self.is_certain) {
            Some(word) => {
                Err(format!("`{word}` may have decimals or thousands, and no other number tells; {SETTLE}"))
            }
            None => Ok(()),
        }
    }

    /// Takes three coordinates from `words`.
    pub(super) fn point<'w>(&mut self, words: &mut impl Iterator<Item = &'w str>) -> Result<DVec3, String> {
        let mut coordinate = || self.parse(words.next().ok_or("a vertex needs three coordinates")?);
        Ok(DVec3::new(coordinate()?, coordinate()?, coordinate()?))
    }
}

/// Whether it is a whole number whose digits stand in two or more groups of three, but for the first.
fn is_grouped(word: &str) -> bool {
    let digits = word.trim_start_matches(['-', '+', '\u{2212}']);
    let mut groups = digits.split(|c| matches!(c, '.' | ',') || SPACERS.contains(&c)).peekable();
    let are_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0') && are_digits(first))
        && groups.peek().is_some()
        && groups.all(|group| group.len() == 3 && are_digits(group))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads cells that are parted by semicolons.
    fn read(mark: Option<char>, cells: &str) -> Result<Vec<f64>, String> {
        let mut numbers = Numbers::with_mark(mark);
        let values = cells.split(';').map(|cell| numbers.parse(cell)).collect::<Result<_, _>>()?;
        numbers.check(b';').map(|()| values)
    }

    #[test]
    fn numbers_with_one_meaning_are_read() {
        for (mark, cells, values) in [
            (None, "12;\u{2212}1,5E-2", [12.0, -0.015]),
            (None, "1,250;0,5", [1.25, 0.5]),
            (None, "1.250;0.500", [1.25, 0.5]),
            (None, "1,234.5;2,400", [1234.5, 2400.0]),
            (None, "1.234.567;2,400", [1_234_567.0, 2.4]),
            (None, "1\u{a0}234,5;1'000", [1234.5, 1000.0]),
            (None, "1.5D+1;7", [15.0, 7.0]),
            (Some('.'), "1,250;2.400", [1250.0, 2.4]),
            (Some(','), "1,250;2.400", [1.25, 2400.0]),
        ] {
            assert_eq!(read(mark, cells).as_deref(), Ok(&values[..]), "{cells}");
        }
    }

    #[test]
    fn numbers_with_two_meanings_or_none_are_refused() {
        for cells in ["1,250;900", "1.250;900", "0,5;1.234", "1,250;1,234.5", "0.5;0,5"] {
            assert!(read(None, cells).unwrap_err().contains("decimal_mark"), "{cells}");
        }
        assert!(read(Some('.'), "0,25").is_err() && read(Some(','), "0.25").is_err());
        for word in ["1.23,5", "1,2,3", "1 2", "nan", "inf", "1e999", "5 mm", "", "."] {
            assert!(read(None, word).unwrap_err().contains("not a plain"), "{word}");
        }
    }
}
