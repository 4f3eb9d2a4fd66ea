//! Named bodies, and the loads on them.

use conestep_collision::template::Template;
use conestep_collision::{Shape, Sphere};
use conestep_dynamics::Signal;
use conestep_dynamics::free_body::FreeBody;
use conestep_dynamics::model::joints::Mount;
use conestep_dynamics::model::{Anisotropy, Mobility};
use conestep_dynamics::walls::Kinematic;
use conestep_math::check::{Fault, bounded, measurable, not_negative, positive, require, unit, weighable};
use conestep_math::glam::DMat3;
use conestep_math::{DQuat, DVec3, MassProperties, Pose, sphere_moment, sphere_volume};

use super::MaterialId;
use crate::{BodyId, BodyState, MergedLink, WorldBuilder};

/// A named body: free unless it is made [fixed](Body::fixed) or [driven](Body::driven).
///
/// A free body is the union of its shapes, which must be [solid](Shape::solid). Fixed and driven bodies
/// take any shapes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Body {
    pub(crate) name: String,
    pub(crate) material: MaterialId,
    /// Each shape, with its pose in the body's frame.
    pub(crate) parts: Vec<(Shape, Pose)>,
    pub(crate) pose: Pose,
    pub(crate) velocity: DVec3,
    angular_velocity: DVec3,
    mass: Option<f64>,
    /// About the centre of mass, along the body's axes.
    inertia: Option<DMat3>,
    center_of_mass: Option<DVec3>,
    pub(crate) mobility: Mobility,
    pub(crate) surface_velocity: DVec3,
    pub(crate) anisotropy: Option<Anisotropy>,
    /// Of a free body that is not a plain ball, once it is checked.
    pub(crate) template: Option<Template>,
    pub(crate) from: f64,
    pub(crate) until: Option<f64>,
    pub(crate) is_intangible: bool,
    pub(crate) tracked: bool,
    pub(crate) merged_links: Vec<MergedLink>,
}

impl Body {
    pub(crate) fn as_mount(&self) -> Mount {
        Mount { pose: self.pose, is_free: self.is_free() }
    }

    /// A fixed or driven body with this id, at its start.
    pub(crate) fn as_kinematic(&self, index: usize) -> Kinematic {
        Kinematic::new(index, self.pose, self.parts.clone(), self.mobility.clone())
    }

    /// A free body at rest at the origin, with no shape yet.
    pub fn new(name: impl Into<String>, material: MaterialId) -> Self {
        Self {
            name: name.into(),
            material,
            parts: Vec::new(),
            pose: Pose::IDENTITY,
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            mass: None,
            inertia: None,
            center_of_mass: None,
            mobility: Mobility::Free,
            surface_velocity: DVec3::ZERO,
            anisotropy: None,
            template: None,
            from: 0.0,
            until: None,
            is_intangible: false,
            tracked: false,
            merged_links: Vec::new(),
        }
    }

    /// Adds a shape at the body's origin.
    pub fn with_shape(self, shape: Shape) -> Self {
        self.with_part(shape, Pose::IDENTITY)
    }

    /// Adds a shape at a pose in the body's frame.
    pub fn with_part(mut self, shape: Shape, body_from_shape: Pose) -> Self {
        self.parts.push((shape, body_from_shape));
        self
    }

    /// Sets where the body starts.
    pub fn with_pose(self, pose: Pose) -> Self {
        Self { pose, ..self }
    }

    /// Sets the first velocity of a free body's origin, m/s.
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets a free body's first angular velocity: world frame, rad/s.
    pub fn with_angular_velocity(self, angular_velocity: DVec3) -> Self {
        Self { angular_velocity, ..self }
    }

    /// Sets the mass, kg, in place of what the density gives. The inertia scales with it.
    pub fn with_mass(self, mass: f64) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// Sets the moments of inertia about the centre of mass and along the body's axes, kg·m². Those
    /// are then the principal axes.
    pub fn with_inertia(self, inertia: DVec3) -> Self {
        self.with_inertia_tensor(DMat3::from_diagonal(inertia))
    }

