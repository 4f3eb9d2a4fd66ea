//! FCLIB files: as other programs write them, as we do, and damaged.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use conestep_scene::{FclibError, FclibFile};
use conestep_solver::{Constraints, MatrixProblem, Solver, SolverSettings, SparseMatrix};
use rust_hdf5::{DatatypeMessage, H5File, H5Group};
use tempfile::tempdir;

/// The datasets of a file, written without our writer. Those whose numbers are all whole become integers.
#[derive(Clone)]
struct Raw {
    group: &'static str,
    datasets: BTreeMap<String, Vec<f64>>,
}

impl Raw {
    /// A point of 2 kg lands at 1 m/s while it slides at 5 m/s, with friction 0.5. The normal's impulse is 2.
    /// W's entry below the diagonal changes the slip alone, and so shows whether W was transposed.
    fn local() -> Self {
        let vectors: [(&str, &[f64]); 3] =
            [("spacedim", &[3.0]), ("vectors/mu", &[0.5]), ("vectors/q", &[-1.0, 5.0, 0.0])];
        let raw = Self { group: "fclib_local", datasets: BTreeMap::new() }.with_all(&vectors);
        raw.with_triplets("W", [3, 3], &[(0, 0, 0.5), (1, 1, 0.5), (2, 2, 0.5), (1, 0, 0.001)])
    }

    /// The same point, whose contact frame is the world's turned by one axis.
    fn global() -> Self {
        let vectors: [(&str, &[f64]); 4] = [
            ("spacedim", &[3.0]),
            ("vectors/mu", &[0.5]),
            ("vectors/f", &[10.0, 0.0, -2.0]),
            ("vectors/w", &[0.0; 3]),
        ];
        Self { group: "fclib_global", datasets: BTreeMap::new() }
            .with_all(&vectors)
            .with_triplets("M", [3, 3], &[(0, 0, 2.0), (1, 1, 2.0), (2, 2, 2.0)])
            .with_triplets("H", [3, 3], &[(2, 0, 1.0), (0, 1, 1.0), (1, 2, 1.0)])
    }

    fn with(mut self, name: &str, numbers: &[f64]) -> Self {
        self.datasets.insert(name.to_owned(), numbers.to_vec());
        self
    }

    fn with_all(self, datasets: &[(&str, &[f64])]) -> Self {
        datasets.iter().fold(self, |raw, (name, numbers)| raw.with(name, numbers))
    }

    fn without(mut self, name: &str) -> Self {
        self.datasets.retain(|key, _| !key.starts_with(name));
        self
    }

    fn with_triplets(self, name: &str, [rows, columns]: [u32; 2], entries: &[(u32, u32, f64)]) -> Self {
        let (i, (p, x)): (Vec<f64>, (Vec<f64>, Vec<f64>)) =
            entries.iter().map(|&(row, column, value)| (f64::from(row), (f64::from(column), value))).unzip();
        let count = vec![x.len() as f64];
        [
            ("m", vec![rows.into()]),
            ("n", vec![columns.into()]),
            ("nz", count),
            ("nzmax", vec![99.0]),
            ("i", i),
            ("p", p),
            ("x", x),
        ]
        .into_iter()
        .fold(self, |raw, (part, numbers)| raw.with(&format!("{name}/{part}"), &numbers))
    }

    /// `finish` may add to the problem's group.
    fn read_after(&self, finish: impl FnOnce(&H5Group)) -> Result<FclibFile, FclibError> {
        let folder = tempdir().unwrap();
        let path = folder.path().join("problem.hdf5");
        let file = H5File::create(&path).unwrap();
        let mut groups = BTreeMap::from([("", file.create_group(self.group).unwrap())]);
        for (place, numbers) in &self.datasets {
            let (parent, name) = place.split_once('/').unwrap_or(("", place));
            if !groups.contains_key(parent) {
                groups.insert(parent, groups[""].create_group(parent).unwrap());
            }
            let (wholes, shape): (Vec<i32>, _) =
                (numbers.iter().map(|&it| it as i32).collect(), [numbers.len() as u64]);
            if wholes.iter().zip(numbers).all(|(&whole, &real)| f64::from(whole) == real) {
                groups[parent]
                    .new_dataset::<i32>()
                    .shape(shape)
                    .create(name)
                    .unwrap()
                    .write_raw(&wholes)
                    .unwrap();
            } else {
                groups[parent]
                    .new_dataset::<f64>()
                    .shape(shape)
                    .create(name)
                    .unwrap()
                    .write_raw(numbers)
                    .unwrap();
            }
        }
        finish(&groups[""]);
        file.close().unwrap();
        FclibFile::read(path)
    }

