//! The Cholesky factors of a mechanism's matrix J M⁻¹ Jᵀ, in blocks of six rows.
//!
//! A row that depends on earlier ones has no pivot, and is left out: those rows already do its work.

use conestep_math::cache::prefetch_list;

use super::dense::{NONE, add, combined, dots, each, inverse_root, product, subtract, transposed};
use super::structure::Structure;
use crate::rows::small::{Square, Vector};

/// What one block of rows brings to a factorisation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Pivots {
    /// What is added to the diagonal.
    pub(super) softness: Vector,
    /// One over the diagonal, or zero for a row that takes no part.
    pub(super) inverse_scales: Vector,
}

#[derive(Debug, Default)]
pub(super) struct Factors {
    /// For each block, the [root](inverse_root) of the inverse of its pivot.
    roots: Vec<Square>,
    /// The entries below the diagonal, by columns.
    below: Vec<Square>,
    /// The number of rows that were left out.
    pub(super) dependent: usize,
}

impl Factors {
    /// `terms` go by rows, and `inverse_masses` by bodies. A row depends on others if its pivot is under
    /// the share `least` of its diagonal.
    pub(super) fn factorise(
        &mut self,
        structure: &Structure,
        (terms, inverse_masses): (&[Square], &[Vector]),
        pivots: impl Iterator<Item = Pivots>,
        least: f64,
    ) {
        let order = &structure.order;
        let add_product = |target: &mut Square, [rows, columns]: [usize; 2]| {
            let (inverse_mass, by_motion) =
                (&inverse_masses[structure.bodies[rows] as usize], transposed(&terms[rows]));
            for (target, column) in target.iter_mut().zip(&terms[columns]) {
                add(target, &combined(&by_motion, &product(column, inverse_mass)));
            }
        };
        self.roots.clear();
        self.roots.resize(structure.blocks.len(), NONE);
        self.below.clear();
        self.below.resize(order.rows.len(), NONE);
        for (block, own) in structure.blocks.iter().zip(&mut self.roots) {
            block.terms.clone().for_each(|term| add_product(own, [term; 2]));
        }
        for pair in &structure.products {
            add_product(&mut self.below[pair.entry as usize], pair.terms.map(|term| term as usize));
        }
        self.dependent = 0;
        for (place, Pivots { softness, inverse_scales }) in pivots.enumerate() {
            (0..6).for_each(|row| self.roots[place][row][row] += softness[row]);
            let (root, rank) = inverse_root(self.roots[place], &inverse_scales, least);
            self.roots[place] = root;
            self.dependent += inverse_scales.iter().filter(|&&scale| scale > 0.0).count() - rank;
            let entries = order.column(place);
            let (own, later) = self.below[entries.start..].split_at_mut(entries.len());
            own.iter_mut().for_each(|entry| *entry = each(|line| combined(entry, &root[line])));
            let rows = &order.rows[entries.clone()];
            for (number, &column) in rows.iter().enumerate() {
                let weights = transposed(&own[number]);
                let take = |target: &mut Square, entry: &Square| {
                    target
                        .iter_mut()
                        .zip(&weights)
                        .for_each(|(target, it)| subtract(target, &combined(entry, it)));
                };
                take(&mut self.roots[column as usize], &own[number]);
                let mut target = order.column(column as usize).start;
                for (&row, entry) in rows.iter().zip(&*own).skip(number + 1) {
                    while order.rows[target] != row {
                        target += 1;
                    }
                    take(&mut later[target - entries.end], entry);
                }
            }
        }
    }

    pub(super) fn prefetch(&self) {
        prefetch_list(&self.roots);
        prefetch_list(&self.below);
    }

    /// Divides by the matrix. The rows that took no part, or were left out, get zero.
    pub(super) fn solve(&self, structure: &Structure, vector: &mut [Vector]) {
        let order = &structure.order;
        let column =
            |place: usize| order.rows[order.column(place)].iter().zip(&self.below[order.column(place)]);
        for (place, root) in self.roots.iter().enumerate() {
            let part = dots(root, &vector[place]);
            vector[place] = part;
            column(place)
                .for_each(|(&row, entry)| subtract(&mut vector[row as usize], &combined(entry, &part)));
        }
        for (place, root) in self.roots.iter().enumerate().rev() {
            let mut part = vector[place];
            column(place).for_each(|(&row, entry)| subtract(&mut part, &dots(entry, &vector[row as usize])));
            vector[place] = combined(root, &part);
        }
    }
}