    /// Sets the inertia tensor about the centre of mass and along the body's axes, kg·m². The entries off
    /// its diagonal carry their minus sign: that for x and y is −∫ x y dm.
    pub fn with_inertia_tensor(self, inertia: DMat3) -> Self {
        Self { inertia: Some(inertia), ..self }
    }

    /// Puts the centre of mass here in the body's frame, m, and not at the centre of its volume. Unless an
    /// inertia is given too, the body has the one of the uniform solid, but about this point.
    pub fn with_center_of_mass(self, center: DVec3) -> Self {
        Self { center_of_mass: Some(center), ..self }
    }

    /// Makes the body stay where it is.
    pub fn fixed(self) -> Self {
        Self { mobility: Mobility::Fixed, ..self }
    }

    /// Makes a fixed body a conveyor: its surface drags what touches it at this velocity, or at the
    /// part of it that lies along the surface there. World frame, m/s.
    pub fn with_surface_velocity(self, surface_velocity: DVec3) -> Self {
        Self { surface_velocity, ..self }
    }

    /// Makes friction along a direction of the body's frame `ratio` times what it is across it, as on a ski or a ribbed
    /// belt. Across it, the materials' coefficient holds. The ratio is from 0.001 to 1,000.
    pub fn with_anisotropy(self, direction: DVec3, ratio: f64) -> Self {
        Self { anisotropy: Some(Anisotropy { direction, ratio }), ..self }
    }

    /// Makes the body move as told, whatever it touches. The velocity is its origin's, m/s, and the
    /// angular velocity is in the world frame, rad/s.
    pub fn driven(self, velocity: [Signal; 3], angular_velocity: [Signal; 3]) -> Self {
        Self { mobility: Mobility::Driven(Box::new([velocity, angular_velocity])), ..self }
    }

    /// Makes the body enter the world at this time, s, at its pose and with its velocity.
    pub fn arriving(self, time: f64) -> Self {
        Self { from: time, ..self }
    }

    /// Makes the body pass through all others, as the links of a robot do that have mass but no surface.
    pub fn intangible(self) -> Self {
        Self { is_intangible: true, ..self }
    }

    /// The body's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is neither fixed nor driven.
    pub fn is_free(&self) -> bool {
        matches!(self.mobility, Mobility::Free)
    }

    /// When it enters the world, s.
    pub fn arrival(&self) -> f64 {
        self.from
    }

    /// A free body with its parts made one shape, which its copies then share. What is wrong with them is left for
    /// the check to say.
    pub(super) fn fused(self) -> Self {
        let is_one =
            matches!(self.parts[..], [(_, pose)] if pose == Pose::IDENTITY) || self.ball_radius().is_some();
        let is_sound =
            |(_, pose): &(Shape, Pose)| unit(pose.rotation()).is_ok_and(|it| it == pose.rotation());
        if is_one || !matches!(self.mobility, Mobility::Free) || !self.parts.iter().all(is_sound) {
            return self;
        }
        match Shape::compound(self.parts.clone()) {
            Ok(shape) => Self { parts: vec![(shape, Pose::IDENTITY)], ..self },
            Err(_) => self,
        }
    }

    /// The body, moved from a frame to its parent's. The motion of a driven one keeps its directions.
    pub(super) fn placed(self, pose: Pose) -> Self {
        let [velocity, angular_velocity, surface_velocity] =
            [self.velocity, self.angular_velocity, self.surface_velocity].map(|it| pose.rotation() * it);
        Self { pose: pose * self.pose, velocity, angular_velocity, surface_velocity, ..self }
    }

    /// Makes the body leave the world at this time, s.
    pub fn until(self, time: f64) -> Self {
        Self { until: Some(time), ..self }
    }

    /// Has the contact forces on the body summed, for [`crate::World::take_contact_wrench`].
    pub fn tracked(self) -> Self {
        Self { tracked: true, ..self }
    }

    /// Names one of the links that the body was merged from. Each contact counts for the link whose shapes are
    /// nearest, so give the shapes that are no other link's to one with the body's own name. That name still stands
    /// for the whole body.
    pub fn with_merged_link(mut self, link: MergedLink) -> Self {
        self.merged_links.push(link);
        self
    }

