//! Reads the data of a page, as `viewer/data.d.ts` declares it.

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::ZlibDecoder;
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::Read;

pub struct Page(pub Value);

impl Page {
    pub fn of(html: &str) -> Self {
        let data = html.split_once(r#"id="data">"#).unwrap().1.split_once("</script>").unwrap().0;
        Self(serde_json::from_str(data).unwrap())
    }

    pub fn column(&self, table: &str, name: &str) -> Vec<f64> {
        let numbers = numbers(&self.0[table][name]);
        assert_eq!(self.0[table]["length"], numbers.len(), "{table}.{name}");
        numbers
    }

    pub fn rows<const N: usize>(&self, table: &str, names: [&str; N]) -> Vec<[f64; N]> {
        let columns = names.map(|name| self.column(table, name));
        (0..columns[0].len()).map(|row| columns.each_ref().map(|column| column[row])).collect()
    }

    /// The exact text of each value.
    pub fn texts(&self, table: &str, name: &str) -> Vec<String> {
        let values = &self.0[table][name];
        let spell = |float: f64| if float.is_nan() { "undef".to_owned() } else { float.to_string() };
        let mut texts: Vec<_> = numbers(&values["floats"]).into_iter().map(spell).collect();
        let exact = String::from_utf8(unpacked(&values["texts"])).unwrap();
        numbers(&values["rows"])
            .into_iter()
            .zip(exact.lines())
            .for_each(|(row, text)| texts[row as usize] = text.into());
        texts
    }

    pub fn text(&self, list: &str, position: f64, key: &str) -> &str {
        self.0[list][position as usize][key].as_str().unwrap()
    }

    /// The value of each location after a frame.
    pub fn state(&self, at: f64) -> BTreeMap<String, String> {
        let writes = self.rows("writes", ["frame", "location"]).into_iter().zip(self.texts("writes", "value"));
        let write = |([_, location], text): ([f64; 2], String)| {
            let text = match (&self.0["locations"][location as usize]["type"], text.parse::<usize>()) {
                (Value::Array(members), Ok(position)) => members[position].as_str().unwrap().to_owned(),
                (ty, Ok(truth)) if ty == "bool" => (truth == 1).to_string(),
                _ => text,
            };
            (self.text("locations", location, "name").to_owned(), text)
        };
        writes.filter(|([frame, _], _)| *frame <= at).map(write).collect()
    }

    /// The length of each place that has held a token, after a frame.
    pub fn marking(&self, at: f64) -> BTreeMap<String, f64> {
        let moves = self.rows("moves", ["frame", "place", "tokens"]).into_iter().filter(|[frame, ..]| *frame <= at);
        moves.map(|[_, place, tokens]| (self.text("nodes", place, "name").to_owned(), tokens)).collect()
    }
}

fn unpacked(text: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    ZlibDecoder::new(&BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

fn numbers(column: &Value) -> Vec<f64> {
    let bytes = unpacked(&column["data"]);
    let mut numbers: Vec<f64> = match column["type"].as_str().unwrap() {
        "i8" => bytes.iter().map(|&byte| (byte as i8).into()).collect(),
        "i16" => bytes.as_chunks().0.iter().map(|&bytes| i16::from_le_bytes(bytes).into()).collect(),
        "i32" => bytes.as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes).into()).collect(),
        _ => bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
    };
    if column["delta"] == true {
        (1..numbers.len()).for_each(|at| numbers[at] += numbers[at - 1]);
    }
    numbers
}
