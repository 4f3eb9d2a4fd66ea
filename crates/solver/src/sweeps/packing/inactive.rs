//! A tile's open contacts, with just what it takes to see whether they have closed.

use conestep_math::glam::{Mat4, Vec3, Vec4};
use conestep_math::lanes::Real;
use conestep_math::wide::matrix_of;

use super::layout::Source;
use super::tile::{Placed, refit};
use crate::FrictionModel;
use crate::block::{Arms, turns_per_rim};
use crate::sweeps::sharing::bodies::SolverBody;
use crate::tuning::sweeps::DOUBT;

/// What each side's rim velocity adds to a contact's opening speed. Their last places are zero.
pub(crate) type NormalArms = [Vec4; 2];

#[derive(Clone, Copy, Debug)]
struct Inactive {
    normal_and_bias: [f32; 4],
    placed: Placed,
}

#[derive(Debug, Default)]
pub(crate) struct InactiveSet {
    contacts: Vec<Inactive>,
    /// One for each contact if the tile has levers, and otherwise none.
    arms: Vec<NormalArms>,
}

impl InactiveSet {
    /// Becomes these contacts. `arms` goes by place in the run, and is empty without levers.
    pub(crate) fn fill(&mut self, open: &[Placed], source: Source, arms: &[NormalArms]) {
        self.contacts.clear();
        refit(&mut self.contacts, open.len());
        self.contacts.extend(open.iter().map(|&placed| {
            let contact = source.contact(placed.source);
            Inactive { normal_and_bias: contact.normal.extend(contact.bias).to_array(), placed }
        }));
        self.arms.clear();
        if !arms.is_empty() {
            self.arms.extend(open.iter().map(|placed| arms[placed.source as usize]));
        }
    }

    /// The contacts' places in the run.
    pub(crate) fn places(&self) -> impl Iterator<Item = u16> {
        self.contacts.iter().map(|inactive| inactive.placed.source)
    }

    /// Takes out the first contact from `next` on that closes faster than `negligible`, m/s, and
    /// moves `next` to where the search goes on.
    #[inline(always)]
    pub(crate) fn take_closing<R: Real>(
        &mut self,
        next: &mut usize,
        source: Source,
        negligible: f32,
        body: impl Fn(u32) -> SolverBody<R>,
    ) -> Option<Placed> {
        let closes = |index: usize, inactive: &Inactive| {
            let (a, b) = (body(inactive.placed.bodies[0]).single(), body(inactive.placed.bodies[1]).single());
            let normal = Vec4::from_array(inactive.normal_and_bias).with_w(0.0);
            let mut opening =
                opening_speed(&a, &b, normal, self.arms.get(index)) + inactive.normal_and_bias[3];
            if source.model == FrictionModel::Relaxed {
                opening -= relaxation_speed(&a, &b, source, inactive.placed.source);
            }
            if R::IS_DOUBLE {
                opening -= DOUBT
                    * (a.velocity().abs() + a.rim().abs() + b.velocity().abs() + b.rim().abs()).element_sum();
            }
            opening < -negligible
        };
        if self.arms.is_empty() && source.model == FrictionModel::Coulomb && !R::IS_DOUBLE {
            // Few of them close, so they are passed over four at a time.
            let part = |inactive: &Inactive| {
                let (a, b) =
                    (body(inactive.placed.bodies[0]).single(), body(inactive.placed.bodies[1]).single());
                (Vec4::from_slice(&b.0) - Vec4::from_slice(&a.0)).with_w(1.0)
                    * Vec4::from_array(inactive.normal_and_bias)
            };
            for [a, b, c, d] in self.contacts[*next..].as_chunks().0 {
                let parts = Mat4::from_cols(part(a), part(b), part(c), part(d)).transpose();
                if ((parts.x_axis + parts.y_axis) + (parts.z_axis + parts.w_axis))
                    .cmplt(Vec4::splat(-negligible))
                    .any()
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
        Some(self.contacts.swap_remove(*next).placed)
    }
}

/// The arms of the contact with this index in its group.
#[inline(always)]
pub(crate) fn normal_arms(source: Source, index: usize) -> NormalArms {
    let contact = &source.group.contacts[index];
    let turns = turns_per_rim(source.problem, contact);
    let levers = source.group.levers_or_radii(index, &source.problem.nodes);
    let normal = contact.normal;
    [(turns[0] * normal.cross(levers[0])).extend(0.0), (turns[1] * levers[1].cross(normal)).extend(0.0)]
}

/// `normal` has a zero in its last place.
#[inline(always)]
pub(crate) fn opening_speed(
    first: &SolverBody<f32>,
    second: &SolverBody<f32>,
    normal: Vec4,
    arms: Option<&NormalArms>,
) -> f32 {
    let moving = Vec4::from_slice(&second.0) - Vec4::from_slice(&first.0);
    match arms {
        None => moving.dot(normal),
        Some([a, b]) => {
            (moving * normal + Vec4::from_slice(&first.0[4..]) * a + Vec4::from_slice(&second.0[4..]) * b)
                .element_sum()
        }
    }
}

/// The speed at which the relaxed model wants a sliding contact to open.
fn relaxation_speed(first: &SolverBody<f32>, second: &SolverBody<f32>, source: Source, place: u16) -> f32 {
    let contact = source.contact(place);
    let turning: Vec3 = if source.group.has_levers() {
        let [a, b] = Arms::of_contact(source.problem, source.group, source.index(place))
            .0
            .map(|arm| matrix_of(arm).as_mat3());
        a.mul_transpose_vec3(first.rim()) + b.mul_transpose_vec3(second.rim())
    } else {
        contact.normal.cross(first.rim() + second.rim())
    };
    let velocity = second.velocity() - first.velocity() + turning;
    contact.friction * velocity.reject_from_normalized(contact.normal).length()
}
