//! Pictures against geometry, and a run's frames against its world.

use std::f64::consts::FRAC_PI_2;
use std::fs;
use std::ops::ControlFlow;

use conestep_multibody::World;
use conestep_render::{
    Colouring, Containers, FilmOptions, Picture, Recording, RenderError, Style, write_report,
};
use conestep_scene::{RunOptions, SceneSource};
use tempfile::{TempDir, tempdir};

const START: &str =
    "simulation = { step = 0.002, duration = 0.2 }\nmaterials.m = { density = 2500, friction = 0.4 }\n";
const BED: &str = r#"
output = { every = 0.05, contacts = true }
bodies = [
    { name = "bin", material = "m", fixed = true, shape = { type = "bin", size = [0.1, 0.1, 0.3] } },
    { name = "lid", material = "m", shape = { type = "box", size = [0.05, 0.05, 0.01] }, position = [0, 0, 0.14] },
]
[[grains]]
name = "beads"
material = "m"
count = 100
radius = [0.007, 0.01]
region = { type = "box", min = [-0.05, -0.05, 0], max = [0.05, 0.05, 0.13] }
"#;

fn source(rest: &str) -> SceneSource {
    SceneSource::from_text("test", [START, rest].concat())
}

fn world(rest: &str) -> World {
    source(rest).load().unwrap().into_world()
}

fn body(name: &str, shape: &str, more: &str) -> String {
    format!("[[bodies]]\nname = '{name}'\nmaterial = 'm'\nshape = {{ {shape} }}\n{more}\n")
}

fn recorded(rest: &str) -> (TempDir, Recording) {
    let folder = tempdir().unwrap();
    source(rest).load().unwrap().run(&RunOptions::new(folder.path()), &mut ()).unwrap();
    let recording = Recording::open(folder.path()).unwrap();
    (folder, recording)
}

/// Too narrow for a legend.
fn small() -> Style {
    Style::new().with_size(300, 300)
}

/// The places of the pixels that are not white or grey.
fn coloured(picture: &Picture) -> Vec<[f64; 2]> {
    let is_coloured = |pixel: &[u8; 3]| pixel.iter().max().unwrap() - pixel.iter().min().unwrap() > 40;
    let places = (0..).zip(picture.pixels()).filter(|it| is_coloured(it.1));
    places.map(|(index, _)| [index % picture.width(), index / picture.width()].map(f64::from)).collect()
}

#[test]
fn each_shape_covers_the_area_of_its_outline() {
    let from_the_side = small().with_view(-FRAC_PI_2, 0.0);
    // Each is as high as it is wide, so that it is framed alike.
    for (shape, share) in [
        ("type = 'sphere', radius = 1", std::f64::consts::FRAC_PI_4),
        ("type = 'box', size = [2, 1, 2]", 1.0),
        ("type = 'cone', radius = 1, length = 2", 0.5),
        ("type = 'cylinder', radius = 1, length = 2", 1.0),
        ("type = 'ellipsoid', radii = [1, 0.3, 1]", std::f64::consts::FRAC_PI_4),
    ] {
        let picture = Picture::of(&world(&body("it", shape, "")), &from_the_side).unwrap();
        let found = coloured(&picture).len() as f64 / (0.88 * 300.0f64).powi(2);
        assert!((found / share - 1.0).abs() < 0.025, "{shape}: {found}");
    }
}

#[test]
fn x_runs_to_the_right_and_z_up_at_any_scale_and_place() {
    let picture = |scale: f64, away: f64| {
        let ball = |name, radius: f64, at: f64| {
            let (radius, at) = (radius * scale, away + at * scale);
            body(
                name,
                &format!("type = 'sphere', radius = {radius:?}"),
                &format!("position = [{at:?}, 0, {at:?}]"),
            )
        };
        Picture::of(
            &world(&(ball("small", 0.25, 0.0) + &ball("large", 1.0, 3.0))),
            &small().with_view(-FRAC_PI_2, 0.0).with_colouring(Colouring::Size),
        )
        .unwrap()
    };
    let places = coloured(&picture(1.0, 0.0));
    assert!(places.iter().filter(|[x, y]| *x > 150.0 && *y < 150.0).count() > places.len() * 9 / 10);
    assert_eq!(coloured(&picture(1.0 / 4096.0, 0.0)), places);
    assert_eq!(coloured(&picture(1.0, 4194304.0)).len(), places.len());
}

#[test]
fn a_ball_shades_the_floor_on_the_side_away_from_the_light() {
    let scene = body("floor", "type = 'box', size = [4, 4, 0.1]", "fixed = true")
        + &body("ball", "type = 'sphere', radius = 0.7", "position = [0, 0, 2]");
    let picture = Picture::of(&world(&scene), &small().with_view(-FRAC_PI_2, FRAC_PI_2)).unwrap();
    let brightness = |x: usize, y: usize| picture.pixels()[300 * y + x][2];
    assert!(brightness(216, 72) + 40 < brightness(84, 228) && brightness(84, 228) == brightness(216, 228));
}

