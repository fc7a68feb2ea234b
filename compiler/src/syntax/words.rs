//! The words of the grammar. Only a few are reserved; the others count as such only where a name could not stand.

pub fn is_reserved(word: &str) -> bool {
    is_connective(word)
        || matches!(word, "not" | "if" | "let" | "forall" | "exists" | "true" | "false" | "undef" | "CT")
}

/// Reserved words that stand between the parts of an expression or a statement.
fn is_connective(word: &str) -> bool {
    matches!(word, "and" | "or" | "implies" | "div" | "mod" | "then" | "elseif" | "else" | "in" | "do")
}

/// Words that carry on a statement, and so cannot begin one.
pub fn continues_statement(word: &str) -> bool {
    is_connective(word) || matches!(word, "after" | "within" | "ifnone" | "until" | "with")
}

/// Whether a call of a rule of this name, with or without parentheses, can be told from any other statement.
pub fn can_name_rule(word: &str, parentheses: bool) -> bool {
    let takes_expression = matches!(word, "while" | "await" | "wait" | "assert");
    !continues_statement(word) && (!STATEMENTS.contains(&word) || parentheses && !takes_expression)
}

pub const STATEMENTS: &[&str] =
    &["for", "choose", "while", "repeat", "loop", "await", "wait", "observe", "put", "get", "assert", "halt", "skip"];

#[rustfmt::skip]
pub const DECLARATIONS: &[&str] = &[
    "time", "const", "param", "sort", "def", "var", "shared", "external", "rule", "agent", "main", "invariant",
    "property", "average", "delay", "ndr", "token", "place", "queue", "transition", "segment", "use", "report", "trace",
    "experiment",
];

pub const CLAUSES: &[&str] = &["when", "take", "give", "delay", "do", "servers", "late", "race"];
