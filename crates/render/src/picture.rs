//! A finished picture, and its files.

use conestep_multibody::World;

use crate::paint::Colour;
use crate::plan::{Plan, Sample};
use crate::{RenderError, Style, frame};

const JPEG_QUALITY: u8 = 88;

/// Rows of pixels.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    pub(crate) size: [usize; 2],
    pub(crate) pixels: Vec<Colour>,
}

impl Picture {
    pub(crate) fn new(size: [usize; 2], pixels: Vec<Colour>) -> Self {
        Self { size, pixels }
    }

    /// Draws a world as it stands. It works on the current rayon pool.
    ///
    /// # Errors
    /// If the style makes no sense, follows what is not there, or shows forces that were not
    /// [recorded](World::record_contacts), or if the world's GPU has failed.
    pub fn of(world: &World, style: &Style) -> Result<Self, RenderError> {
        style.check()?;
        let (cast, frame) = frame::of_world(world, style.shows_forces)?;
        if style.shows_forces && frame.links.is_empty() {
            return Err(RenderError::Request("force chains need a step whose contacts were recorded".into()));
        }
        Ok(Plan::new(&cast, &[Sample::of(&cast, &frame, style)], None, style)?.draw(&cast, &frame))
    }

    /// In pixels.
    pub fn width(&self) -> u32 {
        self.size[0] as u32
    }

    /// In pixels.
    pub fn height(&self) -> u32 {
        self.size[1] as u32
    }

    /// Each pixel's red, green and blue in sRGB, row by row from the top.
    pub fn pixels(&self) -> &[[u8; 3]] {
        &self.pixels
    }

    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width(), self.height());
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let written =
            encoder.write_header().and_then(|mut it| it.write_image_data(self.pixels.as_flattened()));
        written.expect("the pixels fill the size, and memory takes any bytes");
        bytes
    }

    /// A JPEG as the address that holds it, for a page that needs no other file.
    pub(crate) fn to_data_url(&self) -> String {
        use base64::Engine;
        let (mut bytes, [width, height]) = (Vec::new(), self.size.map(|pixels| pixels as u16));
        let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, JPEG_QUALITY);
        // Grains a few pixels wide would lose their colours to coarser sampling.
        encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::R_4_4_4);
        let written = encoder.encode(self.pixels.as_flattened(), width, height, jpeg_encoder::ColorType::Rgb);
        written.expect("the pixels fill the size, and memory takes any bytes");
        format!("data:image/jpeg;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes))
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Picture of {} by {}", self.width(), self.height())
    }
}