    fn read(&self) -> Result<FclibFile, FclibError> {
        self.read_after(|_| {})
    }
}

/// Solves to an error of 1e-12, and requires these impulses and velocities.
#[track_caller]
fn assert_answer(raw: &Raw, impulses: &[f64], velocities: &[f64]) {
    let mut problem = raw.read().unwrap().into_problem().with_tolerance(1e-12);
    Solver::new(SolverSettings::default()).unwrap().solve_matrix(&mut problem).unwrap();
    for (got, wanted) in [(problem.impulses(), impulses), (problem.velocities(), velocities)] {
        let is_near = got.len() == wanted.len() && got.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-9);
        assert!(is_near, "{got:?} for {wanted:?}");
    }
}

#[test]
fn every_layout_of_a_matrix_gives_the_same_answer() {
    // Out of order, with an explicit zero, a repeat, and spare room that holds nonsense.
    let by_rows: [(&str, &[f64]); 4] = [
        ("W/nz", &[-2.0]),
        ("W/p", &[0.0, 2.0, 4.0, 6.0]),
        ("W/i", &[2.0, 0.0, 1.0, 0.0, 2.0, 2.0, -7.0]),
        ("W/x", &[0.0, 0.5, 0.5, 0.001, 0.25, 0.25, f64::NAN]),
    ];
    let by_columns: [(&str, &[f64]); 4] = [
        ("W/nz", &[-1.0]),
        ("W/p", &[0.0, 2.0, 3.0, 4.0]),
        ("W/i", &[1.0, 0.0, 1.0, 2.0]),
        ("W/x", &[0.001, 0.5, 0.5, 0.5]),
    ];
    for layout in [&[][..], &by_rows, &by_columns] {
        assert_answer(&Raw::local().with_all(layout), &[2.0, -1.0, 0.0], &[0.0, 4.502, 0.0]);
    }
    assert_answer(&Raw::global(), &[2.0, -1.0, 0.0], &[0.0, 4.5, 0.0]);
}

#[test]
fn one_triangle_of_a_mass_matrix_stands_for_both() {
    let read = |beside: &[(u32, u32, f64)]| {
        let entries = [&[(0, 0, 2.0), (1, 1, 2.0), (2, 2, 2.0)], beside].concat();
        let by_rows: [(&str, &[f64]); 3] =
            [("H/nz", &[-2.0]), ("H/p", &[0.0, 1.0, 2.0, 3.0]), ("H/i", &[1.0, 2.0, 0.0])];
        let file = Raw::global().with_all(&by_rows).with_triplets("M", [3, 3], &entries).read().unwrap();
        (file.problem().velocities().to_vec(), file.warnings().concat())
    };
    let (whole, upper, lower) =
        (read(&[(0, 2, 1.0), (2, 0, 1.0)]), read(&[(0, 2, 1.0), (2, 0, 0.0)]), read(&[(2, 0, 1.0)]));
    assert!((whole.0[0] + 14.0 / 3.0).abs() < 1e-14 && whole.0 == upper.0 && whole.0 == lower.0);
    assert!(whole.1.is_empty() && upper.1.contains("upper triangle") && lower.1.contains("lower triangle"));
}

/// The point is held to a slip of 3 m/s by an equality, or lives in a plane, or has a spin that rolling friction slows.
fn unusual_problems() -> [(Raw, Vec<f64>, Vec<f64>); 4] {
    let held = Raw::global().with_triplets("G", [3, 1], &[(0, 0, 1.0)]).with("vectors/b", &[-3.0]);
    let held_locally = Raw::local()
        .with_triplets("W", [3, 3], &[(0, 0, 0.5), (1, 1, 0.5), (2, 2, 0.5)])
        .with_triplets("V", [3, 1], &[(1, 0, 0.5)])
        .with_triplets("R", [1, 1], &[(0, 0, 0.5)])
        .with("vectors/s", &[2.0]);
    let planar = Raw::local().with_all(&[("spacedim", &[2.0]), ("vectors/q", &[-1.0, 5.0])]).with_triplets(
        "W",
        [2, 2],
        &[(0, 0, 0.5), (1, 1, 0.5)],
    );
    let diagonal = |value: f64| [0, 1, 2, 3, 4].map(|row| (row, row, value));
    let rolling = Raw { group: "fclib_global_rolling", ..Raw::global() }
        .with_all(&[("spacedim", &[5.0]), ("vectors/mu_r", &[0.25]), ("vectors/w", &[0.0; 5])])
        .with("vectors/f", &[-2.0, 10.0, 0.0, 0.0, 4.0])
        .with_triplets("M", [5, 5], &diagonal(2.0))
        .with_triplets("H", [5, 5], &diagonal(1.0));
    [
        (held, vec![2.0, -1.0, 0.0, -3.0], vec![0.0, 3.0, 0.0, 0.0]),
        (held_locally, vec![2.0, -1.0, 0.0, -3.0], vec![0.0, 3.0, 0.0, 0.0]),
        (planar, vec![2.0, -1.0], vec![0.0, 4.5]),
        (rolling, vec![2.0, -1.0, 0.0, 0.0, -0.5], vec![0.0, 4.5, 0.0, 0.0, 1.75]),
    ]
}

