//! Tells a place/transition net from the kinds that cannot be read, and says what is ignored in one.

use super::Res;
use super::element::{Element, Label, quote};
use horolog_vm::{Diagnostic, Span};
use roxmltree::Document;

pub const COLOURED: &str = "a coloured net";
const TIMED_ARC: &str = "a timed-arc net";
const TYPED_NODES: &str = "a net whose nodes have types";
const MAX_WARNINGS: usize = 10;

/// Parts of the last word of a net's `type`.
const PLAIN_TYPES: &[&str] =
    &["ptnet", "t net", "placetransition", "coremodel", "basicpnml", "epnml", "tpn", "gspn", "stochastic"];
const OTHER_TYPES: &[(&str, &str)] = &[
    ("symmetric", "a symmetric (coloured) net"),
    ("highlevel", "a high-level (coloured) net"),
    ("hlpn", "a high-level (coloured) net"),
    ("colo", COLOURED),
];

/// What is read, and what has no bearing on firing, in lower case.
#[rustfmt::skip]
const KNOWN_ELEMENTS: &[(&str, &[&str])] = &[
    ("place", &["initialmarking", "capacity", "invariant", "finalmarking"]),
    ("transition", &["timed", "priority", "rate", "infiniteserver", "orientation", "delay", "guard", "condition"]),
    ("arc", &["inscription", "weight", "type", "arctype", "arcpath", "tagged"]),
    ("net", &["token", "tokenclass", "labels", "definition", "rateparameter", "stategroup", "finalmarkings"]),
];
const ANNOTATIONS: &[&str] = &["name", "graphics", "toolspecific", "description", "label", "note", "comment"];

pub fn refusal(span: Span, kind: &str) -> Diagnostic {
    Diagnostic::error(format!("cannot read {kind}")).at(span).help("only place/transition nets can be read")
}

pub fn only_net<'a>(document: &'a Document<'a>) -> Res<Element<'a>> {
    let root = Element(document.root_element());
    if root.tag() != "pnml" {
        let error = root.error(format!("this is not PNML: it begins with `<{}>`, not `<pnml>`", root.tag()));
        return Err(error.help("export the net from its editor as PNML"));
    }
    root.children().try_for_each(refuse_element)?;
    let mut nets = root.children_named("net");
    let net = nets.next().ok_or_else(|| root.error("this file holds no `<net>`"))?;
    if let Some(second) = nets.next() {
        return Err(second.error("cannot read several nets from one file").help("save each in a file of its own"));
    }
    net.labels("type").try_for_each(|label| refuse_type(&label))?;
    Ok(net)
}

fn refuse_type(label: &Label) -> Res<()> {
    let word = label.text.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_lowercase();
    match OTHER_TYPES.iter().find(|(part, _)| word.contains(part)) {
        Some((_, kind)) => Err(refusal(label.span, kind)),
        None if word.is_empty() || PLAIN_TYPES.iter().any(|part| word.contains(part)) => Ok(()),
        None => Err(refusal(label.span, &format!("a net of the type {}", quote(&label.text)))),
    }
}

/// Fails if an element is the mark of another kind of net.
fn refuse_element(element: Element) -> Res<()> {
    let parent = element.0.parent_element().map_or("", |parent| Element(parent).tag());
    let kind = match (parent, element.tag().to_lowercase().as_str()) {
        (_, "hlinitialmarking" | "hlinscription") | ("place", "type") => COLOURED,
        ("transition", "type") => TYPED_NODES,
        ("transition", "readvariable" | "writevariable") => "a net with data",
        ("page", "net") => "a net with subprocesses",
        (_, "module" | "instance") => "a net made of modules",
        (_, "transportarc" | "inputarc" | "outputarc") => TIMED_ARC,
        ("referencePlace", "initialmarking" | "capacity") => "a reference place with a marking or capacity of its own",
        (_, tag) if element.0.has_attribute("source") => &format!("a net with arcs of the kind {}", quote(tag)),
        _ => return Ok(()),
    };
    Err(refusal(element.span(), kind))
}

