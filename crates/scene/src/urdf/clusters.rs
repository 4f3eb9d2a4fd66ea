//! Links that are fixed to each other, and the one body that they make.

use conestep_multibody::{
    Body, DMat3, DVec3, MassProperties, MaterialId, MergedLink, ModelError, Pose, Shape,
};

use super::geometry::Shapes;
use super::model::{Inertial, Kind, Link, Model};
use super::tree::WORLD;
use crate::SceneError;

/// A moving link with neither mass nor shape gets this share of the lightest body's mass and least moment.
const TOKEN_SHARE: f64 = 1e-3;

pub(super) struct Cluster<'a> {
    /// The one that gives the body its name and its frame.
    link: &'a Link,
    /// In the root's frame.
    pose: Pose,
    /// The cluster that a joint holds it to.
    pub(super) parent: Option<usize>,
    is_fixed: bool,
    /// These two are in the body's frame. The mass is above 0.
    inertial: Option<Inertial>,
    shapes: Vec<(Shape, Pose)>,
    /// What a body without a collision shape is drawn as.
    stand_in: Option<(Shape, Pose)>,
    /// All of its links, if it has several.
    merged: Vec<MergedLink>,
}

/// Returns the clusters, the root's first, and the one that each link belongs to. `poses` are the links'.
pub(super) fn gather<'a>(
    model: &'a Model,
    poses: &[Pose],
    is_fixed: bool,
    shapes: &mut Shapes<'a>,
    remarks: &mut Vec<SceneError>,
) -> Result<(Vec<Cluster<'a>>, Vec<usize>), SceneError> {
    let (mut members, mut cluster_of) = (vec![(None, vec![model.root])], vec![0; model.links.len()]);
    for joint in model.outwards.iter().map(|&place| &model.joints[place]) {
        let [parent, child] = joint.links;
        cluster_of[child] = if joint.kind == Kind::Fixed { cluster_of[parent] } else { members.len() };
        if joint.kind != Kind::Fixed {
            members.push(((joint.kind != Kind::Floating).then_some(cluster_of[parent]), Vec::new()));
        }
        members[cluster_of[child]].1.push(child);
    }
    let mut clusters = Vec::new();
    for (parent, links) in &members {
        let inertial = |link: usize| model.links[link].inertial.filter(|inertial| inertial.mass > 0.0);
        // A robot's root is often a bare frame, and the link that people know it by is the first with a mass.
        let rank = |&link: &usize| (model.links[link].name == WORLD, inertial(link).is_none());
        let main = links.iter().copied().min_by_key(rank).unwrap_or(model.root);
        let (pose, is_fixed) = (poses[main], is_fixed && clusters.is_empty());
        let within = |link: usize| match link == main {
            true => Pose::IDENTITY,
            false => Pose::new(
                pose.inverse_transform_point(poses[link].position()),
                pose.rotation().inverse() * poses[link].rotation(),
            ),
        };
        let (mut parts, mut merged) = (Vec::new(), Vec::new());
        for (&place, link) in links.iter().map(|place| (place, &model.links[*place])) {
            let mut own = MergedLink::new(&link.name, within(place));
            for collision in &link.collisions {
                let shape = shapes.make(link, collision, !is_fixed, remarks)?;
                parts.push((shape.clone(), within(place) * collision.pose));
                own = own.with_part(shape, collision.pose);
            }
            merged.extend((links.len() > 1).then_some(own));
        }
        let link = &model.links[main];
        // Copies of the robot then share one compound, whose volume is found once.
        if !is_fixed && (parts.len() > 1 || parts.iter().any(|part| part.1 != Pose::IDENTITY)) {
            parts = vec![(
                Shape::compound(parts).map_err(|error| link.error(link.line, error.to_string()))?,
                Pose::IDENTITY,
            )];
        }
        let inertial = links
            .iter()
            .filter_map(|&link| Some(inertial(link)?.placed(within(link))))
            .reduce(Inertial::joined);
        clusters.push(Cluster {
            link,
            pose,
            parent: *parent,
            is_fixed,
            inertial,
            shapes: parts,
            stand_in: None,
            merged,
        });
    }
    fill_in(&mut clusters, remarks)?;
    if !clusters.iter().any(Cluster::is_body) {
        let root = &model.links[model.root];
        return Err(
            root.error(root.line, "no link of the robot makes a body: they lack masses and collision shapes")
        );
    }
    Ok((clusters, cluster_of))
}

