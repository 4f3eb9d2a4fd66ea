//! The keys of grains, regions and probes.

use std::f64::consts::PI;
use std::fs;
use std::path::Path;

use conestep_multibody::DVec3;
use conestep_scene::{RunOptions, Scene, SceneError, SceneSource};
use tempfile::tempdir;

const STAGE: &str = r#"simulation = { step = 0.002, duration = 0.1 }
materials.stone = { density = 2500, friction = 0.5 }
materials.wood = { density = 600, friction = 0.5 }
output = { every = 0.05, frames = [] }
bodies = [{ name = "bin", material = "stone", fixed = true, shape = { type = "bin", size = [0.1, 0.1, 0.3] }, position = [1, 0, 0] }]
[[grains]]
name = "bed"
material = "stone"
"#;
const IN_BIN: &str = "region = { type = 'inside', body = 'bin' }";
const DIE: &str = "shape = { type = 'box', size = [0.01, 0.01, 0.01] }";
const MIXTURE: &str = "mass = 0.4\npacking = 0.5\nradius = 0.006\nmixture = [
{ name = 'beads', share = 3 },
{ name = 'wooden \"tops\"', share = 1, material = 'wood', scale = [0.9, 1.1], shape = { type = 'cone', radius = 0.01, length = 0.02 } },
]";

/// The lines start at line 9, in the group `bed`.
fn load(lines: &[&str]) -> Result<Scene, SceneError> {
    SceneSource::from_text("test", format!("{STAGE}{}\n", lines.join("\n"))).load()
}

#[track_caller]
fn assert_near(got: f64, expected: f64, share: f64) {
    assert!((got - expected).abs() <= share * expected.abs(), "{got} is not within {share} of {expected}");
}

fn column(file: &Path, name: &str) -> Vec<f64> {
    let text = fs::read_to_string(file).unwrap();
    let index = text.lines().next().unwrap().split(',').position(|heading| heading == name).unwrap();
    text.lines().skip(1).map(|row| row.split(',').nth(index).unwrap().parse().unwrap()).collect()
}

#[test]
fn each_way_to_give_sizes_and_amounts_shows_in_the_facts() {
    let ring = "region = { type = 'inside', shape = { type = 'revolved', profile = [[0.1, 0], [0.1, 1]] }, position = [5, 0, 1], heights = [1, 1.1] }";
    let pair = "shapes = [{ type = 'sphere', radius = 0.005 }, { type = 'sphere', radius = 0.005, position = [0.01, 0, 0] }]";
    let (die, twins) = (0.01 * (6.0 / PI).cbrt(), 0.01 * 2f64.cbrt());
    for (lines, mass, size) in [
        (&["count = 8", DIE, "scale = 2", IN_BIN][..], 0.16, [2.0 * die; 2]),
        (&["count = 3", pair, IN_BIN], 2500.0 * PI * 1e-6, [twins; 2]),
        (&["mass = 0.5", "sieve = [[0.004, 0], [0.01, 100]]", "mass_rate = 2", IN_BIN], 0.5, [0.004, 0.01]),
        (
            &["mass = 0.5", "log_normal = { median = 0.01, spread = 1.2, range = [0.008, 0.014] }", IN_BIN],
            0.5,
            [0.008, 0.014],
        ),
        (&["packing = 0.4", "radius = 0.005", ring], 0.4 * 2500.0 * PI * 1e-3, [0.01; 2]),
        (
            &["lattice = { type = 'running_bond', counts = [4, 1, 2], gap = [0.001, 0, 0] }", DIE],
            7.0 * 0.0025,
            [die; 2],
        ),
        (&["lattice = { type = 'cubic', gap = 0.01 }", DIE, IN_BIN], 5.0 * 5.0 * 15.0 * 0.0025, [die; 2]),
    ] {
        let facts = load(lines).unwrap().facts();
        let [bed] = facts.groups() else { panic!("{facts:?}") };
        assert_near(bed.total_mass(), mass, 0.003);
        bed.size().into_iter().zip(size).for_each(|(got, size)| assert_near(got, size, 1e-9));
        assert_eq!(bed.feed_time() > 0.0, bed.present() == 0);
        assert!(facts.warnings().is_empty(), "{:?}", facts.warnings());
    }
}

#[test]
fn a_shaped_body_has_the_extent_of_its_shape() {
    let text = "simulation = { step = 0.001, duration = 1 }\nmaterials.oak = { density = 700, friction = 0.5 }\n\
        bodies = [{ name = 'plank', material = 'oak', shape = { type = 'box', size = [2, 0.5, 0.25] } }]";
    let facts = SceneSource::from_text("test", text).load().unwrap().facts();
    assert_eq!(facts.extent(), Some([-1.0, 1.0].map(|side| side * DVec3::new(1.0, 0.25, 0.125))));
    assert_near(facts.groups()[0].total_mass(), 175.0, 1e-12);
}

