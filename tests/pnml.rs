//! Nets in PNML: the ways of writing them, the names that they get, and what is refused.

use horolog::{Error, Model, RunOptions};
use serde_json::{Value, json};

fn net(body: &str) -> String {
    format!("<pnml><net>\n{body}</net></pnml>")
}

/// A place of 5 tokens and a transition, with these arcs.
fn joined(arcs: &str) -> String {
    net(&format!("<place id='p' initialMarking='5'/><transition id='t'/>{arcs}"))
}

fn with_input(labels: &str) -> String {
    joined(&format!("<arc source='p' target='t'>{labels}</arc>"))
}

fn report(model: &Model) -> Value {
    serde_json::to_value(model.run(&RunOptions { steps: Some(20), ..RunOptions::default() }).unwrap()).unwrap()
}

fn from_bytes(bytes: &[u8]) -> Result<Model, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Model::from_file(file.path())
}

#[test]
fn each_way_of_writing_an_arc_is_read_without_warning() {
    let weighted = |weight, kind| with_input(&format!("<inscription><text> {weight} </text></inscription>{kind}"));
    for (xml, firings, tokens) in [
        (weighted(2, ""), 2, 1),
        (weighted(2, "<arctype><text>normal</text></arctype>"), 2, 1),
        (weighted(5, "<type value='inhibitor'/>"), 0, 5),
        (weighted(6, "<type value='inhibitor'/>"), 20, 5),
        (weighted(5, "<type value='test'/>"), 20, 5),
        (weighted(6, "<arctype><text>read</text></arctype>"), 0, 5),
        (with_input("<arctype><text>reset</text></arctype>"), 20, 0),
        (with_input("<inscription><value/></inscription><type value='inhibition'/>"), 0, 5),
        (with_input("<type value='normal'/><toolspecific><arcType>Inhibitor</arcType></toolspecific>"), 0, 5),
        (with_input("<toolspecific><inhibitor/></toolspecific>"), 0, 5),
        (with_input("<inscription><text><!-- two --><![CDATA[2]]></text></inscription>"), 2, 1),
        (joined("<arc source='p' target='t'/><arc source='p' target='t'/>"), 2, 1),
        (joined("<arc source='p' target='t' type='timed' inscription='[0,inf)' weight='2'/>"), 2, 1),
        (joined("<arc source='t' target='p' type='normal' inscription='1' weight='2'/>"), 20, 45),
        (joined("<arc source='p' target='t' type='tapnInhibitor' inscription='[0,inf)' weight='1'/>"), 0, 5),
        (joined(""), 20, 5),
    ] {
        let model = Model::from_text(&xml).unwrap();
        assert!(model.warnings().is_empty(), "{:?}", model.warnings());
        let report = report(&model);
        let found = (&report["transitions"]["t"]["firings"], &report["places"]["p"]["tokens"]);
        assert_eq!(found, (&json!(firings), &json!(tokens)), "{xml}");
    }
}

#[test]
fn a_net_needs_no_places() {
    assert_eq!(report(&Model::from_text(net("<transition id='t'/>")).unwrap())["transitions"]["t"]["firings"], 20);
}

#[test]
fn a_transition_may_have_many_conditions() {
    let arcs = (0..600).map(|at| format!("<place id='q{at}'/><arc source='q{at}' target='t' type='inhibitor'/>"));
    let model = Model::from_text(joined(&arcs.collect::<String>())).unwrap();
    assert_eq!(report(&model)["transitions"]["t"]["firings"], 20);
}

#[test]
fn names_are_valid_and_distinct() {
    let nodes = [
        ("idle", "", "idle_2"),
        ("p1", "idle", "idle"),
        ("p2", "twice", "p2"),
        ("p3", "twice", "p3"),
        ("p4", "two&#10;lines", "p4"),
        ("p5", "if", "p5"),
        ("a.b", "", "a_b_2"),
        ("a_b", "", "a_b"),
        ("7", "", "_7"),
        ("in", "", "in_"),
        ("Bool", "", "Bool_"),
        ("length", "", "length"),
    ];
    let places = nodes.iter().enumerate().map(|(tokens, (id, label, _))| {
        format!("<place id='{id}' initialMarking='{tokens}'><name><text>{label}</text></name></place>")
    });
    let report = report(&Model::from_text(net(&places.collect::<String>())).unwrap());
    for (tokens, (_, _, name)) in nodes.iter().enumerate() {
        assert_eq!(report["places"][name]["tokens"], tokens, "{name}");
    }
}

