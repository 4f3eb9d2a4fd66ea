//! Line plots, two to a row, as small SVG files.

use std::ops::Range;
use std::path::Path;

pub(crate) use plotters::chart::SeriesLabelPosition as Legend;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::Outcome;

/// Plotters rounds to whole pixels, so a panel is drawn at about twice the size that it is shown in.
const PANEL: (u32, u32) = (900, 600);
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(230, 159, 0),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(0, 0, 0),
    RGBColor(86, 180, 233),
];
/// A line has at most about two points in each of so many strips of its panel.
const STRIPS: f64 = 120.0;
/// Lines with no more points than this have each one marked.
const FEW_POINTS: usize = 8;

pub(crate) struct Panel {
    pub(crate) title: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) lines: Vec<Line>,
    pub(crate) legend: Legend,
}

impl Panel {
    pub(crate) fn linear(title: &str, [x, y]: [&'static str; 2], lines: Vec<Line>, legend: Legend) -> Self {
        Self { title: title.into(), x: Axis::linear(x), y: Axis::linear(y), lines, legend }
    }
}

pub(crate) struct Line {
    pub(crate) name: String,
    /// By rising x.
    pub(crate) points: Vec<[f64; 2]>,
}

impl Line {
    pub(crate) fn new(name: impl Into<String>, points: impl Iterator<Item = [f64; 2]>) -> Self {
        Self { name: name.into(), points: points.collect() }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Axis {
    label: &'static str,
    is_logarithmic: bool,
    /// A logarithmic axis draws smaller values at this one; a linear one starts here or lower.
    floor: f64,
}

impl Axis {
    /// From zero, or from the least value if that is negative.
    pub(crate) fn linear(label: &'static str) -> Self {
        Self { label, is_logarithmic: false, floor: 0.0 }
    }

    /// Over whole decades.
    pub(crate) fn logarithmic(label: &'static str) -> Self {
        Self { label, is_logarithmic: true, floor: f64::MIN_POSITIVE }
    }

    pub(crate) fn down_to(self, floor: f64) -> Self {
        Self { floor, ..self }
    }

    fn place(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.max(self.floor).log10() } else { value }
    }

    /// The places that the axis spans, and the most ticks that it may have.
    fn span(&self, values: impl Iterator<Item = f64>) -> (Range<f64>, usize) {
        let [low, high] = values
            .map(|it| self.place(it))
            .fold([f64::MAX, f64::MIN], |[low, high], it| [low.min(it), high.max(it)]);
        if !self.is_logarithmic {
            return (low.min(self.floor)..high, 9);
        }
        // A curve that starts just above a decade does not need the whole of the next, if there are ticks enough.
        let range = low.floor()..high.ceil().min((high + 0.3).max(low.floor() + 2.0));
        let ticks = (range.end - range.start) as usize + 1;
        (range, ticks.min(9))
    }

    fn tick(&self, place: f64) -> String {
        match place.round() as i32 {
            // Ticks are sums of steps, so the one at zero may be a rounding error, of either sign.
            _ if !self.is_logarithmic => ((place * 1e9).round() / 1e9 + 0.0).to_string(),
            power @ 0..=3 => 10u32.pow(power as u32).to_string(),
            power => format!("1e{power}"),
        }
    }
}

/// Writes `docs/plots/NAME.svg`.
pub(crate) fn draw(name: &str, panels: &[Panel]) -> Outcome<()> {
    let (mut svg, rows) = (String::new(), panels.len().div_ceil(2));
    let columns = panels.len().min(2);
    let sheet = SVGBackend::with_string(&mut svg, (columns as u32 * PANEL.0, rows as u32 * PANEL.1))
        .into_drawing_area();
    sheet.fill(&WHITE)?;
    for (panel, area) in panels.iter().zip(sheet.split_evenly((rows, columns))) {
        draw_panel(panel, &area)?;
    }
    sheet.present()?;
    drop(sheet);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/plots");
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join(format!("{name}.svg")), svg)?;
    eprintln!("drew docs/plots/{name}.svg");
    Ok(())
}

fn draw_panel(panel: &Panel, area: &DrawingArea<SVGBackend, Shift>) -> Outcome<()> {
    let (x, y) = (&panel.x, &panel.y);
    let values = |axis: usize| panel.lines.iter().flat_map(|line| &line.points).map(move |point| point[axis]);
    let ((x_range, x_ticks), (y_range, y_ticks)) = (x.span(values(0)), y.span(values(1)));
    let strip = (x_range.end - x_range.start) / STRIPS;
    let mut chart = ChartBuilder::on(area)
        .caption(&panel.title, (FONT, 32))
        .margin(14)
        .margin_right(36)
        .x_label_area_size(70)
        .y_label_area_size(104)
        .build_cartesian_2d(x_range, y_range)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(RGBColor(225, 225, 225))
        .label_style((FONT, 27))
        .x_desc(x.label)
        .y_desc(y.label)
        .x_labels(x_ticks)
        .y_labels(y_ticks)
        .x_label_formatter(&|&place| x.tick(place))
        .y_label_formatter(&|&place| y.tick(place))
        .draw()?;
    for (line, colour) in panel.lines.iter().zip(COLOURS) {
        let places: Vec<_> = line.points.iter().map(|point| (x.place(point[0]), y.place(point[1]))).collect();
        // Black is thin, so that it does not hide a line that it follows.
        let (places, stroke) =
            (thinned(&places, strip), colour.stroke_width(if colour == BLACK { 2 } else { 4 }));
        if places.len() <= FEW_POINTS {
            chart.draw_series(places.iter().map(|&place| Circle::new(place, 6, colour.filled())))?;
        }
        chart
            .draw_series(LineSeries::new(places, stroke))?
            .label(&line.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 30, y)], stroke));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(panel.legend.clone())
        .legend_area_size(40)
        .label_font((FONT, 26))
        .background_style(WHITE.mix(0.75));
    Ok(legend.draw()?)
}

/// The lowest and the highest point of each strip, in their order.
fn thinned(places: &[(f64, f64)], strip: f64) -> Vec<(f64, f64)> {
    let mut kept = Vec::new();
    for places in places.chunk_by(|a, b| (a.0 / strip).floor() == (b.0 / strip).floor()) {
        let by_height = |a: &&(f64, f64), b: &&(f64, f64)| a.1.total_cmp(&b.1);
        kept.extend(places.iter().min_by(by_height).into_iter().chain(places.iter().max_by(by_height)));
    }
    kept.sort_by(|a: &(f64, f64), b| a.0.total_cmp(&b.0));
    kept.dedup();
    kept
}
