//! Puts the viewer and its data in one file.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

const TEMPLATE: &str = include_str!("../../viewer/page.html");
const PARTS: (&[&str], &[&str]) = include!("../../viewer/parts.rs");
/// Tells a page of ours from any other file.
pub const SIGNATURE: &str = r#"<meta name="generator" content="Horolog">"#;

pub fn of(data: &Json) -> String {
    let (style, script) = (PARTS.0.join("\n"), PARTS.1.join("\n").replace("\r\n", "\n"));
    // With no `<`, nothing in the data can end its element.
    let (is_live, data) = (data.get("live").is_some(), data.to_string().replace('<', "\\u003c"));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'unsafe-inline'; img-src data: blob:; \
         connect-src {}; base-uri 'none'; form-action 'none'",
        BASE64_STANDARD.encode(Sha256::digest(&script)),
        if is_live { "'self'" } else { "'none'" },
    );
    let head = format!("<head>\n<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n{SIGNATURE}");

    let mut fillings = [("<head>", head), ("/*STYLE*/", style), ("/*DATA*/", data), ("/*SCRIPT*/", script)];
    fillings.sort_by_key(|(marker, _)| TEMPLATE.find(marker));
    let (mut page, mut rest) = (String::new(), TEMPLATE);
    for (marker, filling) in &fillings {
        let (before, after) = rest.split_once(marker).expect("the template has each marker");
        page.extend([before, filling]);
        rest = after;
    }
    page + rest
}
