//! Reads the nodes and arcs of a `<net>`.

use super::Res;
use super::element::{Element, Label, only, quote};
use super::kind::{self, Ignored, refusal};
use super::net::{Identity, Net, Place, Rank, Transition};
use horolog_vm::Diagnostic;
use std::collections::{BTreeMap, HashMap};

const MAX_COUNT: u64 = 1_000_000_000_000;

#[derive(Clone, Copy)]
enum Node<'a> {
    Place(usize),
    Transition(usize),
    Reference(&'a str),
}

#[derive(Default)]
struct Reader<'a> {
    net: Net<'a>,
    nodes: HashMap<&'a str, (Node<'a>, Element<'a>)>,
    references: Vec<Element<'a>>,
    arcs: Vec<Element<'a>>,
    /// The one colour of token in use, if the file names it.
    colour: Option<String>,
    /// Whether the immediate transitions so far state a priority.
    has_priorities: Option<bool>,
    ignored: Ignored,
}

/// The net, and warnings of what is ignored.
pub fn net(element: Element<'_>) -> Res<(Net<'_>, Vec<Diagnostic>)> {
    let mut reader = Reader::default();
    reader.page(element)?;
    std::mem::take(&mut reader.references).into_iter().try_for_each(|reference| reader.resolve(reference))?;
    std::mem::take(&mut reader.arcs).into_iter().try_for_each(|arc| reader.arc(arc))?;
    Ok((reader.net, reader.ignored.0))
}

impl<'a> Reader<'a> {
    fn page(&mut self, page: Element<'a>) -> Res<()> {
        for element in page.children() {
            match element.tag() {
                "page" => self.page(element)?,
                "place" | "transition" | "referencePlace" | "referenceTransition" => self.node(element)?,
                "arc" => self.arcs.push(element),
                _ => self.ignored.inspect(element, "net")?,
            }
        }
        Ok(())
    }

    fn inspect(&mut self, element: Element) -> Res<()> {
        element.children().try_for_each(|child| self.ignored.inspect(child, element.tag()))?;
        self.ignored.inspect_timing(element);
        kind::refuse_labels(element)
    }

    fn node(&mut self, element: Element<'a>) -> Res<()> {
        self.inspect(element)?;
        let id = element.required("id")?;
        let label = element.labels("name").next().map(|label| label.text);
        let identity = Identity { id, label, position: element.position() };
        let node = match element.tag() {
            "place" => {
                let place = self.place(element, identity)?;
                self.net.places.push(place);
                Node::Place(self.net.places.len() - 1)
            }
            "transition" => {
                let rank = self.rank(element)?;
                self.net.transitions.push(Transition { identity, rank, links: BTreeMap::new() });
                Node::Transition(self.net.transitions.len() - 1)
            }
            _ => {
                self.references.push(element);
                Node::Reference(element.required("ref")?)
            }
        };
        match self.nodes.insert(id, (node, element)) {
            Some((_, first)) => {
                Err(element.error(format!("two nodes have the id {}", quote(id))).label(first.span(), "first here"))
            }
            None => Ok(()),
        }
    }

    fn place(&mut self, element: Element, identity: Identity<'a>) -> Res<Place<'a>> {
        let tokens = self.tokens(element.labels("initialMarking"), "initial marking")?.unwrap_or(0);
        // Editors write a capacity of 0 for none.
        let capacity = number(element.labels_of_any_tool("capacity"), "capacity")?.filter(|&room| room > 0);
        match capacity {
            Some(room) if tokens > room => {
                Err(element.error(format!("this place starts with {tokens} tokens, but has room for {room}")))
            }
            _ => Ok(Place { identity, tokens, capacity }),
        }
    }

    fn rank(&mut self, transition: Element) -> Res<Rank> {
        if kind::timed_labels(transition).next().is_some() {
            return Ok(Rank::Timed);
        }
        let priority = number(transition.labels_of_any_tool("priority"), "priority")?;
        if *self.has_priorities.get_or_insert(priority.is_some()) != priority.is_some() {
            let error = transition.error("some transitions have a priority, and others have none");
            return Err(error.help("give one to each, since editors differ on the default"));
        }
        Ok(Rank::Immediate { priority })
    }

    fn lookup(&self, id: &str, user: Element) -> Res<Node<'a>> {
        let found = self.nodes.get(id).map(|&(node, _)| node);
        found.ok_or_else(|| user.error(format!("no place or transition has the id {}", quote(id))))
    }

    /// Makes a reference, and each that it leads through, stand for the node at the end.
    fn resolve(&mut self, reference: Element<'a>) -> Res<()> {
        let mut chain = vec![reference.required("id")?];
        let mut node = Node::Reference(reference.required("ref")?);
        while let Node::Reference(id) = node {
            if chain.len() > self.nodes.len() {
                return Err(reference.error("this reference leads round in a circle"));
            }
            chain.push(id);
            node = self.lookup(id, reference)?;
        }
        if matches!(node, Node::Place(_)) != (reference.tag() == "referencePlace") {
            return Err(reference.error(format!("this `<{}>` refers to the other kind of node", reference.tag())));
        }
        for id in chain {
            self.nodes.entry(id).and_modify(|(known, _)| *known = node);
        }
        Ok(())
    }

