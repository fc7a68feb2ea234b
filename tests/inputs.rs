//! Recorded inputs against the same values written as schedules, on seeded random logs.

#[expect(dead_code, reason = "only some throws are needed here")]
#[path = "generated/dice.rs"]
mod dice;

use dice::Dice;
use horolog::hooks::{Record, Recorder};
use horolog::{Engine, Error, Hooks, Loader, Model, RunOptions};
use std::fs;
use std::path::Path;

const LOGS: u64 = 60;
const LOCATIONS: [&str; 6] = ["on", "mode", "count(1)", "count(2)", "level", "flow(-5)"];
/// What it finds depends on when each value comes, and it makes a run start again for reasons of its own.
const MODEL: &str = "
    sort Mode = {idle, busy}
    external on: Bool
    external mode: Mode
    external count(1..2): Int
    external level: Real
    external flow(Int): Float
    var share: Real = 0
    var last: Time
    main loop { await on = true; last := CT; if count(1) != undef then share := 1 / (1 + abs(count(1)) mod 7); await on != true }
    average busy: if mode = busy then 1 else 0
    average counts: sum i in 1..2 with count(i) != undef: i * count(i)
    average levels: if level = undef then 0 else level
    average flows: if flow(-5) = undef then 0 else flow(-5)
";

/// For each location, its changes: the time in hundredths, and the value as a model writes it.
type Log = Vec<Vec<(usize, String)>>;

fn log(dice: &Dice) -> Log {
    let value = |location: &str| match location {
        _ if dice.percent(10) => "undef".to_owned(),
        "on" => dice.percent(50).to_string(),
        "mode" => dice.pick(&["idle", "busy"]).to_owned(),
        "level" if dice.percent(20) => format!("{}/{}", dice.below(100), dice.between(1, 13)),
        "level" | "flow(-5)" => {
            let (sign, whole, fraction) = (dice.pick(&["", "-"]), dice.below(5000), dice.below(10_000));
            format!("{sign}{whole}.{fraction:04}{}", dice.pick(&["", "", "e3", "e-9"]))
        }
        _ => (dice.below(4000) as i64 - 2000).to_string(),
    };
    let changes = |location: &&str| {
        let times = std::iter::successors(Some(0), |time| Some(time + dice.pick(&[1, 50, 100, 100, 4_000_000])));
        let mut changes: Vec<_> = times.take(dice.between(2, 15)).map(|time| (time, value(location))).collect();
        // A trace leaves out a write that changes nothing, and an average summed in fewer parts rounds otherwise.
        changes.dedup_by(|later, earlier| later.1 == earlier.1);
        changes
    };
    LOCATIONS.iter().map(changes).collect()
}

fn scheduled(log: &Log) -> Model {
    let schedule = |(location, changes): (&&str, &Vec<(usize, String)>)| {
        let entries: Vec<_> = changes.iter().map(|(time, value)| format!("{time}/100, {value}")).collect();
        format!("{location} := ({})\n", entries.join("; "))
    };
    Model::from_text(MODEL.to_owned() + &LOCATIONS.iter().zip(log).map(schedule).collect::<String>()).unwrap()
}

