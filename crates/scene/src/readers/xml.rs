//! An XML file as a tree of elements.
//!
//! It is as lenient as the parser that ROS uses. Prefixes are parts of names and need no declaration, a DOCTYPE is passed
//! over, and reading stops at the end of the root element.

use std::borrow::Cow;

use quick_xml::XmlVersion;
use quick_xml::events::Event;
use quick_xml::events::attributes::{Attribute, Attributes};

use super::ReadError;
use crate::document::excerpt;

pub(crate) struct Tree<'a> {
    text: &'a str,
    /// In the order in which they open, so that each is followed by its descendants.
    records: Vec<Record<'a>>,
    /// The offset of each line feed.
    line_ends: Vec<usize>,
    /// What follows the root element.
    pub(crate) rest: &'a str,
}

struct Record<'a> {
    tag: &'a str,
    attributes: Vec<Attribute<'a>>,
    /// All that stands between its tags, as written.
    content: &'a str,
    parent: Option<usize>,
    /// The place after its last descendant.
    end: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    tree: &'a Tree<'a>,
    place: usize,
}

impl<'a> Tree<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, ReadError> {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let mut tree = Self { text, records: Vec::new(), line_ends, rest: "" };
        let mut reader = quick_xml::Reader::from_str(text);
        reader.config_mut().allow_dangling_amp = true;
        // The elements that are open, each with the offset of its content.
        let mut open: Vec<(usize, usize)> = Vec::new();
        while tree.records.is_empty() || !open.is_empty() {
            let start = reader.buffer_position() as usize;
            let event =
                reader.read_event().map_err(|error| tree.invalid(reader.error_position() as usize, error))?;
            let end = reader.buffer_position() as usize;
            match &event {
                Event::Start(opening) | Event::Empty(opening) => {
                    let inside = text
                        .get(start + 1..start + 1 + opening.len())
                        .ok_or_else(|| tree.invalid(start, "stray bytes"))?;
                    let tag = inside.split(|c: char| c.is_ascii_whitespace()).next().unwrap_or_default();
                    let attributes = Attributes::new(inside, tag.len()).collect::<Result<_, _>>();
                    let attributes = attributes
                        .map_err(|error| tree.invalid(start, format!("in <{}>, {error}", excerpt(tag))))?;
                    let (place, parent) = (tree.records.len(), open.last().map(|it| it.0));
                    tree.records.push(Record { tag, attributes, content: "", parent, end: place + 1 });
                    open.extend(matches!(event, Event::Start(_)).then_some((place, end)));
                }
                Event::End(_) => {
                    let (place, from) =
                        open.pop().ok_or_else(|| tree.invalid(start, "nothing is open here"))?;
                    (tree.records[place].end, tree.records[place].content) =
                        (tree.records.len(), &text[from..start]);
                }
                Event::Eof => {
                    let cause = open
                        .last()
                        .map(|it| format!("it is cut short within <{}>", excerpt(tree.records[it.0].tag)));
                    return Err(
                        tree.invalid(text.trim_end().len(), cause.unwrap_or("it has no elements".into()))
                    );
                }
                _ => {}
            }
            tree.rest = text.get(end..).unwrap_or_default();
        }
        Ok(tree)
    }

    fn invalid(&self, offset: usize, cause: impl std::fmt::Display) -> ReadError {
        ReadError::at(self.line_at(offset), format!("not valid XML: {cause}"))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    /// The line on which a part of the text starts.
    pub(crate) fn line_of(&self, part: &str) -> usize {
        self.line_at(part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()))
    }

    pub(crate) fn root(&'a self) -> Node<'a> {
        Node { tree: self, place: 0 }
    }

    pub(crate) fn all(&'a self) -> impl Iterator<Item = Node<'a>> {
        (0..self.records.len()).map(|place| Node { tree: self, place })
    }
}

impl<'a> Node<'a> {
    fn record(self) -> &'a Record<'a> {
        &self.tree.records[self.place]
    }

    /// Tells it from the other elements of its tree.
    pub(crate) fn place(self) -> usize {
        self.place
    }

    pub(crate) fn tag(self) -> &'a str {
        self.record().tag
    }

    pub(crate) fn line(self) -> usize {
        self.tree.line_of(self.tag())
    }

    /// The words between its tags, outside any comments.
    pub(crate) fn words(self) -> impl Iterator<Item = &'a str> {
        let mut pieces = self.record().content.split("<!--");
        let first = pieces.next();
        first
            .into_iter()
            .chain(pieces.filter_map(|it| Some(it.split_once("-->")?.1)))
            .flat_map(str::split_ascii_whitespace)
    }

    pub(crate) fn attribute_names(self) -> impl Iterator<Item = &'a str> {
        self.record().attributes.iter().map(|attribute| attribute.key.0)
    }

    /// A value with an entity that XML does not define is given as written.
    pub(crate) fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        let attribute = self.record().attributes.iter().find(|attribute| attribute.key.0 == name)?;
        Some(attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(Cow::Borrowed(&attribute.value)))
    }

    /// The line of that attribute, or of the element if it has none.
    pub(crate) fn line_of(self, name: &str) -> usize {
        self.tree.line_of(self.attribute_names().find(|&own| own == name).unwrap_or(self.tag()))
    }

    /// Itself, its parent, and so on.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| Some(Self { place: node.record().parent?, ..*node }))
    }

    pub(crate) fn elements(self) -> impl Iterator<Item = Self> {
        let within = move |place| (place < self.record().end).then_some(Self { place, ..self });
        std::iter::successors(within(self.place + 1), move |child| within(child.record().end))
    }

    pub(crate) fn children(self, tag: &'a str) -> impl Iterator<Item = Self> {
        self.elements().filter(move |child| child.tag() == tag)
    }
}
