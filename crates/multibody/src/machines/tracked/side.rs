//! One track of a vehicle, with its wheels.

use conestep_collision::Shape;
use conestep_math::check::Fault;
use conestep_math::glam::DVec2;
use conestep_math::{DQuat, DVec3, Pose};

use super::TrackedVehicle;
use super::chain::{Wheel, lay};
use crate::{Assembly, Body, Coordinate, Joint};

/// The idler may move back and forward by so many pitches. Farther back, the track would climb over the teeth.
const TENSIONER_TRAVEL: [f64; 2] = [-0.4, 1.5];
/// Its spring would be slack this many pitches forward.
const TENSIONER_PRELOAD: f64 = 2.0;
/// What slides with a wheel has this share of its mass.
const CARRIER: f64 = 0.125;

/// What the two sides have in common.
pub(super) struct Side<'a> {
    vehicle: &'a TrackedVehicle,
    /// From the sprocket to the idler, and their height, m.
    pub(super) length: f64,
    pub(super) height: f64,
    /// The first and the last roller.
    rollers: [DVec2; 2],
    pins: Vec<DVec2>,
    shoe: Shape,
    sprocket: Shape,
    idler: (Shape, Pose),
    roller: (Shape, Pose),
}

impl<'a> Side<'a> {
    pub(super) fn new(vehicle: &'a TrackedVehicle) -> Result<Self, Fault> {
        let (parts, radius) = (&vehicle.parts, vehicle.roller_radius());
        let [large, small] = [parts.drum_radius(), radius].map(|radius| parts.pin_circle(radius));
        let lowest = parts.grouser + parts.half_thickness();
        // The top run must clear the rollers, however large they are.
        let height = (lowest + vehicle.rise() + large).max(lowest + 2.0 * small + parts.pitch - large);
        let wheels = |length: f64| {
            let (end, inner) = (0.5 * length, 0.5 * length - large - small);
            let places = [
                (-end, height, large),
                (-inner, lowest + small, small),
                (inner, lowest + small, small),
                (end, height, large),
            ];
            places.map(|(x, z, radius)| Wheel { center: DVec2::new(x, z), radius }).to_vec()
        };
        let shortest = 2.0 * (large + small) + 2.0 * radius * (vehicle.rollers - 1) as f64;
        let (length, pins) = lay(vehicle.shoes, parts.pitch, shortest, wheels).ok_or_else(|| {
            let cause = format!(
                "is {}, too few to go round {} rollers; give more, or fewer or smaller wheels",
                vehicle.shoes, vehicle.rollers
            );
            Fault::new("shoes", cause)
        })?;
        Ok(Self {
            vehicle,
            length,
            height,
            rollers: [1, 2].map(|place| wheels(length)[place].center),
            pins,
            shoe: parts.shoe()?,
            sprocket: parts.sprocket()?,
            idler: parts.wheel(parts.drum_radius())?,
            roller: parts.wheel(radius)?,
        })
    }

    /// Adds the left side, 0, or the right one.
    pub(super) fn add_to(&self, assembly: Assembly, side: usize) -> Assembly {
        let (vehicle, start) = (self.vehicle, assembly.bodies().len());
        let name = |part: &str| format!("{}-{part}", ["left", "right"][side]);
        let place = |point: DVec2| DVec3::new(point.x, [0.5, -0.5][side] * vehicle.gauge(), point.y);
        let assembly = self.add_wheels(assembly, side, &name, &place);
        let wheels: Vec<String> =
            assembly.bodies()[start..].iter().map(|body| body.name().to_owned()).collect();
        let mut assembly = assembly.with_exclusion(wheels.into_iter().chain(["chassis".to_owned()]));

        let shoe = |number: usize| name(&format!("shoe-{}", number % vehicle.shoes));
        for (number, &pin) in self.pins.iter().enumerate() {
            let next = self.pins[(number + 1) % vehicle.shoes];
            let turn = DQuat::from_rotation_y(-libm::atan2(next.y - pin.y, next.x - pin.x));
            let body = Body::new(shoe(number), vehicle.materials[0])
                .with_shape(self.shoe.clone())
                .with_mass(vehicle.masses[2])
                .with_pose(Pose::new(place(0.5 * (pin + next)), turn));
            let ends = [&*shoe(number + vehicle.shoes - 1), &shoe(number)];
            let hinge = Joint::revolute(name(&format!("pin-{number}")), ends, place(pin), DVec3::Y);
            assembly = assembly.with_body(body).with_joint(hinge);
        }
        assembly.with_exclusion((0..vehicle.shoes).map(shoe).chain(["chassis".to_owned()]))
    }

