//! A tile's open contacts, with just what it takes to see whether they have closed.

use conestep_math::glam::{Mat4, Vec3, Vec4};
use conestep_math::lanes::Real;
use conestep_math::wide::matrix_of;

use super::layout::Source;
use super::sifting::Placed;
use crate::FrictionModel;
use crate::block::{Arms, turns_per_rim};
use crate::room::refit;
use crate::sweeps::sharing::bodies::SolverBody;
use crate::tuning::sweeps::DOUBT;

/// What each side's rim velocity adds to a contact's opening speed. Their last places are zero.
type NormalArms = [Vec4; 2];

#[derive(Clone, Copy, Debug, Default)]
struct Inactive {
    normal_and_bias: [f32; 4],
    bodies: [u32; 2],
    place: u16,
}

impl Inactive {
    /// Its last place means nothing.
    #[inline(always)]
    fn normal(&self) -> Vec4 {
        Vec4::from_slice(&self.normal_and_bias)
    }

    #[inline(always)]
    fn bias(&self) -> f32 {
        self.normal_and_bias[3]
    }
}

#[derive(Debug, Default)]
pub(crate) struct InactiveSet {
    contacts: Vec<Inactive>,
    /// One for each contact if the tile has levers, and otherwise none.
    arms: Vec<NormalArms>,
}

impl InactiveSet {
    /// Becomes those of the `unloaded` contacts that open faster than `nearly_closed`, m/s. Moves the others to the front of
    /// that list, and counts them.
    #[inline(always)]
    pub(crate) fn fill<R: Real>(
        &mut self,
        unloaded: &mut [Placed],
        source: Source,
        bodies: &[SolverBody<R>],
        nearly_closed: f32,
    ) -> usize {
        let has_levers = source.group.has_levers();

        self.contacts.resize(unloaded.len(), Inactive::default());
        self.arms.resize(if has_levers { unloaded.len() } else { 0 }, NormalArms::default());
        let mut closing = 0;
        for number in 0..unloaded.len() {
            let (placed, open) = (unloaded[number], number - closing);
            let (contact, [a, b]) = (source.contact(placed.source), placed.bodies);
            if has_levers {
                self.arms[open] = normal_arms(source, source.index(placed.source));
            }
            let inactive = Inactive {
                normal_and_bias: contact.normal.extend(contact.bias).to_array(),
                bodies: [a, b],
                place: placed.source,
            };
            let (a, b) = (bodies[a as usize].halves(), bodies[b as usize].halves());
            let opening =
                opening_parts(a, b, inactive.normal(), self.arms.get(open)).truncate().element_sum();
            // Which list it belongs on is unpredictable, so it goes on both, and one of them keeps it.
            (self.contacts[open], unloaded[closing]) = (inactive, placed);
            closing += 1 - usize::from(opening + contact.bias > nearly_closed);
        }
        self.contacts.truncate(unloaded.len() - closing);
        self.arms.truncate(self.contacts.len());
        closing
    }

    /// Becomes a copy of another, with little spare memory.
    pub(crate) fn copy(&mut self, other: &Self) {
        self.contacts.clear();
        refit(&mut self.contacts, other.contacts.len());
        self.contacts.extend_from_slice(&other.contacts);
        self.arms.clear();
        refit(&mut self.arms, other.arms.len());
        self.arms.extend_from_slice(&other.arms);
    }

    /// The contacts' places in the run.
    pub(crate) fn places(&self) -> impl Iterator<Item = u16> {
        self.contacts.iter().map(|inactive| inactive.place)
    }

    /// Takes out the first contact from `next` on that closes faster than `negligible`, m/s, and
    /// moves `next` to where the search goes on.
    #[inline(always)]
    pub(crate) fn take_closing<'a, R: Real>(
        &mut self,
        next: &mut usize,
        source: Source,
        negligible: f32,
        body: impl Fn(u32) -> &'a SolverBody<R>,
    ) -> Option<Placed> {
        let sides =
            |inactive: &Inactive| (body(inactive.bodies[0]).halves(), body(inactive.bodies[1]).halves());
        let closes = |index: usize, inactive: &Inactive| {
            let (a, b) = sides(inactive);
            let mut opening =
                opening_parts(a, b, inactive.normal(), self.arms.get(index)).truncate().element_sum()
                    + inactive.bias();
            if source.model == FrictionModel::Relaxed {
                opening -= relaxation_speed(a, b, source, inactive.place);
            }
            if R::IS_DOUBLE {
                opening -=
                    DOUBT * (a[0].abs() + a[1].abs() + b[0].abs() + b[1].abs()).truncate().element_sum();
            }
            opening < -negligible
        };
        if source.model == FrictionModel::Coulomb && !R::IS_DOUBLE {
            // Few of them close, so they are passed over four at a time.
            let parts = |index: usize, inactive: &Inactive| {
                let (a, b) = sides(inactive);
                opening_parts(a, b, inactive.normal(), self.arms.get(index))
            };
            for [a, b, c, d] in self.contacts[*next..].as_chunks().0 {
                let parts = Mat4::from_cols(
                    parts(*next, a),
                    parts(*next + 1, b),
                    parts(*next + 2, c),
                    parts(*next + 3, d),
                )
                .transpose();
                let biases = Vec4::new(a.bias(), b.bias(), c.bias(), d.bias());
                if (parts.x_axis + parts.y_axis + parts.z_axis + biases).cmplt(Vec4::splat(-negligible)).any()
                {
                    break;
                }
                *next += 4;
            }
        }
        *next +=
            (*next..).zip(&self.contacts[*next..]).position(|(index, inactive)| closes(index, inactive))?;
        if !self.arms.is_empty() {
            self.arms.swap_remove(*next);
        }
        let Inactive { bodies, place, .. } = self.contacts.swap_remove(*next);
        Some(Placed { bodies, source: place, class: 0 })
    }
}

/// The arms of the contact with this index in its group.
#[inline(always)]
fn normal_arms(source: Source, index: usize) -> NormalArms {
    let contact = &source.group.contacts[index];
    let turns = turns_per_rim(source.problem, contact);
    let levers = source.group.levers_or_radii(index, &source.problem.nodes);
    let normal = contact.normal;
    [(turns[0] * normal.cross(levers[0])).extend(0.0), (turns[1] * levers[1].cross(normal)).extend(0.0)]
}

/// The first three numbers add up to the speed at which two bodies open along a normal, m/s. The last means nothing.
#[inline(always)]
fn opening_parts(first: [Vec4; 2], second: [Vec4; 2], normal: Vec4, arms: Option<&NormalArms>) -> Vec4 {
    let moving = (second[0] - first[0]) * normal;
    arms.map_or(moving, |[a, b]| moving + first[1] * a + second[1] * b)
}

/// The speed at which the relaxed model wants a sliding contact to open.
fn relaxation_speed(first: [Vec4; 2], second: [Vec4; 2], source: Source, place: u16) -> f32 {
    let (contact, rims) = (source.contact(place), [first[1].truncate(), second[1].truncate()]);
    let turning: Vec3 = if source.group.has_levers() {
        let [a, b] = Arms::of_contact(source.problem, source.group, source.index(place))
            .0
            .map(|arm| matrix_of(arm).as_mat3());
        a.mul_transpose_vec3(rims[0]) + b.mul_transpose_vec3(rims[1])
    } else {
        contact.normal.cross(rims[0] + rims[1])
    };
    let velocity = (second[0] - first[0]).truncate() + turning;
    contact.friction * velocity.reject_from_normalized(contact.normal).length()
}