    fn arc(&mut self, arc: Element) -> Res<()> {
        self.inspect(arc)?;
        let ends = (self.lookup(arc.required("source")?, arc)?, self.lookup(arc.required("target")?, arc)?);
        let (place, transition, is_input) = match ends {
            (Node::Place(place), Node::Transition(transition)) => (place, transition, true),
            (Node::Transition(transition), Node::Place(place)) => (place, transition, false),
            _ => return Err(arc.error("an arc must join a place and a transition")),
        };
        let weight = self.weight(arc)?;
        let link = self.net.transitions[transition].links.entry(place).or_default();
        match ArcKind::of(arc)? {
            ArcKind::Normal if is_input => link.takes += weight,
            ArcKind::Normal => link.gives += weight,
            ArcKind::Read => link.reads = link.reads.max(weight),
            ArcKind::Reset => link.resets = true,
            ArcKind::Inhibitor if !is_input => return Err(arc.error("an inhibitor arc must start at a place")),
            ArcKind::Inhibitor if weight == 0 => return Err(arc.error("an inhibitor arc cannot have the weight 0")),
            ArcKind::Inhibitor => link.inhibits = Some(link.inhibits.map_or(weight, |other| other.min(weight))),
        }
        if link.takes.max(link.gives) > MAX_COUNT {
            return Err(arc.error(format!("this arc and those parallel to it weigh more than {MAX_COUNT}")));
        }
        Ok(())
    }

    /// Beside a `weight`, TAPAAL writes an inscription that is an interval of ages, or always 1.
    fn weight(&mut self, arc: Element) -> Res<u64> {
        let has_weight = arc.labels("weight").any(|label| !label.is_blank());
        let is_placeholder = |label: &Label| kind::is_interval(&label.text) || has_weight && label.is("1");
        let inscriptions = arc.labels("inscription").filter(|label| !is_placeholder(label));
        Ok(self.tokens(arc.labels("weight").chain(inscriptions), "weight")?.unwrap_or(1))
    }

    /// A count, or pairs of a colour and a count such as `Default,2,Red,0`.
    fn tokens(&mut self, labels: impl Iterator<Item = Label>, what: &str) -> Res<Option<u64>> {
        let Some(label) = only(labels, what)? else { return Ok(None) };
        let parts: Vec<_> = label.text.split(',').map(str::trim).collect();
        let (pairs, rest) = parts.as_chunks();
        if !rest.is_empty() || pairs.iter().any(|[colour, _]| colour.parse::<i64>().is_ok()) {
            return count(&label.text, &label, what).map(Some);
        }
        let mut tokens = 0;
        for [colour, written] in pairs {
            let count = count(written, &label, what)?;
            if count > 0 && (tokens > 0 || self.colour.get_or_insert_with(|| colour.to_string()) != colour) {
                return Err(refusal(label.span, "a net with several colours of token"));
            }
            tokens += count;
        }
        Ok(Some(tokens))
    }
}

fn number(labels: impl Iterator<Item = Label>, what: &str) -> Res<Option<u64>> {
    only(labels, what)?.map(|label| count(&label.text, &label, what)).transpose()
}

fn count(text: &str, label: &Label, what: &str) -> Res<u64> {
    match text.strip_suffix(".0").unwrap_or(text).parse() {
        _ if label.is_structured => Err(refusal(label.span, kind::COLOURED)),
        Ok(count @ ..=MAX_COUNT) => Ok(count),
        _ if text.contains('#') => Err(refusal(label.span, &format!("a net with a marking-dependent {what}"))),
        _ => Err(label.error(format!("the {what} {} is not a whole number from 0 to {MAX_COUNT}", quote(text)))),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ArcKind {
    Normal,
    Read,
    Inhibitor,
    Reset,
}

impl ArcKind {
    /// A tool may mark an arc as special in its own part, and as normal for other tools.
    fn of(arc: Element) -> Res<Self> {
        let mut kind = Self::Normal;
        let labels = ["type", "arctype", "kind"].into_iter().flat_map(|name| arc.labels_of_any_tool(name));
        let flags =
            arc.children_named("toolspecific").flat_map(Element::children).filter(|flag| !flag.0.has_children());
        let flags = flags.filter_map(|flag| Some(Ok((Self::named(flag.tag())?, flag.span()))));
        let stated = labels.map(|label| match Self::named(&label.text).filter(|_| !label.is_structured) {
            Some(kind) => Ok((kind, label.span)),
            None => Err(refusal(label.span, &format!("a net with arcs of the kind {}", quote(&label.text)))),
        });
        for statement in stated.chain(flags) {
            match statement? {
                (Self::Normal, _) => {}
                (special, _) if kind == Self::Normal || kind == special => kind = special,
                (_, span) => return Err(Diagnostic::error("this arc is of two kinds").at(span)),
            }
        }
        Ok(kind)
    }

    fn named(word: &str) -> Option<Self> {
        match word.to_lowercase().trim_end_matches("arc").trim_end_matches([' ', '-', '_']) {
            "" | "normal" | "regular" | "ordinary" | "timed" => Some(Self::Normal),
            "read" | "test" => Some(Self::Read),
            "inhibitor" | "inhibition" | "inhibit" | "tapninhibitor" => Some(Self::Inhibitor),
            "reset" => Some(Self::Reset),
            _ => None,
        }
    }
}
