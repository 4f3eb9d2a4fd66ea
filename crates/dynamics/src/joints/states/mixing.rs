//! Anderson's mixing, which finds a mechanism's biases where plain corrections gain little or nothing.
//!
//! That is so once bodies turn by about a radian in a step: a correction then comes out turned by as much. The last
//! few corrections show how, and the next biases are the mixture of theirs that would have needed the least.

/// So many earlier tries are kept.
const DEPTH: usize = 6;
/// A try that differs from the later ones' span by less than this share says nothing new.
const NEW: f64 = 1e-6;

/// One bias for each row, and what it should be by the motion that it led to. All are in like units.
#[derive(Clone, Debug, Default)]
pub(super) struct Try {
    pub(super) given: Vec<f64>,
    pub(super) wanted: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Mixing {
    /// Each try's wanted biases and their excess over the given ones, oldest first.
    tries: Vec<[Vec<f64>; 2]>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn subtract(target: &mut [Vec<f64>; 2], share: f64, source: &[Vec<f64>; 2]) {
    target.iter_mut().flatten().zip(source.iter().flatten()).for_each(|(target, it)| *target -= share * it);
}

impl Mixing {
    /// Notes a try, and returns the biases for the next.
    pub(super) fn next(&mut self, Try { given, wanted }: Try) -> Vec<f64> {
        let excess = wanted.iter().zip(given).map(|(wanted, given)| wanted - given).collect();
        let latest = [wanted, excess];
        // Least squares, by Gram and Schmidt on the excesses' changes.
        let (mut mixture, mut basis) = (latest.clone(), Vec::<([Vec<f64>; 2], f64)>::new());
        for mut change in self.tries.iter().rev().take(DEPTH).cloned() {
            subtract(&mut change, 1.0, &latest);
            let whole = dot(&change[1], &change[1]);
            for (other, square) in &basis {
                let share = dot(&change[1], &other[1]) / square;
                subtract(&mut change, share, other);
            }
            let square = dot(&change[1], &change[1]);
            if square > NEW * NEW * whole {
                let share = dot(&mixture[1], &change[1]) / square;
                subtract(&mut mixture, share, &change);
                basis.push((change, square));
            }
        }
        self.tries.push(latest);
        let [biases, _] = mixture;
        biases
    }
}