#[test]
fn a_container_hides_its_grains_only_if_it_is_solid() {
    let world = world(BED);
    let [solid, cut, clear, hidden] =
        [Containers::Solid, Containers::Cut, Containers::Clear, Containers::Hidden]
            .map(|it| Picture::of(&world, &small().with_containers(it)).unwrap());
    let count = |picture: &Picture| coloured(picture).len() as f64;
    assert!(count(&solid) == 0.0 && count(&hidden) > 3000.0);
    assert!([&cut, &clear].iter().all(|it| (count(it) / count(&hidden) - 1.0).abs() < 0.1) && cut != clear);
}

#[test]
fn a_film_is_the_same_on_any_number_of_threads_and_shows_what_the_world_does() {
    let (folder, recording) = recorded(BED);
    let style = Style::new().with_size(400, 300).with_colouring(Colouring::Height);
    let film = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let options = FilmOptions::new().with_povray(true);
        fs::read(
            pool.install(|| recording.write_film(&style, &options, |_| ControlFlow::Continue(()))).unwrap(),
        )
        .unwrap()
    };
    assert!(film(1) == film(3));
    let written = |file: &str| fs::read(folder.path().join("pictures").join(file)).unwrap();
    assert!(written("frame_000004.png") == recording.picture(4, &style).unwrap().to_png());
    let scene = String::from_utf8(written("frame_000004.pov")).unwrap();
    assert_eq!(["\nsphere {", "\nobject {", "\nmesh {"].map(|word| scene.matches(word).count()), [100, 1, 1]);

    let still = small().with_colouring(Colouring::Size).with_range(0.01, 0.02).following("bin");
    let [from_files, from_world] =
        [recording.picture(0, &still), Picture::of(&world(BED), &still)].map(Result::unwrap);
    let differing =
        from_files.pixels().iter().zip(from_world.pixels()).filter(|(a, b)| a[1].abs_diff(b[1]) > 8);
    assert!(differing.count() < 20);
}

#[test]
fn the_camera_keeps_what_it_follows_in_its_place() {
    let (_folder, recording) =
        recorded(&body("shot", "type = 'sphere', radius = 0.01", "velocity = [9, 0, 0]"));
    let [first, last] =
        [0, 100].map(|number| coloured(&recording.picture(number, &small().following("shot")).unwrap()));
    assert!(first == last && first.len() > 20_000);
    assert!(coloured(&recording.picture(0, &small()).unwrap()).iter().all(|place| place[0] < 60.0));
}

#[test]
fn a_plane_lies_under_a_body_however_far_that_goes() {
    let floor = body("floor", "type = 'plane'", "fixed = true");
    let ball =
        body("ball", "type = 'sphere', radius = 0.01", "position = [0, 0, 0.01]\nvelocity = [9, 0, 0]");
    let (_folder, recording) = recorded(&(floor + &ball));
    assert!(
        recording.picture(100, &small().following("ball")).unwrap().pixels().iter().all(|&it| it != [255; 3])
    );
}

#[test]
fn force_chains_and_sections_show_the_inside() {
    let (_folder, recording) = recorded(BED);
    let [plain, forces, section] = [small(), small().with_forces(true), small().with_section(true)]
        .map(|style| coloured(&recording.picture(4, &style).unwrap()).len());
    assert!(100 < forces && forces < plain && section < plain, "{plain} {forces} {section}");
}

#[test]
fn what_cannot_be_drawn_is_refused_with_its_cause() {
    let (folder, recording) = recorded(&BED.replace("contacts = true", "contacts = false"));
    for (style, cause) in [
        (small().with_size(10, 300), "from 64 to 8192"),
        (small().with_zoom(f64::NAN), "zoom"),
        (small().with_range(1.0, 1.0), "range"),
        (small().with_view(0.0, 2.0), "elevation"),
        (small().following("lit"), "the run has: bin, lid, beads"),
        (small().with_forces(true), "output.contacts"),
    ] {
        assert!(
            matches!(recording.picture(0, &style), Err(RenderError::Request(it)) if it.contains(cause)),
            "{cause}"
        );
    }
    let path = folder.path().join("frames/bodies_000002.vtp");
    let bytes = fs::read(&path).unwrap();
    for length in (0..bytes.len() * 3 / 4).step_by(499) {
        fs::write(&path, &bytes[..length]).unwrap();
        assert!(recording.picture(2, &small()).unwrap_err().to_string().contains("bodies_000002.vtp"));
    }
    let report = fs::read_to_string(write_report(folder.path(), "").unwrap()).unwrap();
    assert!(report.contains("This page has no pictures") && report.contains("Kinetic energy"));
    assert!(
        Recording::open(folder.path().join("frames")).unwrap_err().to_string().contains("not the folder")
    );
}

#[test]
fn an_empty_world_gives_an_empty_picture() {
    assert!(Picture::of(&world(""), &small()).unwrap().pixels().iter().all(|&pixel| pixel == [255; 3]));
}
