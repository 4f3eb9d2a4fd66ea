//! A steady step takes no memory from the heap. The count is of the whole process, so this test has one to itself.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use conestep_multibody::{Body, DVec3, Grains, Material, Region, Shape, Sink, Sizes, World, WorldBuilder};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it hands every call to the system's allocator. By default, growing a block counts as allocating one.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Grains that settle in a tracked bin, beside a few that lie alone on the floor and a sink that takes none.
fn bed(material: Material, shape: Option<Shape>) -> World {
    let mut builder = WorldBuilder::new(0.002);
    let material = builder.add_material(material).unwrap();
    let bin = Shape::bin(DVec3::new(0.3, 0.3, 0.5)).unwrap();
    builder.add_body(Body::new("bin", material).with_shape(bin).fixed().tracked()).unwrap();
    builder.add_body(Body::new("floor", material).with_shape(Shape::plane()).fixed()).unwrap();
    builder.add_sink(Sink::new("pit", Region::cylinder(-3.0 * DVec3::Z, 1.0, 1.0))).unwrap();
    let bed = Region::cylinder(DVec3::Z * 0.12, 0.145, 0.22);
    let strays = Region::cylinder(DVec3::new(1.0, 0.0, 0.03), 0.5, 0.05);
    for (name, count, region) in [("bed", 1600, bed), ("strays", 8, strays)] {
        let grains = match &shape {
            None => Grains::scattered(name, material, count, [0.009, 0.011], region),
            Some(shape) => Grains::scattered(name, material, count, Sizes::scales(0.9, 1.1), region)
                .with_shape(shape.clone()),
        };
        builder.add_grains(grains).unwrap();
    }
    builder.build().unwrap()
}

/// Lists grow now and then while the last grains settle, and the neighbour list is renewed when one has rolled far. So most
/// steps must have no allocation, where one that is made in every step would show in all.
#[test]
fn a_steady_step_allocates_nothing() {
    const STEPS: usize = 50;
    let plain = Material::new("plain", 2500.0, 0.5);
    let beds = [
        ("balls", plain.clone(), None),
        (
            "bouncy balls that resist rolling",
            plain.clone().with_restitution(0.5).with_rolling_friction(0.001),
            None,
        ),
        ("bricks", plain.clone(), Shape::cuboid(DVec3::new(0.016, 0.012, 0.008)).ok()),
        ("cylinders", plain, Shape::cylinder(0.006, 0.012).ok()),
    ];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for (name, material, shape) in beds {
        let mut world = bed(material, shape);
        let mut step = || {
            let before = ALLOCATIONS.load(Relaxed);
            assert!(world.step().unwrap().converged());
            ALLOCATIONS.load(Relaxed) - before
        };
        let counts: Vec<usize> = pool.install(|| (0..600).map(|_| step()).collect());
        let last = &counts[counts.len() - STEPS..];
        let with_none = last.iter().filter(|&&count| count == 0).count();
        assert!(counts[0] > 0 && with_none >= STEPS * 4 / 5, "{name}: {last:?}");
    }
}