/// Fails if a place, a transition or an arc has a label that restricts firing in a way that is not read.
pub fn refuse_labels(node: Element) -> Res<()> {
    let refuse = |name, kind, is_neutral: fn(&str) -> bool| {
        let restricts = |label: &Label| !label.is_blank() && !is_neutral(&label.text.replace(' ', "").to_lowercase());
        node.labels(name).find(restricts).map_or(Ok(()), |label| Err(refusal(label.span, kind)))
    };
    refuse("invariant", TIMED_ARC, |bound| bound == "<inf")?;
    refuse("inscription", TIMED_ARC, |text| !is_interval(text) || text == "[0,inf)")?;
    match node.tag() {
        "arc" => refuse("type", TIMED_ARC, |kind| kind != "transport")?,
        _ => refuse("type", TYPED_NODES, |kind| kind == "normal")?,
    }
    refuse("timed", "a `timed` that is neither true nor false", |flag| matches!(flag, "true" | "false" | "1" | "0"))?;
    refuse("tagged", "a net with tagged tokens", |flag| flag == "false")?;
    refuse("guard", "a net with guards", |guard| guard == "true")?;
    refuse("condition", "a net with guards", |guard| guard == "true")?;
    match node.children_named("delay").flat_map(|delay| delay.children_named("interval")).find(|&it| !is_any_time(it)) {
        Some(interval) => Err(refusal(interval.span(), "a time Petri net")
            .help("its intervals decide what can fire; write it as a model, with `race` and `delay [a, b]`")),
        None => Ok(()),
    }
}

/// Whether an inscription bounds the ages of tokens, and so is no weight.
pub fn is_interval(inscription: &str) -> bool {
    inscription.starts_with(['[', '(']) && inscription.contains(',')
}

fn is_any_time(interval: Element) -> bool {
    let bounds = interval.children().map(|bound| bound.0.text().unwrap_or_default().trim());
    bounds.eq(["0", "infty"]) && interval.0.attribute("closure") == Some("closed-open")
}

/// One warning for each kind of thing that the translation leaves out.
#[derive(Default)]
pub struct Ignored(pub Vec<Diagnostic>);

impl Ignored {
    /// Looks at a child of the net, of a page, or of a node or an arc.
    pub fn inspect(&mut self, element: Element, parent: &str) -> Res<()> {
        refuse_element(element)?;
        let tag = element.tag().to_lowercase();
        let is_known = KNOWN_ELEMENTS.iter().any(|(owner, known)| *owner == parent && known.contains(&tag.as_str()));
        let is_empty = !element.0.has_children() && element.0.attributes().len() == 0 && parent == "net";
        if !is_known && !is_empty && !ANNOTATIONS.contains(&tag.as_str()) {
            let title = format!("the element {} is unknown, and is ignored", quote(element.tag()));
            self.warn(Diagnostic::warning(title).at(element.span()));
        }
        Ok(())
    }

    pub fn inspect_timing(&mut self, node: Element) {
        let other_than = |name, neutral: f64| {
            node.labels_of_any_tool(name)
                .filter(move |label| !label.text.is_empty() && label.text.parse() != Ok(neutral))
        };
        let mut timing = (timed_labels(node).chain(other_than("time", 0.0)).chain(other_than("delay", 0.0)))
            .chain(other_than("rate", 1.0).chain(other_than("probability", 1.0)))
            .chain(other_than("weight", 1.0).filter(|_| node.tag() == "transition"));
        if let Some(label) = timing.next() {
            let help = "transitions take no time, and a run picks evenly among those that are enabled";
            let warning = Diagnostic::warning("the rates, times and probabilities of this net are ignored");
            self.warn(warning.at(label.span).help(help));
        }
    }

    fn warn(&mut self, warning: Diagnostic) {
        if self.0.len() < MAX_WARNINGS && self.0.iter().all(|earlier| earlier.title != warning.title) {
            self.0.push(warning);
        }
    }
}

/// The labels by which a stochastic net says that a transition is not immediate.
pub fn timed_labels(transition: Element) -> impl Iterator<Item = Label> {
    let distributions = transition.labels_of_any_tool("distributionType");
    let distributions = distributions.filter(|label| !label.is_blank() && !label.is("immediate"));
    transition.labels("timed").filter(|label| label.is("true") || label.is("1")).chain(distributions)
}