    /// The links that it was merged from.
    pub fn merged_links(&self) -> &[MergedLink] {
        &self.merged_links
    }

    /// Passes each of those through a function: to have some of them tracked, say.
    pub fn map_merged_links(self, change: impl FnMut(MergedLink) -> MergedLink) -> Self {
        Self { merged_links: self.merged_links.into_iter().map(change).collect(), ..self }
    }

    pub(crate) fn has_tracked_links(&self) -> bool {
        self.merged_links.iter().any(|link| link.tracked)
    }

    /// Checks the description, brings its rotations to unit length, and gives a free body its template.
    pub(crate) fn check(&mut self, density: f64) -> Result<(), Fault> {
        require(!self.parts.is_empty(), "shape", || "is missing".into())?;
        for pose in self.parts.iter_mut().map(|part| &mut part.1).chain([&mut self.pose]) {
            bounded("position", pose.position())?;
            *pose = Pose::new(pose.position(), unit(pose.rotation())?);
        }
        self.merged_links.iter_mut().try_for_each(MergedLink::check)?;
        self.mass.map_or(Ok(()), |mass| positive("mass", mass))?;
        self.inertia.map_or(Ok(()), check_inertia)?;
        self.center_of_mass.map_or(Ok(()), |center| bounded("center_of_mass", center))?;
        not_negative("from", self.from)?;
        self.until.map_or(Ok(()), |time| not_negative("until", time))?;
        require(self.from == 0.0 || self.until.is_none_or(|until| until > self.from), "until", || {
            format!("must be after the body arrives, at {} s", self.from)
        })?;
        for (key, vector) in [("velocity", self.velocity), ("angular_velocity", self.angular_velocity)] {
            bounded(key, vector)?;
            require(matches!(self.mobility, Mobility::Free) || vector == DVec3::ZERO, key, || {
                "is for free bodies; a body that moves as told takes it under `motion`".into()
            })?;
        }
        if let Some(Anisotropy { direction, ratio }) = &mut self.anisotropy {
            *direction = direction.normalize_or_zero();
            require(*direction != DVec3::ZERO, "anisotropy", || {
                "its direction must be finite and not zero".into()
            })?;
            require((1e-3..=1e3).contains(ratio), "anisotropy", || {
                format!("its ratio is {ratio:?}, must lie between 0.001 and 1000")
            })?;
        }
        bounded("surface_velocity", self.surface_velocity)?;
        require(
            matches!(self.mobility, Mobility::Fixed) || self.surface_velocity == DVec3::ZERO,
            "surface_velocity",
            || "is for fixed bodies".into(),
        )?;
        match &self.mobility {
            Mobility::Driven(signals) => {
                signals.as_flattened().iter().try_for_each(|signal| signal.check("motion"))
            }
            Mobility::Free => {
                self.template = self.find_template(density)?;
                self.as_free(0, density).map(drop)
            }
            Mobility::Fixed => Ok(()),
        }
    }

    /// The radius, if the body is one sphere about its origin.
    fn ball_radius(&self) -> Option<f64> {
        match &self.parts[..] {
            [(shape, pose)] if pose.position() == DVec3::ZERO => shape.sphere_radius(),
            _ => None,
        }
    }

    fn find_template(&self, density: f64) -> Result<Option<Template>, Fault> {
        let is_even = |inertia: DVec3| inertia.max_element() <= inertia.min_element() * (1.0 + 1e-9);
        let principal = self.inertia.map(principal_axes);
        let is_centred = self.center_of_mass.is_none_or(|center| center == DVec3::ZERO);
        let is_plain_ball = self.ball_radius().is_some() && self.anisotropy.is_none();
        if is_plain_ball && is_centred && principal.is_none_or(|it| is_even(it.1)) {
            return Ok(None);
        }
        let mut template = match &self.parts[..] {
            [(shape, pose)] if *pose == Pose::IDENTITY => Template::new(shape)?,
            parts => Template::new(&Shape::compound(parts.to_vec())?)?,
        };
        if let Some(center) = self.center_of_mass {
            template = Template { center, radius: template.shape.radius_about(center), ..template };
        }
        let Some((axes, inertia)) = principal else { return Ok(Some(template)) };
        // A flat plate's greatest moment is the sum of the others, and may be given to three digits.
        require(2.0 * inertia.max_element() <= inertia.element_sum() * 1.005, "inertia", || {
            format!(
                "has the principal moments {inertia}, which no body has: each is at most the sum of the other two"
            )
        })?;
        let mass = self.mass.unwrap_or(density * template.volume);
        Ok(Some(Template { axes, gyration: inertia / mass, ..template }))
    }

