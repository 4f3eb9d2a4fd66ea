//! Frames as the text dumps of LAMMPS, one to a file, which OVITO opens as a film.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use conestep_multibody::{BodyState, DVec3, Periodicity, World};

use super::background::Background;
use super::{FileError, at, folder, marks, write_whole};
use crate::bounds::Bounds;
use crate::schedule::time_of;
use crate::{RunError, backend};

/// About what a body takes in a dump, with shortest digits that read back exactly.
pub(super) const BYTES_PER_BODY: u64 = 250;

pub(super) struct Dumps {
    folder: PathBuf,
    pub(super) writer: Background,
    count: u64,
    /// So many of them are known to be on the disk.
    settled: u64,
    /// Around the scene at its start.
    bounds: [DVec3; 2],
}

/// What a dump says besides its bodies.
struct Heading {
    time: f64,
    steps: u64,
    bounds: [DVec3; 2],
    periodicity: Periodicity,
    has_shapes: bool,
}

impl Dumps {
    /// Goes on after so many.
    pub(super) fn open(results: &Path, bounds: Bounds, count: u64) -> Result<Self, FileError> {
        let frames = results.join(folder::FRAMES);
        std::fs::create_dir_all(&frames).map_err(at(&frames))?;
        let bounds = bounds.extent().unwrap_or_default();
        Ok(Self { folder: results.to_owned(), writer: Background::default(), count, settled: count, bounds })
    }

    /// Adds one. From a GPU it is fetched and written in the background.
    pub(super) fn write(&mut self, world: &World) -> Result<(), RunError> {
        self.writer.wait()?;
        let path = self.folder.join(folder::dump(self.count));
        let heading = Heading {
            time: time_of(world),
            steps: world.steps(),
            bounds: self.bounds,
            periodicity: world.periodicity(),
            has_shapes: (0..world.group_names().len()).any(|group| world.shape(group).is_some()),
        };
        if backend::adapter(world).is_none() {
            write_whole(&path, |file| heading.write(world.states(), file))?;
        } else {
            let snapshot = world.snapshot();
            let job = move || {
                let states = snapshot.states()?;
                Ok(write_whole(&path, |file| heading.write(states.into_iter(), file))?)
            };
            self.writer.start(job).map_err(at(&self.folder))?;
        }
        self.count += 1;
        Ok(())
    }

    /// Waits until those so far are on the disk, and gives their number.
    pub(super) fn mark(&mut self) -> Result<u64, RunError> {
        self.writer.wait()?;
        marks::settle_all((self.settled..self.count).map(|number| self.folder.join(folder::dump(number))))?;
        self.settled = self.count;
        Ok(self.count)
    }
}

impl Heading {
    /// LAMMPS counts ids and types from 1.
    fn write(
        &self,
        states: impl ExactSizeIterator<Item = BodyState>,
        file: &mut impl Write,
    ) -> io::Result<()> {
        let ranges = [0, 1, 2].map(|axis| self.periodicity.range(axis));
        let [x, y, z] = ranges.map(|range| if range.is_some() { "pp" } else { "ff" });
        write!(file, "ITEM: UNITS\nsi\nITEM: TIME\n{:?}\nITEM: TIMESTEP\n{}\n", self.time, self.steps)?;
        writeln!(file, "ITEM: NUMBER OF ATOMS\n{}\nITEM: BOX BOUNDS {x} {y} {z}", states.len())?;
        for (axis, range) in ranges.into_iter().enumerate() {
            let [low, high] = range.unwrap_or(self.bounds.map(|corner| corner[axis]));
            writeln!(file, "{low:?} {high:?}")?;
        }
        let turning = if self.has_shapes { " quatw quati quatj quatk" } else { "" };
        writeln!(file, "ITEM: ATOMS id type x y z radius vx vy vz omegax omegay omegaz mass{turning}")?;
        let mut digits = zmij::Buffer::new();
        for state in states {
            write!(file, "{} {}", state.id().to_u64() + 1, state.group() + 1)?;
            let ([x, y, z, w], motion) =
                (state.rotation().to_array(), [state.velocity(), state.angular_velocity()]);
            let numbers = (state.position().to_array().into_iter().chain([state.radius()]))
                .chain(motion.into_iter().flat_map(|vector| vector.to_array()))
                .chain([state.mass()])
                .chain([w, x, y, z].into_iter().filter(|_| self.has_shapes));
            for number in numbers {
                file.write_all(b" ")?;
                file.write_all(digits.format(number).as_bytes())?;
            }
            file.write_all(b"\n")?;
        }
        Ok(())
    }
}
