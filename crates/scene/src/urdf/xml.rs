//! Typed reading of XML elements, with errors that carry the line.

use std::cell::RefCell;
use std::collections::BTreeMap;

use conestep_multibody::{DQuat, DVec3, Pose};

use super::at;
use crate::SceneError;
use crate::document::excerpt;
use crate::error::suggest;
use crate::readers::NOT_UTF8;
use crate::readers::xml::{Node, Tree};

const EXPAND: &str = "expand the file with xacro first, or write in what it stands for";

pub(super) struct Xml<'a> {
    tree: Tree<'a>,
    pub(super) notes: RefCell<Notes>,
}

/// What reading passed over.
#[derive(Default)]
pub(super) struct Notes {
    /// What is valid but has no part in a simulation, each with the first line that has it.
    pub(super) unused: BTreeMap<String, usize>,
    /// For each cause the first remark, and how many followed.
    pub(super) remarks: BTreeMap<String, (SceneError, usize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    node: Node<'a>,
    xml: &'a Xml<'a>,
}

impl<'a> Xml<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, SceneError> {
        let tree = Tree::parse(text).map_err(|error| at(error.line.unwrap_or(1), "", error.cause))?;
        // Stray bytes after the root are harmless, but a robot that is closed too early would lose its limbs.
        let outside_comments = tree.rest.split("-->").filter_map(|piece| piece.split("<!--").next());
        if let Some(part) =
            outside_comments.flat_map(|it| it.matches("<link ").chain(it.matches("<joint "))).next()
        {
            return Err(at(
                tree.line_of(part),
                "",
                format!("`{}>` stands after the end of the robot", part.trim_end()),
            ));
        }
        Ok(Self { tree, notes: RefCell::default() })
    }

    pub(super) fn root(&'a self) -> Element<'a> {
        Element { node: self.tree.root(), xml: self }
    }
}