#[test]
fn any_declared_encoding_is_read() {
    let xml = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?>\r\n{}", net("<place id='é'/>"));
    let latin = |text: String| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    for bytes in [
        latin(xml("ISO-8859-1")),
        format!("\u{feff}{}", xml("UTF-8")).into_bytes(),
        format!("\u{feff}{}", xml("UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        xml("UTF-16BE").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        xml("utf-16").into_bytes(),
        format!("<!DOCTYPE pnml SYSTEM 'pnml.dtd' [<!ENTITY e '&#233;'>]>{}", net("<place id='&e;'/>")).into_bytes(),
    ] {
        assert_eq!(report(&from_bytes(&bytes).unwrap())["places"]["é"]["tokens"], 0);
    }
    let message = from_bytes(&latin(xml("UTF-8"))).unwrap_err().messages().remove(0);
    assert_eq!(message.diagnostic().title, "this is not valid UTF-8");
    assert_eq!(message.position().map(|(_, line, column)| (line, column)), Some((3, 12)));
}

#[test]
fn what_is_ignored_gets_one_warning() {
    for (labels, title) in [
        ("<timed><value>true</value></timed>", "are ignored"),
        ("<toolspecific><time>3</time></toolspecific>", "are ignored"),
        ("<toolspecific><property key='distributionType'>NORMAL</property></toolspecific>", "are ignored"),
        ("<cost>3</cost>", "`cost` is unknown"),
    ] {
        let xml = net(&format!("<transition id='a'>{labels}</transition><transition id='b'>{labels}</transition>"));
        let model = Model::from_text(xml).unwrap();
        assert!(matches!(model.warnings(), [only] if only.diagnostic().title.contains(title)), "{model:?}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_by_name_at_its_line() {
    let typed = |kind| format!("<pnml>\n<net type='http://www.pnml.org/version-2009/grammar/{kind}'/></pnml>");
    let inscribed = |text| with_input(&format!("<inscription><value>{text}</value></inscription>"));
    let transition = |labels| net(&format!("<transition id='t'>{labels}</transition>"));
    let long_entity = format!("\n<!DOCTYPE pnml [<!ENTITY a '{}'>]>", "x".repeat(20_000));
    for (xml, title) in [
        (typed("symmetricnet"), "a symmetric (coloured) net"),
        (typed("pt-hlpng"), "a high-level (coloured) net"),
        (typed("fluid"), "a net of the type"),
        (with_input("<hlinscription/>"), "a coloured net"),
        (net("<place id='p'><initialMarking><multiset/></initialMarking></place>"), "a coloured net"),
        (inscribed("Default,1,Red,1"), "several colours"),
        (net("<place id='a' initialMarking='Red,1'/><place id='b' initialMarking='Blue,1'/>"), "several colours"),
        (inscribed("Default,#(p)"), "marking-dependent weight"),
        (inscribed("[2,5]"), "a timed-arc net"),
        (net("<place id='p' invariant='&lt;= 4'/>"), "a timed-arc net"),
        (transition("<delay><interval><cn>4</cn><cn>9</cn></interval></delay>"), "a time Petri net"),
        (transition("<timed><value>maybe</value></timed>"), "neither true nor false"),
        (net("<place id='p' type='continuous'/>"), "nodes have types"),
        (transition("<guard>x > 0</guard>"), "guards"),
        (transition("<writeVariable>x</writeVariable>"), "data"),
        (with_input("<type value='stopwatch'/>"), "arcs of the kind `stopwatch`"),
        (joined("<equalArc source='p' target='t'/>"), "arcs of the kind `equalarc`"),
        (net("<page><net/></page>"), "subprocesses"),
        (net("</net><net>"), "several nets"),
        (joined("<transition id='u' priority='2'/>"), "others have none"),
        (inscribed("-1"), "not a whole number"),
        (inscribed("1,000"), "not a whole number"),
        (inscribed("99999999999999999999"), "not a whole number"),
        (joined("<arc source='p' target='t' weight='2' inscription='3'/>"), "given twice"),
        (net("<place id='p' initialMarking='3' capacity='2'/>"), "has room for 2"),
        (joined("<place id='t'/>"), "two nodes have the id `t`"),
        (joined("<arc source='p' target='q'/>"), "has the id `q`"),
        (joined("<arc source='p' target='p'/>"), "must join a place and a transition"),
        (joined("<arc source='t' target='p' type='inhibitor'/>"), "must start at a place"),
        (joined("<referencePlace id='r' ref='t'/>"), "the other kind of node"),
        (net("<referencePlace id='a' ref='b'/><referencePlace id='b' ref='a'/>"), "circle"),
        (net("<place/>"), "has no `id`"),
        (net("<place id='p'>"), "not well-formed"),
        ("\n<project/>".to_owned(), "not PNML"),
        (net(&("<page>".repeat(100_000) + &"</page>".repeat(100_000))), "nested"),
        (net(&(0..200).map(|at| format!("<page xmlns:n{at}='n'/>")).collect::<String>()), "prefixes"),
        (long_entity + &net(&"&a;".repeat(20_000)), "entities"),
    ] {
        let message = Model::from_text(&xml).expect_err(title).messages().remove(0);
        assert!(message.diagnostic().title.contains(title), "{message}");
        assert_eq!(message.position().map(|(_, line, _)| line), Some(2), "{message}");
    }
}

#[test]
fn a_damaged_file_is_read_or_refused_at_a_place() {
    let whole = include_bytes!("cases/pnml/stochastic.xml");
    for at in 1..whole.len() {
        for damaged in [whole[..at].to_vec(), [&whole[..at], &whole[at + 1..]].concat()] {
            let messages = from_bytes(&damaged).err().map_or(Vec::new(), |error| error.messages());
            for message in messages {
                assert!(message.position().is_some() && !message.to_string().contains("translated"), "{message}");
            }
        }
    }
}
