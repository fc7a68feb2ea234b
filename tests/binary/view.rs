//! What a page is told of a run, and how `view` treats its files. The page itself is tested in `viewer/tests`.

use crate::cli::Folder;
use crate::page::Page;
use serde_json::{Value, json};
use std::fmt::Write;
use std::fs;

const COUNTER: &str = "var n: Int = 0 main loop n := n + 1 after 1";

impl Folder {
    pub fn put(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn text_of(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    #[track_caller]
    fn page(&self, arguments: &str, status: i32) -> Page {
        self.expect(&format!("view {arguments} --out page.html"), status);
        Page::of(&self.text_of("page.html"))
    }
}

fn page(model: &str) -> Page {
    Folder::with(model).page("model.hl", 0)
}

/// Each frame's time and step, and what the nodes then do.
fn story(page: &Page) -> String {
    let (doings, mut story) = (page.rows("doings", ["frame", "node", "status", "until"]), String::new());
    for ((frame, time), node) in (0..).zip(page.texts("frames", "time")).zip(page.column("frames", "node")).skip(1) {
        writeln!(
            story,
            "{frame}: at {time}{}",
            if node < 0.0 { "".into() } else { format!(" {} steps", page.text("nodes", node, "name")) }
        )
        .unwrap();
        for &[_, node, status, until] in doings.iter().filter(|doing| doing[0] == f64::from(frame)) {
            let [kind, text] = ["kind", "text"].map(|key| page.text("statuses", status, key));
            let until = if until.is_nan() { String::new() } else { format!(", to {until}") };
            writeln!(story, "  {} ({kind}) {text}{until}", page.text("nodes", node, "name")).unwrap();
        }
    }
    story
}

fn firings(page: &Page) -> String {
    let rows = page.rows("firings", ["transition", "frame", "ripe", "ended", "outcome", "due", "blocked"]);
    let line = |[node, frame, ripe, ended, outcome, due, blocked]: [f64; 7]| {
        let outcome = ["under way", "fired", "interrupted", "forgotten"][outcome as usize];
        let due = if due.is_nan() { String::new() } else { format!(", due at {due}") };
        let why = if blocked < 0.0 { String::new() } else { format!(", {}", page.text("statuses", blocked, "text")) };
        format!("{} {frame} {ripe} {ended} {outcome}{due}{why}\n", page.text("nodes", node, "name"))
    };
    rows.into_iter().map(line).collect()
}

fn arcs(page: &Page) -> String {
    let line = |arc: &Value| {
        let [from, to] = ["from", "to"].map(|end| page.text("nodes", arc[end].as_f64().unwrap(), "name"));
        let varies = if arc["varies"] == true { " varies" } else { "" };
        format!("{from} -> {to} [{}]{varies}\n", arc["label"].as_str().unwrap())
    };
    page.0["arcs"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_transition_tells_why_it_cannot_start() {
    insta::assert_snapshot!(story(&page(
        "queue a = 1; queue b; queue many = 3; place full = 1; place other = 1; var open: Bool = false
         transition join: T (a, 2 * b) -> ()
         transition merge: Y (b, a) -> () { when open }
         transition route: X (a) -> (full, other)
         transition picky: G (a, b) -> (b) { take if open then a else none }
         transition timed: T (a) -> (b) { when CT >= 5 }
         transition pool: T (many) -> () { servers 2; delay 9 }"
    )), @r"
    1: at 0
      join (wait) needs 2 ready tokens in b
      merge (wait) needs its condition to hold: open
      route (blocked) needs room in full, or room in other
      picky (wait) needs a selection other than none
      timed (wait) needs its condition to hold: CT >= 5
      pool (busy) needs a free server
    2: at 5 timed steps
      route (wait) needs room in full, or room in other
      join (wait) needs a ready token in a
      timed (wait) needs a ready token in a
    3: at 9 pool steps
    4: at 9 pool steps
      pool (wait) needs a ready token in many
    5: at 18 pool steps
    ");
}

#[test]
fn an_agent_tells_where_it_is() {
    insta::assert_snapshot!(story(&page(
        "var x: Int = 0; place box
         agent A { x := 1 after 1/3; await CT > 2; [ x := 2 after 1 ]; put box; put box within 1; wait [0, inf] }
         agent B loop if x = 1 then x := 3
         agent C { get box within 1; await x = 2 }
         ndr delay = max"
    )), @r"
    1: at 0
      A (delay) takes time for x := 1, to 0.3333333333333333
      B (wait) waits until its loop has something to do
      C (wait) needs a ready token in box, to 1
    2: at 1/3 A steps
      A (wait) waits until CT > 2
    3: at 1/3 B steps
      B (wait) waits until its loop has something to do
    4: at 1
      C (wait) waits until x = 2
    5: at 2+eps
      A (delay) takes time for [ x := 2 after 1 ], to 3
    6: at 3+eps A steps
      A (step) has done x := 2
    7: at 3+eps A steps
      A (wait) needs room in box, to 4
      C (done) has ended
    8: at 4+eps
      A (wait) waits for ever
    ");
}

#[test]
fn firings_are_blocked_interrupted_and_forgotten() {
    insta::assert_snapshot!(firings(&page(
        "place work = 1; place stop; place done; place stopped; place asked = 1; place raw = 1; place shelf = 1
         transition cpu: I (work, stop) -> (done, stopped) { delay 10 }
         transition slow: T (asked) -> () { race; delay 5 }
         transition quick: T (asked) -> (stop) { race; delay 2 }
         transition make: T (raw) -> (shelf) { late; delay 1 }
         transition sell: T (shelf, stopped) -> ()"
    )), @r"
    slow 1 3 3 forgotten, due at 5
    quick 1 3 3 fired
    cpu 1 4 4 interrupted, due at 10
    make 1 2 6 fired, needs room in shelf
    sell 5 5 5 fired
    ");
}

#[test]
fn tokens_keep_their_identity_and_attributes() {
    let page = page(
        "token Job { size: Real }
         queue line: Job by size timeout 2 -> gone; queue gone: Job; queue done: Job
         main { put line { size := 2 }; put line { size := 1/3 }; wait 1; put go }
         place go
         transition serve: T (line, go) -> (done) { delay 2; do out.size := 7 }",
    );
    let rows = page.rows("tokens", ["place", "identity", "frame", "claimed", "left", "order"]);
    let line = |([place, identity, frame, claimed, left, order], size): ([f64; 6], String)| {
        format!(
            "#{identity} of {size} in {}: {frame} {claimed} {left}, order {order}\n",
            page.text("nodes", place, "name")
        )
    };
    insta::assert_snapshot!(rows.into_iter().zip(page.texts("tokens", "attributes")).map(line).collect::<String>(), @r"
    #1 of 2 in line: 1 -1 4, order 3
    #2 of 1/3 in line: 2 3 5, order 2
    #1 of 2 in gone: 4 -1 -1, order 0
    #2 of 7 in done: 5 -1 -1, order 1
    ");
}

#[test]
fn arcs_are_drawn_between_instances() {
    let page = page(
        "var turn: 1..2 = 1
         queue q(i: 1..2) capacity i + 1; queue far(1..20); queue lost; queue waiting timeout 1 -> lost
         segment Stage(source: queue) { place held  transition pass: T (source) -> (held) }
         use s(i: 1..2) = Stage(q(i))
         transition edge(i: 1..2): X (3 * lost) -> (next: q(i + 1), lost) { give lost }
         transition fan: T (q(turn)) -> (forall i in 1..2: far(i))
         main put far(10 * turn)",
    );
    insta::assert_snapshot!(arcs(&page), @r"
    q(1) -> s(1).pass []
    q(2) -> s(2).pass []
    s(1).pass -> s(1).held []
    s(2).pass -> s(2).held []
    lost -> edge(1) [3]
    lost -> edge(2) [3]
    edge(1) -> q(2) [next]
    edge(1) -> lost []
    edge(2) -> lost []
    q(1) -> fan [] varies
    q(2) -> fan [] varies
    fan -> far(1) []
    fan -> far(2) []
    waiting -> lost [timeout]
    main -> far(10) [] varies
    ");
    assert_eq!([0, 1].map(|place| page.0["nodes"][place]["capacity"].clone()), [2, 3]);
    let groups = page.0["groups"].as_array().unwrap().iter().map(|group| (&group["key"], &group["parent"]));
    insta::assert_snapshot!(json!(groups.collect::<Vec<_>>()), @r#"[["places q",null],["places far",null],["segments s",null],["segment s(1)",2],["segment s(2)",2],["transitions edge",null]]"#);
}

#[test]
fn a_large_family_is_one_node() {
    let model = "queue line(1..5000) = 2; var seen(1..5000): Bool = false
                 transition serve(i: 1..5000): T (line(i)) -> () { delay i; do seen(i) := true }";
    let page = Folder::with(model).page("model.hl --until 1", 0);
    assert_eq!(arcs(&page), "line -> serve []\n");
    assert_eq!(page.0["nodes"][1]["count"], 5000);
    assert_eq!([0.0, 2.0].map(|frame| page.marking(frame)["line"]), [10_000.0, 9999.0]);
    assert_eq!(page.0["notes"].as_array().unwrap().len(), 3, "{}", page.0["notes"]);
}

#[test]
fn a_window_starts_from_the_state_by_then_and_says_so() {
    let folder = Folder::with(COUNTER);
    for window in ["--from 4.5 --to 7", "--from-step 5 --to 7.5"] {
        let page = folder.page(&format!("model.hl --until 20 {window}"), 0);
        assert_eq!(page.texts("writes", "value"), ["4", "5", "6", "7"]);
        let text = page.0["window"]["text"].as_str().unwrap();
        assert!(text.contains("steps 5 to 7 of 20") && text.contains("--from T"), "{text}");
    }
    folder.expect_refusal("view model.hl --from 5 --to 4", "must not be after");
    folder.expect_refusal("view model.hl --from 5", "needs `--to`");
}

#[test]
fn a_run_that_outgrows_its_page_shows_where_it_goes_wrong() {
    let page = Folder::with(format!("{COUNTER} invariant Small: n < 1_000_005")).page("model.hl --until 1e7", 1);
    let last = page.column("frames", "steps").len() - 1;
    assert_eq!((&page.0["window"]["whole"], &page.0["requirements"][0]["frame"]), (&json!(false), &json!(last)));
    assert_eq!(page.texts("writes", "value").last().unwrap(), "1000005");
}

#[test]
fn a_step_has_one_row_for_a_location_however_often_it_writes() {
    let page = page("var n: Int = 0; place p = 1  transition t: T (p) -> () { do while n < 1000 do n := n + 1 }");
    assert_eq!(page.texts("writes", "value"), ["0", "1000"]);
}

#[test]
fn a_run_with_no_bound_is_cut_short() {
    assert_eq!(page(COUNTER).0["report"]["steps"], 10_000);
    for model in [COUNTER, "main loop wait 1"] {
        assert!(page(model).0["notes"][0].as_str().unwrap().contains("no bound"));
    }
    assert_eq!(page("main wait 1").0["notes"], json!([]));
}

#[test]
fn a_witness_leads_to_its_frame() {
    let page = Folder::with(
        "var asked: Bool = false; var served: Bool = false
         main { asked := true after 1; served := true after 15 }
         property Response: forall t in Time: asked@t implies exists u in Time: t <= u <= t + 5 and served@u",
    )
    .page("model.hl", 1);
    let (requirement, times) = (&page.0["requirements"][0], page.texts("frames", "time"));
    let frames = [&requirement["witness"][0]["frame"], &requirement["frame"]];
    assert_eq!(frames.map(|frame| &times[frame.as_u64().unwrap() as usize]), ["1", "6"]);
}

#[test]
fn spans_count_as_javascript_does() {
    let page = page("// 数 😀\nvar é: Int = 0\nmain é := 1");
    let (text, span) = (page.text("files", 0.0, "text"), &page.0["statuses"][0]["span"]);
    let [start, end] = ["start", "end"].map(|key| span[key].as_u64().unwrap() as usize);
    assert_eq!(String::from_utf16(&text.encode_utf16().collect::<Vec<_>>()[start..end]).unwrap(), "é := 1");
    assert_eq!(span["line"], 3);
}

#[test]
fn markup_in_a_model_or_a_net_stays_text() {
    const MARKUP: &str = "</script><img src=x onerror=alert(1)><!-- /*SCRIPT*/";
    let folder = Folder::with(format!("// {MARKUP}\n"));
    let name = MARKUP.replace('<', "&lt;");
    let place = format!(
        r#"<place id="p"><name><text>{name}</text></name><graphics><position x="10" y="20.5"/></graphics></place>"#
    );
    folder.put(
        "net.pnml",
        &format!(r#"<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet">{place}</net></pnml>"#),
    );
    let page = folder.page("model.hl net.pnml", 0);
    assert_eq!((page.text("nodes", 0.0, "caption"), &page.0["nodes"][0]["position"]), (MARKUP, &json!([10.0, 20.5])));
    assert!(page.text("files", 0.0, "text").contains(MARKUP));
    let html = folder.text_of("page.html");
    assert!(!html.contains("<img src=x") && html.matches("</script").count() == 2);
    assert!(html.contains("default-src 'none'; script-src 'sha256-") && html.contains("connect-src 'none'"));
}

#[test]
fn a_trace_is_the_same_page_and_changes_no_report() {
    let folder = Folder::with("queue q = 2  transition t: T (q) -> () { delay 1; do observe o := CT }  report o");
    let plain = folder.expect("run model.hl --until 5 --json", 0);
    assert_eq!(folder.expect("run model.hl --until 5 --json --trace t.HTML --trace t.csv", 0), plain);
    let page = folder.page("model.hl --until 5", 0);
    assert_eq!(Page::of(&folder.text_of("t.HTML")).0, page.0);
    assert_eq!(page.0["report"]["transitions"]["t"]["utilisation"], 0.4);
    assert!(folder.text_of("t.csv").starts_with("time,q\n"));
}

#[test]
fn only_a_page_is_replaced_unasked() {
    let folder = Folder::with(COUNTER);
    for _ in 0..2 {
        assert_eq!(folder.expect("view model.hl --until 3", 0).0, "Wrote model.html.\n");
    }
    folder.put("model.html", "my own");
    folder.expect_refusal("view model.hl --until 3", "name a file with `--out`");
    assert_eq!(folder.text_of("model.html"), "my own");
    folder.expect_refusal("view model.hl --out model.hl", "reads that file");
    folder.expect_refusal("view model.hl --out nowhere/f.html", "cannot write");
}

#[test]
fn a_layout_is_passed_on_or_refused() {
    let folder = Folder::with("place p");
    let layout =
        json!({ "format": "horolog layout", "version": 1, "positions": { "place p": [1.0, 2.0] }, "open": [] });
    folder.put("f", &layout.to_string());
    assert_eq!(folder.page("model.hl --layout f", 0).0["layout"], layout);
    folder.expect_refusal("view model.hl --layout f --out f", "reads that file");
    for (text, reason) in [
        (layout.to_string().replace(":1", ":2"), "of version 2, from a newer Horolog"),
        (layout.to_string().replace("2.0", "null"), "this layout is damaged: invalid type: null"),
        ("[]".to_owned(), "it is not a Horolog layout"),
    ] {
        folder.put("f", &text);
        folder.expect_refusal("view model.hl --layout f", reason);
    }
}

#[test]
fn explore_prints_the_command_that_shows_its_counterexample() {
    let folder = Folder::with("");
    folder.put("-it's$(a).hl", "var x: Int = 0 agent A x := 1 after [1, 2] invariant Early: x = 0 or CT < 2");
    let (text, _) = folder.expect("explore --counterexample=-f -- -it's$(a).hl", 1);
    let words = shlex::split(text.lines().last().unwrap()).unwrap();
    assert_eq!(words, ["horolog", "view", "./-it's$(a).hl", "--replay", "./-f"]);
    assert_eq!(folder.page(&words[2..].join(" "), 1).0["requirements"][0]["text"], "violated at t = 2");
}
