//! Meshes as exporters leave them become solids, or are refused with the cause.

use super::*;

fn cube(edge: f64, center: [f64; 3]) -> Triangles {
    placed(&cuboid([edge; 3]).triangles(0.0), at(center), 1.0)
}

fn inside_out(triangles: &[[DVec3; 3]]) -> Triangles {
    triangles.iter().map(|&[a, b, c]| [a, c, b]).collect()
}

/// Checks the volume and the repairs, at each scale and in another pose.
#[track_caller]
fn check(triangles: &[[DVec3; 3]], wanted: f64, share: f64, repairs: &[&str]) {
    for (seed, s) in (0..).zip(SCALES) {
        let pose = if s == 1.0 { Pose::IDENTITY } else { random_pose(RandomStream::new(seed), 20.0) };
        let solid = soup(&placed(triangles, pose, s)).solid().unwrap();
        assert_near(volume(&solid), wanted * s.powi(3), share);
        let made = solid.repairs();
        assert!(
            made.len() == repairs.len() && made.iter().zip(repairs).all(|(a, b)| a.starts_with(b)),
            "{made:?}"
        );
    }
}

#[test]
fn a_sound_mesh_is_left_alone() {
    check(&ring(), ring_volume(), 1e-12, &[]);
}

#[test]
fn winding_is_put_right() {
    check(&inside_out(&ring()), ring_volume(), 1e-12, &["turned 1 shell right side out"]);
    let mut mixed = ring();
    mixed.iter_mut().step_by(4).for_each(|corners| corners.swap(0, 1));
    check(&mixed, ring_volume(), 1e-12, &["turned over 128 triangles"]);
}

#[test]
fn repeated_and_stray_triangles_are_left_out() {
    check(&[ring(), ring()[..3].to_vec()].concat(), ring_volume(), 1e-12, &["left out 3 repeated"]);
    check(&[ring(), inside_out(&ring())].concat(), ring_volume(), 1e-12, &["left out 512 repeated"]);
    let speck = [DVec3::X, DVec3::Y, DVec3::Z].map(|corner| 0.1 * corner);
    check(&[ring(), vec![speck]].concat(), ring_volume(), 1e-12, &["left out 1 stray triangle"]);
}

#[test]
fn small_holes_are_closed() {
    let mut holed = ring();
    holed.drain(200..202);
    holed.remove(7);
    check(&holed, ring_volume(), 1e-12, &["closed 2 holes"]);
    check(&cube(1.0, [0.0; 3])[1..], 1.0, 1e-12, &["closed 1 hole"]);
}

#[test]
fn a_large_hole_is_closed_where_another_shell_hides_it() {
    // The first two triangles of a cube face down x.
    let knob = |x: f64| [&cube(1.0, [x, 0.2, 0.1])[2..], &cube(2.0, [0.0; 3])].concat();
    check(&knob(1.5), 9.0, 1e-9, &["closed 1 hole"]);
    assert!(soup(&knob(1.6)).solid().unwrap_err().to_string().contains("it is open"));
}

#[test]
fn seams_close_across_rounding_and_where_a_corner_meets_an_edge() {
    let (random, mut shaken) = (RandomStream::new(1), ring());
    for (corner, index) in shaken.iter_mut().flatten().zip(0..) {
        *corner += 2e-7 * random.in_cube(index);
    }
    check(&shaken, ring_volume(), 1e-6, &[]);
    let cut = |(&[a, b, c], index): (&[DVec3; 3], u64)| {
        let [d, e, f] =
            [(a, b), (b, c), (c, a)].map(|(from, to)| from.lerp(to, 0.2 + 0.6 * random.uniform(index)));
        [[a, d, f], [d, b, e], [e, c, f], [d, e, f]]
    };
    check(&ring().iter().zip(0..).flat_map(cut).collect::<Vec<_>>(), ring_volume(), 1e-12, &[]);
}