#[test]
fn equalities_two_dimensions_and_rolling_are_solved() {
    for (raw, impulses, velocities) in unusual_problems() {
        assert_answer(&raw, &impulses, &velocities);
    }
}

fn written(file: &FclibFile, path: &Path) -> Vec<u8> {
    file.write(path).unwrap();
    fs::read(path).unwrap()
}

#[test]
fn what_is_written_is_read_back_to_the_bit() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("problem.hdf5");
    let empty =
        Raw::global().with_all(&[("vectors/mu", &[]), ("vectors/w", &[])]).with_triplets("H", [3, 0], &[]);
    for raw in unusual_problems().into_iter().map(|case| case.0).chain([Raw::local(), Raw::global(), empty]) {
        let mut problem = raw.read().unwrap().into_problem();
        let guess: Vec<f64> = (0..problem.impulses().len()).map(|row| 1.0 / (row as f64 + 3.0)).collect();
        problem.set_impulses(&guess).unwrap();
        let bytes = written(
            &FclibFile::new(problem.clone()).with_title("Größe").with_description("two\nlines"),
            &path,
        );
        let back = FclibFile::read(&path).unwrap();
        assert_eq!((back.title(), back.description(), back.warnings()), ("Größe", "two\nlines", &[][..]));
        assert_eq!(format!("{:?}", back.problem().form()), format!("{:?}", problem.form()));
        assert_eq!(
            (back.problem().constraints(), back.guess().unwrap_or(&[])),
            (problem.constraints(), &guess[..])
        );
        assert!(back.problem().impulses().iter().all(|&part| part == 0.0));
        assert!(written(&back, &path) == bytes && fs::read_dir(folder.path()).unwrap().count() == 1);
    }
}

#[test]
fn what_a_file_cannot_hold_is_refused_by_name() {
    let folder = tempdir().unwrap();
    let contact = || Constraints::new(vec![0.5]);
    for (constraints, cause) in [
        (contact().with_spinning(vec![0.1]), "spinning friction"),
        (contact().with_rolling(vec![0.1]), "rolling friction in the local form"),
        (contact().with_equalities(1), "unsymmetric"),
    ] {
        let rows = constraints.rows();
        let delassus = SparseMatrix::from_triplets(rows, rows, [(0, 3, 1.0)]).unwrap();
        let file = FclibFile::new(MatrixProblem::local(delassus, vec![0.0; rows], constraints).unwrap());
        let error = file.write(folder.path().join("problem.hdf5")).unwrap_err();
        assert!(
            error.cause().contains(cause) && fs::read_dir(folder.path()).unwrap().count() == 0,
            "{error}"
        );
    }
}

#[test]
fn faults_are_refused_with_their_place_and_cause() {
    let (local, global) = (Raw::local, Raw::global);
    let by_rows = |starts: &[f64]| local().with("W/nz", &[-2.0]).with("W/p", starts);
    for (raw, wanted) in [
        (Raw { group: "other", ..local() }, "holds no FCLIB problem"),
        (
            Raw { group: "fclib_local_rolling", ..local() },
            "fclib_local_rolling: is a kind of problem that is not supported",
        ),
        (local().with("spacedim", &[5.0]), "spacedim: is 5, and only 2 and 3"),
        (local().with("vectors/mu_r", &[0.1]), "mu_r: rolling friction is supported only"),
        (local().without("vectors/q"), "vectors/q: is missing"),
        (local().without("W"), "fclib_local/W: is missing"),
        (local().with("vectors/s", &[1.0]), "V: is missing"),
        (local().with("vectors/mu", &[0.5, 0.5]), "q: has 3 entries, and needs 6"),
        (local().with("vectors/mu", &[-0.5]), "friction that is negative"),
        (local().with("vectors/q", &[0.0, f64::NAN, 0.0]), "q: entry 1 is NaN"),
        (local().with("W/x", &[0.5, 0.5, f64::INFINITY, 0.0]), "W/x: entry 2 is inf"),
        (local().with("W/m", &[2e9]), "W: is 2000000000 by 3, and must be 3 by 3"),
        (local().with("W/n", &[1e30]), "whole number of 32 bits"),
        (local().with("W/nz", &[2e9]), "W/i: has 4 entries, and needs 2000000000"),
        (local().with("W/nz", &[-3.0]), "W/nz: is -3"),
        (local().with("W/i", &[0.0, 1.0, 3.0, 1.0]), "W/i: entry 2 is 3, and must be a row"),
        (local().with("W/p", &[0.0, -1.0, 2.0, 0.0]), "W/p: entry 1 is -1, and must be a column"),
        (local().with("W/p", &[0.0, 0.5, 2.0, 0.0]), "W/p: entry 1 is 0.5"),
        (by_rows(&[1.0, 2.0, 3.0, 4.0]), "W/p: begins with 1"),
        (by_rows(&[0.0, 3.0, 2.0, 4.0]), "W/p: entry 2 is less"),
        (by_rows(&[0.0, 1.0, 2.0, 2e9]), "W/i: has 4 entries"),
        (global().with("M/x", &[2.0, 0.0, 2.0]), "mass matrix needs a positive entry at (1, 1)"),
        (global().with_triplets("G", [3, 1], &[]), "vectors/b: is missing"),
    ] {
        let error = raw.read().unwrap_err().to_string();
        assert!(error.contains("problem.hdf5: ") && error.contains(wanted), "{error}");
    }
}

