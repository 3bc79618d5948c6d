//! Runs the RUN lines of each `.mir` and `.ll` file under `files/` with mirscope. With `MIRSCOPE_CHECK_LLC=1` each file must also
//! pass under LLVM's own llc and FileCheck, from the folder that `LLVM_BIN` names.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use mirscope::lit::{LlcCall, LlcResult, Verdict, export_test, llc, run_lines};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let has_llvm = env::var_os("MIRSCOPE_CHECK_LLC").is_some_and(|value| value == "1");
    let mut trials = vec![Trial::test("an exported test passes", move || exported(has_llvm))];
    for path in test_files(&root) {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        if has_llvm {
            let path = path.clone();
            trials.push(Trial::test(&name, move || with_llvm(&path)).with_kind("llvm"));
        }
        trials.push(Trial::test(name, move || with_mirscope(&path)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn exported(has_llvm: bool) -> Result<(), Failed> {
    let mir = "name: sum\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\n    \
               %1:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %0, %subreg.sub1\n    S_ENDPGM 0, implicit %1";
    let args = ["-mtriple=amdgcn", "-mcpu=gfx1200", "-run-pass=twoaddressinstruction"].map(String::from);
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exported.mir");
    fs::write(&path, export_test(mir, &args)?.text)?;
    with_mirscope(&path)?;
    if has_llvm { with_llvm(&path) } else { Ok(()) }
}

fn test_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let expand = |path: PathBuf| if path.is_dir() { test_files(&path) } else { vec![path] };
    paths
        .into_iter()
        .flat_map(expand)
        .filter(|path| path.extension().is_some_and(|extension| extension == "mir" || extension == "ll"))
        .collect()
}

fn with_mirscope(path: &Path) -> Result<(), Failed> {
    // These checks ask only for the part of an error that mirscope and llc word alike.
    let mut mirscope = |call: LlcCall<'_>| LlcResult { own_words: false, ..llc(call) };
    let report = filecheck::lit::run_test(&fs::read_to_string(path)?, &path.display().to_string(), &mut mirscope);
    match report.lines.iter().find(|line| line.verdict != Verdict::Pass) {
        Some(line) => Err(format!(
            "{}: {}\n{}\n{}",
            line.verdict,
            line.text,
            line.reason.as_deref().unwrap_or_default(),
            line.log
        )
        .into()),
        None if report.verdict == Verdict::Pass => Ok(()),
        None => Err(format!("{}: {}", report.verdict, report.reason.unwrap_or_default()).into()),
    }
}

/// A real shell runs the lines, so that no part of the verdict is mirscope's.
fn with_llvm(path: &Path) -> Result<(), Failed> {
    let tools = env::var("LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into());
    if !Path::new(&tools).join("FileCheck").exists() {
        return Err(format!("there is no FileCheck in {tools}").into());
    }
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join(path.display().to_string().replace('/', "_"));
    for line in run_lines(&fs::read_to_string(path)?) {
        let pieces: Vec<_> =
            line.text.split("%%").map(|piece| piece.replace("%s", "\"$1\"").replace("%t", "\"$2\"")).collect();
        let done = Command::new("bash")
            .args(["-o", "pipefail", "-c", &pieces.join("%"), "test"])
            .args([path, &scratch])
            .env("PATH", format!("{tools}:{}", env::var("PATH")?))
            .output()?;
        if !done.status.success() {
            return Err(format!("{}\n{}", line.text, String::from_utf8_lossy(&done.stderr)).into());
        }
    }
    Ok(())
}
