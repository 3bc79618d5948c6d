//! Reading input and writing output.

use std::io::{self, Read, Write};

use mir::parse::MAX_INPUT;

/// The text of a file, or of standard input. An error is a whole message.
pub fn read(path: Option<&str>) -> Result<String, String> {
    let bytes = read_bytes(path)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

pub fn read_bytes(path: Option<&str>) -> Result<Vec<u8>, String> {
    let name = path.unwrap_or("<stdin>");
    let source: io::Result<Box<dyn Read>> = match path {
        Some(path) => std::fs::File::open(path).map(|file| Box::new(file) as _),
        None => Ok(Box::new(io::stdin())),
    };
    let mut bytes = Vec::new();
    source
        .and_then(|source| source.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("{name}: {error}"))?;
    if bytes.len() > MAX_INPUT {
        return Err(format!("{name}:1:1: the input is larger than 32 MiB"));
    }
    Ok(bytes)
}

/// Writes to standard output and returns the exit status. A reader that has gone away is no error.
pub fn print(text: &str) -> u8 {
    match io::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => fail(&format!("standard output: {error}")),
        _ => 0,
    }
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
pub fn report(text: &str) {
    drop(io::stderr().lock().write_all(text.as_bytes()));
}

/// Reports an error and returns the exit status for it.
pub fn fail(message: &str) -> u8 {
    report(&format!("error: {message}\n"));
    1
}