#[test]
fn a_dataset_is_not_believed_about_its_size_or_followed_out_of_the_file() {
    let refusal =
        |finish: fn(&H5Group)| Raw::local().without("spacedim").read_after(finish).unwrap_err().to_string();
    let huge = refusal(|group| {
        drop(group.new_dataset::<i32>().shape([1 << 40]).chunk(&[1 << 28]).create("spacedim").unwrap())
    });
    assert!(huge.contains("spacedim: claims 1099511627776 entries"), "{huge}");
    let link = refusal(|group| group.create_external_link("spacedim", "other.hdf5", "/spacedim").unwrap());
    assert!(link.contains("external link"), "{link}");
}

#[test]
fn a_title_need_not_be_utf8_and_a_broken_one_is_only_a_warning() {
    let file = Raw::local().with("info/description", &[1.0]).read_after(|group| {
        let title =
            group.group("info").unwrap().new_dataset::<u8>().datatype(DatatypeMessage::fixed_string(5));
        title.scalar().create("title").unwrap().write_raw_bytes(b"caf\xe9\0").unwrap();
    });
    let file = file.unwrap();
    assert_eq!(file.title(), "caf\u{fffd}");
    assert!(file.warnings()[0].contains("info/description is left out"), "{:?}", file.warnings());
}

#[test]
fn a_file_that_is_cut_short_is_refused_and_no_damage_panics() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("problem.hdf5");
    let bytes = written(&Raw::global().read().unwrap(), &path);
    let read = |bytes: &[u8]| fs::write(&path, bytes).map(|()| FclibFile::read(&path)).unwrap();
    for length in (0..bytes.len()).step_by(97) {
        assert!(read(&bytes[..length]).is_err(), "{length} of {} bytes", bytes.len());
    }
    let mut refused = 0;
    for place in (0..bytes.len()).filter(|&place| bytes[place] != 0).step_by(3) {
        let mut damaged = bytes.clone();
        damaged[place] ^= 0xA5;
        match read(&damaged) {
            // The file has no checksums, so a changed number makes just another problem.
            Ok(file) => assert_eq!(file.problem().impulses().len(), 3),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn triplets_are_read_in_the_order_that_fits() {
    // A fourth velocity makes H oblong, and is the one along the normal.
    let mass: Vec<_> = (0..4).map(|place| (place, place, 2.0)).collect();
    let by_columns = Raw::global()
        .with("vectors/f", &[10.0, 0.0, 0.0, -2.0])
        .with_triplets("M", [4, 4], &mass)
        .with_triplets("H", [4, 3], &[(3, 0, 1.0), (0, 1, 1.0), (1, 2, 1.0)]);
    let [p, i] = ["H/p", "H/i"].map(|name| by_columns.datasets[name].clone());
    assert_answer(&by_columns, &[2.0, -1.0, 0.0], &[0.0, 4.5, 0.0]);
    let by_rows = by_columns.with("H/p", &i).with("H/i", &p);
    assert_answer(&by_rows, &[2.0, -1.0, 0.0], &[0.0, 4.5, 0.0]);
    assert!(
        by_rows.read().unwrap().warnings().is_empty() && Raw::local().read().unwrap().warnings().is_empty()
    );
    assert!(Raw::global().read().unwrap().warnings()[0].contains("fit in either order"));
}
