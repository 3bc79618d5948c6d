//! Finds the tools that the page needs, and installs the missing ones under `.tools/`, which `cargo clean` spares.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub type Result<T = ()> = std::result::Result<T, String>;

pub const WASM: &str = "wasm32-unknown-unknown";
/// The last release that builds with our oldest Rust.
const TRUNK: &str = "0.21.14";
const BROWSERS: [&str; 4] = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

pub struct Tools {
    pub root: PathBuf,
    /// `PATH`, with our own tools in front.
    path: OsString,
}

impl Tools {
    pub fn new() -> Tools {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace").to_owned();
        let ours = [".tools/bindgen/tools", ".tools/trunk/bin"].map(|folder| root.join(folder));
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(ours.into_iter().chain(env::split_paths(&inherited))).unwrap_or(inherited);
        Tools { root, path }
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(if cfg!(windows) && program == "npm" { "npm.cmd" } else { program });
        command.args(arguments).current_dir(&self.root).env("PATH", &self.path);
        // Trunk refuses the usual `NO_COLOR=1`.
        if env::var_os("NO_COLOR").is_some() {
            command.env("NO_COLOR", "true");
        }
        command
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Result {
        let line = [&[program], arguments].concat().join(" ");
        eprintln!("$ {line}");
        let status =
            self.command(program, arguments).status().map_err(|error| format!("cannot run {program}: {error}"))?;
        if status.success() { Ok(()) } else { Err(format!("`{line}` failed")) }
    }

    fn output(&self, program: &str, arguments: &[&str]) -> Option<String> {
        let output = self.command(program, arguments).output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn has(&self, program: &str) -> bool {
        self.output(program, &["--version"]).is_some()
    }

    pub fn install_for_page(&self) -> Result {
        self.install_packages()?;
        self.install_wasm_target()?;
        self.install_trunk()?;
        let folder = ".tools/bindgen";
        self.run(
            "cargo",
            &["build", "--locked", "-p", "mirscope-bindgen", "--profile", "tools", "--target-dir", folder],
        )
    }

    pub fn install_wasm_target(&self) -> Result {
        let library = self.output("rustc", &["--print", "target-libdir", "--target", WASM]);
        if library.is_some_and(|folder| Path::new(&folder).is_dir()) {
            return Ok(());
        }
        self.run("rustup", &["target", "add", WASM])
    }

    pub fn install_packages(&self) -> Result {
        if !self.has("npm") {
            return Err("the page needs Node.js 20.19 or later, with npm: https://nodejs.org".into());
        }
        let changed = |file: &str| fs::metadata(self.root.join(file)).and_then(|file| file.modified()).ok();
        if changed("web/node_modules/.package-lock.json") >= changed("web/package-lock.json") {
            return Ok(());
        }
        self.run("npm", &["--prefix", "web", "ci", "--no-audit", "--no-fund"])
    }

    fn install_trunk(&self) -> Result {
        if self.output("trunk", &["--version"]).is_some_and(|version| version.starts_with("trunk 0.21.")) {
            return Ok(());
        }
        let folder = self.root.join(".tools/trunk").display().to_string();
        let package = format!("trunk={TRUNK}");
        let ready_built =
            ["create", "--yes", "--prefix", &folder, "--override-channels", "-c", "conda-forge", &package];
        if self.has("micromamba") && self.run("micromamba", &ready_built).is_ok() {
            return Ok(());
        }
        // Trunk spends its time waiting for other tools, and compiles in a third of the time unoptimised.
        self.run("cargo", &["install", "trunk", "--version", TRUNK, "--locked", "--debug", "--root", &folder])
    }

    /// The tests take `CHROMIUM`, else a browser on `PATH`, else Playwright's own.
    pub fn install_browser(&self) -> Result {
        if env::var_os("CHROMIUM").is_some() || BROWSERS.iter().any(|browser| self.has(browser)) {
            return Ok(());
        }
        let download = self.run("npm", &["--prefix", "web", "exec", "--", "playwright", "install", "chromium"]);
        let is_root = self.output("id", &["-u"]).as_deref() == Some("0");
        if download.is_err() && is_root && self.has("apt-get") {
            self.run("apt-get", &["update"])?;
            return self.run("apt-get", &["install", "--yes", "--no-install-recommends", "chromium"]);
        }
        download.map_err(|error| format!("{error}; install Chromium, or set CHROMIUM to its path"))
    }
}
