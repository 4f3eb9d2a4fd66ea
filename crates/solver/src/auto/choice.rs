//! What `auto` remembers.

use crate::tuning::auto::{FIRST_TERM, LONGEST_TERM};

/// What [`crate::Method::Auto`] has learnt of a node's island. It shapes later results, so a saved
/// state should hold it. The default has learnt nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MethodChoice {
    /// How many sweeps `newton` may cost; zero if it is not to be tried.
    worth: u32,
    /// For how many solves the choice stands, and how many of those remain.
    term: u8,
    left: u8,
    /// The island had under 2 to this power of nodes.
    size: u8,
}

impl MethodChoice {
    /// The choice as a number, to be saved.
    pub fn to_bits(self) -> u64 {
        u64::from(self.worth) << 32 | u64::from(u32::from_le_bytes([self.left, self.term, self.size, 0]))
    }

    /// The choice that a number stands for. Any number gives a valid one.
    pub fn from_bits(bits: u64) -> Self {
        let [left, term, size, ..] = bits.to_le_bytes();
        Self { worth: (bits >> 32) as u32, term, left, size }
    }

    /// Whether it says anything of an island of so many nodes. A cluster that lands on a bed does not.
    pub(super) fn fits(self, nodes: u32) -> bool {
        self != Self::default() && nodes.ilog2() <= self.size.into()
    }

    /// What an island remembers, of two of its nodes: a need for `newton` comes first.
    pub(super) fn joined(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, |choice| (choice.newton().is_some(), choice.term, choice.to_bits()))
    }

    /// If `newton` is to go first, how many sweeps it may cost.
    pub(super) fn newton(self) -> Option<u32> {
        (self.left > 0 && self.worth > 0).then_some(self.worth)
    }

    pub(super) fn shuns_newton(self) -> bool {
        self.left > 0 && self.worth == 0
    }

    /// The choice one solve later, if nothing was learnt. Once its term is over it fades.
    pub(super) fn aged(self) -> Self {
        match (self.left, self.term) {
            (0, 0..=FIRST_TERM) => Self::default(),
            (0, term) => Self { term: term - 1, ..self },
            (left, _) => Self { left: left - 1, ..self },
        }
    }

    /// The same choice, with at least a first term still to run.
    pub(super) fn prolonged(self) -> Self {
        Self { left: self.left.max(FIRST_TERM), ..self }
    }

    /// The choice after a trial of `newton`: what it may cost from now on, or zero if it failed.
    pub(super) fn renewed(self, worth: u32, nodes: u32) -> Self {
        let repeats = (worth > 0) == (self.worth > 0);
        let term =
            if repeats { self.term.saturating_mul(2).clamp(FIRST_TERM, LONGEST_TERM) } else { FIRST_TERM };
        Self { worth, term, left: term, size: nodes.ilog2() as u8 + 1 }
    }
}

#[cfg(test)]
mod tests {
    use std::iter::successors;

    use super::*;

    fn solves_it_stands(choice: MethodChoice) -> usize {
        successors(Some(choice), |it| Some(it.aged()))
            .take_while(|it| it.newton().is_some() || it.shuns_newton())
            .count()
    }

    #[test]
    fn a_choice_that_is_made_again_stands_twice_as_long_and_a_change_starts_over() {
        let made: Vec<_> =
            successors(Some(MethodChoice::default()), |it| Some(it.renewed(50, 100))).take(9).collect();
        assert_eq!(
            made.iter().copied().map(solves_it_stands).collect::<Vec<_>>(),
            [0, 4, 8, 16, 32, 64, 128, 128, 128]
        );
        let changed = made[8].renewed(0, 100);
        assert!(changed.shuns_newton() && solves_it_stands(changed) == usize::from(FIRST_TERM));
    }

    #[test]
    fn it_fades_to_nothing_and_survives_saving() {
        let choice = MethodChoice::default().renewed(7, 100).renewed(7, 100);
        assert_eq!(MethodChoice::from_bits(choice.aged().to_bits()), choice.aged());
        assert_eq!((0..20).fold(choice, |it, _| it.aged()), MethodChoice::default());
    }

    #[test]
    fn a_need_for_newton_wins_a_merger_but_does_not_pass_to_a_far_larger_island() {
        let [needs, shuns] = [9, 0].map(|worth| MethodChoice::default().renewed(worth, 100));
        assert_eq!([needs.joined(shuns), shuns.renewed(0, 100).joined(needs)], [needs; 2]);
        assert!(needs.fits(200) && !needs.fits(400));
    }
}
