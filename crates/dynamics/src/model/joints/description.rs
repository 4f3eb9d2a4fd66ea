//! Joints and springs between named bodies.

use conestep_math::check::{Fault, bounded, not_negative, positive, require};
use conestep_math::{DVec3, Pose};

use crate::{Coordinate, Motor, Signal};

/// The name that stands for the ground among a joint's bodies.
pub const WORLD: &str = "world";
/// A gear ties at most this many joints.
const MOST_GEARED: usize = 8;

/// Names a joint or a spring of one world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JointId(#[doc(hidden)] pub usize);

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Fixed,
    Spherical,
    Revolute,
    Prismatic,
    Cylindrical,
    /// The advance for one turn, m.
    Screw(f64),
    Planar,
    Universal,
    Distance,
    /// Joints by name, each with the factor of its first coordinate.
    Gear(Vec<(String, f64)>),
    /// The rest length, m, unless it is the one at the start.
    Spring(Option<f64>),
    TorsionSpring,
}

impl Kind {
    /// The number of coordinates.
    pub(crate) fn freedoms(&self) -> usize {
        match self {
            Self::Fixed => 0,
            Self::Cylindrical | Self::Universal => 2,
            _ => 1,
        }
    }

    pub fn is_spring(&self) -> bool {
        matches!(self, Self::Spring(_) | Self::TorsionSpring)
    }
}

/// A joint between two named bodies, of which one may be fixed, driven or `"world"`. The two do not collide
/// while it holds.
///
/// Anchors, m, and axes are in the world frame, with the bodies at the poses that they are described at.
///
/// | kind | first [`Coordinate`] | second |
/// |---|---|---|
/// | [revolute](Joint::revolute), [screw](Joint::screw), [planar](Joint::planar) | the angle about the axis | |
/// | [prismatic](Joint::prismatic) | the travel along the axis | |
/// | [cylindrical](Joint::cylindrical) | the angle about the axis | the travel along it |
/// | [universal](Joint::universal) | the angle about the first axis | that about the second |
/// | [spherical](Joint::spherical) | the angle by which the axis has swung | |
/// | [distance](Joint::distance) | the growth of the distance | |
/// | [gear](Joint::gear) | the sum of its joints' travels, each times its factor | |
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Joint {
    /// Empty for a spring that has none.
    #[doc(hidden)]
    pub name: String,
    #[doc(hidden)]
    pub kind: Kind,
    /// Empty for a gear.
    #[doc(hidden)]
    pub bodies: [String; 2],
    /// One on each body.
    #[doc(hidden)]
    pub anchors: [DVec3; 2],
    #[doc(hidden)]
    pub axes: [DVec3; 2],
    #[doc(hidden)]
    pub coordinates: [Coordinate; 2],
    /// The signals, and the directions that they go along.
    #[doc(hidden)]
    pub path: Option<Box<([Signal; 3], [DVec3; 3])>>,
    /// The force and the torque.
    pub(crate) strength: [f64; 2],
    #[doc(hidden)]
    pub from: f64,
    #[doc(hidden)]
    pub until: Option<f64>,
    #[doc(hidden)]
    pub collides: bool,
    /// Of any motor along the first coordinate, m/s or rad/s.
    pub(crate) max_speed: f64,
}

impl Joint {
    fn new(name: impl Into<String>, kind: Kind, bodies: [&str; 2], anchor: DVec3, axis: DVec3) -> Self {
        Self {
            name: name.into(),
            collides: kind.is_spring(),
            kind,
            bodies: bodies.map(str::to_owned),
            anchors: [anchor; 2],
            axes: [axis; 2],
            coordinates: Default::default(),
            path: None,
            strength: [f64::INFINITY; 2],
            from: 0.0,
            until: None,
            max_speed: f64::INFINITY,
        }
    }

    /// Welds two bodies. The anchor is where the reaction is measured.
    pub fn fixed(name: impl Into<String>, bodies: [&str; 2], anchor: DVec3) -> Self {
        Self::new(name, Kind::Fixed, bodies, anchor, DVec3::Z)
    }

