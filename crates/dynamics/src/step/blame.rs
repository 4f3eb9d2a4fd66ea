//! Says which bodies are at fault, where and when: in failures and in warnings.

use conestep_math::DVec3;

use super::{Attempt, Overlap, Stages};
use crate::model::{Model, Role};
use crate::{ContactForce, StepError, Trouble, Warning};

/// Overlap beyond this share of the smaller diameter is reported.
const NOTABLE_OVERLAP: f64 = 0.02;
/// So is inertia that a link is given beyond this share of its own.
const NOTABLE_INERTIA: f64 = 1.0;
/// A motor that has stood still for so many steps has stalled. It is pinched if one contact carries this share of the
/// machines' load.
const STALL_STEPS: u32 = 10;
const STALL_SHARE: f64 = 0.5;

/// An elastic contact is pinched if it carries so many times the ceiling of the rigid ones' limits.
const ELASTIC_PINCH: f64 = 100.0;

/// A loaded contact: the ids of its two bodies, its place, m, and its force, N.
type Pressed = ([u64; 2], DVec3, f64);

/// Collective. The chosen contacts that carry most, up to so many, by falling force; and the sum of the forces of all.
fn heaviest(
    stages: &mut dyn Stages,
    count: usize,
    is_chosen: impl Fn(&Model, [u64; 2]) -> bool,
) -> Result<(Vec<Pressed>, f64), StepError> {
    let describe = |it: ContactForce| (it.bodies.map(|id| id.0), it.point, it.force.length());
    let mut own: Vec<Pressed> = stages.contacts()?.into_iter().map(describe).collect();
    own.retain(|contact| is_chosen(stages.model(), contact.0));
    let keep_heaviest = |mut contacts: Vec<Pressed>| {
        contacts.sort_by(|a, b| b.2.total_cmp(&a.2));
        contacts.truncate(count);
        contacts
    };
    let sum = own.iter().map(|contact| contact.2).sum::<f64>();
    Ok(stages
        .team()
        .reduce((keep_heaviest(own), sum), |a, b| (keep_heaviest([a.0, b.0].concat()), a.1 + b.1)))
}

fn is_machine(model: &Model, id: u64) -> bool {
    id < model.named_bodies as u64 && model.role(id as u32) == Role::Machine
}

/// Whether a contact is between a machine and a loose body.
fn is_worked(model: &Model, ids: [u64; 2]) -> bool {
    let is_loose = |id: u64| id >= model.named_bodies as u64 || model.role(id as u32) == Role::Loose;
    [[ids[0], ids[1]], [ids[1], ids[0]]].into_iter().any(|[a, b]| is_machine(model, a) && is_loose(b))
}

/// Collective. What messages call a body.
fn name(stages: &mut dyn Stages, id: u64) -> Result<String, StepError> {
    if id < stages.model().named_bodies as u64 {
        return Ok(format!("\"{}\"", stages.model().groups[id as usize].name));
    }
    let group = stages.group_of(id)?.map_or("", |group| &stages.model().groups[group as usize].name);
    Ok(format!("grain {id} of \"{group}\""))
}

/// Collective. The error for a step that cannot be taken. It names the contact that carries most, of a machine if any is
/// at work.
pub(super) fn failure(stages: &mut dyn Stages, trouble: Trouble) -> Result<StepError, StepError> {
    let mut found = heaviest(stages, 1, is_worked)?.0;
    if found.is_empty() {
        found = heaviest(stages, 1, |_, _| true)?.0;
    }
    let bodies =
        found.iter().flat_map(|contact| contact.0).map(|id| name(stages, id)).collect::<Result<_, _>>()?;
    let place = found.first().map_or(DVec3::ZERO, |contact| contact.1);
    Ok(StepError::Unsound { trouble, bodies, place, time: stages.time() })
}

