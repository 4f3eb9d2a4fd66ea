//! The GPU's detector against the CPU's, to the bit.

use conestep_collision::{Periodicity, Sphere};
use conestep_gpu::{Detector, Gpu, GpuError};
use conestep_math::{DVec3, RandomStream};

/// Spheres in the cube from -1 to 1 m, with radii from `radius` to `ratio` times that, most of them small.
fn cloud(count: u64, radius: f64, ratio: f64) -> Vec<Sphere> {
    let [places, radii] = [1, 2].map(RandomStream::new);
    (0..count)
        .map(|i| Sphere::new(places.in_cube(i), radius * ratio.powf(radii.uniform(i).powi(8))))
        .collect()
}

fn repeating(axes: &[usize]) -> Periodicity {
    axes.iter().fold(Periodicity::default(), |space, &axis| space.with_axis(axis, -0.9, 0.8).unwrap())
}

/// Gives the detector back, and the number of contacts.
fn compare(detector: Detector, spheres: &[Sphere], margin: f64, space: Periodicity) -> (Detector, usize) {
    let mut on_cpu = conestep_collision::Detector::new().with_margin(margin).with_periodicity(space);
    let contacts = on_cpu.detect(spheres).unwrap().into_iter();
    let mut expected: Vec<_> = contacts
        .map(|it| ([it.id().other_sphere().unwrap(), it.id().sphere()], it.normal(), it.gap()))
        .collect();
    expected.sort_unstable_by_key(|contact| contact.0);

    let mut detector = detector.with_margin(margin).with_periodicity(space);
    let found = detector.detect(spheres).unwrap();
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!((found.spheres(), found.normal(), found.gap()), expected);
    }
    (detector, found.len())
}

#[test]
fn a_million_random_spheres_have_the_contacts_that_the_cpu_finds() {
    let Some(gpu) = Gpu::for_tests() else { return };
    // These touch five million bins, and a thread for each makes more than 65,535 workgroups.
    let (detector, count) = compare(Detector::new(&gpu), &cloud(1_000_000, 0.0055, 1.0), 0.0, repeating(&[]));
    assert!(count > 300_000 && detector.boxes() == 1, "{count}");
}

#[test]
fn any_count_size_margin_and_period_gives_the_cpus_contacts() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (mut detector, mut total) = (Detector::new(&gpu), 0);
    for (count, radius, ratio) in
        [(0, 1.0, 1.0), (1, 0.1, 1.0), (40, 0.2, 2.0), (5000, 0.01, 40.0), (90, 0.4, 1.0)]
    {
        for (margin, axes) in [(0.0, &[][..]), (0.3, &[1]), (0.05, &[0, 1, 2])] {
            let (same, found) = compare(detector, &cloud(count, radius, ratio), margin, repeating(axes));
            (detector, total) = (same, total + found);
        }
    }
    assert!(total > 20_000, "{total}");
}

#[test]
fn pairs_at_the_very_threshold_are_settled_as_on_the_cpu_at_any_scale_and_distance() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let random = RandomStream::new(3);
    for (scale, shift, margin) in [(1.0, 0.0, 0.0), (3e-7, 0.0, 0.1), (1e40, 1e3, 0.0), (1.0, 1e9, 0.1)] {
        let pair = |i: u64| {
            let (center, radius) = (1000.0 * random.in_cube(2 * i) + shift, 1.0 + random.uniform(i));
            let between = random.in_cube(2 * i + 1).normalize() * (1.0 + radius) * (1.0 + margin);
            [Sphere::new(center * scale, scale), Sphere::new((center + between) * scale, radius * scale)]
        };
        let mut spheres: Vec<Sphere> = (0..2000).flat_map(pair).collect();
        for _ in 0..2 {
            // Rounding alone decides, so many pairs fall on either side.
            let (_, count) = compare(Detector::new(&gpu), &spheres, margin, Periodicity::default());
            assert!((500..1500).contains(&count), "{count}");
            spheres.push(Sphere::new(DVec3::NEG_Y * 9e13 * scale, scale));
        }
    }
}

#[test]
fn the_contacts_do_not_depend_on_how_space_is_cut() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let spheres = cloud(20_000, 0.015, 12.0);
    for space in [repeating(&[]), repeating(&[0, 1, 2])] {
        // The memory limit counts all of a device's buffers, so it needs a device that no other test uses.
        let own = Gpu::open(gpu.adapter()).unwrap();
        for small in [gpu.clone().with_largest_buffer(60_000), own.with_memory_limit(500_000)] {
            let (detector, count) = compare(Detector::new(&small), &spheres, 0.1, space);
            assert!(count > 50_000 && detector.boxes() >= 8, "{count} in {}", detector.boxes());
        }
    }
}

#[test]
fn two_devices_share_the_boxes() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let other = Gpu::open(gpu.adapter()).unwrap();
    for (second, least_boxes) in [(other.clone(), 2), (other.with_largest_buffer(50_000), 4)] {
        let both = Detector::new(&gpu).with_gpu(&second).with_stage_timing();
        let (both, _) = compare(both, &cloud(20_000, 0.02, 4.0), 0.0, repeating(&[2]));
        assert!(both.boxes() >= least_boxes);
        assert_eq!(both.usage().filter(|usage| usage.dispatches() > 0 && usage.bytes_read() > 0).count(), 2);
        assert!(both.usage().flat_map(|usage| usage.stages()).all(|stage| stage.0 == "broad phase"));
    }
}

#[test]
fn bad_input_is_named_and_leaves_the_detector_usable() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut detector = Detector::new(&gpu);
    let good = Sphere::new(DVec3::ZERO, 0.1);
    for (sphere, margin, axes, words) in [
        (Sphere::new(DVec3::NAN, 0.1), 0.0, &[][..], "sphere 1 needs"),
        (Sphere::new(DVec3::INFINITY, 0.1), 0.0, &[0], "sphere 1 needs"),
        (Sphere::new(DVec3::X, 0.0), 0.0, &[], "sphere 1 needs"),
        (Sphere::new(DVec3::X, f64::NAN), 0.0, &[], "sphere 1 needs"),
        (Sphere::new(DVec3::X, 0.5), 0.0, &[2], "sphere 1 is more than half as wide"),
        (Sphere::new(DVec3::X * 1e20, 0.1), 0.0, &[], "times the smallest radius"),
        (good, -0.1, &[], "margin"),
        (good, f64::NAN, &[], "margin"),
    ] {
        detector = detector.with_margin(margin).with_periodicity(repeating(axes));
        let outcome = detector.detect(&[good, sphere]);
        assert!(matches!(&outcome, Err(GpuError::Input(cause)) if cause.contains(words)), "{outcome:?}");
    }
    assert_eq!(compare(detector, &[good, good], 0.0, repeating(&[])).1, 1);
}

#[test]
fn a_heap_that_no_cut_can_thin_and_a_lost_device_are_errors() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let heap = cloud(500, 2.0, 1.0);
    let mut small = Detector::new(&gpu.clone().with_largest_buffer(100_000));
    assert!(matches!(small.detect(&heap), Err(GpuError::OutOfMemory(_))));
    assert_eq!(compare(small, &heap[..100], 0.0, repeating(&[])).1, 100 * 99 / 2);

    let lost = Gpu::open(gpu.adapter()).unwrap();
    let mut both = Detector::new(&gpu).with_gpu(&lost);
    lost.close();
    assert!(matches!(both.detect(&cloud(1000, 0.01, 1.0)), Err(GpuError::Lost(_))));
}
