//! Finds, for each function, the first pass after which mirscope's code is not llc's.
//!
//! LLVM IR goes through the IR passes first. If those differ, all that follows does, so only that is reported.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::tools::Result;

/// A function's code after a pass that changed it.
#[derive(PartialEq)]
struct Step<'a> {
    pass: &'a str,
    function: &'a str,
    code: Vec<String>,
}

/// llc's dumps name some metadata by its address, so no name of a node is compared.
fn without_metadata_names(line: &str) -> String {
    let word = |word: &str| {
        let is_node =
            word.starts_with("<0x") || word.strip_prefix('!').is_some_and(|rest| rest.starts_with(char::is_numeric));
        if is_node { "!".to_owned() } else { word.to_owned() }
    };
    line.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// The steps in the output of `-print-changed`.
fn steps(log: &str) -> Vec<Step<'_>> {
    let dumps = log.split("*** IR Dump After ").skip(1).filter_map(|dump| {
        let (heading, code) = dump.split_once(" ***\n")?;
        let (pass, function) = heading.split_once(") on ")?;
        let lines = code.lines().take_while(|line| !line.starts_with("# End machine code"));
        let code: Vec<String> = lines.map(without_metadata_names).collect();
        let is_machine_code = code.first()?.starts_with("# Machine code");
        is_machine_code.then_some(Step { pass: pass.rsplit('(').next()?, function, code })
    });
    dumps.collect()
}

fn first_other_line(theirs: &[String], ours: &[String]) -> String {
    let at = theirs.iter().zip(ours).take_while(|(a, b)| a == b).count();
    let [theirs, ours] = [theirs, ours].map(|lines| lines.get(at).map_or("(nothing)", |line| line.trim()));
    format!("    llc:      {theirs}\n    mirscope: {ours}")
}

fn difference(function: &str, theirs: &[Step], ours: &[Step]) -> Option<String> {
    let [mut theirs, mut ours] = [theirs, ours].map(|steps| steps.iter().filter(|step| step.function == function));
    loop {
        return Some(match (theirs.next(), ours.next()) {
            (None, None) => return None,
            (a, b) if a == b => continue,
            (Some(a), Some(b)) if a.pass == b.pass => format!("{}\n{}", a.pass, first_other_line(&a.code, &b.code)),
            (a, b) => {
                let [a, b] = [a, b].map(|step| step.map_or("none", |step| step.pass));
                format!("the next pass to change it is {a} in llc, and {b} in mirscope")
            }
        });
    }
}

/// The passes in the output of `-print-after-all`, each with the IR after it.
fn ir_dumps(log: &str) -> Vec<(&str, Vec<String>)> {
    let dumps = log.split("*** IR Dump After ").skip(1).filter_map(|dump| {
        let (heading, code) = dump.split_once(") ***")?;
        Some((heading.rsplit('(').next()?, code.lines().map(without_metadata_names).collect()))
    });
    dumps.collect()
}

fn ir_difference(their_log: &str, our_log: &str) -> Option<String> {
    let (theirs, ours) = (ir_dumps(their_log), ir_dumps(our_log));
    let at = theirs.iter().zip(&ours).take_while(|(a, b)| a == b).count();
    match (theirs.get(at), ours.get(at)) {
        (None, None) => None,
        (Some((pass, a)), Some((other, b))) if pass == other => {
            let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
            let above = a[..a.len().min(same + 1)].iter().rev().take_while(|line| *line != "}");
            let mut names = above.filter_map(|line| line.strip_prefix("define ")?.split_once('@')?.1.split('(').next());
            let function = names.next().map(|name| format!("{name}: ")).unwrap_or_default();
            Some(format!("{function}{pass}\n{}", first_other_line(a, b)))
        }
        (a, b) => {
            let [a, b] = [a, b].map(|dump| dump.map_or("none", |dump| dump.0));
            Some(format!("the next IR pass to finish is {a} in llc, and {b} in mirscope"))
        }
    }
}

/// The same command, up to selection.
fn before_selection<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let (mut kept, mut rest) = (vec!["-stop-before=amdgpu-isel"], arguments.iter());
    while let Some(&argument) = rest.next() {
        match argument.trim_start_matches('-') {
            "stop-before" | "stop-after" => _ = rest.next(),
            flag if flag.starts_with("stop-before=") || flag.starts_with("stop-after=") => {}
            _ => kept.push(argument),
        }
    }
    kept
}

