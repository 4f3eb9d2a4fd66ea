//! An assembly of the type `parts`: bodies, joints and springs that are written out in its entry.

use conestep_multibody::{Assembly, Body, ModelError};

use super::joints::{self, Link, Scope};
use super::materials::Materials;
use super::{Context, Roster, bodies};
use crate::SceneError;
use crate::document::Field;

/// With its number after it, this names a spring that has no name, so that an error can be traced to it.
const UNNAMED: &str = "springs.";

pub(super) fn read(
    entry: &Field<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
    roster: &Roster<'_>,
    context: &mut Context<'_>,
) -> Result<Assembly, SceneError> {
    let table = entry.table(&[common_keys, &["bodies", "joints", "springs"]].concat())?;
    let material = table.optional("material", |field| materials.id(field))?;
    let list = table.require("bodies")?;
    let bodies = list.list()?.into_iter().map(|body| bodies::describe(&body, materials, material, context));
    let bodies: Vec<Body> = bodies.collect::<Result<_, _>>()?;
    if bodies.is_empty() {
        return Err(list.error("needs at least one body"));
    }
    let links = joints::describe_all(&table, Scope::new(roster, bodies.iter().map(Body::name)), context)?;
    let mut assembly = bodies.into_iter().fold(Assembly::new(), Assembly::with_body);
    let mut springs = 0;
    for (entry, link) in links {
        assembly = match link {
            Link::Joint(joint) => assembly.with_joint(joint),
            Link::Spring(spring) => {
                let name =
                    joints::name_of(&entry).map_or_else(|| format!("{UNNAMED}{springs}"), str::to_owned);
                springs += 1;
                assembly.with_spring(spring.named(name))
            }
        };
    }
    Ok(assembly)
}

/// Places an error of the engine at the body or the joint with this name of its own, if the entry lists it.
pub(super) fn blame(entry: &Field<'_>, is_body: bool, part: &str, error: &ModelError) -> Option<SceneError> {
    let named = |key| entry.get(key)?.named(part);
    if is_body {
        return Some(named("bodies")?.blame(error));
    }
    let numbered =
        || entry.get("springs")?.list().ok()?.into_iter().nth(part.strip_prefix(UNNAMED)?.parse().ok()?);
    Some(joints::blame(&named("joints").or_else(|| named("springs")).or_else(numbered)?, error))
}