impl Attempt<'_> {
    /// Counts the bodies that have yielded for the first time. The first is reported, and then the tenth, the hundredth
    /// and so on.
    pub(super) fn tell_of_yields(&mut self, stages: &mut dyn Stages, fresh: &[u64]) -> Result<(), StepError> {
        let before = self.control.told.pinched;
        self.control.told.pinched += fresh.len() as u64;
        stages.report().pinched_bodies += fresh.len() as u64;
        let count = self.control.told.pinched;
        let Some(&id) = fresh.iter().min().filter(|_| before.checked_ilog10() < count.checked_ilog10())
        else {
            return Ok(());
        };
        let (contacts, mut others) = (heaviest(stages, 8, |_, ids| ids.contains(&id))?.0, Vec::new());
        for other in contacts.iter().flat_map(|contact| contact.0).filter(|&other| other != id) {
            others.extend((others.len() < 2 && !others.contains(&other)).then_some(other));
        }
        let between = others.into_iter().map(|other| name(stages, other)).collect::<Result<_, _>>()?;
        let (_, place, force) = contacts.first().copied().unwrap_or_default();
        self.warnings.push(Warning::Pinched {
            body: name(stages, id)?,
            between,
            place,
            force,
            count,
            time: stages.time(),
        });
        Ok(())
    }

    /// Reports the first elastic body with no strength that a machine pinches. It is looked for whenever the load has doubled.
    pub(super) fn tell_of_elastic_pinch(&mut self, stages: &mut dyn Stages) -> Result<(), StepError> {
        let (uses, told) = (&stages.model().uses, &mut self.control.told);
        let (load, notable) =
            (self.readings.unwrap_or_default().wall_force, ELASTIC_PINCH * self.control.limits.ceiling);
        if !uses.elasticity
            || uses.crushing
            || told.elastic_pinch
            || load <= notable.max(2.0 * told.elastic_load)
        {
            return Ok(());
        }
        told.elastic_load = load;
        if let Some(&(ids, place, force)) =
            heaviest(stages, 1, is_worked)?.0.first().filter(|it| it.2 > notable)
        {
            told.elastic_pinch = true;
            let between = vec![name(stages, ids[0])?, name(stages, ids[1])?];
            self.warnings.push(Warning::ElasticPinch { between, place, force, time: stages.time() });
        }
        Ok(())
    }

    /// Reports deep overlap, links that were given much inertia and motors that a pinch has stalled.
    pub(super) fn tell_of_strain(
        &mut self,
        stages: &mut dyn Stages,
        overlap: Overlap,
    ) -> Result<(), StepError> {
        let (time, told) = (stages.time(), &mut self.control.told);
        if overlap.deepest > NOTABLE_OVERLAP
            && !stages.is_first()
            && !std::mem::replace(&mut told.overlap, true)
        {
            self.warnings.push(Warning::DeepOverlap { overlap: overlap.deepest, time });
        }
        if let Some((body, ratio)) = stages.stiffest_link() {
            stages.report().added_link_inertia = ratio;
            if ratio > NOTABLE_INERTIA && !std::mem::replace(&mut told.link_inertia, true) {
                self.warnings.push(Warning::LinkInertia {
                    name: stages.model().groups[body].name.clone(),
                    ratio,
                    time,
                });
            }
        }
        let stalled = if stages.model().uses.free_machines { stages.stalled_motor() } else { None };
        told.stalled_steps = if stalled.is_some() { told.stalled_steps + 1 } else { 0 };
        let Some(joint) =
            stalled.filter(|_| told.stalled_steps == STALL_STEPS && told.stalled_joint != stalled)
        else {
            return Ok(());
        };
        let (contacts, sum) = heaviest(stages, 1, is_worked)?;
        if let Some(&(ids, place, force)) = contacts.first().filter(|contact| contact.2 >= STALL_SHARE * sum)
        {
            let between = vec![name(stages, ids[0])?, name(stages, ids[1])?];
            // Only the first rank has the joints, and only its warnings are read.
            let name =
                if stages.team().rank() == 0 { stages.model().joints.label(joint) } else { String::new() };
            self.warnings.push(Warning::MotorStalled { name, between, place, force, time });
            told.stalled_joint = stalled;
        }
        Ok(())
    }
}