    /// A ball and socket. The upper limit of its coordinate is the half angle of a cone that the axis stays
    /// in. Its damping, friction and stiffness resist turning about any axis, and it takes no motor.
    pub fn spherical(name: impl Into<String>, bodies: [&str; 2], anchor: DVec3, axis: DVec3) -> Self {
        Self::new(name, Kind::Spherical, bodies, anchor, axis)
    }

    /// A hinge.
    pub fn revolute(name: impl Into<String>, bodies: [&str; 2], anchor: DVec3, axis: DVec3) -> Self {
        Self::new(name, Kind::Revolute, bodies, anchor, axis)
    }

    /// A slide.
    pub fn prismatic(name: impl Into<String>, bodies: [&str; 2], anchor: DVec3, axis: DVec3) -> Self {
        Self::new(name, Kind::Prismatic, bodies, anchor, axis)
    }

    /// A hinge that also slides along its axis.
    pub fn cylindrical(name: impl Into<String>, bodies: [&str; 2], anchor: DVec3, axis: DVec3) -> Self {
        Self::new(name, Kind::Cylindrical, bodies, anchor, axis)
    }

    /// A hinge that advances along its axis by `pitch`, m, in each turn. A negative pitch is left-handed.
    pub fn screw(name: impl Into<String>, bodies: [&str; 2], anchor: DVec3, axis: DVec3, pitch: f64) -> Self {
        Self::new(name, Kind::Screw(pitch), bodies, anchor, axis)
    }

    /// Lets the second body slide and turn in the plane across the axis.
    pub fn planar(name: impl Into<String>, bodies: [&str; 2], anchor: DVec3, axis: DVec3) -> Self {
        Self::new(name, Kind::Planar, bodies, anchor, axis)
    }

    /// Two hinges at one point. The first axis turns with the first body, and the second with the second.
    pub fn universal(name: impl Into<String>, bodies: [&str; 2], anchor: DVec3, axes: [DVec3; 2]) -> Self {
        Self { axes, ..Self::new(name, Kind::Universal, bodies, anchor, DVec3::Z) }
    }

    /// A rod between an anchor on each body. If anything acts along its coordinate it is no longer rigid:
    /// limits make it a rope, and a motor a ram.
    pub fn distance(name: impl Into<String>, bodies: [&str; 2], anchors: [DVec3; 2]) -> Self {
        Self { anchors, ..Self::new(name, Kind::Distance, bodies, DVec3::ZERO, DVec3::Z) }
    }

    /// Ties the first coordinates of up to eight other joints: the sum of their travels, each times its factor,
    /// stays zero. Factors of 2 and −1 make the second joint go twice as far as the first.
    ///
    /// If anything acts along the gear's own coordinate, the sum is no longer held: two wheels with factors
    /// of ½ and a motor are an open differential, and limits are backlash.
    pub fn gear(name: impl Into<String>, factors: &[(&str, f64)]) -> Self {
        let factors = factors.iter().map(|&(joint, factor)| (joint.to_owned(), factor)).collect();
        Self { collides: true, ..Self::new(name, Kind::Gear(factors), [""; 2], DVec3::ZERO, DVec3::Z) }
    }

    /// Sets what acts along the first coordinate.
    pub fn with_coordinate(mut self, coordinate: Coordinate) -> Self {
        self.coordinates[0] = coordinate;
        self
    }

    /// Sets what acts along the second coordinate.
    pub fn with_second_coordinate(mut self, coordinate: Coordinate) -> Self {
        self.coordinates[1] = coordinate;
        self
    }

    /// Drives the first coordinate, and keeps whatever else acts along it.
    pub fn with_motor(mut self, motor: Motor) -> Self {
        self.coordinates[0].motor = Some(motor);
        self
    }

    /// Sets the greatest speed at which any motor drives the first coordinate, m/s or rad/s, even one that is
    /// set later (`World::set_motor`). A motor that exerts an effort stops pushing there. Other forces may still
    /// move the joint faster. By default it is infinite.
    pub fn with_max_speed(self, max_speed: f64) -> Self {
        Self { max_speed, ..self }
    }

