//! Checks a generated log, beside Reelay.

use crate::timing::{folder, measure};
use crate::{Outcome, fastest, report, require};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

const ROWS: u64 = 10_000_000;
/// Reelay is given its rows ready parsed, in memory, so it gets the start of the log.
const PEERS_ROWS: u64 = 1_000_000;
/// With the first all the properties hold, and with the second none does.
const SLACKS: [&str; 2] = ["0", "1"];

pub fn check_a_log(scratch: &Path) -> Outcome {
    println!("Checking a log against four bounded-past properties, in millions of rows a second");
    let (log, start) = (scratch.join("log.csv"), scratch.join("start.csv"));
    write_log(&log, ROWS)?;
    write_log(&start, PEERS_ROWS)?;
    let ours = fastest([run(&log, ROWS, &[])]).remove(0);
    require(&report(&ours)?, "holds")?;
    let rate = ROWS as f64 / ours.cpu_seconds;
    println!("  Horolog, {ROWS} rows, parsing counted: {:.2}, in {:.0} MiB", rate / 1e6, ours.peak_mib);

    let mut driver = Command::new("python3");
    let theirs = driver.arg(folder("requirements").join("reelay_driver.py")).arg(&start).args(SLACKS).output()?;
    if !theirs.status.success() {
        return Err(format!("Reelay (`pip install reelay`): {}", String::from_utf8_lossy(&theirs.stderr)).into());
    }
    let theirs: Value = serde_json::from_slice(&theirs.stdout)?;
    let their_rate = PEERS_ROWS as f64 / theirs["seconds"].as_f64().unwrap_or(f64::NAN);
    println!("  Reelay, {PEERS_ROWS} rows, parsing not counted: {:.2}", their_rate / 1e6);
    println!("  Horolog is {:.1} times as fast", rate / their_rate);
    for slack in SLACKS {
        let (ours, theirs) = (first_violations(&start, slack)?, &theirs["violations"][slack]);
        if ours != *theirs {
            return Err(format!("the first violations are {ours}, and Reelay's are {theirs}").into());
        }
        println!("  both find these first violations with Slack={slack}: {ours}");
    }
    Ok(())
}

/// Ends before the last row, which would otherwise last for ever.
fn run(log: &Path, rows: u64, options: &[&str]) -> Command {
    let mut command = crate::run(&["log.hl", "--until", &(rows - 2).to_string()]);
    command.arg("--input").arg(log).args(options);
    command
}

/// A monitor stops the run at the first violation of any property, and here each one's is wanted.
fn first_violations(log: &Path, slack: &str) -> Outcome<Value> {
    let report = report(&measure(&mut run(log, PEERS_ROWS, &["--no-monitors", "--set", &format!("Slack={slack}")])))?;
    let time = |requirement: &Value| json!(requirement["witness"]["t"].as_str().and_then(|t| t.parse::<u64>().ok()));
    let requirements = report["requirements"].as_object().into_iter().flatten();
    Ok(requirements.map(|(name, requirement)| (name.clone(), time(requirement))).collect())
}

/// A row for each tick. A request keeps a server busy for up to 20 ticks, and its load stays high for 5 more.
fn write_log(path: &Path, rows: u64) -> Outcome {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "time,request,busy,grant,load")?;
    let mut seed = 1u64;
    let mut below = |limit: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % limit
    };
    let (mut requested, mut granted, mut next) = (0, 0, 0);
    for time in 0..rows {
        if time == next {
            (requested, granted) = (time, time + 1 + below(20));
            next = granted + 3 + below(10);
        }
        let [request, busy, grant] = [time == requested, time < granted, time == granted].map(u8::from);
        writeln!(file, "{time},{request},{busy},{grant},{}", below(if time < granted + 5 { 100 } else { 90 }))?;
    }
    Ok(file.flush()?)
}
