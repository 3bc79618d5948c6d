//! Has `web/bench` time the page in Chromium, and weigh it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, absolute};
use std::process::{Command, Stdio};

use crate::{Job, Result};

/// Times in milliseconds and sizes in bytes, by the names that `web/bench/page.ts` gives them.
pub struct Figures(BTreeMap<String, f64>);

impl Figures {
    pub fn measure(folder: &Path, small: &Job, large: Option<&[Job; 2]>) -> Result<Figures> {
        let file = absolute(folder.join("figures.txt"))?;
        fs::write(&file, "")?;
        let mut command = Command::new("npm");
        command.args(["--silent", "--prefix", "web", "run", "bench"]).stdout(Stdio::from(std::io::stderr()));
        command.env("BENCH_FIGURES", &file).env("BENCH_SMALL", absolute(&small.input)?);
        for (job, language) in large.into_iter().flatten().zip(["MIR", "IR"]) {
            command.env(format!("BENCH_{language}"), absolute(&job.input)?);
            command.env(format!("BENCH_{language}_FLAGS"), &job.flags);
        }
        if !command.status()?.success() {
            return Err("the browser's benchmark failed".into());
        }
        let figure = |line: &str| line.split_once(' ').and_then(|(name, it)| Some((name.into(), it.parse().ok()?)));
        Ok(Figures(fs::read_to_string(file)?.lines().filter_map(figure).collect()))
    }

    pub fn get(&self, name: &str) -> Result<f64> {
        self.0.get(name).copied().ok_or_else(|| format!("the browser gave no figure for {name}").into())
    }
}
