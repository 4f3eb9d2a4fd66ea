//! Numbers for people to read. The result files hold the exact ones.

/// Six significant digits at most.
pub(super) fn real(number: f64) -> String {
    rounded(number, 6)
}

/// Three significant digits at most.
pub(super) fn rough(number: f64) -> String {
    rounded(number, 3)
}

fn rounded(number: f64, digits: usize) -> String {
    // Adding 0 turns -0 into 0.
    let number = format!("{number:.*e}", digits - 1).parse().unwrap_or(number) + 0.0;
    if number == 0.0 || (1e-4..1e9).contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

/// With commas between the thousands.
pub(super) fn whole(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A count and its noun, as in `1 step` or `2,000 steps`.
pub(super) fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", whole(number), if number == 1 { one } else { many })
}

/// A time by the clock, in the one or two units that matter.
pub(super) fn clock(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{seconds:.1} s"),
        whole @ 10..60 => format!("{whole} s"),
        whole @ 60..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_at_any_scale() {
        assert_eq!(
            [0.1 + 0.2, -0.0, 104_719.755, 1.234_567_8e-7].map(real),
            ["0.3", "0", "104720", "1.23457e-7"]
        );
        assert_eq!([0.26, 59.6, 7380.0].map(clock), ["0.3 s", "1 min 0 s", "2 h 3 min"]);
        assert_eq!([1, 25_000].map(|number| counted(number, "body", "bodies")), ["1 body", "25,000 bodies"]);
    }
}
