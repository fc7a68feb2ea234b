//! Sweeps some numbers of a model. Each run of the batch must be the one that is made alone with those numbers set.

use crate::case::Case;
use crate::check::{FASTEST, Failure};
use crate::dice::Dice;
use crate::run;
use crate::sweep::{Sweep, chosen_seeds};
use horolog::batch::{Cells, Column};
use horolog::report::End;
use horolog::{BatchOptions, Engine, Loader, RunOptions};
use serde_json::{Value, json};

const RUNS: u64 = 3;
/// The values of the `param`, in the first line of a case.
const SWEEP: &str = "// Swept: ";

#[test]
fn batches_are_made_of_single_runs() {
    let outcomes = Sweep { usual_seeds: 0..80, generate, check, show: Case::to_string }.run();
    assert!(outcomes.values().all(Result::is_ok), "some batches differ from their runs");
    let swept = outcomes.values().filter(|points| points.as_ref().is_ok_and(|&points| points > 2)).count();
    println!("{swept} of {} models were swept", outcomes.len());
    assert!(chosen_seeds().is_some() || swept * 2 > outcomes.len(), "too few models can be swept");
}

#[test]
fn a_swept_initial_value_changes_no_random_order() {
    let model = "param Swept = 1  var at(Int): Int = Swept  var key: Int = 2
        agent Resets loop [ at(key) := 1 ]
        agent Sets(i: 1..4) loop for pass in 1..3 do at(key) := i after 1.25
        ndr = random";
    let options = RunOptions { until: Some(100.into()), ..RunOptions::default() };
    let case = Case { declarations: vec![format!("{SWEEP}1 2 3"), model.to_owned()], options, ..Case::default() };
    assert_eq!(check(&case).map_err(|failure| failure.details), Ok(3));
}

/// Makes a `param` of one literal, wherever it stands in some of the declarations.
fn generate(seed: u64) -> Case {
    let (mut case, dice) = (crate::generate::case(seed), Dice::new(!seed));
    let is_in_word = |letter: char| letter.is_alphanumeric() || "._".contains(letter);
    let is_number = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit()) && word.parse::<f64>().is_ok();
    let text = case.text();
    let numbers: Vec<_> = text.split(|letter| !is_in_word(letter)).filter(is_number).chain(["1"]).collect();
    let number = dice.pick(&numbers);
    for declaration in case.declarations.iter_mut().filter(|_| dice.percent(70)) {
        let replace = |part: &str| match part.trim_end_matches(|letter| !is_in_word(letter)) {
            word if word == number && dice.percent(70) => part.replacen(number, "Swept", 1),
            _ => part.to_owned(),
        };
        *declaration = declaration.split_inclusive(|letter| !is_in_word(letter)).map(replace).collect();
    }
    let changes: &[&str] =
        if number.contains('.') { &["*1.5", "/8", "*20", "*1.25", "/3"] } else { &["+1", "+2", "+9", "*4"] };
    let values: Vec<_> = [""].iter().chain(changes).map(|change| format!("{number}{change}")).collect();
    case.declarations.insert(0, format!("{SWEEP}{}\nparam Swept = {number}", values.join(" ")));
    case
}

/// Gives the number of points.
fn check(case: &Case) -> Result<usize, Failure> {
    let (text, loader) = (case.text(), Loader::new().text("model.hl", case.text()));
    let values = text.lines().next().and_then(|line| line.strip_prefix(SWEEP)).unwrap_or_default();
    let options = RunOptions { engine: Engine::Vm, explain: false, ..case.options.clone() };
    let (mut points, mut expected) = (Vec::new(), Vec::new());
    for value in values.split_whitespace() {
        let Ok(model) = loader.clone().set("Swept", value).load() else { continue };
        let runs = (0..RUNS).map(|run| run::plain(&model, &RunOptions { run, ..options.clone() }).ok());
        if let Some(runs) =
            runs.map(|run| run.filter(|run| run.report.end() != End::Interrupted)).collect::<Option<Vec<_>>>()
        {
            points.push(value.to_owned());
            expected.extend(runs.into_iter().map(|run| (run.report.time().to_f64(), run.json)));
        }
    }
    let (Ok(model), count @ 1..) = (loader.load(), points.len()) else { return Ok(0) };
    let engine = if options.seed.is_multiple_of(3) { FASTEST } else { Engine::Vm };
    let options = BatchOptions {
        seed: Some(options.seed),
        run: RunOptions { seed: 0, run: 0, engine, ..options },
        runs: Some(RUNS),
        vary: vec![("Swept".to_owned(), points)],
        jobs: Some(1),
        each_run: true,
        ..BatchOptions::default()
    };
    let table = model.batch(&options).and_then(|batch| batch.table_of_runs());
    let table = table.map_err(|error| Failure::new("the batch has no result", error))?;
    for (row, (time, report)) in expected.iter().enumerate() {
        for Column { name, cells } in table.iter().filter(|column| !["Swept", "run"].contains(&&*column.name)) {
            let found = match cells {
                Cells::Int(cells) => json!(cells[row] as f64),
                Cells::Float(cells) => json!(cells[row]),
                Cells::Words { codes, words } => json!(words.get(codes[row] as usize)),
            };
            let alone = if name == "time" { json!(time) } else { figure(report, name) };
            if found != alone && !(alone.is_null() && (found == 0.0 && name.ends_with(".count") || found == "pending"))
            {
                return Err(Failure::new(
                    "a batch's run is another",
                    format!("{name} in row {row} is {found}, not {alone}"),
                ));
            }
        }
    }
    Ok(count)
}

fn figure(report: &Value, column: &str) -> Value {
    let sections = ["observations", "averages", "places", "transitions", "requirements"];
    let (sections, column) =
        column.strip_prefix("averages.").map_or((&sections[..], column), |rest| (&sections[1..], rest));
    let found = match column.rsplit_once('.') {
        Some((row, figure)) => sections.iter().find_map(|section| report[section][row].get(figure)),
        None => report.get(column),
    };
    found.map_or(Value::Null, |found| found.as_f64().map_or(found.clone(), Value::from))
}