/// Gives each free cluster what it lacks of a mass, an inertia and a shape.
fn fill_in(clusters: &mut [Cluster<'_>], remarks: &mut Vec<SceneError>) -> Result<(), SceneError> {
    let weighed =
        clusters.iter().filter_map(|cluster| cluster.inertial.filter(|it| it.tensor != DMat3::ZERO));
    let lightest = weighed.min_by(|a, b| a.mass.total_cmp(&b.mass));
    let mut is_joined: Vec<bool> = clusters.iter().map(|cluster| cluster.parent.is_some()).collect();
    clusters.iter().filter_map(|cluster| cluster.parent).for_each(|parent| is_joined[parent] = true);
    for (cluster, is_joined) in clusters.iter_mut().zip(is_joined).filter(|it| !it.0.is_fixed) {
        let link = cluster.link;
        let mut remark = |line, cause: &str| remarks.push(link.error(line, cause));
        match (cluster.inertial, cluster.is_tangible()) {
            (Some(inertial), true) if inertial.tensor == DMat3::ZERO => {
                remark(inertial.line, "its inertia is 0, so it takes that of its collision shapes");
            }
            (Some(inertial), false) if inertial.tensor == DMat3::ZERO => {
                let tensor = lightest.map_or(DMat3::ZERO, token_tensor);
                cluster.inertial = Some(Inertial { tensor, ..inertial });
                remark(
                    inertial.line,
                    &format!(
                        "is a point mass with no shape, so it is given moments of {:.1e} kg·m²",
                        tensor.x_axis.x
                    ),
                );
            }
            (None, true) => remark(
                link.line,
                "moves but has no mass, so it takes that of its collision shapes, at the material's density",
            ),
            (None, false) if is_joined => {
                let Some(lightest) = lightest else {
                    return Err(link.error(
                        link.line,
                        "moves, but neither it nor any other link has a mass and an inertia",
                    ));
                };
                let mass = TOKEN_SHARE * lightest.mass;
                let tensor = token_tensor(lightest);
                cluster.inertial = Some(Inertial { line: link.line, mass, center: DVec3::ZERO, tensor });
                let hint = if cluster.parent.is_none() { "; should it be fixed?" } else { "" };
                remark(
                    link.line,
                    &format!("moves but has neither mass nor shape, so it is given {mass:.1e} kg{hint}"),
                );
            }
            _ => {}
        }
        if let Some(inertial) = cluster.inertial.filter(|_| !cluster.is_tangible()) {
            let refusal = "has no collision shape, and its inertia is not that of any body";
            cluster.stand_in = Some(like_box(inertial).ok_or_else(|| link.error(inertial.line, refusal))?);
        }
    }
    Ok(())
}

fn token_tensor(lightest: Inertial) -> DMat3 {
    DMat3::IDENTITY * (TOKEN_SHARE * lightest.tensor.diagonal().min_element())
}

/// The uniform box with this inertia, or nearly so where that would be flat.
fn like_box(inertial: Inertial) -> Option<(Shape, Pose)> {
    /// The least edge, as a share of the greatest.
    const THINNEST: f64 = 0.05;
    let (axes, moments) = MassProperties::new(1.0, DVec3::ZERO, inertial.tensor).principal_axes();
    let edges = ((moments.element_sum() - 2.0 * moments) * (6.0 / inertial.mass))
        .map(|square| square.max(0.0).sqrt());
    let shape = Shape::cuboid(edges.max(DVec3::splat(THINNEST * edges.max_element()))).ok()?;
    Some((shape, Pose::new(inertial.center, axes)))
}

impl Cluster<'_> {
    pub(super) fn name(&self) -> &str {
        // Joints would take a body named `world` for the ground itself.
        if self.link.name == WORLD { "world_link" } else { &self.link.name }
    }

    pub(super) fn is_tangible(&self) -> bool {
        !self.shapes.is_empty()
    }

    /// Otherwise it is the ground, or a bare frame that holds nothing.
    pub(super) fn is_body(&self) -> bool {
        self.is_tangible() || self.stand_in.is_some()
    }

    pub(super) fn body(&self, material: MaterialId) -> Body {
        let parts = self.shapes.iter().chain(&self.stand_in);
        let mut body =
            parts.fold(Body::new(self.name(), material), |body, part| body.with_part(part.0.clone(), part.1));
        body = self.merged.iter().cloned().fold(body.with_pose(self.pose), Body::with_merged_link);
        if self.is_fixed {
            return body.fixed();
        }
        if let Some(Inertial { mass, center, tensor, .. }) = self.inertial {
            body = body.with_mass(mass).with_center_of_mass(center);
            if tensor != DMat3::ZERO {
                body = body.with_inertia_tensor(tensor);
            }
        }
        if self.is_tangible() { body } else { body.intangible() }
    }

    pub(super) fn error(&self, cause: String) -> SceneError {
        self.link.error(self.link.line, cause)
    }

    pub(super) fn blame(&self, error: &ModelError) -> SceneError {
        let inertial = self.inertial.filter(|_| matches!(error.key(), "inertia" | "mass" | "center_of_mass"));
        self.link.error(
            inertial.map_or(self.link.line, |it| it.line),
            format!("{}: {}", error.key(), error.cause()),
        )
    }
}
