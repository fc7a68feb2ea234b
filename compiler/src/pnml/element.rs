//! An XML element, and the several ways in which editors write its labels.

use super::Res;
use horolog_vm::{Diagnostic, Span};
use roxmltree::Node;
use std::ops::Range;

/// The most characters of a file that a message quotes.
const MAX_QUOTED: usize = 60;

#[derive(Clone, Copy)]
pub struct Element<'a>(pub Node<'a, 'a>);

/// A named value on an element.
pub struct Label {
    /// Without the blanks around it.
    pub text: String,
    pub span: Span,
    /// Whether it holds elements in the place of a text.
    pub is_structured: bool,
}

pub fn span(range: Range<usize>) -> Span {
    Span { file: 0, start: range.start as u32, end: range.end as u32 }
}

pub fn quote(text: &str) -> String {
    let shown: String = text.chars().take(MAX_QUOTED).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().nth(MAX_QUOTED).is_some() { "…" } else { "" })
}

impl<'a> Element<'a> {
    /// Without its namespace, on which editors do not agree.
    pub fn tag(self) -> &'a str {
        self.0.tag_name().name()
    }

    pub fn span(self) -> Span {
        let start = self.0.range().start;
        let opening = self.0.document().input_text()[start..].find('>').map_or(0, |end| end + 1);
        span(start..start + opening)
    }

    pub fn error(self, title: impl Into<String>) -> Diagnostic {
        Diagnostic::error(title).at(self.span())
    }

    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> {
        self.0.children().filter(Node::is_element).map(Self)
    }

    pub fn children_named(self, tag: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag().eq_ignore_ascii_case(tag))
    }

    pub fn required(self, attribute: &str) -> Res<&'a str> {
        self.0.attribute(attribute).ok_or_else(|| self.error(format!("this `<{}>` has no `{attribute}`", self.tag())))
    }

    /// Those written as an attribute, as a child, or as a `<property key="…">`.
    pub fn labels(self, name: &str) -> impl Iterator<Item = Label> {
        let attributes = self.0.attributes().filter(move |attribute| attribute.name().eq_ignore_ascii_case(name));
        let attributes = attributes.map(|attribute| Label {
            text: attribute.value().trim().to_owned(),
            span: span(attribute.range()),
            is_structured: false,
        });
        let properties = self.children_named("property").filter(move |child| child.0.attribute("key") == Some(name));
        attributes.chain(self.children_named(name).chain(properties).map(Self::as_label))
    }

    /// Those in its `<toolspecific>` parts as well.
    pub fn labels_of_any_tool(self, name: &str) -> impl Iterator<Item = Label> {
        std::iter::once(self).chain(self.children_named("toolspecific")).flat_map(move |part| part.labels(name))
    }

    /// Where an editor drew it. TAPAAL says so in attributes of the node itself.
    pub fn position(self) -> Option<[f64; 2]> {
        let point = |element: Self, names: [&str; 2]| {
            let [x, y] =
                names.map(|name| element.0.attribute(name)?.trim().parse().ok().filter(|at: &f64| at.is_finite()));
            Some([x?, y?])
        };
        let mut positions = self.children_named("graphics").flat_map(|graphics| graphics.children_named("position"));
        positions.find_map(|position| point(position, ["x", "y"])).or_else(|| point(self, ["positionX", "positionY"]))
    }

    fn as_label(self) -> Label {
        let holder = self.children().find(|child| matches!(child.tag(), "text" | "value")).unwrap_or(self);
        let pieces = holder.0.children().filter(Node::is_text).filter_map(|piece| piece.text());
        let text: String = self.0.attribute("value").into_iter().chain(pieces).collect();
        let is_structured = holder.children().any(|child| !matches!(child.tag(), "graphics" | "toolspecific"));
        Label { text: text.trim().to_owned(), span: self.span(), is_structured }
    }
}

impl Label {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty() && !self.is_structured
    }

    pub fn error(&self, title: impl Into<String>) -> Diagnostic {
        Diagnostic::error(title).at(self.span)
    }
}

/// The one label of these that says something.
pub fn only(labels: impl Iterator<Item = Label>, what: &str) -> Res<Option<Label>> {
    let mut labels = labels.filter(|label| !label.is_blank());
    let Some(first) = labels.next() else { return Ok(None) };
    match labels.find(|label| !label.is(&first.text)) {
        Some(second) => Err(second.error(format!("the {what} is given twice")).label(first.span, "first here")),
        None => Ok(Some(first)),
    }
}
