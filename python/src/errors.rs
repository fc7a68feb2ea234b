//! Errors and messages, as the classes of `horolog._errors`.

use horolog::{Error, Message, Severity};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

const MODULE: &str = "horolog._errors";

pub fn diagnostics(py: Python<'_>, messages: impl IntoIterator<Item = Message>) -> PyResult<Vec<Bound<'_, PyAny>>> {
    let convert = |message: Message| {
        let (diagnostic, at) = (message.diagnostic(), message.position());
        let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
        let (file, line, column) = (at.map(|at| at.0), at.map(|at| at.1), at.map(|at| at.2));
        let parts = (severity, &diagnostic.title, &diagnostic.help, file, line, column, message.to_string());
        py.import(MODULE)?.call_method1("Diagnostic", parts)
    };
    messages.into_iter().map(convert).collect()
}

pub fn warn(py: Python<'_>, message: Message) -> PyResult<()> {
    py.import(MODULE)?.call_method1("warn", (diagnostics(py, [message])?,)).map(drop)
}

pub fn exception(py: Python<'_>, error: Error) -> PyErr {
    let class = match &error {
        Error::Read { path, cause } | Error::Write { path, cause } => match cause.raw_os_error() {
            // Python chooses the subclass, such as `FileNotFoundError`, by `errno`. Windows has other numbers.
            Some(number) if cfg!(unix) => {
                let words = cause.to_string().replace(&format!(" (os error {number})"), "");
                return PyOSError::new_err((number, words, path.clone().into_os_string()));
            }
            _ => "FileError",
        },
        Error::Model(_) => "ModelError",
        Error::Input(_) => "InputError",
        Error::Options(_) => "OptionError",
        Error::Parted(_) => "ReplayError",
        _ => "Error",
    };
    of_class(py, class, &error)
}

pub fn of_class(py: Python<'_>, class: &str, error: &Error) -> PyErr {
    let make = || py.import(MODULE)?.call_method1(class, (diagnostics(py, error.messages())?,));
    make().map_or_else(|failure| failure, PyErr::from_value)
}

/// Does some work without the interpreter's lock.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    py.detach(work).map_err(|error| exception(py, error))
}
