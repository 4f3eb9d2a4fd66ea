//! Text and numbers for people, and the start of a page.

/// Text that stays text, in an element or in an attribute's quotes.
pub(crate) fn escaped(text: &str) -> String {
    let replaced = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    replaced.iter().fold(text.to_owned(), |text, &(letter, entity)| text.replace(letter, entity))
}

/// A number to at most so many significant digits.
pub(crate) fn figure(number: f64, digits: usize) -> String {
    let rounded: f64 = format!("{number:.*e}", digits.saturating_sub(1)).parse().unwrap_or(number);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Up to the body's content. The page can load nothing, and runs only what `scripts` allows.
pub(crate) fn page_start(title: &str, scripts: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; \
         style-src 'unsafe-inline'; script-src {scripts}\">\n<title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n",
        escaped(title),
        include_str!("page.css")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short() {
        let figures = [0.1 + 0.2, -0.0, 1234.5, 2.5e-7, 3e9].map(|number| figure(number, 3));
        assert_eq!(figures, ["0.3", "0", "1230", "2.5e-7", "3e9"]);
    }
}
