//! Curves over time, as a figure of a page.

use plotters::prelude::{
    ChartBuilder, Color, IntoDrawingArea, LineSeries, RGBColor, SVGBackend, TRANSPARENT,
};

use super::series::{Curve, Point};
use crate::html::{escaped, figure};

const SIZE: (u32, u32) = (420, 230);

/// The values are multiplied by `factor`. With no point to draw there is no figure.
pub(super) fn plot(title: &str, curves: &[Curve], factor: f64) -> String {
    let scaled =
        |curve: &Curve| curve.points().into_iter().map(|(time, value)| (time, value * factor)).collect();
    let lines: Vec<Vec<Point>> = curves.iter().map(scaled).collect();
    let Some(svg) = draw(&lines) else { return String::new() };
    let key = curves.iter().zip(colours()).filter(|_| curves.len() > 1).map(
        |(curve, RGBColor(red, green, blue))| {
            format!(
                " <span><i style=\"background:rgb({red},{green},{blue})\"></i>{}</span>",
                escaped(&curve.name)
            )
        },
    );
    format!(
        "<figure><figcaption>{}{}</figcaption>\n{svg}</figure>\n",
        escaped(title),
        key.collect::<String>()
    )
}

fn colours() -> impl Iterator<Item = RGBColor> {
    colorous::CATEGORY10.into_iter().map(|it| RGBColor(it.r, it.g, it.b)).cycle()
}

/// Names stay out of it, so it holds only numbers.
fn draw(lines: &[Vec<Point>]) -> Option<String> {
    let points = || lines.iter().flatten();
    let end = points().map(|point| point.0).reduce(f64::max).filter(|end| end.is_normal() && *end > 0.0)?;
    // Zero is always in view, so that rounding does not pass for a signal.
    let (low, high) =
        points().fold((0.0f64, 0.0f64), |(low, high), point| (low.min(point.1), high.max(point.1)));
    let span = Some(high - low).filter(|span| (1e-200..1e200).contains(span));
    let values = span.map_or(-1.0..1.0, |span| low - 0.04 * span..high + 0.04 * span);
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        let mut builder = ChartBuilder::on(&area);
        builder.margin(8).margin_right(18).x_label_area_size(36).y_label_area_size(58);
        let mut chart = builder.build_cartesian_2d(0.0..end, values.clone()).ok()?;
        let label = |number: &f64| figure(*number, 4);
        // A tick at zero comes with the rounding of its neighbours.
        let of_value = |number: &f64| {
            label(if number.abs() < 1e-9 * (values.end - values.start) { &0.0 } else { number })
        };
        let mut axes = chart.configure_mesh();
        axes.x_labels(6).y_labels(6).x_label_formatter(&label).y_label_formatter(&of_value).x_desc("time, s");
        axes.label_style(("sans-serif", 15)).light_line_style(TRANSPARENT).max_light_lines(0);
        axes.bold_line_style(RGBColor(230, 232, 236)).draw().ok()?;
        for (line, colour) in lines.iter().zip(colours()) {
            let within = line.iter().map(|&(time, value)| (time, value.clamp(values.start, values.end)));
            chart.draw_series(LineSeries::new(within, colour.stroke_width(2))).ok()?;
        }
        area.present().ok()?;
    }
    Some(svg)
}
