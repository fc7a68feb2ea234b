//! Times the writing of pages. How fast they then open is measured in a browser, by `viewer/`.

#[path = "../../tests/binary/page.rs"]
#[expect(dead_code, reason = "only the counts are read")]
mod page;
#[path = "../peers/timing.rs"]
#[expect(dead_code, reason = "these runs have no twins")]
mod timing;

use page::Page;
use std::fs;
use std::process::ExitCode;
use timing::{best_of, chosen, conclude, horolog, print_row};

/// Each has the arguments of its run, and the steps that its page must hold.
const WORKLOADS: [(&str, &str, u64); 5] = [
    ("net", "mm1.hl --steps 1e6", 1_000_000),
    ("machine", "../../examples/fischer.hl --steps 1e6", 1_000_000),
    ("grid", "torus.hl --set W=16 --steps 1e5", 100_000),
    ("torus", "torus.hl --set W=1000 --steps 1e5", 100_000),
    ("window", "mm1.hl --steps 3e7", 1_000_000),
];

fn main() -> ExitCode {
    let Some(names) = chosen(&WORKLOADS.map(|(name, ..)| name)) else { return ExitCode::FAILURE };
    println!("Times are CPU times, start-up included, and the best of three.");
    print_row("", ["run, s", "view, s", "run, MiB", "view, MiB", "page, MB", "nodes", "frames"].map(String::from));
    let (scratch, mut failures) = (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), Vec::new());
    for (name, arguments, steps) in WORKLOADS.into_iter().filter(|(name, ..)| names.contains(name)) {
        let (path, arguments) = (scratch.path().join("page.html"), arguments.split(' '));
        let mut commands = [horolog(&["run"]), horolog(&["view", "--out", path.to_str().unwrap()])];
        commands.iter_mut().for_each(|command| _ = command.args(arguments.clone()));
        let runs = best_of(&mut commands, |run| run.cpu_seconds);
        if let Some(failed) = runs.iter().find(|run| !run.output.status.success()) {
            failures.push(format!("{name}: {}", String::from_utf8_lossy(&failed.output.stderr)));
            continue;
        }
        let html = fs::read_to_string(&path).unwrap();
        let page = Page::of(&html);
        let counts = page.column("frames", "steps");
        failures.extend((counts.last() != Some(&(steps as f64))).then(|| format!("{name}: {}", page.0["window"])));
        let [a, b, c, d, e] =
            [runs[0].cpu_seconds, runs[1].cpu_seconds, runs[0].peak_mib, runs[1].peak_mib, html.len() as f64 / 1e6]
                .map(|cell| format!("{cell:.2}"));
        print_row(
            name,
            [a, b, c, d, e, page.0["nodes"].as_array().unwrap().len().to_string(), counts.len().to_string()],
        );
    }
    conclude(&failures)
}
