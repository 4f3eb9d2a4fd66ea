//! COLLADA: each mesh that the file's scene shows, where its nodes put it, in metres.
//!
//! The up axis is not applied. ROS does not apply it either, and robots' meshes are placed to suit that.

use std::collections::btree_map::{BTreeMap, Entry};

use conestep_multibody::{DMat3, DVec3};

use super::numbers::Numbers;
use super::xml::{Node, Tree};
use super::{Mesh, ReadError};
use crate::document::excerpt;

/// Nodes may show each other any number of times, so a small file can describe a vast scene. This limits the vertices,
/// triangles and elements that it shows beyond what its length pays for.
const MOST_REPEATED: usize = 10_000_000;
const MOST_NESTED: usize = 1000;

/// A point p goes to `linear * p + shift`.
#[derive(Clone, Copy)]
struct Transform {
    linear: DMat3,
    shift: DVec3,
}

struct Document<'a> {
    by_id: BTreeMap<String, Node<'a>>,
}

pub(super) fn parse(text: &str) -> Result<Mesh, ReadError> {
    let tree = Tree::parse(text)?;
    let root = tree.root();
    if root.tag() != "COLLADA" {
        return Err(error(root, "is not <COLLADA>"));
    }
    // Some exporters give a node the id of its geometry, so the kind of element is a part of the key.
    let ids = tree.all().filter_map(|node| Some((format!("{}#{}", node.tag(), node.attribute("id")?), node)));
    let document = Document { by_id: ids.collect() };
    let unit = root
        .children("asset")
        .flat_map(|asset| asset.children("unit"))
        .find_map(|it| Some((it, it.attribute("meter")?)));
    let metres = unit.map_or(Ok(1.0), |(unit, metres)| {
        Numbers::default().parse(metres.trim()).map_err(|cause| error(unit, cause))
    })?;
    let scene = match root.children("scene").flat_map(|scene| scene.children("instance_visual_scene")).next()
    {
        Some(instance) => document.follow(instance, "url", "visual_scene")?,
        None => tree
            .all()
            .find(|it| it.tag() == "visual_scene")
            .ok_or_else(|| error(root, "has no <visual_scene>"))?,
    };
    let (mut whole, mut meshes, mut allowance) =
        (Mesh::default(), BTreeMap::new(), MOST_REPEATED + text.len());
    let mut spend = |node, amount: usize| {
        let cause = || error(node, "is shown more often than can be held");
        allowance.checked_sub(amount).map(|left| allowance = left).ok_or_else(cause)
    };
    let mut pending = vec![(scene, Transform { linear: DMat3::IDENTITY * metres, shift: DVec3::ZERO }, 0)];
    while let Some((node, outer, depth)) = pending.pop() {
        if depth > MOST_NESTED {
            return Err(error(node, format!("shows itself, or is nested more than {MOST_NESTED} deep")));
        }
        spend(node, 1 + node.elements().count())?;
        let world_from_node = node.elements().try_fold(outer, Transform::followed_by)?;
        for child in node.elements() {
            match child.tag() {
                "node" => pending.push((child, world_from_node, depth + 1)),
                "instance_node" => {
                    pending.push((document.follow(child, "url", "node")?, world_from_node, depth + 1))
                }
                "instance_controller" => {
                    return Err(error(child, "is a skinned or morphed mesh; export a rigid one"));
                }
                "instance_geometry" => {
                    let geometry = document.follow(child, "url", "geometry")?;
                    let mesh = match meshes.entry(geometry.place()) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(place) => place.insert(document.mesh(geometry)?),
                    };
                    spend(child, mesh.vertices.len() + mesh.triangles.len())?;
                    world_from_node.add_to(&mut whole, mesh);
                }
                _ => {}
            }
        }
    }
    Ok(whole)
}

impl Transform {
    /// With one more of a node's elements, which acts on points before those above it do.
    fn followed_by(self, element: Node<'_>) -> Result<Self, ReadError> {
        let (linear, shift) = match element.tag() {
            "translate" => (DMat3::IDENTITY, DVec3::from_array(exactly(element)?)),
            "scale" => (DMat3::from_diagonal(DVec3::from_array(exactly(element)?)), DVec3::ZERO),
            "rotate" => {
                let [x, y, z, degrees] = exactly(element)?;
                let turn = DVec3::new(x, y, z)
                    .try_normalize()
                    .map(|axis| DMat3::from_axis_angle(axis, degrees.to_radians()));
                (turn.unwrap_or(DMat3::IDENTITY), DVec3::ZERO)
            }
            "matrix" => {
                let by_rows: [f64; 16] = exactly(element)?;
                let [x, y, z, shift] =
                    [0, 1, 2, 3].map(|it| DVec3::new(by_rows[it], by_rows[4 + it], by_rows[8 + it]));
                (DMat3::from_cols(x, y, z), shift)
            }
            "lookat" | "skew" => {
                return Err(error(element, "cannot be read; export the transforms as matrices"));
            }
            _ => return Ok(self),
        };
        Ok(Self { linear: self.linear * linear, shift: self.linear * shift + self.shift })
    }

