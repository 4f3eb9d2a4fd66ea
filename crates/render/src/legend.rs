//! What is written on a picture: the time, a bar for lengths, and the key to the colours.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::Picture;
use crate::html::figure;
use crate::paint::{Colour, Key, Paint};

const INK: Colour = [40, 44, 52];
const PAPER: Colour = [255; 3];
/// The key is this many letters wide.
const LETTERS: usize = 15;
/// A narrower picture has no room for words.
const NARROWEST: usize = 320;

fn font_for(height: usize) -> RasterHeight {
    match height {
        0..600 => RasterHeight::Size16,
        600..1200 => RasterHeight::Size20,
        _ => RasterHeight::Size32,
    }
}

/// The pixels at the right that the key takes.
pub(crate) fn width(paint: &Paint, size: [u32; 2]) -> f64 {
    let is_there = !matches!(paint.key, Key::None) && size[0] as usize >= NARROWEST;
    if is_there {
        ((LETTERS + 2) * get_raster_width(FontWeight::Regular, font_for(size[1] as usize))) as f64
    } else {
        0.0
    }
}

/// `scale` is the number of pixels in a metre.
pub(crate) fn add(picture: &mut Picture, paint: &Paint, time: f64, scale: f64) {
    let ([width, height], font) = (picture.size, font_for(picture.size[1]));
    if width < NARROWEST {
        return;
    }
    let (line, letter) = (font.val(), get_raster_width(FontWeight::Regular, font));
    let mut pen = Pen { picture, font };
    pen.label([letter, letter], &format!("t = {} s", figure(time, 5)));

    // The longest of 1, 2 and 5 times a power of ten that takes at most a sixth of the width.
    let most = width as f64 / 6.0 / scale;
    let power = 10f64.powf(most.log10().floor());
    let length = [5.0, 2.0, 1.0].into_iter().map(|it| it * power).find(|&it| it <= most).unwrap_or(power);
    let words = if length < 0.1 {
        format!("{} mm", figure(1e3 * length, 2))
    } else {
        format!("{} m", figure(length, 2))
    };
    pen.label([letter, height.saturating_sub(line + 2 * letter)], &words);
    pen.fill(
        [letter, height - letter - letter / 2],
        [(length * scale).round() as usize, letter / 3],
        INK,
        1.0,
    );

    let left = width - (LETTERS + 1) * letter;
    let panel = |pen: &mut Pen<'_>, lines: usize| {
        pen.fill(
            [left - letter / 2, letter / 2],
            [(LETTERS + 1) * letter, lines * line + letter],
            PAPER,
            0.85,
        );
    };
    match &paint.key {
        Key::None => {}
        Key::Groups(groups) => {
            let room = (height / line).saturating_sub(2).max(1);
            panel(&mut pen, groups.len().min(room + 1));
            for (row, (name, colour)) in groups.values().take(room).enumerate() {
                pen.fill(
                    [left, letter + row * line + line / 5],
                    [3 * letter / 2, 3 * line / 5],
                    *colour,
                    1.0,
                );
                pen.write([left + 2 * letter, letter + row * line], &shortened(name, LETTERS - 2));
            }
            if groups.len() > room {
                pen.write([left, letter + room * line], &format!("and {} more", groups.len() - room));
            }
        }
        Key::Bodies(_, key) | Key::Forces(key) => {
            let lines = (height / line / 2).clamp(2, 12) & !1;
            let (top, length) = (letter + 2 * line, lines * line);
            panel(&mut pen, lines + 3);
            pen.write([left, letter], &format!("{}, {}", key.name, key.unit));
            for row in 0..length {
                pen.fill([left, top + row], [2 * letter, 1], key.at(1.0 - row as f64 / length as f64), 1.0);
            }
            let [low, high] = key.range;
            // Enough digits to tell the ends apart.
            let digits = 3 + (low.abs().max(high.abs()) / (high - low)).log10().clamp(0.0, 5.0) as usize;
            for (share, y) in [(1.0, top), (0.5, top + length / 2), (0.0, top + length)] {
                pen.write([left + 3 * letter, y - line / 2], &figure(low + share * (high - low), digits));
            }
        }
    }
}

/// Names often differ only at their ends, so it is the middle that goes.
fn shortened(name: &str, most: usize) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= most {
        return name.into();
    }
    let half = (most - 2) / 2;
    letters[..half].iter().chain(&['.'; 2]).chain(&letters[letters.len() - half..]).collect()
}

struct Pen<'a> {
    picture: &'a mut Picture,
    font: RasterHeight,
}

impl Pen<'_> {
    fn blend(&mut self, [x, y]: [usize; 2], colour: Colour, share: f32) {
        let width = self.picture.size[0];
        if let Some(pixel) = self.picture.pixels.get_mut(y * width + x).filter(|_| x < width) {
            let mixed =
                |part: usize| f32::from(pixel[part]) * (1.0 - share) + f32::from(colour[part]) * share;
            *pixel = [0, 1, 2].map(|part| mixed(part).round() as u8);
        }
    }

    fn fill(&mut self, [left, top]: [usize; 2], [width, height]: [usize; 2], colour: Colour, share: f32) {
        for y in top..top + height {
            (left..left + width.min(self.picture.size[0])).for_each(|x| self.blend([x, y], colour, share));
        }
    }

    /// A letter that the font lacks becomes a question mark.
    fn write(&mut self, [mut left, top]: [usize; 2], text: &str) {
        let font = self.font;
        let raster = |letter| get_raster(letter, FontWeight::Regular, font);
        for glyph in text.chars().filter_map(|letter| raster(letter).or_else(|| raster('?'))) {
            for (y, row) in glyph.rows().enumerate() {
                for (x, &cover) in row.iter().enumerate() {
                    self.blend([left + x, top + y], INK, f32::from(cover) / 255.0);
                }
            }
            left += glyph.width();
        }
    }

    /// Writes on a pale patch, so that it can be read over anything.
    fn label(&mut self, [left, top]: [usize; 2], text: &str) {
        let letter = get_raster_width(FontWeight::Regular, self.font);
        self.fill([left - letter / 2, top], [(text.len() + 1) * letter, self.font.val()], PAPER, 0.85);
        self.write([left, top], text);
    }
}