/// Some of a log's columns, in a random dialect.
fn csv(log: &Log, columns: &[usize], dated: bool, dice: &Dice) -> Vec<u8> {
    let (delimiter, mark) = dice.pick(&[(",", "."), (";", ","), ("\t", "."), ("\t", ","), ("|", ".")]);
    let dress = |cell: &str| match dice.below(6) {
        0 => format!("\"{cell}\""),
        1 => format!(" {cell} "),
        2 => cell.to_uppercase(),
        _ => cell.to_owned(),
    };
    let row = |cells: Vec<String>| {
        cells.iter().map(|cell| dress(&cell.replace('.', mark))).collect::<Vec<_>>().join(delimiter)
    };
    let mut lines = vec![dice.pick(&["", "A log of \"things\", by time"]).to_owned()];
    lines.push(row(["time", "remark"]
        .into_iter()
        .chain(columns.iter().map(|&at| LOCATIONS[at]))
        .map(String::from)
        .collect()));
    let times: std::collections::BTreeSet<_> = columns.iter().flat_map(|&at| &log[at]).map(|change| change.0).collect();
    for time in times {
        let (seconds, hundredths) = (time / 100, time % 100);
        let (day, hour, minute, second) = (10 + seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
        let when = match dated {
            true => format!("2024-02-{day} {hour}:{minute:02}:{second:02}.{hundredths:02}"),
            false => format!("{seconds}.{hundredths:02}"),
        };
        let cell = |&at: &usize| log[at].iter().find(|change| change.0 == time).map(|change| change.1.clone());
        lines.push(row([when, "ça va".to_owned()]
            .into_iter()
            .chain(columns.iter().map(cell).map(Option::unwrap_or_default))
            .collect()));
        lines.extend(dice.percent(10).then(|| delimiter.repeat(dice.below(3))));
    }
    let text = lines.join(dice.pick(&["\n", "\r\n"]));
    match dice.below(4) {
        0 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => format!("\u{feff}{text}").into_bytes(),
        _ => text.into_bytes(),
    }
}

fn load(model: &str, files: &[Vec<u8>], folder: &Path) -> Result<Model, Error> {
    let add = |loader: Loader, (at, bytes)| {
        let path = folder.join(format!("{at}.csv"));
        fs::write(&path, bytes).unwrap();
        loader.input(path)
    };
    files.iter().enumerate().fold(Loader::new().text("model.hl", model), add).load()
}

fn report(model: &Model, options: &RunOptions) -> String {
    serde_json::to_string(&model.run(options).unwrap()).unwrap()
}

#[test]
fn files_and_traces_give_the_run_that_schedules_do() {
    let folder = tempfile::tempdir().unwrap();
    let engines: &[_] = if cfg!(feature = "jit") { &[Engine::Vm, Engine::Jit] } else { &[Engine::Vm] };
    for seed in 0..LOGS {
        let dice = Dice::new(seed);
        let (log, dated, trace) = (log(&dice), dice.percent(50), folder.path().join("trace.csv"));
        let ending = RunOptions { until: Some(600_000.into()), ..RunOptions::default() };
        let expected = report(&scheduled(&log), &RunOptions { traces: vec![trace.clone()], ..ending.clone() });

        let (some, rest): (Vec<_>, Vec<_>) = (0..LOCATIONS.len()).partition(|_| dice.percent(50));
        let files: Vec<_> = [some, rest].iter().map(|columns| csv(&log, columns, dated, &dice)).collect();
        let options = RunOptions { engine: dice.pick(engines), optimise: dice.percent(70), ..ending };
        assert_eq!(report(&load(MODEL, &files, folder.path()).unwrap(), &options), expected, "seed {seed}");

        let traced = load(MODEL, &[fs::read(&trace).unwrap()], folder.path()).unwrap();
        assert_eq!(report(&traced, &options), expected, "the trace of seed {seed}");
    }
}

#[test]
fn damaged_files_are_read_or_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let mut refused = 0;
    for seed in 0..5 * LOGS {
        let dice = Dice::new(seed);
        let mut file = csv(&log(&dice), &[0, 1, 2, 3, 4, 5], dice.percent(50), &dice);
        for _ in 0..dice.between(1, 3) {
            let scrap = dice.pick(&[
                "\"",
                ",",
                ";",
                "\n",
                "-",
                "e99",
                "/0",
                "+eps",
                ":",
                "(",
                ")",
                "\0",
                "é",
                "9999999999999999999",
            ]);
            let at = dice.below(file.len());
            file.splice(at..at + dice.below(2), scrap.bytes());
        }
        if let Err(error) = load(MODEL, &[file], folder.path()).and_then(|model| model.check()) {
            assert!(matches!(error, Error::Input(_)) && error.to_string().contains("0.csv"), "seed {seed}: {error}");
            refused += 1;
        }
    }
    assert!(refused > LOGS, "{refused}");
}

#[test]
fn rows_that_grow_ever_finer_cost_few_attempts() {
    struct Deaf;
    impl Recorder for Deaf {
        fn record(&mut self, _: Record<'_>) {}
    }
    let row = |row: usize| format!("{row},1/{}\n", 1 + row / 2000);
    let file = "time,x\n".to_owned() + &(0..60_000).map(row).collect::<String>();
    let folder = tempfile::tempdir().unwrap();
    let model = load("external x: Real", &[file.into_bytes()], folder.path()).unwrap();
    let mut attempts = 0;
    let recorder = &mut |_: &_| -> Box<dyn Recorder> {
        attempts += 1;
        Box::new(Deaf)
    };
    let report =
        model.run_with(&RunOptions::default(), Hooks { recorder: Some(recorder), ..Hooks::default() }).unwrap();
    assert_eq!(report.state().get("x").unwrap().to_string(), "1/30");
    assert_eq!(attempts, 3);
}
