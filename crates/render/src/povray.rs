//! A figure as a scene for POV-Ray 3.7.
//!
//! The scene keeps the world's axes. Its unit is the picture's height, from the camera's focus, since POV-Ray's
//! tolerances suit lengths near 1.

use std::fmt;
use std::io::{self, Write};

use conestep_math::DVec3;
use conestep_math::glam::{Mat3, Vec3};

use crate::draw::{WALL, light_for};
use crate::figure::Figure;
use crate::mesh::Mesh;
use crate::paint::Colour;
use crate::walls::Finish;

const PREAMBLE: &str = "#version 3.7;\nglobal_settings { assumed_gamma 1.0 max_trace_level 12 }\n\
    background { rgb 1 }\n#default { finish { ambient 0.12 diffuse 0.75 specular 0.15 roughness 0.02 } }\n\
    #declare Glass = texture { pigment { rgbt <0.4, 0.5, 0.6, 0.9> } }\n";

/// A vector as POV-Ray writes it.
struct Angled(Vec3);

impl fmt::Display for Angled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<{},{},{}>", self.0.x, self.0.y, self.0.z)
    }
}

fn pigment(colour: Colour) -> String {
    let [red, green, blue] = colour.map(|level| f32::from(level) / 255.0);
    format!("pigment {{ srgb <{red:.3},{green:.3},{blue:.3}> }}")
}

pub(crate) fn write(figure: &Figure<'_>, file: &mut impl Write) -> io::Result<()> {
    let (camera, [width, height]) = (&figure.camera, figure.camera.size.map(|pixels| pixels as f64));
    let scale = (camera.scale / height) as f32;
    let place = |point: DVec3| (point - camera.focus).as_vec3() * scale;
    let far = figure
        .walls
        .iter()
        .map(|(mesh, _)| place(mesh.origin).length() + mesh.radius * scale)
        .fold(10.0, f32::max);
    let [right, down, towards] = [0, 1, 2].map(|row| camera.turn.row(row));
    let eye = place(camera.to_world(DVec3::new(0.5 * width, 0.5 * height, 0.0))) + towards.as_vec3() * far;
    writeln!(
        file,
        "// At {} s. One unit is {} m. Draw it with: povray +W{width} +H{height} +A FILE",
        figure.time,
        1.0 / scale
    )?;
    // In single precision POV-Ray finds these not quite square to each other.
    let [right, up, ahead] =
        [right * (width / height), -down, -towards].map(|it| format!("<{},{},{}>", it.x, it.y, it.z));
    let location = Angled(eye);
    writeln!(
        file,
        "{PREAMBLE}camera {{ orthographic location {location} right {right} up {up} direction {ahead} }}"
    )?;
    let lamp = Angled(light_for(camera).as_vec3() * 2.0 * far);
    writeln!(
        file,
        "light_source {{ {lamp} rgb 0.85 parallel point_at 0 }}\nlight_source {{ {location} rgb 0.45 shadowless }}"
    )?;

    let is_drawn = |shape: &Mesh| !shape.triangles.is_empty();
    for (number, shape) in figure.shapes.iter().enumerate().skip(1).filter(|it| is_drawn(it.1)) {
        write!(file, "#declare Shape{number} = ")?;
        mesh(shape, 1.0 / shape.radius, "", file)?;
    }
    for ball in &figure.balls {
        writeln!(
            file,
            "sphere {{ {},{} {} }}",
            Angled(ball.center * scale),
            ball.radius * scale,
            pigment(ball.colour)
        )?;
    }
    for solid in figure.solids.iter().filter(|solid| is_drawn(&figure.shapes[solid.shape as usize])) {
        let turn = Mat3::from_quat(solid.rotation) * (solid.ball.radius * scale);
        let numbers = turn.to_cols_array().into_iter().chain((solid.ball.center * scale).to_array());
        let matrix = numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(",");
        writeln!(file, "object {{ Shape{} matrix <{matrix}> {} }}", solid.shape, pigment(solid.ball.colour))?;
    }
    // POV-Ray refuses a cylinder with no length.
    for rod in figure.rods.iter().filter(|rod| rod.ends[0].distance(rod.ends[1]) > 0.01 * rod.radius) {
        let [from, to] = rod.ends.map(|end| Angled(end * scale));
        writeln!(file, "cylinder {{ {from},{to},{} {} }}", rod.radius * scale, pigment(rod.colour))?;
    }
    for (wall, finish) in figure.walls.iter().filter(|wall| is_drawn(&wall.0)) {
        let look =
            if *finish == Finish::Solid { pigment(WALL) } else { "texture { Glass } no_shadow".into() };
        mesh(wall, scale, &format!("translate {} {look}", Angled(place(wall.origin))), file)?;
    }
    Ok(())
}

fn mesh(mesh: &Mesh, scale: f32, modifiers: &str, file: &mut impl Write) -> io::Result<()> {
    writeln!(file, "mesh {{")?;
    for (corners, normals) in mesh.triangles.iter().zip(&mesh.normals) {
        let ([a, b, c], [at_a, at_b, at_c]) =
            (corners.map(|it| Angled(mesh.points[it as usize] * scale)), normals.map(Angled));
        writeln!(file, "smooth_triangle {{ {a},{at_a},{b},{at_b},{c},{at_c} }}")?;
    }
    writeln!(file, "{modifiers} }}")
}