    fn add_to(self, whole: &mut Mesh, part: &Mesh) {
        // A mirror would turn the surface inside out.
        let (first, order) = (
            whole.vertices.len() as u32,
            if self.linear.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] },
        );
        whole.vertices.extend(part.vertices.iter().map(|&vertex| self.linear * vertex + self.shift));
        whole.triangles.extend(part.triangles.iter().map(|corners| order.map(|it| first + corners[it])));
    }
}

impl<'a> Document<'a> {
    /// The element with this tag that an attribute points to.
    fn follow(&self, from: Node<'a>, attribute: &str, tag: &str) -> Result<Node<'a>, ReadError> {
        let address = from.attribute(attribute).unwrap_or_default();
        let cause = || format!("points to `{}`, which is no <{tag}> in this file", excerpt(&address));
        self.by_id.get(&format!("{tag}{address}")).copied().ok_or_else(|| error(from, cause()))
    }

    /// In its own frame. A geometry that is only lines or a spline has no triangles.
    fn mesh(&self, geometry: Node<'a>) -> Result<Mesh, ReadError> {
        let Some(holder) = geometry.children("mesh").next() else { return Ok(Mesh::default()) };
        let mut mesh = Mesh { vertices: self.positions(holder)?, triangles: Vec::new() };
        let is_surface =
            |it: &Node<'_>| ["triangles", "polylist", "polygons", "tristrips", "trifans"].contains(&it.tag());
        for faces in holder.elements().filter(is_surface) {
            if let Some(holed) = faces.children("ph").next() {
                return Err(error(holed, "is a polygon with holes; export triangles"));
            }
            // Each corner has an index for each offset: for its position, its normal, and so on.
            let offset = |input| count(input, "offset", 0);
            let stride =
                faces.children("input").try_fold(1, |most, it| offset(it).map(|own| most.max(own + 1)))?;
            let own = offset(input(faces, "VERTEX")?)?;
            for list in faces.children("p") {
                let indices = whole_numbers(list)?;
                let corners: Vec<u32> = indices.iter().copied().skip(own).step_by(stride).collect();
                if let Some(index) = corners.iter().find(|&&it| it as usize >= mesh.vertices.len()) {
                    return Err(error(
                        list,
                        format!("uses vertex {index}, but there are {}", mesh.vertices.len()),
                    ));
                } else if indices.len() % stride != 0 {
                    return Err(error(list, format!("needs {stride} indices for each corner")));
                }
                add_faces(&mut mesh, faces, &corners)?;
            }
        }
        Ok(mesh)
    }

    fn positions(&self, mesh: Node<'a>) -> Result<Vec<DVec3>, ReadError> {
        let vertices = mesh.children("vertices").next().ok_or_else(|| error(mesh, "has no <vertices>"))?;
        let source = self.follow(input(vertices, "POSITION")?, "source", "source")?;
        let array =
            source.children("float_array").next().ok_or_else(|| error(source, "has no <float_array>"))?;
        let accessor = source
            .children("technique_common")
            .flat_map(|it| it.children("accessor"))
            .next()
            .unwrap_or(source);
        let (all, stride) = (numbers(array)?, count(accessor, "stride", 3)?);
        let used = all.get(count(accessor, "offset", 0)?..).filter(|_| stride >= 3);
        let used = used.ok_or_else(|| error(accessor, "does not give three coordinates for each vertex"))?;
        Ok(used.chunks_exact(stride).map(DVec3::from_slice).collect())
    }
}

/// Adds the faces of one `<p>`.
fn add_faces(mesh: &mut Mesh, faces: Node<'_>, mut corners: &[u32]) -> Result<(), ReadError> {
    let sizes = match faces.tag() {
        "tristrips" => {
            let turned = |(place, it): (usize, &[u32])| [it[place % 2], it[1 - place % 2], it[2]];
            mesh.triangles.extend(corners.windows(3).enumerate().map(turned));
            return Ok(());
        }
        "trifans" => {
            mesh.triangles.extend(corners.windows(2).skip(1).map(|edge| [corners[0], edge[0], edge[1]]));
            return Ok(());
        }
        "polylist" => faces.children("vcount").next().map_or(Ok(Vec::new()), whole_numbers)?,
        "triangles" => vec![3; corners.len() / 3],
        _ => vec![corners.len() as u32],
    };
    if sizes.iter().map(|&size| size as usize).sum::<usize>() != corners.len() {
        return Err(error(faces, "has another number of corners than its faces need"));
    }
    for size in sizes {
        let face;
        (face, corners) = corners.split_at(size as usize);
        if size >= 3 {
            mesh.add_polygon(face);
        }
    }
    Ok(())
}

fn error(element: Node<'_>, cause: impl std::fmt::Display) -> ReadError {
    ReadError::at(element.line(), format!("<{}>: {cause}", excerpt(element.tag())))
}

fn input<'a>(owner: Node<'a>, semantic: &str) -> Result<Node<'a>, ReadError> {
    let found =
        owner.children("input").find(|input| input.attribute("semantic").is_some_and(|it| it == semantic));
    found.ok_or_else(|| error(owner, format!("has no <input> of {semantic}")))
}

