//! A tile's open contacts, with just what it takes to see whether they have closed.

use conestep_math::glam::{Mat4, Vec3, Vec3A, Vec4};
use conestep_math::lanes::Real;

use super::layout::Source;
use super::rows::Row;
use super::tile::{Placed, refit};
use crate::FrictionModel;
use crate::block::{Arms, turns_per_rim};

/// The check is made in single precision. For sweeps in double precision, a contact therefore joins
/// once it is within this share of its sides' speeds of closing, which is far more than the rounding.
const DOUBT: f32 = 1e-4;

/// What each side's rim velocity adds to a contact's opening speed. Their last places are zero.
pub(super) type NormalArms = [Vec4; 2];

#[derive(Clone, Copy, Debug)]
struct Waiting {
    normal_and_bias: [f32; 4],
    placed: Placed,
}

#[derive(Debug, Default)]
pub(super) struct WaitingList {
    contacts: Vec<Waiting>,
    /// One for each contact if the tile has levers, and otherwise none.
    arms: Vec<NormalArms>,
}

impl WaitingList {
    /// Becomes these contacts. `arms` goes by place in the run, and is empty without levers.
    pub(super) fn fill(&mut self, open: &[Placed], source: Source, arms: &[NormalArms]) {
        refit(&mut self.contacts, open.len());
        self.contacts.extend(open.iter().map(|&placed| {
            let contact = source.contact(placed.source);
            Waiting { normal_and_bias: contact.normal.extend(contact.bias).to_array(), placed }
        }));
        self.arms.clear();
        if !arms.is_empty() {
            self.arms.extend(open.iter().map(|placed| arms[placed.source as usize]));
        }
    }

    /// The contacts' places in the run.
    pub(super) fn places(&self) -> impl Iterator<Item = u16> {
        self.contacts.iter().map(|waiting| waiting.placed.source)
    }

    /// Takes out the first contact from `next` on that closes faster than `negligible`, m/s, and
    /// moves `next` to where the search goes on.
    #[inline(always)]
    pub(super) fn take_closing<R: Real>(
        &mut self,
        next: &mut usize,
        source: Source,
        negligible: f32,
        row: impl Fn(u32) -> Row<R>,
    ) -> Option<Placed> {
        let closes = |index: usize, waiting: &Waiting| {
            let (a, b) = (row(waiting.placed.rows[0]).single(), row(waiting.placed.rows[1]).single());
            let normal = Vec4::from_array(waiting.normal_and_bias).with_w(0.0);
            let mut opening =
                opening_speed(&a, &b, normal, self.arms.get(index)) + waiting.normal_and_bias[3];
            if source.model == FrictionModel::Relaxed {
                opening -= relaxation_speed(&a, &b, source, waiting.placed.source);
            }
            if R::IS_DOUBLE {
                opening -= DOUBT
                    * (a.velocity().abs() + a.rim().abs() + b.velocity().abs() + b.rim().abs()).element_sum();
            }
            opening < -negligible
        };
        if self.arms.is_empty() && source.model == FrictionModel::Coulomb && !R::IS_DOUBLE {
            // Few of them close, so they are passed over four at a time.
            let part = |waiting: &Waiting| {
                let (a, b) = (row(waiting.placed.rows[0]).single(), row(waiting.placed.rows[1]).single());
                (Vec4::from_slice(&b.0) - Vec4::from_slice(&a.0)).with_w(1.0)
                    * Vec4::from_array(waiting.normal_and_bias)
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
            (*next..).zip(&self.contacts[*next..]).position(|(index, waiting)| closes(index, waiting))?;
        if !self.arms.is_empty() {
            self.arms.swap_remove(*next);
        }
        Some(self.contacts.swap_remove(*next).placed)
    }
}

/// The arms of the contact with this index in its group.
#[inline(always)]
pub(super) fn normal_arms(source: Source, index: usize) -> NormalArms {
    let contact = &source.group.contacts[index];
    let turns = turns_per_rim(source.problem, contact);
    let levers = source.group.levers_or_radii(index, &source.problem.nodes);
    let normal = Vec3A::from(contact.normal);
    [(turns[0] * normal.cross(levers[0])).extend(0.0), (turns[1] * levers[1].cross(normal)).extend(0.0)]
}

/// `normal` has a zero in its last place.
#[inline(always)]
pub(super) fn opening_speed(
    first: &Row<f32>,
    second: &Row<f32>,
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
fn relaxation_speed(first: &Row<f32>, second: &Row<f32>, source: Source, place: u16) -> f32 {
    let contact = source.contact(place);
    let turning: Vec3 = if source.group.has_levers() {
        let Arms([a, b]) = Arms::of_contact(source.problem, source.group, source.index(place));
        a.mul_transpose_vec3(first.rim()) + b.mul_transpose_vec3(second.rim())
    } else {
        contact.normal.cross(first.rim() + second.rim())
    };
    let velocity = second.velocity() - first.velocity() + turning;
    contact.friction * velocity.reject_from_normalized(contact.normal).length()
}