impl<'a> Element<'a> {
    pub(super) fn tag(self) -> &'a str {
        self.node.tag()
    }

    pub(super) fn line(self) -> usize {
        self.node.line()
    }

    /// The link or joint that it belongs to, and its own tag.
    fn subject(self) -> String {
        let owner = self.node.ancestors().find(|node| matches!(node.tag(), "link" | "joint"));
        let tag = excerpt(self.tag());
        match owner.and_then(|owner| Some((owner, excerpt(&owner.attribute("name")?)))) {
            Some((owner, name)) if owner.place() == self.node.place() => format!("{tag} `{name}`"),
            Some((owner, name)) => format!("{} `{name}`: <{tag}>", owner.tag()),
            None => format!("<{tag}>"),
        }
    }

    pub(super) fn error(self, cause: impl Into<String>) -> SceneError {
        at(self.line(), self.subject(), cause)
    }

    fn error_in(self, attribute: &str, cause: &str) -> SceneError {
        at(self.node.line_of(attribute), self.subject(), format!("{attribute}: {cause}"))
    }

    pub(super) fn remark(self, cause: String) {
        let mut notes = self.xml.notes.borrow_mut();
        let entry = notes.remarks.entry(cause.clone());
        entry.and_modify(|earlier| earlier.1 += 1).or_insert_with(|| (self.error(cause), 0));
    }

    pub(super) fn note_unused(self, what: &str) {
        self.xml.notes.borrow_mut().unused.entry(what.to_owned()).or_insert(self.line());
    }

    pub(super) fn elements(self) -> impl Iterator<Item = Self> {
        self.node.elements().map(move |node| Self { node, ..self })
    }

    /// Notes the children that are `unused`, and remarks on those that are not `used` either.
    pub(super) fn expect_children(self, used: &[&str], unused: &[&str]) -> Result<Self, SceneError> {
        for child in self.elements() {
            let tag = child.tag();
            if tag.starts_with("xacro:") {
                return Err(child.error(format!("is an unexpanded macro; {EXPAND}")));
            } else if unused.contains(&tag) {
                child.note_unused(&format!("<{tag}>"));
            } else if !used.contains(&tag) {
                let hint = suggest(tag, used.iter().chain(unused).copied());
                child.remark(format!("the element `{tag}` is unknown here, and is passed over; {hint}"));
            }
        }
        Ok(self)
    }

    /// Remarks on the attributes that are not `known`, since a misspelt one would silently take its default.
    pub(super) fn expect_attributes(self, known: &[&str]) -> Self {
        for name in self.node.attribute_names().filter(|it| !known.contains(it) && !it.starts_with("xmlns")) {
            let hint = suggest(name, known.iter().copied());
            self.remark(format!("the attribute `{name}` is unknown here, and is passed over; {hint}"));
        }
        self
    }

    pub(super) fn children(self, tag: &'a str) -> impl Iterator<Item = Self> {
        self.elements().filter(move |child| child.tag() == tag)
    }

    /// The child with this tag, of which there is at most one.
    pub(super) fn child(self, tag: &'a str) -> Result<Option<Self>, SceneError> {
        let mut children = self.children(tag);
        let first = children.next();
        children.next().map_or(Ok(first), |second| Err(second.error("is given twice")))
    }

    pub(super) fn require(self, tag: &'a str) -> Result<Self, SceneError> {
        self.child(tag)?.ok_or_else(|| self.error(format!("needs the element <{tag}>")))
    }

    pub(super) fn has(self, attribute: &str) -> bool {
        self.node.attribute_names().any(|name| name == attribute)
    }

    pub(super) fn text(self, attribute: &str) -> Result<String, SceneError> {
        match self.node.attribute(attribute).as_deref().map(str::trim) {
            None | Some("") => Err(self.error(format!("needs a value for `{attribute}`"))),
            Some(text) if text.contains("$(") || text.contains("${") => {
                Err(self
                    .error_in(attribute, &format!("`{}` holds an unexpanded macro; {EXPAND}", excerpt(text))))
            }
            Some(text) if text.contains(char::is_control) => {
                Err(self.error_in(attribute, "holds a control character"))
            }
            Some(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
                Err(self.error_in(attribute, NOT_UTF8))
            }
            Some(text) => Ok(text.to_owned()),
        }
    }

    /// `N` numbers, which may be infinite, or the default if there is one and the attribute is absent.
    pub(super) fn bounds<const N: usize>(
        self,
        attribute: &str,
        default: Option<[f64; N]>,
    ) -> Result<[f64; N], SceneError> {
        if let Some(default) = default.filter(|_| !self.has(attribute)) {
            return Ok(default);
        }
        let text = self.text(attribute)?;
        let numbers: Option<Vec<f64>> =
            text.split_whitespace().map(|word| word.parse().ok().filter(|it: &f64| !it.is_nan())).collect();
        numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| {
            let wanted =
                if N == 1 { "a number".to_owned() } else { format!("{N} numbers with spaces between them") };
            let hint = if text.contains(',') { "; URDF takes decimal points, and no commas" } else { "" };
            self.error_in(attribute, &format!("expected {wanted}, found `{}`{hint}", excerpt(&text)))
        })
    }

    fn finite<const N: usize>(
        self,
        attribute: &str,
        default: Option<[f64; N]>,
    ) -> Result<[f64; N], SceneError> {
        let numbers = self.bounds(attribute, default)?;
        if numbers.iter().all(|it| it.is_finite()) {
            Ok(numbers)
        } else {
            Err(self.error_in(attribute, "must be finite"))
        }
    }

    pub(super) fn number(self, attribute: &str, default: Option<f64>) -> Result<f64, SceneError> {
        self.finite(attribute, default.map(|it| [it])).map(|[number]| number)
    }

    pub(super) fn vector(self, attribute: &str, default: Option<DVec3>) -> Result<DVec3, SceneError> {
        self.finite(attribute, default.map(|it| it.to_array())).map(DVec3::from_array)
    }

    /// The pose in its `<origin>`: turned by a quaternion, or rolled, pitched and then yawed about the parent's axes.
    pub(super) fn origin(self) -> Result<Pose, SceneError> {
        let Some(origin) = self.child("origin")? else { return Ok(Pose::IDENTITY) };
        let origin = origin.expect_attributes(&["xyz", "rpy", "quat_xyzw"]);
        let position = origin.vector("xyz", Some(DVec3::ZERO))?;
        if !origin.has("quat_xyzw") {
            let angles = origin.vector("rpy", Some(DVec3::ZERO))?;
            let turn = DQuat::from_rotation_z(angles.z)
                * DQuat::from_rotation_y(angles.y)
                * DQuat::from_rotation_x(angles.x);
            return Ok(Pose::new(position, turn));
        }
        match DQuat::from_array(origin.finite("quat_xyzw", None)?) {
            _ if origin.has("rpy") => Err(origin.error("give `rpy` or `quat_xyzw`, not both")),
            turn if turn.length().is_normal() => Ok(Pose::new(position, turn.normalize())),
            _ => Err(origin.error_in("quat_xyzw", "is not a rotation; it needs a length near 1")),
        }
    }
}
