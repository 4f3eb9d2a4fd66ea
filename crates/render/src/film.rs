//! A run's frames as numbered pictures, and as one page that plays them.

use std::fs;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::{unwritable, write_whole};
use crate::figure::Figure;
use crate::plan::Plan;
use crate::{Recording, RenderError, Style, html, povray};

/// Each frame that is being drawn holds its bodies and its samples in memory.
const MOST_AT_ONCE: usize = 8;
const PLAYER: &str = "<img id=\"screen\" alt=\"The run\">\n<div class=\"controls\"><button id=\"play\">Play</button>\
    <input id=\"slider\" type=\"range\" min=\"0\" aria-label=\"Frame\"><span id=\"counter\"></span>\
    <select id=\"rate\" aria-label=\"Frames a second\"><option value=\"5\">5 a second</option>\
    <option value=\"12\">12 a second</option><option value=\"25\" selected>25 a second</option></select></div>\n\
    <script>\nconst pictures = [\n";

/// Which files [`Recording::write_film`] writes, and where.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct FilmOptions {
    folder: Option<PathBuf>,
    frames: Option<Vec<usize>>,
    writes_povray: bool,
}

impl FilmOptions {
    /// Every frame, into `pictures` within the run's folder.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the folder, which is made if need be. Files of the same names in it are replaced.
    pub fn with_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Takes just these frames, counted from 0.
    pub fn with_frames(self, frames: impl IntoIterator<Item = usize>) -> Self {
        Self { frames: Some(frames.into_iter().collect()), ..self }
    }

    /// Whether each frame is also written as a scene for POV-Ray.
    pub fn with_povray(self, writes_povray: bool) -> Self {
        Self { writes_povray, ..self }
    }
}

impl Recording {
    /// Writes `frame_000000.png` and so on and, for more than one frame, `film.html`, which needs no other file.
    /// Returns the path of the film, or of the one picture. Frames are drawn side by side on the current rayon pool.
    ///
    /// `progress` is told how many are done. On `Break` the film ends there.
    ///
    /// # Errors
    /// If there is no such frame, the style does not suit the run, or a file cannot be read or written.
    pub fn write_film(
        &self,
        style: &Style,
        options: &FilmOptions,
        mut progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<PathBuf, RenderError> {
        let count = self.times().len();
        let frames = options.frames.clone().unwrap_or_else(|| (0..count).collect());
        if frames.is_empty() || frames.iter().any(|&number| number >= count) {
            return Err(RenderError::Request(format!(
                "the frames must be some of those from 0 to {}",
                count - 1
            )));
        }
        let (plan, folder) =
            (self.plan(style)?, options.folder.clone().unwrap_or_else(|| self.folder.join("pictures")));
        fs::create_dir_all(&folder).map_err(unwritable(&folder))?;
        let still = |number: usize| self.write_still(number, (&plan, style), &folder, options);
        if let [only] = frames[..] {
            return still(only).map(|_| still_path(&folder, only, "png"));
        }
        // Those of an earlier, longer run would pass for the end of this one. Without its film they are a user's own.
        let path = folder.join("film.html");
        let later = (count..).map(|number| still_path(&folder, number, "png"));
        for stale in later.take_while(|still| path.exists() && still.exists()) {
            fs::remove_file(&stale).map_err(unwritable(&stale))?;
        }
        write_whole(&path, |file| {
            let title = self.folder.file_name().unwrap_or_default().to_string_lossy();
            write!(file, "{}{PLAYER}", html::page_start(&title, "'unsafe-inline'"))
                .map_err(unwritable(&path))?;
            let mut done = 0;
            for batch in frames.chunks(rayon::current_num_threads().min(MOST_AT_ONCE)) {
                for address in batch.par_iter().map(|&number| still(number)).collect::<Vec<_>>() {
                    writeln!(file, "\"{}\",", address?).map_err(unwritable(&path))?;
                }
                done += batch.len();
                if progress(done).is_break() {
                    break;
                }
            }
            // The block keeps the player's names from clashing with the window's.
            write!(file, "];\n{{\n{}}}\n</script>\n</body>\n</html>\n", include_str!("film.js"))
                .map_err(unwritable(&path))
        })?;
        Ok(path)
    }

    /// Returns the picture as the film holds it.
    fn write_still(
        &self,
        number: usize,
        (plan, style): (&Plan, &Style),
        folder: &Path,
        options: &FilmOptions,
    ) -> Result<String, RenderError> {
        let frame = self.frame(number, style.shows_forces)?;
        let figure = Figure::new(plan, &self.cast, &frame);
        if options.writes_povray {
            let path = still_path(folder, number, "pov");
            write_whole(&path, |file| povray::write(&figure, file).map_err(unwritable(&path)))?;
        }
        let (picture, path) = (plan.draw_figure(&figure), still_path(folder, number, "png"));
        write_whole(&path, |file| file.write_all(&picture.to_png()).map_err(unwritable(&path)))?;
        Ok(picture.to_data_url())
    }
}

fn still_path(folder: &Path, number: usize, extension: &str) -> PathBuf {
    folder.join(format!("frame_{number:06}.{extension}"))
}
