//! The edges of the solver's graph.

use conestep_math::glam::Vec3;
use conestep_math::{DVec3, WeakAxis};

use crate::problem::MAX_NODES;

/// Marks a contact's first side as a wall; the other bits index the group's wall velocities.
pub(crate) const WALL: u32 = 1 << 31;
pub(crate) const FIXED_WALL: u32 = u32::MAX;

/// A contact between two nodes, or between a wall and a node.
///
/// The normal points from the first side to the second, and the impulse is the one on the second.
/// Its numbers are kept to single precision, because contacts are most of a large problem's memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
#[repr(C)]
pub struct Contact {
    pub(crate) normal: Vec3,
    pub(crate) bias: f32,
    pub(crate) impulse: Vec3,
    pub(crate) friction: f32,
    pub(crate) speed_tolerance: f32,
    pub(crate) first: u32,
    pub(crate) second: u32,
}

impl Contact {
    /// What an empty SIMD lane holds.
    pub(crate) const NONE: Self = Self {
        normal: Vec3::ZERO,
        bias: 0.0,
        impulse: Vec3::ZERO,
        friction: 0.0,
        speed_tolerance: 0.0,
        first: FIXED_WALL,
        second: FIXED_WALL,
    };

    /// A frictionless, touching contact. The unit `normal` points from `first` to `second`.
    #[inline]
    pub fn between(first: usize, second: usize, normal: DVec3) -> Self {
        Self { first: first.min(MAX_NODES) as u32, ..Self::against_wall(second, normal) }
    }

    /// A frictionless, touching contact with something that contacts cannot move. The unit `normal`
    /// points from the wall to the node.
    #[inline]
    pub fn against_wall(node: usize, normal: DVec3) -> Self {
        Self {
            first: FIXED_WALL,
            second: node.min(MAX_NODES) as u32,
            normal: normal.as_vec3(),
            bias: 0.0,
            impulse: Vec3::ZERO,
            friction: 0.0,
            speed_tolerance: f32::INFINITY,
        }
    }

    /// Sets the speed at which the two sides may still close, m/s: the gap over the time step. A
    /// negative bias drives them apart.
    #[inline]
    pub fn with_bias(self, bias: f64) -> Self {
        Self { bias: bias as f32, ..self }
    }

    /// Sets the friction coefficient.
    #[inline]
    pub fn with_friction(self, friction: f64) -> Self {
        Self { friction: friction as f32, ..self }
    }

    /// Sets how much faster than its bias this contact may be left closing, m/s. By default there is no
    /// such bound, and only the mean error is judged.
    #[inline]
    pub fn with_speed_tolerance(self, tolerance: f64) -> Self {
        Self { speed_tolerance: tolerance as f32, ..self }
    }

    /// Sets the guess that a solve starts from: world frame, N·s.
    #[inline]
    pub fn with_impulse(self, impulse: DVec3) -> Self {
        Self { impulse: impulse.as_vec3(), ..self }
    }

    /// The first node, or `None` for a wall.
    #[inline]
    pub fn first(&self) -> Option<usize> {
        (self.first < WALL).then_some(self.first as usize)
    }

    /// The second node.
    #[inline]
    pub fn second(&self) -> usize {
        self.second as usize
    }

    /// The normal, from the first side to the second.
    #[inline]
    pub fn normal(&self) -> DVec3 {
        self.normal.as_dvec3()
    }

    /// The friction coefficient.
    #[inline]
    pub fn friction(&self) -> f64 {
        f64::from(self.friction)
    }

    /// The speed at which the two sides may still close, m/s.
    #[inline]
    pub fn bias(&self) -> f64 {
        f64::from(self.bias)
    }

    /// How much faster than its bias it may be left closing, m/s.
    #[inline]
    pub fn speed_tolerance(&self) -> f64 {
        f64::from(self.speed_tolerance)
    }

    /// The impulse on the second node: world frame, N·s.
    #[inline]
    pub fn impulse(&self) -> DVec3 {
        self.impulse.as_dvec3()
    }

    /// Whether the impulse is not zero.
    #[inline]
    pub fn is_loaded(&self) -> bool {
        let [x, y, z] = self.impulse.to_array().map(f32::to_bits);
        (x | y | z) << 1 != 0
    }

    #[inline]
    pub(crate) fn has_moving_wall(&self) -> bool {
        self.first >= WALL && self.first != FIXED_WALL
    }

    /// What is wrong with the contact, if anything.
    #[inline(always)]
    pub(crate) fn fault(&self, nodes: usize) -> Option<&'static str> {
        const FAULTS: [&str; 5] = [
            "names a node that does not exist",
            "joins a node to itself",
            "has a normal that is not of unit length",
            "has a friction coefficient that is negative or not finite",
            "has a negative speed tolerance, or a bias that is not a number",
        ];
        // Far looser than rounding, yet tight enough to catch a normal that was never normalised.
        const UNIT_LENGTH: f32 = 1e-4;
        let are_right = [
            (self.second() < nodes) & ((self.first >= WALL) | ((self.first as usize) < nodes)),
            self.first != self.second,
            (self.normal.length_squared() - 1.0).abs() <= UNIT_LENGTH,
            (self.friction >= 0.0) & (self.friction < f32::INFINITY),
            (self.speed_tolerance >= 0.0) & !self.bias.is_nan(),
        ];
        if are_right.iter().fold(true, |all, is_right| all & is_right) {
            return None;
        }
        FAULTS.into_iter().zip(are_right).find(|it| !it.1).map(|it| it.0)
    }
}