#[test]
fn faults_in_grains_and_probes_name_line_key_and_cause() {
    let probe = |keys: &str| format!("[[probes]]\nname = 'p'\n{IN_BIN}\n{keys}");
    let plain = format!("count = 1\nradius = 0.01\n{IN_BIN}");
    for (lines, line, key, cause) in [
        (&["count = 1", "mass = 1"][..], 10, "grains.bed.mass", "not both"),
        (&["radius = 0.01"], 6, "grains.bed", "needs `count`"),
        (&["count = 1", IN_BIN], 6, "grains.bed", "needs `radius`"),
        (&["count = 1", "radius = 0.01", DIE], 10, "grains.bed.radius", "for spheres"),
        (
            &["count = 1", "sieve = [[0.01, 5], [0.02, 100]]", IN_BIN],
            10,
            "grains.bed.sieve",
            "smallest grain",
        ),
        (&["count = 1", "shape = { type = 'plane' }", IN_BIN], 10, "grains.bed.shape", "encloses nothing"),
        (&["packing = 0.7", "radius = 0.02", IN_BIN], 9, "grains.bed.packing", "jam"),
        (&["count = 1", "lattice = { type = 'cubic' }"], 9, "grains.bed.count", "cannot go with `lattice`"),
        (&["radius = 0.01", "lattice = { type = 'cubik' }"], 10, "grains.bed.lattice.type", "`cubic`"),
        (&["count = 1", "region = { type = 'inside', body = 'bim' }"], 10, "grains.bed.region.body", "`bin`"),
        (
            &[&MIXTURE.replace("0.9, 1.1", "1.1, 0.9"), IN_BIN],
            14,
            "grains.bed.mixture.wooden \"tops\".scale",
            "smaller first",
        ),
        (&[&MIXTURE.replace("0.4", "40"), IN_BIN], 9, "grains.bed.mass", "cannot fit"),
        (&[&plain, &probe("groups = ['bet']")], 15, "probes.p.groups.0", "`bed`"),
        (&[&plain, &probe("groups = ['bed', 'bin']")], 15, "probes.p.groups.1", "fixed or driven"),
        (&[&plain, &probe("mixing = ['bed']")], 15, "probes.p.mixing", "leave others"),
        (&[&plain, &probe("cell = 1")], 15, "probes.p.cell", "goes with"),
        (&[&plain, &probe(""), &probe("")], 17, "probes.p.name", "share its file"),
    ] {
        let error = load(lines).unwrap_err();
        assert!(
            (error.line(), error.key()) == (Some(line), Some(key)) && error.cause().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn likely_mistakes_in_a_bed_are_warned_of() {
    let rolling =
        "[[pairs]]\nmaterials = ['stone', 'stone']\nrolling_friction = 0.1\nspinning_friction = 0.001";
    let mixture = "mixture = [{ name = 'bulk', share = 999 }, { name = 'tracer', share = 1 }]";
    for (lines, warning) in [
        (
            &["count = 9", "sieve = [[0.01, 0], [0.012, 0.5], [0.06, 0.5], [0.07, 1]]", IN_BIN][..],
            "misses its curve",
        ),
        (
            &["lattice = { type = 'cubic', corner = [0.935, 0, 0], counts = [3, 1, 1] }", DIE],
            "leaves 1 of its 3 sites",
        ),
        (
            &["count = 9", "rate = 90", "radius = 0.01", IN_BIN, rolling],
            "rolling_friction: 0.1 m is more than",
        ),
        (&["count = 9", "radius = 0.01", IN_BIN, mixture], "mixture.tracer.share: comes to no grain"),
    ] {
        let facts = load(lines).unwrap().facts();
        assert!(matches!(facts.warnings(), [only] if only.contains(warning)), "{:?}", facts.warnings());
    }
}

#[test]
fn a_mixture_is_probed_and_its_parts_are_read_back_by_name() {
    let folder = tempdir().unwrap();
    let probe = format!("[[probes]]\nname = 'all'\nmixing = ['beads']\ncell = 0.05\n{IN_BIN}");
    let scene = || load(&[MIXTURE, IN_BIN, &probe]).unwrap();
    let facts = scene().facts();
    assert_near(facts.groups()[1].mass(), 0.1, 0.01);
    for force in [false, true] {
        scene().run(&RunOptions::new(folder.path()).with_force(force), &mut ()).unwrap();
    }
    let series = |name| column(&folder.path().join("probes/all.csv"), name);
    assert_eq!(series("time"), [0.0, 0.05, 0.1]);
    assert_near(series("mass")[2], 0.4, 0.02);
    assert!(series("szz")[0].is_nan() && series("szz")[2] > 0.0 && series("coordination")[1] > 1.0);
    assert!(series("mixing").iter().all(|index| (0.9..1.1).contains(index)));

    let file = format!("file = '{}'", folder.path().join("final.csv").display());
    let cone = "shape = { type = 'cone', radius = 1, length = 2 }";
    let again = load(&[&file, cone, "only = 'wooden \"tops\"'"]).unwrap().facts();
    assert_near(again.groups()[0].mass(), facts.groups()[1].mass() * 2500.0 / 600.0, 1e-12);
    assert!(again.max_overlap() < 0.002 && again.warnings().is_empty(), "{again:?}");
    assert!(load(&[&file]).unwrap().facts().warnings()[0].contains("`only` picks one"));
    assert!(load(&[&file, "only = 'tops'"]).unwrap_err().cause().contains("no grains with the name `tops`"));
}

#[test]
fn a_file_needs_no_sizes_for_grains_with_a_shape() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("places.csv");
    fs::write(&path, "x,y,z\n0,0,0\n0,0,1\n").unwrap();
    let file = format!("file = '{}'", path.display());
    assert_near(load(&[&file, DIE]).unwrap().facts().groups()[0].mass(), 0.005, 1e-12);
    assert!(load(&[&file]).unwrap_err().cause().contains("no column `radius`"));
    assert!(load(&[&file, DIE, "only = 'a'"]).unwrap_err().cause().contains("no column `name`"));

    fs::write(&path, "name,x,y,z\ndie,0,0,0\nDie.,0,0,1\nball,0,0,2\n").unwrap();
    let facts = load(&[&file, DIE, "only = 'die'"]).unwrap().facts();
    assert!(facts.groups()[0].count() == 1 && facts.warnings()[0].contains("`Die.`, which are left out"));
}