    /// The greatest speed of a motor along the coordinate with this number.
    pub(crate) fn max_speed_of(&self, number: usize) -> f64 {
        if number == 0 { self.max_speed } else { f64::INFINITY }
    }

    /// Moves the first body's anchor by these signals, m, along what are x, y and z at the start. The
    /// joint then imposes a trajectory. Only their change since the joint closed counts.
    pub fn with_path(self, path: [Signal; 3]) -> Self {
        Self { path: Some(Box::new((path, DVec3::AXES))), ..self }
    }

    /// Makes the joint break, for good, in the step in which its force would exceed this, N.
    pub fn with_breaking_force(self, force: f64) -> Self {
        Self { strength: [force, self.strength[1]], ..self }
    }

    /// The same for its torque about the anchor, N·m. For a gear it is the effort along its coordinate.
    pub fn with_breaking_torque(self, torque: f64) -> Self {
        Self { strength: [self.strength[0], torque], ..self }
    }

    /// Lets the two bodies collide, though they are joined.
    pub fn colliding(self) -> Self {
        Self { collides: true, ..self }
    }

    /// Makes the joint wait until this time, s. It also waits for both its bodies to arrive (`Body::arriving`).
    /// It then closes on them as they stand, where the second has carried the anchor and the axes to.
    pub fn closing_at(self, time: f64) -> Self {
        Self { from: time, ..self }
    }

    /// Makes the joint let go at this time, s.
    pub fn until(self, time: f64) -> Self {
        Self { until: Some(time), ..self }
    }

    /// The joint's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What acts along the first coordinate.
    pub fn coordinate(&self) -> &Coordinate {
        &self.coordinates[0]
    }

    /// What acts along the second coordinate.
    pub fn second_coordinate(&self) -> &Coordinate {
        &self.coordinates[1]
    }

    /// The joint of bodies that have all been moved by this pose.
    #[doc(hidden)]
    pub fn placed(mut self, pose: Pose) -> Self {
        self.anchors = self.anchors.map(|anchor| pose.transform_point(anchor));
        let path_axes = self.path.iter_mut().flat_map(|path| &mut path.1);
        self.axes.iter_mut().chain(path_axes).for_each(|axis| *axis = pose.rotation() * *axis);
        self
    }

    /// Checks all that needs no other part of the world, and brings the axes to unit length.
    #[doc(hidden)]
    pub fn check(&mut self) -> Result<(), Fault> {
        self.check_geometry()?;
        let [first, second] = &self.coordinates;
        first.check()?;
        second.check().map_err(|fault| fault.within("second"))?;
        require(self.kind.freedoms() > 1 || *second == Coordinate::new(), "second", || {
            "is for cylindrical and universal joints, which have a second coordinate".into()
        })?;
        require(self.kind.freedoms() > 0 || *first == Coordinate::new(), "type", || {
            "is fixed, and so has no coordinate for a motor, limits, damping, friction or a spring".into()
        })?;
        if self.kind == Kind::Spherical {
            require(first.motor.is_none(), "motor", || {
                "cannot drive a spherical joint; use a universal or a revolute one".into()
            })?;
            require(first.start == 0.0 && first.rest.is_none(), "type", || {
                "is spherical, which always starts and rests at an angle of 0".into()
            })?;
        }
        if let Kind::Spring(_) = self.kind {
            let plain = Coordinate::new().with_stiffness(first.stiffness).with_damping(first.damping);
            require(*first == plain, "type", || {
                "is a linear spring, which has only a stiffness and damping; use a distance joint".into()
            })?;
        }
        let [force, torque] = self.strength;
        for (key, most) in
            [("breaking_force", force), ("breaking_torque", torque), ("max_speed", self.max_speed)]
        {
            require(most > 0.0, key, || format!("is {most:?}, must be positive"))?;
        }
        self.path.iter().flat_map(|path| &path.0).try_for_each(|signal| signal.check("path"))?;
        not_negative("from", self.from)?;
        self.until.map_or(Ok(()), |until| {
            require(until > self.from, "until", || format!("is {until:?}, must be after {}", self.from))
        })
    }