/// The output and the log of one compiler.
fn compile(command: &mut Command, arguments: &[&str], dumps: &str) -> Result<(String, String)> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.args(arguments).args([dumps, "-o", "-"]).output();
    let output = output.map_err(|error| format!("cannot run {name}: {error}"))?;
    let [text, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if !output.status.success() {
        let reason = log.lines().find(|line| line.to_lowercase().contains("error")).unwrap_or_default();
        println!("{name} failed: {reason}");
    }
    Ok((text, log))
}

pub fn search(mirscope: &Path, arguments: &[&str]) -> Result {
    let llc = env::var_os("LLVM_BIN").map_or("llc-22".into(), |folder| Path::new(&folder).join("llc"));
    let both = |arguments: &[&str], dumps: &str| -> Result<_> {
        let theirs = compile(&mut Command::new(&llc), arguments, dumps)?;
        Ok((theirs, compile(Command::new(mirscope).arg("llc"), arguments, dumps)?))
    };
    let ((their_text, their_log), (our_text, our_log)) = both(arguments, "-print-changed")?;
    let (theirs, ours) = (steps(&their_log), steps(&our_log));
    if arguments.iter().any(|argument| argument.ends_with(".ll")) {
        let selects = !theirs.is_empty();
        let arguments = if selects { before_selection(arguments) } else { arguments.to_vec() };
        let ((_, theirs), (_, ours)) = both(&arguments, "-print-after-all")?;
        if let Some(what) = ir_difference(&theirs, &ours) {
            println!("{what}");
            return Err("the IR passes differ".into());
        }
    }
    if their_text.is_empty() && theirs.is_empty() || our_text.is_empty() && ours.is_empty() {
        return Err("nothing to compare".into());
    }
    let mut functions: Vec<&str> = Vec::new();
    for step in theirs.iter().chain(&ours) {
        if !functions.contains(&step.function) {
            functions.push(step.function);
        }
    }
    let found = functions.iter().filter_map(|name| Some((name, difference(name, &theirs, &ours)?)));
    match found.inspect(|(name, what)| println!("{name}: {what}")).count() {
        0 => {
            // The IR module above the functions is printed in another way.
            let [theirs, ours] = [&their_text, &our_text].map(|text| {
                let has_ir = text.starts_with("--- |");
                text.lines().skip_while(|line| has_ir && *line != "...").map(str::to_owned).collect::<Vec<_>>()
            });
            if theirs != ours {
                return Err(format!("the passes agree, but the output does not\n{}", first_other_line(&theirs, &ours)));
            }
            println!("No difference.");
            Ok(())
        }
        count => Err(format!("{count} of {} functions differ", functions.len())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_first_ir_pass_and_the_function() {
        let log = |last: &str| {
            format!(
                "*** IR Dump After First (first) ***\ndefine void @f() {{\n  A\n}}\n\
                 *** IR Dump After Second (Again) (second) ***\ndefine void @f() {{\n}}\ndefine void @g() {{\n  {last}\n}}\n"
            )
        };
        assert_eq!(ir_difference(&log("B"), &log("B")), None);
        assert_eq!(ir_difference(&log("B"), &log("C")).unwrap(), "g: second\n    llc:      B\n    mirscope: C");
    }

    #[test]
    fn stops_before_selection_in_place_of_later() {
        let arguments = ["-stop-after", "greedy", "-O1", "--stop-before=machine-cp", "a.ll"];
        assert_eq!(before_selection(&arguments), ["-stop-before=amdgpu-isel", "-O1", "a.ll"]);
    }

    #[test]
    fn names_the_first_pass_with_other_code() {
        let log = |last: &str| {
            "*** IR Dump After Loops (machine-loops) on f omitted because no change ***\n\
             *** IR Dump After First (first) on f ***\n# Machine code\n  A\n# End machine code\n\
             *** IR Dump After Second (Again) (second) on f ***\n# Machine code\n  "
                .to_owned()
                + last
        };
        let (b, c) = (log("B"), log("C"));
        assert_eq!(difference("f", &steps(&b), &steps(&b)), None);
        assert_eq!(difference("f", &steps(&b), &steps(&c)).unwrap(), "second\n    llc:      B\n    mirscope: C");
    }
}
