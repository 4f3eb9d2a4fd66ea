//! Prints the results as one Markdown table, and the ratios that follow from it.

use std::path::Path;

use crate::Outcome;
use crate::cases::{Case, Measurement};

const HEADINGS: [&str; 14] = [
    "case",
    "threads",
    "bodies",
    "collision",
    "assembly",
    "solver",
    "integration",
    "total ms",
    "contacts",
    "loaded",
    "sweeps",
    "residual",
    "peak MB",
    "hash",
];

/// `kernels` is the folder in which criterion left its results, if it ran.
pub(crate) fn print(results: &[(Case, Measurement)], kernels: Option<&Path>) -> Outcome<()> {
    let mut rows = vec![HEADINGS.map(String::from).to_vec()];
    for (case, measured) in results {
        let mut row = vec![case.name.clone(), case.threads.to_string(), measured.bodies.to_string()];
        row.extend(
            measured
                .stages
                .into_iter()
                .chain([measured.total()])
                .map(|seconds| format!("{:.2}", 1e3 * seconds)),
        );
        row.extend([measured.contacts, measured.loaded, measured.sweeps].map(|count| format!("{count:.0}")));
        row.push(format!("{:.2}", measured.residual));
        row.push(measured.peak_bytes.map_or("unknown".into(), |bytes| format!("{:.0}", bytes / 1e6)));
        row.push(format!("{:08x}", measured.hash >> 32));
        rows.push(row);
    }
    for (name, seconds) in kernels.map(read_kernels).transpose()?.unwrap_or_default() {
        let mut row = vec![String::new(); HEADINGS.len()];
        (row[0], row[1], row[7]) = (name, "1".into(), format!("{:.3}", 1e3 * seconds));
        rows.push(row);
    }
    print_markdown(rows);
    println!("\nTimes are milliseconds a step, or a call for the rows that have only a total.");
    print_ratios(results);
    Ok(())
}

/// The first row holds the headings.
pub(crate) fn print_markdown(mut rows: Vec<Vec<String>>) {
    let widths: Vec<usize> = (0..rows[0].len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    for row in rows {
        let cells: Vec<String> =
            row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("{cell:>width$}")).collect();
        println!("| {:width$} | {} |", row[0], cells.join(" | "), width = widths[0]);
    }
}

fn print_ratios(results: &[(Case, Measurement)]) {
    let find = |name: &str, threads| {
        results.iter().find(|(case, _)| case.name == name && case.threads == threads).map(|row| &row.1)
    };
    let sweep = |measured: &Measurement| measured.stages[2] / measured.sweeps;
    if let (Some(pgs), Some(fast)) = (find("bed, pgs", 1), find("bed, sweeps", 1)) {
        let each = 1e9 * sweep(fast) / fast.contacts;
        println!(
            "A sweep of the fast path, packing included, takes {each:.2} ns a contact: 1/{:.1} of pgs.",
            sweep(pgs) / sweep(fast)
        );
    }
    if let (Some(one), Some(two)) = (find("bed, sweeps", 1), find("bed, sweeps", 2)) {
        println!(
            "Two threads sweep {:.2} times as fast as one, and step {:.2} times.",
            sweep(one) / sweep(two),
            one.total() / two.total()
        );
    }
    for threads in [1, 2] {
        if let (Some(small), Some(large)) = (find("bed of 100k", threads), find("bed of 1M", threads)) {
            let ratio = large.total() / small.total() * small.bodies as f64 / large.bodies as f64;
            let bytes = large
                .peak_bytes
                .map_or("unknown".into(), |bytes| format!("{:.0}", bytes / large.bodies as f64));
            println!(
                "On {threads} thread(s), a million grains take {ratio:.2} times the time per grain of 100,000, and {bytes} bytes each."
            );
        }
        if let Some(detection) = find("detection", threads) {
            println!(
                "On {threads} thread(s), detection finds {:.1} million contacts a second.",
                detection.contacts / detection.total() / 1e6
            );
        }
    }
}

/// Each criterion benchmark's name and median time, s.
fn read_kernels(folder: &Path) -> Outcome<Vec<(String, f64)>> {
    let mut kernels = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let latest = entry?.path().join("new");
        if latest.is_dir() {
            let read = |name| -> Outcome<serde_json::Value> {
                Ok(serde_json::from_slice(&std::fs::read(latest.join(name))?)?)
            };
            let name = read("benchmark.json")?["full_id"].as_str().map(String::from);
            let nanoseconds = read("estimates.json")?["median"]["point_estimate"].as_f64();
            kernels.push(
                name.zip(nanoseconds.map(|time| 1e-9 * time))
                    .ok_or(format!("cannot read {}", latest.display()))?,
            );
        }
    }
    kernels.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(kernels)
}
