//! Printing that survives a closed pipe, which `println!` does not.

use std::io::{self, ErrorKind, Write};

use super::Failure;

/// Writes what was asked for to standard output. A reader that has left, such as `head`, is no fault.
pub(super) fn print(text: &str) -> Result<(), Failure> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Unfinished(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line of progress, a warning or an error to standard error.
pub(super) fn note(line: &str) {
    // If that fails there is nowhere left to say so, and a run must not end because its log has.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Lines with their columns aligned to the left.
pub(super) fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<String> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
