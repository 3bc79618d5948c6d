//! `mirscope update-checks`: rewrites the check lines of tests.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::llc_choice::LlcChoice;

const USAGE: &str = "usage: mirscope update-checks [--llc-binary PROGRAM] FILE...";

pub fn main(args: &[String]) -> ExitCode {
    let parsed = LlcChoice::from_args(args).ok();
    let Some((llc, files)) =
        parsed.filter(|(_, files)| !files.is_empty() && !files.iter().any(|file| file.starts_with('-')))
    else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    let mut worst = 0;
    for file in files {
        if let Err((status, message)) = update(file, &llc) {
            eprintln!("error: {file}: {message}");
            worst = if worst == 1 { 1 } else { status };
        }
    }
    ExitCode::from(worst)
}

fn update(file: &str, llc: &LlcChoice) -> Result<(), (u8, String)> {
    let text = fs::read_to_string(file).map_err(|error| (1, error.to_string()))?;
    let updated = filecheck::generate::update_checks(&text, file, &mut |call| llc.run(call))
        .map_err(|error| (if error.is_unsupported { 3 } else { 1 }, error.message))?;
    for note in &updated.notes {
        eprintln!("note: {file}: {note}");
    }
    if updated.text == text {
        Ok(())
    } else {
        replace(file.as_ref(), &updated.text).map_err(|error| (1, error.to_string()))
    }
}

/// Writes beside the file and renames, so that the file is whole at all times. A link keeps pointing at it.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let draft = path.with_added_extension(format!("{}.new", std::process::id()));
    let mut file = fs::File::create_new(&draft)?;
    let mut finish = || {
        file.set_permissions(fs::metadata(&path)?.permissions())?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, &path)
    };
    finish().inspect_err(|_| drop(fs::remove_file(&draft)))
}