fn count(element: Node<'_>, attribute: &str, default: usize) -> Result<usize, ReadError> {
    let parsed = element.attribute(attribute).map(|text| text.trim().parse::<u32>());
    parsed
        .map_or(Ok(default), |it| it.map(|it| it as usize))
        .map_err(|_| error(element, format!("`{attribute}` is no count")))
}

fn numbers(element: Node<'_>) -> Result<Vec<f64>, ReadError> {
    let mut numbers = Numbers::default();
    element.words().map(|word| numbers.parse(word).map_err(|cause| error(element, cause))).collect()
}

fn exactly<const N: usize>(element: Node<'_>) -> Result<[f64; N], ReadError> {
    numbers(element)?.try_into().map_err(|_| error(element, format!("needs {N} numbers")))
}

fn whole_numbers(element: Node<'_>) -> Result<Vec<u32>, ReadError> {
    element
        .words()
        .map(|word| word.parse().map_err(|_| error(element, format!("`{}` is no index", excerpt(word)))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIANGLES: &str = "<triangles><input semantic='NORMAL' offset='0'/><input semantic='VERTEX' offset='1'/><p>9 0 9 1 9 2 9 0 9 2 9 3</p></triangles>";

    /// A unit square in millimetres, with a spare geometry that nothing shows.
    fn square(faces: &str, nodes: &str) -> Result<Mesh, ReadError> {
        parse(&format!(
            "<COLLADA><asset><unit meter='0.001'/><up_axis>Y_UP</up_axis></asset><library_geometries>\n\
             <geometry id='g'><mesh><source id='p'><float_array>0 0 0 1000 0 0 <!-- far --> 1000 1000 0 0 1000 0</float_array></source>\
             <vertices><input semantic='POSITION' source='#p'/></vertices>{faces}</mesh></geometry><geometry id='spare'><mesh/></geometry>\
             </library_geometries><library_nodes><node id='g'><instance_geometry url='#g'/></node></library_nodes>\n\
             <library_visual_scenes><visual_scene id='s'>{nodes}</visual_scene></library_visual_scenes>\
             <scene><instance_visual_scene url='#s'/></scene></COLLADA>"
        ))
    }

    fn area(mesh: &Mesh) -> DVec3 {
        let corners = mesh.triangles.iter().map(|triangle| triangle.map(|it| mesh.vertices[it as usize]));
        corners.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).sum()
    }

    #[test]
    fn every_kind_of_face_gives_the_same_surface() {
        let of = |tag, inside| format!("<{tag}><input semantic='VERTEX' offset='0'/>{inside}</{tag}>");
        for faces in [
            TRIANGLES.to_owned(),
            of("polylist", "<vcount>4</vcount><p>0 1 2 3</p>"),
            of("polygons", "<p>0 1 2</p><p>0 2 3</p>"),
            of("tristrips", "<p>0 1 3 2</p>"),
            of("trifans", "<p>0 1 2 3</p>") + &of("lines", "<p>0 2</p>"),
        ] {
            assert_eq!(
                area(&square(&faces, "<node><instance_geometry url='#g'/></node>").unwrap()),
                DVec3::Z,
                "{faces}"
            );
        }
    }

    #[test]
    fn nodes_place_each_instance_from_the_inside_out() {
        let nodes = "<node><translate>0 0 5000</translate><rotate>0 0 1 90</rotate><node><scale>2 1 1</scale><instance_node url='#g'/></node></node>\
                     <node><matrix>-1 0 0 7000 0 1 0 0 0 0 1 0 0 0 0 1</matrix><instance_geometry url='#g'/></node>";
        let mesh = square(TRIANGLES, nodes).unwrap();
        for corner in [DVec3::new(-1.0, 2.0, 5.0), DVec3::new(6.0, 1.0, 0.0)] {
            assert!(mesh.vertices.iter().any(|it| it.distance(corner) < 1e-12), "{mesh:?}");
        }
        assert!(area(&mesh).distance(3.0 * DVec3::Z) < 1e-12);
    }

    #[test]
    fn faults_are_named_by_their_line() {
        let shown = "<node><instance_geometry url='#g'/></node>";
        for (faces, nodes, line, cause) in [
            (&*TRIANGLES.replace("9 3", "9 4"), shown, 2, "uses vertex 4"),
            (&TRIANGLES.replace(" 9 3", ""), shown, 2, "another number of corners"),
            (TRIANGLES, &shown.replace("#g", "other.dae#g"), 3, "no <geometry> in this file"),
            (TRIANGLES, "<node id='n'><instance_node url='#n'/></node>", 3, "nested more than"),
        ] {
            let error = square(faces, nodes).unwrap_err();
            assert!(error.line == Some(line) && error.cause.contains(cause), "{error:?}");
        }
    }
}
