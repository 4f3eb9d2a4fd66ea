//! Shapes described a second time, plainly, and what parry and brute force say of them.

use conestep_collision::Shape;
use conestep_math::{DVec3, Pose, RandomStream, exp_map};
use parry3d_f64::shape::SharedShape;

#[derive(Clone, Debug)]
pub(crate) enum Solid {
    Ball(f64),
    Cuboid(DVec3),
    /// Each with its radius and length.
    Cylinder(f64, f64),
    Cone(f64, f64),
    Capsule(f64, f64),
    Ellipsoid(DVec3),
    Hull(Vec<DVec3>),
    Triangle([DVec3; 3]),
}

/// One of each kind, about a unit long.
pub(crate) fn convex_solids(random: RandomStream) -> Vec<Solid> {
    let length = |draw: u64| 0.2 + 0.6 * random.uniform(draw);
    let lengths = |draw: u64| 0.5 + 0.3 * random.branch(0).in_cube(draw);
    let cloud = |count: u64| {
        (0..count).map(move |point| random.branch(count).in_cube(point).normalize() * lengths(count))
    };
    vec![
        Solid::Ball(length(0)),
        Solid::Cuboid(2.0 * lengths(0)),
        Solid::Cylinder(length(1), 2.0 * length(2)),
        Solid::Cone(length(3), 2.0 * length(4)),
        Solid::Capsule(0.5 * length(5), length(6)),
        Solid::Ellipsoid(lengths(1)),
        Solid::Hull(cloud(9).collect()),
        Solid::Hull(cloud(80).collect()),
        Solid::Triangle([0, 1, 2].map(|corner| random.branch(1).in_cube(corner))),
    ]
}

pub(crate) fn random_pose(random: RandomStream, position: DVec3) -> Pose {
    Pose::new(position, exp_map(3.0 * random.in_cube(99)))
}

pub(crate) fn scaled(pose: Pose, scale: f64) -> Pose {
    Pose::new(pose.position() * scale, pose.rotation())
}

impl Solid {
    pub(crate) fn shape(&self, scale: f64) -> Shape {
        match self {
            Self::Ball(radius) => Shape::sphere(radius * scale),
            Self::Cuboid(size) => Shape::cuboid(size * scale),
            Self::Cylinder(radius, length) => Shape::cylinder(radius * scale, length * scale),
            Self::Cone(radius, length) => Shape::cone(radius * scale, length * scale),
            Self::Capsule(radius, length) => Shape::capsule(radius * scale, length * scale),
            Self::Ellipsoid(radii) => Shape::ellipsoid(radii * scale),
            Self::Hull(points) => Shape::hull(&points.iter().map(|point| point * scale).collect::<Vec<_>>()),
            Self::Triangle(corners) => {
                Shape::mesh(corners.map(|corner| corner * scale).to_vec(), vec![[0, 1, 2]])
            }
        }
        .unwrap()
    }

    /// The greatest product of a unit vector with a point of the solid.
    pub(crate) fn extent(&self, pose: Pose, direction: DVec3) -> f64 {
        let local = pose.rotation().conjugate() * direction;
        let (across, greatest) = (local.truncate().length(), |points: &[DVec3]| {
            points.iter().map(|point| point.dot(local)).fold(f64::MIN, f64::max)
        });
        pose.position().dot(direction)
            + match self {
                Self::Ball(radius) => *radius,
                Self::Cuboid(size) => 0.5 * size.dot(local.abs()),
                Self::Cylinder(radius, length) => radius * across + 0.5 * length * local.z.abs(),
                Self::Cone(radius, length) => {
                    (radius * across - 0.5 * length * local.z).max(0.5 * length * local.z)
                }
                Self::Capsule(radius, length) => radius + 0.5 * length * local.z.abs(),
                Self::Ellipsoid(radii) => (radii * local).length(),
                Self::Hull(points) => greatest(points),
                Self::Triangle(corners) => greatest(corners),
            }
    }

    /// Parry has no ellipsoid, and its round shapes stand along y.
    fn for_parry(&self, pose: Pose) -> Option<(parry3d_f64::math::Pose, SharedShape)> {
        let upright = pose.rotation() * exp_map(DVec3::X * std::f64::consts::FRAC_PI_2);
        let (rotation, shape) = match self {
            Self::Ball(radius) => (upright, SharedShape::ball(*radius)),
            Self::Cuboid(size) => {
                (pose.rotation(), SharedShape::cuboid(0.5 * size.x, 0.5 * size.y, 0.5 * size.z))
            }
            Self::Cylinder(radius, length) => (upright, SharedShape::cylinder(0.5 * length, *radius)),
            Self::Cone(radius, length) => (upright, SharedShape::cone(0.5 * length, *radius)),
            Self::Capsule(radius, length) => (upright, SharedShape::capsule_y(0.5 * length, *radius)),
            Self::Ellipsoid(_) => return None,
            Self::Hull(points) => (pose.rotation(), SharedShape::convex_hull(points)?),
            &Self::Triangle([a, b, c]) => (pose.rotation(), SharedShape::triangle(a, b, c)),
        };
        Some((parry3d_f64::math::Pose::from_parts(pose.position(), rotation), shape))
    }

    /// How far outside the solid a point is, at least.
    pub(crate) fn outside_by(&self, pose: Pose, point: DVec3) -> f64 {
        match (self, self.for_parry(pose)) {
            (Self::Ellipsoid(radii), _) => {
                ((pose.inverse_transform_point(point) / radii).length() - 1.0) * radii.min_element()
            }
            (_, parry) => parry.map(|(pose, shape)| shape.distance_to_point(&pose, point, true)).unwrap(),
        }
    }
}

pub(crate) type Posed<'a> = (&'a Solid, Pose);

/// The gap between the two solids' shadows on a direction.
pub(crate) fn separation(a: Posed, b: Posed, normal: DVec3) -> f64 {
    -b.0.extent(b.1, -normal) - a.0.extent(a.1, normal)
}

/// The best normal of many, refined by ever shorter random steps, and its separation.
pub(crate) fn by_brute_force(a: Posed, b: Posed) -> (DVec3, f64) {
    let (random, mut best) = (RandomStream::new(7), (DVec3::Z, f64::MIN));
    for trial in 0..900 {
        let stride = 0.975f64.powi((trial - 300).max(0));
        let normal = (if trial < 300 { DVec3::ZERO } else { best.0 } + random.in_cube(trial as u64) * stride)
            .normalize();
        let gap = separation(a, b, normal);
        best = if gap > best.1 { (normal, gap) } else { best };
    }
    best
}

pub(crate) fn by_parry(a: Posed, b: Posed) -> Option<(DVec3, f64)> {
    let (a, b) = (a.0.for_parry(a.1)?, b.0.for_parry(b.1)?);
    let contact = parry3d_f64::query::contact(&a.0, &*a.1, &b.0, &*b.1, 100.0).ok()??;
    Some((contact.normal1, contact.dist))
}
