//! `cargo xtask`: the commands that set up, serve, test and build the playground.

mod agreement;
mod first_difference;
mod tools;

use std::path::PathBuf;
use std::process::ExitCode;

use crate::tools::{Result, Tools};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  serve [--dev] [TRUNK OPTIONS]   install what is missing, build, and serve the page at http://127.0.0.1:8080
  dist [--dev]                    build the static site into dist/
  test [--dev]                    run every test, those in the browser included
  browser [PLAYWRIGHT OPTIONS]    run the browser tests alone, on dist/ as it is
  bench [--native] [SMALL.mir] [LARGE.ll] [KERNEL@CPU]...
                                  time mirscope and the page against llc-22; --native leaves the page out
  compare [OPTIONS] [PASS...]     compare passes with llc 22 on fresh input; --help lists the options
  lint                            rustfmt, clippy, Prettier, ESLint and tsc
  first-difference LLC-ARGUMENTS  name the first pass after which mirscope differs from llc-22
  agreement [GAUGE-OUTPUT]        measure each pass against llc-22, for the manual and the page

--dev compiles quickly, without optimisation.";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (dev, arguments): (Vec<_>, Vec<_>) = arguments.iter().map(String::as_str).partition(|word| *word == "--dev");
    let profile: &[&str] =
        if dev.is_empty() { &["--release", "--cargo-profile", "web"] } else { &["--cargo-profile", "web-dev"] };
    let tools = Tools::new();
    let outcome = match arguments.as_slice() {
        ["serve", rest @ ..] => trunk(&tools, "serve", &[profile, rest].concat()),
        ["dist"] => trunk(&tools, "build", profile),
        ["test"] => test(&tools, profile),
        ["browser", rest @ ..] => browser_tests(&tools, rest),
        ["bench", rest @ ..] => bench(&tools, profile, rest),
        ["compare", rest @ ..] => {
            let optimised: &[&str] = if dev.is_empty() { &["--release"] } else { &[] };
            tools.run("cargo", &[&["run", "--example", "compare"], optimised, &["--"], rest].concat())
        }
        ["lint"] => lint(&tools),
        ["first-difference", rest @ ..] if !rest.is_empty() => {
            native_binary(&tools).and_then(|binary| first_difference::search(&binary, rest))
        }
        ["agreement"] => native_binary(&tools).and_then(|binary| agreement::measure(&tools.root, &binary)),
        ["agreement", file] => std::fs::read_to_string(file)
            .map_err(|error| format!("{file}: {error}"))
            .and_then(|printed| agreement::write(&tools.root, &printed)),
        ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn trunk(tools: &Tools, command: &str, options: &[&str]) -> Result {
    tools.install_for_page()?;
    tools.run("trunk", &[&[command], options].concat())
}

fn test(tools: &Tools, profile: &[&str]) -> Result {
    tools.run("cargo", &["test", "--locked"])?;
    trunk(tools, "build", profile)?;
    browser_tests(tools, &[])
}

fn browser_tests(tools: &Tools, options: &[&str]) -> Result {
    tools.install_packages()?;
    tools.install_browser()?;
    // The tests compare the page with the native binary.
    tools.run("cargo", &["build", "--locked", "--bin", "mirscope"])?;
    tools.run("npm", &[&["--prefix", "web", "test", "--"], options].concat())
}

fn bench(tools: &Tools, profile: &[&str], options: &[&str]) -> Result {
    if !options.contains(&"--native") {
        trunk(tools, "build", profile)?;
        tools.install_browser()?;
    }
    tools.run("cargo", &["build", "--locked", "--release", "--bin", "mirscope"])?;
    let command = ["run", "--locked", "-p", "mirscope-bench", "--", "target/release/mirscope", "target/bench"];
    tools.run("cargo", &[&command, options].concat())
}

fn lint(tools: &Tools) -> Result {
    const WEB: [&str; 3] = ["mirscope-page", "mirscope-worker", "mirscope-selector"];
    tools.install_wasm_target()?;
    tools.install_packages()?;
    tools.run("cargo", &["fmt", "--all", "--check"])?;
    tools.run("cargo", &["fmt", "--manifest-path", "fuzz/Cargo.toml", "--check"])?;
    let clippy = |selection: &[&str]| {
        tools.run("cargo", &[&["clippy", "--locked"], selection, &["--", "-D", "warnings"]].concat())
    };
    let each = |option| WEB.map(|package| [option, package]).concat();
    clippy(&[vec!["--workspace", "--all-targets"], each("--exclude")].concat())?;
    clippy(&[vec!["--target", tools::WASM], each("-p")].concat())?;
    tools.run("npm", &["--prefix", "web", "run", "lint"])?;
    tools.run("npm", &["--prefix", "web", "run", "types"])
}

fn native_binary(tools: &Tools) -> Result<PathBuf> {
    tools.run("cargo", &["build", "--locked", "--bin", "mirscope"])?;
    Ok(tools.root.join("target/debug/mirscope"))
}