    fn check_geometry(&mut self) -> Result<(), Fault> {
        /// A universal joint's axes may miss a right angle by this cosine, as rounded figures do.
        const SQUARE: f64 = 0.01;
        let has_two = matches!(self.kind, Kind::Distance | Kind::Spring(_));
        self.anchors.iter().try_for_each(|&at| bounded(if has_two { "anchors" } else { "anchor" }, at))?;
        for axis in &mut self.axes {
            let key = if self.kind == Kind::Universal { "axes" } else { "axis" };
            *axis = axis
                .try_normalize()
                .ok_or_else(|| Fault::new(key, "needs a direction, and finite numbers"))?;
        }
        match &self.kind {
            Kind::Universal => {
                let cosine = self.axes[0].dot(self.axes[1]);
                require(cosine.abs() <= SQUARE, "axes", || {
                    format!(
                        "are {:.1} degrees apart, must be at a right angle",
                        libm::acos(cosine).to_degrees()
                    )
                })?;
                self.axes[1] = self.axes[1].reject_from_normalized(self.axes[0]).normalize();
                Ok(())
            }
            Kind::Screw(pitch) => positive("pitch", pitch.abs()),
            Kind::Distance => require(self.anchors[0] != self.anchors[1], "anchors", || {
                "are the same point; a spherical joint holds two bodies together at one".into()
            }),
            Kind::Spring(Some(length)) => not_negative("rest_length", *length),
            Kind::Gear(factors) => {
                require((2..=MOST_GEARED).contains(&factors.len()), "joints", || {
                    format!("names {}, must name 2 to {MOST_GEARED} joints", factors.len())
                })?;
                require(self.path.is_none(), "path", || "has no meaning for a gear".into())?;
                require(self.strength[0].is_infinite(), "breaking_force", || {
                    "has no meaning for a gear, whose effort `breaking_torque` bounds".into()
                })?;
                require(factors.iter().all(|factor| factor.1.is_normal()), "factors", || {
                    "must be finite, and not zero".into()
                })
            }
            _ => Ok(()),
        }
    }
}

/// A spring with a damper beside it, between two named bodies, of which one may be fixed, driven or `"world"`.
/// The two still collide. It is stable at any stiffness, and keeps its energy where the step resolves its period.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Spring(#[doc(hidden)] pub Joint);

impl Spring {
    /// Pulls or pushes along the line between an anchor on each body: world frame, m. The stiffness is in N/m.
    pub fn linear(bodies: [&str; 2], anchors: [DVec3; 2], stiffness: f64) -> Self {
        let joint = Joint { anchors, ..Joint::new("", Kind::Spring(None), bodies, DVec3::ZERO, DVec3::Z) };
        Self(joint.with_coordinate(Coordinate::new().with_stiffness(stiffness)))
    }

    /// Resists turning about an axis, in the world frame, and counts whole turns. The stiffness is in N·m/rad.
    pub fn torsion(bodies: [&str; 2], axis: DVec3, stiffness: f64) -> Self {
        let joint = Joint::new("", Kind::TorsionSpring, bodies, DVec3::ZERO, axis);
        Self(joint.with_coordinate(Coordinate::new().with_stiffness(stiffness)))
    }

    /// Gives it a name, by which it is found as a joint is. Its coordinate is its length or its angle, from the start.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.0.name = name.into();
        self
    }

    /// Sets the damping: N·s/m or N·m·s/rad.
    pub fn with_damping(mut self, damping: f64) -> Self {
        self.0.coordinates[0].damping = damping;
        self
    }

    /// Sets the length, m, or the angle from the start, rad, at which it is slack. By default it is slack at the start.
    pub fn with_rest(mut self, rest: f64) -> Self {
        match &mut self.0.kind {
            Kind::Spring(length) => *length = Some(rest),
            _ => self.0.coordinates[0].rest = Some(rest),
        }
        self
    }
}
