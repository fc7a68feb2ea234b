//! `view --live`, as its page speaks to it, and as others might.

use crate::cli::Folder;
use crate::page::Page;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

const JSON: &str = "Content-Type: application/json\r\n";

/// A server that this test has started.
struct Live {
    folder: Folder,
    child: Child,
    host: String,
    secret: String,
}

impl Live {
    fn with(model: &str) -> Self {
        let (folder, mut line) = (Folder::with(model), String::new());
        let mut child = folder.command("view model.hl --live --json").stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let printed: Value = serde_json::from_str(&line).unwrap();
        let parts: Vec<_> = printed["address"].as_str().unwrap().split('/').collect();
        Self { folder, child, host: parts[2].to_owned(), secret: parts[3].to_owned() }
    }

    /// The status and the body. `head` is all but the end of the request's head.
    fn send(&self, head: &str, body: &str) -> (u16, String) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let request = format!("{head}Content-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len());
        // A server that refuses may hang up before it has read all.
        let _ = stream.write_all(request.as_bytes());
        let _ = stream.read_to_string(&mut reply);
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn head(&self, method: &str, resource: &str) -> String {
        format!("{method} /{}/{resource} HTTP/1.1\r\nHost: {}\r\n", self.secret, self.host)
    }

    fn get(&self, resource: &str) -> String {
        let (status, body) = self.send(&self.head("GET", resource), "");
        assert_eq!(status, 200, "{body}");
        body
    }

    fn data(&self) -> Page {
        Page(serde_json::from_str(&self.get("data")).unwrap())
    }

    #[track_caller]
    fn act(&self, action: Value) -> Page {
        let (status, body) = self.send(&(self.head("POST", "act") + JSON), &action.to_string());
        assert!(status == 200 && !body.starts_with(r#"{"error":"#), "{body}");
        Page(serde_json::from_str(&body).unwrap())
    }

    #[track_caller]
    fn refuse(&self, action: Value, reason: &str) {
        let before = self.get("data");
        let (status, body) = self.send(&(self.head("POST", "act") + JSON), &action.to_string());
        assert!(status == 200 && body.starts_with(r#"{"error":"#) && body.contains(reason), "{status} {body}");
        assert_eq!(self.get("data"), before);
    }

    fn choose(&self, option: u64) -> Page {
        self.act(json!({ "action": "choose", "option": option }))
    }

    fn run_to(&self, condition: &str) -> Page {
        self.act(json!({ "action": "run", "condition": condition }))
    }

    /// The report of `run --replay`, for the run so far.
    fn replayed(&self, status: i32) -> Value {
        self.folder.put("f", &self.get("replay"));
        serde_json::from_str(&self.folder.expect("run model.hl --replay f --json", status).0).unwrap()
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn options(page: &Page) -> Vec<&str> {
    let options = page.0["live"]["question"]["options"].as_array().unwrap();
    options.iter().map(|option| option["text"].as_str().unwrap()).collect()
}

/// The time, and the value of a location.
fn present(page: &Page, location: &str) -> [String; 2] {
    [page.texts("frames", "time").pop().unwrap(), page.state(f64::INFINITY)[location].clone()]
}

#[test]
fn the_user_picks_turns_candidates_and_delays_and_the_replay_repeats_them() {
    let live = Live::with(
        "var x: Int = 0
         agent A choose n in {10, 30, 20} with n > 10 do x := n + pick(1: 1, 0: 2, 1: 3) after [1, 2]
         agent B wait 5
         invariant NotThat: x != 23",
    );
    assert_eq!(options(&live.data()), ["A", "B"]);
    assert_eq!(options(&live.choose(0)), ["30", "20"]);
    live.refuse(json!({ "action": "choose", "option": 2 }), "no option 2");
    assert_eq!(options(&live.choose(1)), ["1: 1", "1: 3"]);
    assert_eq!(live.choose(1).0["live"]["question"]["greatest"], "2");
    live.refuse(json!({ "action": "delay", "value": "3" }), "from 1 to 2");
    live.act(json!({ "action": "delay", "value": "4/3" }));
    let page = live.act(json!({ "action": "step" }));
    assert_eq!((present(&page, "x"), &page.0["live"]["ended"]), (["4/3", "23"].map(String::from), &json!("violation")));
    let report = live.replayed(1);
    assert_eq!((&report["time"], &report["state"]["x"]), (&json!("4/3"), &json!(23)));

    let undone = [(); 5].map(|()| live.act(json!({ "action": "undo" })));
    assert_eq!((options(&undone[2]), options(&undone[4])), (vec!["1: 1", "1: 3"], vec!["A", "B"]));
    live.refuse(json!({ "action": "undo" }), "nothing to undo");
}

#[test]
fn only_transitions_that_can_start_are_offered() {
    let live = Live::with(
        "place p = 1; place empty
         transition never: T (empty) -> ()
         transition left: T (p) -> () { when length(empty) = 0 }
         transition nor: T (p, empty) -> ()
         transition right: T (p) -> (empty)",
    );
    assert_eq!(options(&live.data()), ["left", "right"]);
    assert_eq!(live.choose(1).marking(f64::INFINITY)["empty"], 1.0);
}

#[test]
fn a_run_goes_on_to_a_condition() {
    let live = Live::with("var n: Int main { n := 0 after 1; while n < 50 do n := n + 1 after 1 }");
    assert_eq!(present(&live.run_to("n mod 7 = 6"), "n"), ["7", "6"]);
    assert_eq!(present(&live.run_to("n mod 7 = 6"), "n"), ["14", "13"]);
    assert_eq!(present(&live.run_to("CT > 20.5"), "n"), ["20.5+eps", "19"]);
    assert_eq!(live.replayed(0)["state"]["n"], 19);
    live.refuse(json!({ "action": "run", "condition": "m > 1" }), "`m`");
    let page = live.run_to("n < 0");
    assert_eq!(page.0["live"]["ended"], "quiescent");
    assert!(page.0["live"]["notice"].as_str().unwrap().contains("did not become true"));
}

#[test]
fn a_run_that_goes_round_in_no_time_is_replayed_to_its_end() {
    let live = Live::with(
        "var x: Bool = false; var n: Int = 0
         agent Spin loop x := not x
         agent Stop assert false",
    );
    assert_eq!(options(&live.data()), ["Spin", "Stop"]);
    live.run_to("n > 0");
    assert_eq!(live.choose(1).0["live"]["ended"], "fault");
    assert_eq!(live.replayed(3)["fault"]["kind"], "assert");
}

#[test]
fn inputs_and_parameters_are_set_and_replayed() {
    let live = Live::with(
        "param Lag = 1; external go: Bool; external level: Int = (0, 1; 2, 5; 90, 7); var seen: Int = 0
         main { await go; seen := level after Lag }",
    );
    let page = live.act(json!({ "action": "param", "name": "Lag", "value": "1/2" }));
    assert_eq!(page.0["live"]["params"], json!([{ "name": "Lag", "value": "1/2" }]));
    live.refuse(json!({ "action": "param", "name": "Lag", "value": "true" }), "Bool");
    live.run_to("CT >= 3");
    assert_eq!(present(&live.act(json!({ "action": "input", "name": "level", "value": "9" })), "level"), ["3", "9"]);
    live.act(json!({ "action": "input", "name": "go", "value": "true", "at": "4" }));
    live.refuse(json!({ "action": "input", "name": "seen", "value": "1" }), "no input `seen`");
    let page = live.run_to("seen > 0");
    assert_eq!(present(&page, "seen"), ["4.5", "9"]);
    assert!(page.texts("writes", "value").contains(&"5".to_owned()), "the past of an input is kept");
    assert_eq!(live.replayed(0)["state"], json!({ "go": true, "level": 9, "seen": 9 }));
}

#[test]
fn a_constant_input_keeps_its_past_and_a_formula_does_not() {
    let live = Live::with("external go: Bool = false; external level: Real = 2 * CT; main { wait 5; wait 5 }");
    assert_eq!(live.run_to("CT >= 7").0["live"]["inputs"][0]["value"], "false");
    let page = live.act(json!({ "action": "input", "name": "go", "value": "true" }));
    assert_eq!(present(&page, "go"), ["7", "true"]);
    assert_eq!(page.state(1.0)["go"], "false");
    assert_eq!(present(&live.act(json!({ "action": "input", "name": "level", "value": "3" })), "level"), ["0", "3"]);
}

#[test]
fn an_input_set_by_hand_replaces_the_line_that_gave_it() {
    let live = Live::with("external level(1..2): Real = 0; level(2) := 4 * CT; var seen: Real; main seen := level(2)");
    let page = live.act(json!({ "action": "input", "name": "level(1)", "value": "60" }));
    assert!(!page.state(1.0).contains_key("level(2)"), "a formula's location is not shown as undef");
    live.act(json!({ "action": "input", "name": "level(2)", "value": "7" }));
    assert_eq!(present(&live.run_to("seen != undef"), "seen"), ["0", "7"]);
    assert_eq!(live.replayed(0)["state"]["seen"], "7");
}

#[test]
fn a_saved_model_is_reloaded_or_its_errors_shown() {
    let model = "var x: Int = 0 main choose n in 1..3 do x := n";
    let live = Live::with(model);
    live.choose(2);
    let revision = live.get("revision");
    live.folder.put("model.hl", &format!("{model} +"));
    assert_ne!(live.get("revision"), revision);
    let page = live.data();
    assert!(page.0["live"]["errors"][0]["text"].as_str().unwrap().contains("model.hl:1"));
    assert_eq!(present(&page, "x"), ["0", "3"]);

    live.folder.put("model.hl", &format!("{model} * 100"));
    assert_eq!(
        (present(&live.data(), "x"), &live.data().0["live"]["errors"]),
        (["0", "300"].map(String::from), &json!([]))
    );
    live.folder.put("model.hl", &model.replace('3', "2"));
    assert_eq!(options(&live.data()), ["1", "2"]);
}

#[test]
fn the_server_answers_only_its_own_page() {
    let live = Live::with("var n: Int = 0 main n := 1");
    let (host, secret, step) = (&live.host, &live.secret, r#"{"action":"step"}"#);
    assert!(host.starts_with("127.0.0.1:") && secret.len() >= 22 && *secret != Live::with("").secret);
    let (act, port) = (live.head("POST", "act"), host.split_once(':').unwrap().1);
    for (head, body, status) in [
        (format!("GET / HTTP/1.1\r\nHost: {host}\r\n"), "", 403),
        (format!("GET //data HTTP/1.1\r\nHost: {host}\r\n"), "", 403),
        (live.head("GET", "data").replace(secret, &secret[1..]), "", 403),
        (live.head("GET", "data").replace(host, &format!("other.example:{port}")), "", 403),
        (live.head("GET", "data").replace(host, "127.0.0.1:1"), "", 403),
        (format!("GET /{secret}/data HTTP/1.0\r\n"), "", 403),
        (format!("{act}{JSON}Origin: http://other.example\r\n"), step, 403),
        (format!("{act}{JSON}Origin: null\r\n"), step, 403),
        (format!("{act}Content-Type: text/plain\r\n"), step, 415),
        (format!("{act}{JSON}"), &format!("{step}{}", " ".repeat(1 << 16)), 413),
        (format!("{act}{JSON}"), r#"{"action":"jump"}"#, 400),
        (live.head("GET", "act"), "", 404),
        (live.head("GET", "model.hl"), "", 404),
        (live.head("GET", "../model.hl"), "", 404),
    ] {
        assert_eq!(live.send(&head, body).0, status, "{head}");
    }
    assert_eq!(live.get("revision"), "0");
    assert_eq!(live.send(&format!("{act}{JSON}Origin: http://{host}\r\n"), step).0, 200);
    let html = live.get("");
    assert!(html.contains("connect-src 'self'") && Page::of(&html).0["live"]["revision"] == 1);
}

#[test]
fn what_cannot_be_stepped_is_refused_at_once() {
    Folder::with("main +").expect_refusal("view model.hl --live", "expected");
    Folder::with("agent A(1..20000) wait 1").expect_refusal("view model.hl --live", "up to 10000");
    Folder::with("").expect_refusal("view model.hl --live --out f.html", "cannot be used with");
}
