//! Criterion benchmarks of single kernels, and of the limits that the machine sets them, on one thread.

use std::hint::black_box;
use std::time::Duration;

use conestep_collision::{Detector, NeighbourList, Periodicity, Sphere};
use conestep_math::lanes::native_level;
use conestep_math::{DVec3, FrictionCone, RandomStream};
use conestep_solver::{Contact, LaneWidth, Method, Node, Problem, Solver, SolverSettings};
use criterion::{BatchSize, Criterion};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

/// 8,000 spheres of radius 0.5 on a slightly shaken cubic lattice, layer by layer.
fn block() -> Vec<Sphere> {
    let site = |i: u32| DVec3::new(f64::from(i % 20), f64::from(i / 20 % 20), f64::from(i / 400));
    (0..8000).map(|i| Sphere::new(site(i) + 0.02 * RandomStream::new(1).in_cube(u64::from(i)), 0.5)).collect()
}

/// The block collapsing on its middle, so that nearly every contact is loaded.
fn collapse(spheres: &[Sphere]) -> Problem {
    let mut problem = Problem::new();
    for sphere in spheres {
        problem.add_node(Node::sphere(1.0, 0.5).with_velocity(10.0 - sphere.center()));
    }
    let mut contacts = Detector::new().with_margin(0.1).detect(spheres).expect("the block is sound");
    contacts.sort_by_key(|contact| contact.id());
    for contact in contacts {
        let first = contact.id().other_sphere().expect("there are no surfaces");
        problem
            .add_contact(Contact::between(first, contact.id().sphere(), contact.normal()).with_friction(0.4));
    }
    problem
}

/// Makes so many multiply-adds in single precision, in the widest registers, with none waiting for another.
#[inline(always)]
fn multiply_add<S: Simd>(simd: S, count: usize) -> f32 {
    const CHAINS: usize = 12;
    let mut chains = black_box([1.0; CHAINS]).map(|start| S::f32s::splat(simd, start));
    let half = S::f32s::splat(simd, black_box(0.5));
    for _ in 0..count / (CHAINS * S::f32s::LEN) {
        for chain in &mut chains {
            *chain = chain.mul_add(half, half);
        }
    }
    black_box(chains)[0][0]
}

fn limits(criterion: &mut Criterion) {
    criterion.bench_function("limit, 1e9 multiply-adds", |bencher| {
        bencher.iter(|| dispatch!(native_level(), simd => multiply_add(simd, 1_000_000_000)));
    });
    // Far more than a cache holds.
    let mut words = vec![1_u32; 125_000_000];
    criterion.bench_function("limit, rewrite 500 MB", |bencher| {
        bencher.iter(|| black_box(&mut words).iter_mut().for_each(|word| *word ^= 1));
    });
}

fn run(criterion: &mut Criterion) {
    limits(criterion);
    let vectors: Vec<DVec3> = (0..1000).map(|i| RandomStream::new(1).in_cube(i)).collect();
    let cone = FrictionCone::new(DVec3::Z, 0.4);
    criterion.bench_function("project 1000 vectors", |bencher| {
        bencher.iter(|| black_box(&vectors).iter().map(|&vector| cone.project(vector)).sum::<DVec3>());
    });

    let (spheres, mut list) = (block(), NeighbourList::new());
    criterion.bench_function("list neighbours of 8000", |bencher| {
        bencher.iter(|| list.rebuild(black_box(&spheres), |_| 0.05, &Periodicity::default()));
    });

    let (problem, twenty) =
        (collapse(&spheres), SolverSettings::default().with_tolerance(0.0).with_max_iterations(20));
    let solvers = [
        ("pgs", twenty.clone().with_method(Method::Pgs)),
        ("pgj", twenty.clone().with_method(Method::Pgj)),
        ("scalar", twenty.clone().with_lanes(LaneWidth::Scalar)),
        ("4 lanes", twenty.clone().with_lanes(LaneWidth::Four)),
        ("8 lanes", twenty.clone().with_lanes(LaneWidth::Eight)),
        ("16 lanes", twenty.with_lanes(LaneWidth::Sixteen)),
    ];
    for (name, settings) in solvers {
        let mut solver = Solver::new(settings).expect("the settings are sound");
        criterion.bench_function(&format!("20 sweeps of 8000, {name}"), |bencher| {
            bencher.iter_batched_ref(
                || problem.clone(),
                |problem| solver.solve(problem),
                BatchSize::LargeInput,
            );
        });
    }
}

fn main() {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .expect("no pool exists yet");
    let quick = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    run(&mut quick.configure_from_args());
}
