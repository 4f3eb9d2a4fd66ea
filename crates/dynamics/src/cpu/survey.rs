//! Figures of the whole state, over all ranks.

use conestep_collision::Sphere;
use conestep_math::DVec3;
use rayon::prelude::*;

use super::CpuBackend;
use super::assembly::filling::Scratch;
use super::bodies::{BODIES_PER_TASK, NO_SLOT};
use super::contacts::builder::{ContactPoint, Side};
use super::manifolds::Shapes;
use crate::model::Model;
use crate::walls::Walls;

impl CpuBackend {
    /// The greatest speed along each axis, m/s.
    pub fn greatest_speeds(&self) -> DVec3 {
        let nodes = self.bodies.nodes().par_iter().with_min_len(BODIES_PER_TASK);
        self.team()
            .reduce(nodes.map(|node| node.velocity().abs()).reduce(DVec3::default, DVec3::max), DVec3::max)
    }

    pub fn kinetic_energy(&self, model: &Model) -> f64 {
        let twice = |slot: usize| {
            let (node, moments) = (&self.bodies.nodes()[slot], self.bodies.moments(model, slot));
            let spin = node.angular_velocity();
            node.mass() * node.velocity().length_squared()
                + moments
                    .map_or(node.moment() * spin.length_squared(), |moments| moments.momentum(spin).dot(spin))
        };
        // Fixed chunks, added in order, give the same bits on any number of threads.
        let starts = (0..self.bodies.own()).into_par_iter().step_by(BODIES_PER_TASK);
        let sums: Vec<f64> =
            starts.map(|start| (start..self.bodies.own()).take(BODIES_PER_TASK).map(twice).sum()).collect();
        0.5 * self.team().reduce(sums.iter().fold(0.0, |total, sum| total + sum), |a, b| a + b)
    }

    pub fn max_overlap(&self, model: &Model, walls: &Walls, time: f64) -> f64 {
        let (spheres, list) = (&self.bodies.spheres, &self.verlet.list);
        let shapes = Shapes::new(
            self.bodies.builder(self.context(model, walls, time)),
            &self.bodies.ids,
            Default::default(),
        );
        let of_chunk = |scratch: &mut Scratch, (chunk, own): (usize, &[Sphere])| {
            let (builder, mut deepest) = (&shapes.builder, 0.0f64);
            let (starts, saved_slots) = (&self.warm_starts, &self.bodies.saved_slots);
            let of_shapes = |slots: [u32; 2], scratch: &mut Scratch| {
                shapes.overlap(slots, starts.shaped.of(slots, saved_slots), &mut scratch.collider)
            };
            for (a, b) in
                list.pairs(chunk).filter(|&(a, b)| builder.is_within(a, b, 0.0) && builder.collide(a, b))
            {
                deepest = deepest.max(if builder.has_shape(a, b) {
                    of_shapes([a as u32, b as u32], scratch)
                } else {
                    let (separation, size) = builder.separation(a, b);
                    let impulse = starts.between(saved_slots[a], saved_slots[b])[0].dot(separation.normal());
                    (-separation.gap() - builder.accounted(Side::Body(a), b, impulse)) / size
                });
            }
            for (slot, sphere) in (chunk * list.chunk_size()..).zip(own) {
                if self.bodies.skins[slot].wall_distance > 0.0 {
                    continue;
                }
                if builder.template(slot).is_some() {
                    deepest = deepest.max(of_shapes([slot as u32, NO_SLOT], scratch));
                } else {
                    scratch.query.pass_through_as(builder.groups[slot], builder.passed_surfaces(slot));
                    walls.surfaces.query(*sphere, DVec3::ZERO, 0.0, &mut scratch.query);
                    for (index, found) in scratch.query.contacts().iter().enumerate() {
                        let ContactPoint { first, separation, size, .. } = builder.at_wall(slot, found);
                        let [impulse, _] =
                            starts.against_wall(saved_slots[slot], scratch.query.contacts(), index, walls);
                        let accounted = builder.accounted(first, slot, impulse.dot(separation.normal()));
                        deepest = deepest.max((-separation.gap() - accounted) / size);
                    }
                }
            }
            deepest
        };
        let chunks = spheres.par_chunks(list.chunk_size()).enumerate();
        self.team()
            .reduce(chunks.map_init(Scratch::default, of_chunk).reduce(|| 0.0, f64::max).abs(), f64::max)
    }
}