    /// A checked free body as a backend takes it. Its id and its group are both `index`.
    pub(crate) fn as_free(&self, index: usize, density: f64) -> Result<FreeBody, Fault> {
        let (key, center, radius, volume) = match (&self.template, self.ball_radius()) {
            (Some(template), _) => ("shape", template.center, template.radius, template.volume),
            (None, Some(radius)) => ("radius", DVec3::ZERO, radius, sphere_volume(radius)),
            (None, None) => return Err(Fault::new("shape", "is missing")),
        };
        let mass = self.mass.unwrap_or(density * volume);
        if self.template.is_some() {
            weighable(key, volume).and(measurable(key, radius)).map_err(|_| {
                Fault::new(key, "is too small or too large: its volume must be 1e-30 to 1e30 m³")
            })?;
        }
        measurable(key, radius)?;
        weighable(if self.mass.is_some() { "mass" } else { key }, mass)?;
        let moments = self.inertia.map(|inertia| principal_axes(inertia).1);
        for moment in moments.iter().flat_map(DVec3::to_array) {
            require((1e-9..=1e9).contains(&(moment / sphere_moment(mass, radius))), "inertia", || {
                "must be within a factor of 1e9 of a solid sphere's".into()
            })?;
        }
        let lever = self.pose.rotation() * center;
        Ok(FreeBody {
            id: index as u64,
            group: index as u32,
            sphere: Sphere::new(self.pose.position() + lever, radius),
            rotation: self.pose.rotation(),
            velocity: self.velocity + self.angular_velocity.cross(lever),
            angular_velocity: self.angular_velocity,
            mass,
            moment: moments.filter(|_| self.template.is_none()).map(|moments| moments.x),
        })
    }
}

/// The turn from a tensor's principal axes to its frame, and the moments about them.
fn principal_axes(inertia: DMat3) -> (DQuat, DVec3) {
    MassProperties::new(1.0, DVec3::ZERO, 0.5 * (inertia + inertia.transpose())).principal_axes()
}

fn check_inertia(inertia: DMat3) -> Result<(), Fault> {
    /// Mirrored entries may differ by this share of the greatest moment, as rounded figures do.
    const ROUNDING: f64 = 1e-6;
    let moments = inertia.diagonal();
    require(inertia.is_finite(), "inertia", || "must be finite".into())?;
    moments.to_array().into_iter().try_for_each(|moment| positive("inertia", moment))?;
    require(inertia.abs_diff_eq(inertia.transpose(), ROUNDING * moments.max_element()), "inertia", || {
        "must be symmetric".into()
    })?;
    let moments = principal_axes(inertia).1;
    require(moments.cmpgt(DVec3::ZERO).all(), "inertia", || {
        format!("has the principal moments {moments}, which must all be positive")
    })
}

impl WorldBuilder {
    /// The state in which a free body will enter the world, however late it [arrives](Body::arriving), and
    /// before it is wrapped into a periodic box. `None` for a fixed or driven one.
    pub fn first_state(&self, id: BodyId) -> Option<BodyState> {
        let group = id.0 as usize;
        let body = self.bodies.get(group).filter(|body| body.is_free())?;
        let free = body.as_free(group, self.materials[body.material.0].density).ok()?;
        let radius = free.sphere.radius();
        Some(BodyState {
            id,
            group,
            position: body.pose.position(),
            rotation: free.rotation,
            velocity: body.velocity,
            angular_velocity: body.angular_velocity,
            radius,
            mass: free.mass,
            center_of_mass: free.sphere.center(),
            scale: 1.0,
            volume: body.template.as_ref().map_or(sphere_volume(radius), |template| template.volume),
        })
    }
}
