//! A world's joints, with the names in them looked up.

use std::collections::BTreeMap;

use conestep_math::Pose;
use conestep_math::check::{Fault, check_name, require};

use super::{Kind, WORLD};
use crate::{Joint, JointId};

/// A checked joint or spring.
#[derive(Clone, Debug)]
pub struct ListedJoint {
    pub joint: Joint,
    /// By id; `None` is the world. A gear has none.
    pub bodies: [Option<usize>; 2],
    /// Their poses as described, which the anchors and axes go with.
    pub poses: [Pose; 2],
    /// The joints that a gear ties, each with its factor.
    pub geared: Vec<(usize, f64)>,
    /// The bodies' places among the held ones.
    pub(crate) movers: [usize; 2],
    /// Joints that free bodies link have the same number.
    pub(crate) mechanism: usize,
}

/// What a joint must know of a body that it is mounted on.
#[derive(Clone, Copy, Debug)]
pub struct Mount {
    /// As described.
    pub pose: Pose,
    pub is_free: bool,
}

/// A body that some joint holds.
#[derive(Clone, Debug, Default)]
pub struct HeldBody {
    /// By id; `None` is the world.
    pub(crate) body: Option<usize>,
    /// If it is free, its joints, each with the side that it is there.
    pub(crate) joints: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, Default)]
pub struct Joints {
    pub list: Vec<ListedJoint>,
    by_name: BTreeMap<String, usize>,
    /// These are filled in by [`Joints::finished`].
    pub(crate) held: Vec<HeldBody>,
    pub(crate) mechanisms: usize,
    pub(crate) gears: Vec<usize>,
    pub(crate) breakable: Vec<usize>,
}

impl Joints {
    pub fn find(&self, name: &str) -> Option<JointId> {
        self.by_name.get(name).copied().map(JointId)
    }

    /// `find_body` gives the id of the body with a name, and `body_at` the body with an id.
    pub fn add(
        &mut self,
        mut joint: Joint,
        body_at: impl Fn(usize) -> Mount,
        find_body: impl Fn(&str) -> Option<usize>,
    ) -> Result<JointId, Fault> {
        if !(joint.kind.is_spring() && joint.name.is_empty()) {
            check_name(&joint.name, self.by_name.contains_key(&joint.name))?;
        }
        joint.check()?;
        let (ends, geared) = match &joint.kind {
            Kind::Gear(factors) => ([None; 2], self.geared(factors)?),
            _ => (ends(&joint, &body_at, find_body)?, Vec::new()),
        };
        if !joint.name.is_empty() {
            self.by_name.insert(joint.name.clone(), self.list.len());
        }
        let poses = ends.map(|end| end.map_or(Pose::IDENTITY, |body| body_at(body).pose));
        self.list.push(ListedJoint { joint, bodies: ends, poses, geared, movers: [0; 2], mechanism: 0 });
        Ok(JointId(self.list.len() - 1))
    }

    /// What messages call a joint: its name, or else those of its bodies.
    pub fn label(&self, index: usize) -> String {
        let Joint { name, bodies, .. } = &self.list[index].joint;
        if name.is_empty() { bodies.join(" to ") } else { name.clone() }
    }

    /// Works out what the joints of these bodies have in common.
    pub fn finished(mut self, body_at: impl Fn(usize) -> Mount) -> Self {
        let mut places = BTreeMap::new();
        for (index, listed) in self.list.iter_mut().enumerate() {
            for (side, body) in listed.bodies.into_iter().enumerate() {
                listed.movers[side] = *places.entry(body).or_insert_with(|| {
                    self.held.push(HeldBody { body, joints: Vec::new() });
                    self.held.len() - 1
                });
                if body.is_some_and(|body| body_at(body).is_free) {
                    self.held[listed.movers[side]].joints.push((index, side));
                }
            }
            self.gears.extend((!listed.geared.is_empty()).then_some(index));
            self.breakable.extend(listed.joint.strength.iter().any(|it| it.is_finite()).then_some(index));
        }
        self.number_mechanisms();
        self
    }

    fn number_mechanisms(&mut self) {
        let mut parents: Vec<usize> = (0..self.list.len()).collect();
        let on_bodies =
            self.held.iter().flat_map(|held| held.joints.windows(2).map(|pair| [pair[0].0, pair[1].0]));
        let geared =
            self.gears.iter().flat_map(|&gear| self.list[gear].geared.iter().map(move |it| [gear, it.0]));
        for pair in on_bodies.chain(geared) {
            let [a, b] = pair.map(|mut listed| {
                while parents[listed] != listed {
                    parents[listed] = parents[parents[listed]];
                    listed = parents[listed];
                }
                listed
            });
            parents[a.max(b)] = a.min(b);
        }
        for (index, parent) in parents.into_iter().enumerate() {
            self.mechanisms += usize::from(parent == index);
            self.list[index].mechanism =
                if parent == index { self.mechanisms - 1 } else { self.list[parent].mechanism };
        }
    }

    fn geared(&self, factors: &[(String, f64)]) -> Result<Vec<(usize, f64)>, Fault> {
        let mut geared: Vec<(usize, f64)> = Vec::new();
        for (name, factor) in factors {
            let refuse = |cause: &str| Fault::new("joints", format!("\"{name}\" {cause}"));
            let &place =
                self.by_name.get(name).ok_or_else(|| refuse("is not a joint that comes before the gear"))?;
            if matches!(self.list[place].joint.kind, Kind::Fixed | Kind::Spherical | Kind::Gear(_)) {
                return Err(refuse("is a fixed or spherical joint or a gear, which a gear cannot tie"));
            } else if geared.iter().any(|other| other.0 == place) {
                return Err(refuse("is named twice"));
            }
            geared.push((place, *factor));
        }
        Ok(geared)
    }
}

fn ends(
    joint: &Joint,
    body_at: impl Fn(usize) -> Mount,
    find_body: impl Fn(&str) -> Option<usize>,
) -> Result<[Option<usize>; 2], Fault> {
    let end = |name: &str| match (find_body(name), name == WORLD) {
        (Some(_), true) => {
            Err(Fault::new("bodies", "\"world\" is the ground here, so rename the body of that name"))
        }
        (None, false) => Err(Fault::new("bodies", format!("no body is named \"{name}\""))),
        (found, _) => Ok(found),
    };
    let ends = [end(&joint.bodies[0])?, end(&joint.bodies[1])?];
    require(ends[0] != ends[1], "bodies", || "must be two different ones".into())?;
    let is_free = |&body: &usize| body_at(body).is_free;
    require(ends.iter().flatten().any(is_free), "bodies", || {
        "are both fixed or driven; one must be free".into()
    })?;
    Ok(ends)
}
