//! The options that say how pictures look. The doc comments here are their help.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::render::{Colouring, Containers, Style};

#[derive(Debug, Args)]
#[command(next_help_heading = "Pictures")]
pub(super) struct StyleArguments {
    /// What the grains' colours show; height is the first that each had
    #[arg(long, visible_alias = "color", value_name = "BY", default_value = "auto", value_parser = one_of(Colouring::NAMED))]
    colour: Colouring,
    /// The values at the ends of the colours' scale, in SI units [default: from the run]
    #[arg(long, value_name = "LOW,HIGH", value_parser = pair::<f64>, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// How to draw the walls that would hide what moves
    #[arg(long, value_name = "HOW", default_value = "cut", value_parser = one_of(Containers::NAMED))]
    containers: Containers,
    /// Where the camera stands, in degrees: about z from the x axis, and above the horizon [default: by the scene]
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = pair::<f64>, allow_hyphen_values = true)]
    view: Option<[f64; 2]>,
    /// Magnify by this factor
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    zoom: f64,
    /// Move the camera with this body, assembly or group of grains
    #[arg(long, value_name = "NAME")]
    follow: Option<String>,
    /// Draw the force chains; the run needs output.contacts = true
    #[arg(long)]
    forces: bool,
    /// Leave out the nearer half of the grains
    #[arg(long)]
    section: bool,
    /// In pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1280x720", value_parser = pair::<u32>)]
    size: [u32; 2],
}

impl StyleArguments {
    pub(super) fn style(&self) -> Style {
        let style =
            Style::new().with_colouring(self.colour).with_containers(self.containers).with_zoom(self.zoom);
        let style =
            style.with_forces(self.forces).with_section(self.section).with_size(self.size[0], self.size[1]);
        let style = self.range.iter().fold(style, |style, &[low, high]| style.with_range(low, high));
        let style = self
            .view
            .iter()
            .fold(style, |style, view| style.with_view(view[0].to_radians(), view[1].to_radians()));
        self.follow.iter().fold(style, Style::following)
    }
}

fn one_of<T: Copy + Send + Sync>(named: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let find = |word: String| named.iter().find(|it| it.0 == word).map(|it| it.1).ok_or("no such choice");
    PossibleValuesParser::new(named.iter().map(|it| it.0)).try_map(find)
}

fn pair<T: std::str::FromStr>(words: &str) -> Result<[T; 2], &'static str> {
    let both = words
        .split_once([',', 'x'])
        .and_then(|(a, b)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]));
    both.ok_or("must be two numbers")
}
