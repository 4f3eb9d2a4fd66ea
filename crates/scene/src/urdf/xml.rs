//! Typed reading of XML elements, with errors that carry the line.

use std::cell::RefCell;
use std::collections::BTreeMap;

use conestep_multibody::{DQuat, DVec3, Pose};
use roxmltree::{Document, Node};

use super::at;
use crate::SceneError;
use crate::document::excerpt;
use crate::error::suggest;

const EXPAND: &str = "expand the file with xacro first, or write in what it stands for";

pub(super) struct Xml<'a> {
    document: Document<'a>,
    line_ends: Vec<usize>,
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
    node: Node<'a, 'a>,
    xml: &'a Xml<'a>,
}

impl<'a> Xml<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, SceneError> {
        // Blank lines before the declaration are against the standard, but other readers of URDF take them.
        let body = text.trim_start();
        let skipped = text[..text.len() - body.len()].matches('\n').count();
        let ends = body.match_indices('\n').map(|(offset, _)| offset);
        let line_ends: Vec<usize> = std::iter::repeat_n(0, skipped).chain(ends.map(|end| end + 1)).collect();
        if let Some(offset) = too_deep(body) {
            return Err(at(
                line_at(&line_ends, offset),
                "",
                format!("elements are nested more than {MOST_NESTED} deep"),
            ));
        }
        let document = Document::parse(body).map_err(|error| {
            let is_cut_short =
                matches!(error, roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream);
            let line = if is_cut_short { line_ends.len() } else { error.pos().row as usize + skipped };
            at(line.max(1), "", format!("not valid XML: {error}"))
        })?;
        Ok(Self { document, line_ends, notes: RefCell::default() })
    }

    pub(super) fn root(&'a self) -> Element<'a> {
        Element { node: self.document.root_element(), xml: self }
    }
}

/// `line_ends` holds the offset just past each line break.
fn line_at(line_ends: &[usize], offset: usize) -> usize {
    line_ends.partition_point(|&end| end <= offset) + 1
}

const MOST_NESTED: usize = 100;

/// The offset of the first element that lies too deep. The parser recurses, and would overflow its stack.
fn too_deep(text: &str) -> Option<usize> {
    let (mut depth, mut rest) = (0usize, text);
    loop {
        rest = &rest[rest.find('<')?..];
        let skipped = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>"), ("</", ">"), ("<!", ">")];
        if let Some((open, close)) = skipped.into_iter().find(|(open, _)| rest.starts_with(open)) {
            depth = depth.saturating_sub(usize::from(open == "</"));
            rest = rest[open.len()..].split_once(close)?.1;
            continue;
        }
        let mut quote = None;
        let end = rest.find(|c| {
            if quote.is_none() && matches!(c, '"' | '\'') {
                quote = Some(c);
            } else if quote == Some(c) {
                quote = None;
            }
            c == '>' && quote.is_none()
        })?;
        depth += usize::from(!rest[..end].ends_with('/'));
        if depth > MOST_NESTED {
            return Some(text.len() - rest.len());
        }
        rest = &rest[end..];
    }
}

impl<'a> Element<'a> {
    pub(super) fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub(super) fn line(self) -> usize {
        line_at(&self.xml.line_ends, self.node.range().start)
    }

    /// The link or joint that it belongs to, and its own tag.
    fn subject(self) -> String {
        let owner = self.node.ancestors().find(|node| matches!(node.tag_name().name(), "link" | "joint"));
        match owner.and_then(|owner| Some((owner, excerpt(owner.attribute("name")?)))) {
            Some((owner, name)) if owner == self.node => format!("{} `{name}`", self.tag()),
            Some((owner, name)) => format!("{} `{name}`: <{}>", owner.tag_name().name(), self.tag()),
            None => format!("<{}>", self.tag()),
        }
    }

    pub(super) fn error(self, cause: impl Into<String>) -> SceneError {
        at(self.line(), self.subject(), cause)
    }

    fn error_in(self, attribute: &str, cause: &str) -> SceneError {
        let offset = self.node.attribute_node(attribute).map_or(self.node.range(), |it| it.range()).start;
        at(line_at(&self.xml.line_ends, offset), self.subject(), format!("{attribute}: {cause}"))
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
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    /// Notes the children that are `unused`, and remarks on those that are not `used` either.
    pub(super) fn expect_children(self, used: &[&str], unused: &[&str]) -> Result<Self, SceneError> {
        for child in self.elements() {
            let tag = child.tag();
            if child.node.tag_name().namespace().is_some_and(|space| space.contains("xacro")) {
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
        for name in self.node.attributes().map(|attribute| attribute.name()).filter(|it| !known.contains(it))
        {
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
        self.node.has_attribute(attribute)
    }

    pub(super) fn text(self, attribute: &str) -> Result<&'a str, SceneError> {
        match self.node.attribute(attribute).map(str::trim) {
            None | Some("") => Err(self.error(format!("needs a value for `{attribute}`"))),
            Some(text) if text.contains("$(") || text.contains("${") => {
                Err(self
                    .error_in(attribute, &format!("`{}` holds an unexpanded macro; {EXPAND}", excerpt(text))))
            }
            Some(text) if text.contains(char::is_control) => {
                Err(self.error_in(attribute, "holds a control character"))
            }
            Some(text) => Ok(text),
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
            self.error_in(attribute, &format!("expected {wanted}, found `{}`{hint}", excerpt(text)))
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

    /// The pose in its `<origin>`: rolled, pitched and then yawed, each about the parent's axes.
    pub(super) fn origin(self) -> Result<Pose, SceneError> {
        let Some(origin) = self.child("origin")? else { return Ok(Pose::IDENTITY) };
        let origin = origin.expect_attributes(&["xyz", "rpy"]);
        let (angles, position) =
            (origin.vector("rpy", Some(DVec3::ZERO))?, origin.vector("xyz", Some(DVec3::ZERO))?);
        let turn = DQuat::from_rotation_z(angles.z)
            * DQuat::from_rotation_y(angles.y)
            * DQuat::from_rotation_x(angles.x);
        Ok(Pose::new(position, turn))
    }
}