#[test]
fn a_shell_within_another_is_a_cavity_if_it_faces_the_other_way() {
    let (outer, inner, core) = (cube(3.0, [0.0; 3]), cube(2.0, [0.1; 3]), cube(1.0, [0.0; 3]));
    let hollow = [inside_out(&inner), outer.clone()].concat();
    check(&hollow, 19.0, 1e-12, &[]);
    check(&inside_out(&hollow), 19.0, 1e-12, &["turned 1 shell"]);
    check(&[hollow, core].concat(), 20.0, 1e-9, &[]);
    check(&[outer, inner].concat(), 27.0, 1e-12, &["filled 1 inner shell"]);
}

#[test]
fn shells_that_touch_or_overlap_count_their_space_once() {
    let with = |center| [cube(1.0, [0.0; 3]), cube(1.0, center)].concat();
    for center in [[3.0, 0.0, 0.0], [1.0, 1.0, 1.0], [1.0, 1.0, 0.0], [1.0, 0.0, 0.0]] {
        check(&with(center), 2.0, 1e-9, &[]);
    }
    check(&with([0.5, 0.5, 0.5]), 1.875, 3e-4, &[]);
    check(
        &[cube(1.0, [0.0; 3]), inside_out(&cube(1.0, [0.5; 3]))].concat(),
        1.875,
        3e-4,
        &["turned 1 shell"],
    );
}

#[test]
fn a_shell_that_passes_through_itself_counts_its_space_once() {
    // A bar of square section is bent round for a turn and a quarter, and so fills the ring.
    let section = |step: u32| {
        let turn = DQuat::from_rotation_z(std::f64::consts::TAU * f64::from(step) / 64.0);
        let rise = 1e-5 * f64::from(step) / 64.0;
        [[1.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0]].map(|[x, z]| turn * DVec3::new(x, 0.0, z + rise))
    };
    let mut quads = vec![section(0), [3, 2, 1, 0].map(|corner| section(80)[corner])];
    for (a, b) in (0..80).map(|step| (section(step), section(step + 1))) {
        quads.extend((0..4).map(|k| [a[k], b[k], b[(k + 1) % 4], a[(k + 1) % 4]]));
    }
    let bar: Triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    check(&bar, ring_volume(), 1e-3, &["counted once"]);
}

#[test]
fn what_encloses_nothing_is_refused_with_the_cause() {
    let strip = |step: u32| {
        let angle = std::f64::consts::TAU * f64::from(step) / 12.0;
        let across = DQuat::from_rotation_y(0.5 * angle) * DVec3::X * 0.2;
        [across, -across].map(|offset| DQuat::from_rotation_z(angle) * (DVec3::X + offset))
    };
    let band = (0..12).map(|step| (strip(step), strip(step + 1)));
    let twisted: Triangles = band.flat_map(|([a, b], [d, c])| [[a, b, c], [a, c, d]]).collect();
    let cube = cube(1.0, [0.0; 3]);
    for (triangles, cause) in [
        (&cube[2..], "have 20% of that shell's area"),
        (&cube[..1], "it is open"),
        (&[&cube[..2], &inside_out(&cube[..2])].concat(), "it is open"),
        (&twisted, "only one side"),
    ] {
        let error = soup(triangles).solid().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn no_tangle_of_triangles_gives_a_panic_or_a_senseless_mass() {
    for seed in 0..300 {
        let random = RandomStream::new(seed);
        let mut triangles =
            [cube(2.0, [0.0; 3]), cube(2.0, [(seed % 3) as f64, (seed % 2) as f64, 0.0])].concat();
        for change in 0..seed % 6 {
            let pick = |draw| random.branch(change).bits(draw) as usize % 24;
            triangles[pick(0)][pick(1) % 3] = triangles[pick(2)][pick(3) % 3];
        }
        if let Ok(mass) = soup(&triangles).mass_properties() {
            assert!(mass.volume() > 0.0 && mass.volume() < 25.0, "seed {seed}: {mass:?}");
            assert!(mass.principal_axes().1.min_element() > 0.0, "seed {seed}: {mass:?}");
        }
    }
}
