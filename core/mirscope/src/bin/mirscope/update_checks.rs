//! `mirscope update-checks`: rewrites the check lines of tests.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use atomic_write_file::AtomicWriteFile;

use crate::llc_choice::LlcChoice;
use crate::test::lit_name;

const USAGE: &str = "usage: mirscope update-checks [--llc-binary PROGRAM] FILE...";

pub fn main(args: &[String]) -> ExitCode {
    let parsed = LlcChoice::from_args(args).ok();
    let Some((llc, files)) =
        parsed.filter(|(_, files)| !files.is_empty() && !files.iter().any(|file| file.starts_with('-')))
    else {
        _ = writeln!(io::stderr(), "{USAGE}");
        return ExitCode::from(2);
    };
    let mut worst = 0;
    for file in files {
        if let Err((status, message)) = update(file, &llc) {
            _ = writeln!(io::stderr(), "error: {file}: left as it is: {message}");
            worst = if worst == 1 { 1 } else { status };
        }
    }
    ExitCode::from(worst)
}

fn update(file: &str, llc: &LlcChoice) -> Result<(), (u8, String)> {
    let text = fs::read_to_string(file).map_err(|error| (1, error.to_string()))?;
    let updated = filecheck::generate::update_checks(&text, &lit_name(file.as_ref()), &mut |call| llc.run(call))
        .map_err(|error| (if error.is_unsupported { 3 } else { 1 }, error.message))?;
    if updated.text != text {
        replace(file.as_ref(), &text, &updated.text).map_err(|error| (1, error.to_string()))?;
    }
    for note in &updated.notes {
        _ = writeln!(io::stderr(), "note: {file}: {note}");
    }
    Ok(())
}

/// The file is whole at all times, and keeps its permissions. A link keeps pointing at it.
fn replace(path: &Path, old: &str, new: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    // Renaming over a file does not ask whether it may be written.
    if fs::metadata(&path)?.permissions().readonly() {
        return Err(io::Error::other("the file is read-only"));
    }
    fs::File::options().write(true).open(&path)?;
    if fs::read(&path)? != old.as_bytes() {
        return Err(io::Error::other("the file has changed meanwhile"));
    }
    let mut file = AtomicWriteFile::open(&path)?;
    file.write_all(new.as_bytes())?;
    file.commit()
}