/// What most contacts between balls do without. A group stores only the details that its contacts use.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct ContactDetails {
    pub(crate) levers: Option<[Vec3; 2]>,
    pub(crate) wall_velocity: DVec3,
    pub(crate) surface_velocity: Vec3,
    pub(crate) weak_axis: Option<WeakAxis>,
    pub(crate) cohesion: f32,
    pub(crate) resistance: Resistance,
    pub(crate) spring: Spring,
    /// The greatest normal impulse, N·s.
    pub(crate) limit: Option<f32>,
}

/// What makes a contact elastic: its velocity gains the compliance times the impulse beyond the preload.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Spring {
    /// Along the normal and across it, m/s per N·s. Zero is rigid.
    pub(crate) compliance: [f32; 2],
    /// On the second side: world frame, N·s.
    pub(crate) preload: Vec3,
}

impl Spring {
    #[inline]
    pub(crate) fn is_rigid(&self) -> bool {
        self.compliance == [0.0; 2]
    }
}

/// Friction against rolling and spinning.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Resistance {
    /// The greatest angular impulse across and about the normal, for a unit normal impulse, m.
    pub(crate) rolling: f32,
    pub(crate) spinning: f32,
    /// On the second side: world frame, N·m·s.
    pub(crate) angular_impulse: Vec3,
    /// rad/s.
    pub(crate) wall_spin: Vec3,
}

impl Resistance {
    #[inline]
    pub(crate) fn resists(&self) -> bool {
        self.rolling != 0.0 || self.spinning != 0.0
    }
}

impl ContactDetails {
    /// No details: two balls that touch on the line of their centres.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets where the sides touch, from each one's centre of mass: world frame, m. A wall's lever
    /// is kept, but has no effect.
    #[inline]
    pub fn with_levers(self, levers: [DVec3; 2]) -> Self {
        Self { levers: Some(levers.map(|lever| lever.as_vec3())), ..self }
    }

    /// Sets the velocity of a wall's surface where it touches, m/s.
    #[inline]
    pub fn with_wall_velocity(self, wall_velocity: DVec3) -> Self {
        Self { wall_velocity, ..self }
    }

    /// Between two nodes, with [levers](Self::with_levers): sets what the first's surface moves by besides its node's
    /// motion, across the normal, m/s.
    #[inline]
    pub fn with_surface_velocity(self, velocity: DVec3) -> Self {
        Self { surface_velocity: velocity.as_vec3(), ..self }
    }

    /// Makes friction weaker along one direction. An island that has such a contact is swept, unless the method is one
    /// of the papers'.
    #[inline]
    pub fn with_weak_axis(self, axis: WeakAxis) -> Self {
        Self { weak_axis: Some(axis), ..self }
    }

    /// Sets a wall's angular velocity, rad/s, which rolling and spinning are measured against.
    #[inline]
    pub fn with_wall_spin(mut self, angular_velocity: DVec3) -> Self {
        self.resistance.wall_spin = angular_velocity.as_vec3();
        self
    }

    /// Lets the contact pull with up to this impulse, N·s. The friction cone's tip moves back by as
    /// much, so friction grows with it, as in the law of Mohr and Coulomb.
    #[inline]
    pub fn with_cohesion(self, impulse: f64) -> Self {
        Self { cohesion: impulse as f32, ..self }
    }

    /// Lets the contact resist rolling, and spinning about its normal, each with an angular impulse
    /// of up to this length, m, times the normal impulse.
    #[inline]
    pub fn with_resistance(mut self, rolling: f64, spinning: f64) -> Self {
        (self.resistance.rolling, self.resistance.spinning) = (rolling as f32, spinning as f32);
        self
    }

    /// Makes the contact elastic. It may close faster than its bias by `normal`, m/s per N·s, times the normal impulse
    /// beyond that of the `preload`, and while it sticks it slips by `tangent` times the rest of that difference.
    /// For a spring of stiffness k and a step h the compliance is 1 / (k h²), and the preload is the last step's impulse.
    #[inline]
    pub fn with_compliance(self, [normal, tangent]: [f64; 2], preload: DVec3) -> Self {
        Self {
            spring: Spring { compliance: [normal as f32, tangent as f32], preload: preload.as_vec3() },
            ..self
        }
    }

    /// Lets the contact yield: it pushes with at most this normal impulse, N·s, and then closes as fast as it must.
    #[inline]
    pub fn with_greatest_impulse(self, impulse: f64) -> Self {
        Self { limit: Some(impulse as f32), ..self }
    }

    /// Sets the guess of the angular impulse of the [resistance](Self::with_resistance), on the second side: world frame, N·m·s.
    #[inline]
    pub fn with_angular_impulse(mut self, angular_impulse: DVec3) -> Self {
        self.resistance.angular_impulse = angular_impulse.as_vec3();
        self
    }
}