    fn add_wheels(
        &self,
        assembly: Assembly,
        side: usize,
        name: &dyn Fn(&str) -> String,
        place: &dyn Fn(DVec2) -> DVec3,
    ) -> Assembly {
        let (vehicle, pitch, mass) = (self.vehicle, self.vehicle.parts.pitch, self.vehicle.masses[1]);
        let wheel = |part: &str, (shape, pose): &(Shape, Pose), at: DVec3| {
            let body = Body::new(name(part), vehicle.materials[1]).with_part(shape.clone(), *pose);
            body.with_mass(mass).with_pose(Pose::new(at, DQuat::IDENTITY))
        };
        // A wheel on its axle, which slides on the chassis if it has a joint, a direction and a coordinate for that.
        let mount = |assembly: Assembly,
                     [part, axle]: [&str; 2],
                     shape,
                     at,
                     slide: Option<(&str, DVec3, Coordinate)>| {
            let (carrier, assembly) = match slide {
                None => ("chassis".to_owned(), assembly),
                Some((joint, along, coordinate)) => {
                    let carrier =
                        wheel(&format!("{part}-carrier"), shape, at).with_mass(CARRIER * mass).intangible();
                    let slide = Joint::prismatic(name(joint), ["chassis", carrier.name()], at, along);
                    (
                        carrier.name().to_owned(),
                        assembly.with_body(carrier).with_joint(slide.with_coordinate(coordinate)),
                    )
                }
            };
            let axle = Joint::revolute(name(axle), [&carrier, &name(part)], at, DVec3::Y);
            assembly.with_body(wheel(part, shape, at)).with_joint(axle)
        };

        let [rear, front] = [-0.5, 0.5].map(|end| place(DVec2::new(end * self.length, self.height)));
        let drive = Joint::revolute(name("drive"), ["chassis", &name("sprocket")], rear, DVec3::Y)
            .with_coordinate(Coordinate { motor: vehicle.motor(side), ..Coordinate::new() });
        let sprocket = wheel("sprocket", &(self.sprocket.clone(), Pose::IDENTITY), rear);
        let stiffness = vehicle.tension / (TENSIONER_PRELOAD * pitch);
        let tensioner = Coordinate::new()
            .with_stiffness(stiffness)
            .with_rest(TENSIONER_PRELOAD * pitch)
            .with_damping(2.0 * (stiffness * vehicle.masses[0]).sqrt())
            .with_limits(TENSIONER_TRAVEL[0] * pitch, TENSIONER_TRAVEL[1] * pitch);
        let assembly = assembly.with_body(sprocket).with_joint(drive);
        let assembly = mount(
            assembly,
            ["idler", "idler-axle"],
            &self.idler,
            front,
            Some(("tensioner", DVec3::X, tensioner)),
        );
        (0..vehicle.rollers).fold(assembly, |assembly, number| {
            let at =
                place(self.rollers[0].lerp(self.rollers[1], number as f64 / (vehicle.rollers - 1) as f64));
            let [roller, axle, spring] = ["roller", "axle", "spring"].map(|part| format!("{part}-{number}"));
            let slide = vehicle.suspension.map(|[stiffness, damping]| {
                let coordinate = Coordinate::new().with_stiffness(stiffness).with_damping(damping);
                (&*spring, DVec3::Z, coordinate.with_limits(-pitch, pitch))
            });
            mount(assembly, [&roller, &axle], &self.roller, at, slide)
        })
    }
}
