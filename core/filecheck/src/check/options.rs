//! FileCheck's command line.

/// When the annotated input is shown. The last wins over the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum DumpInput {
    Never,
    #[default]
    Fail,
    Always,
}

/// Which lines of the input a dump shows, besides their context. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

/// Each field is the FileCheck flag of that name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Empty for `CHECK`.
    pub check_prefixes: Vec<String>,
    /// Empty for `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    pub implicit_check_not: Vec<String>,
    /// What follows each `-D`.
    pub defines: Vec<String>,
    pub strict_whitespace: bool,
    pub ignore_case: bool,
    pub match_full_lines: bool,
    pub enable_var_scope: bool,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
    pub allow_deprecated_dag_overlap: bool,
    /// 1 for `-v`, 2 for `-vv`.
    pub verbosity: u8,
    pub dump_input: Option<DumpInput>,
    pub dump_input_filter: Option<DumpFilter>,
    pub dump_input_context: Option<usize>,
}

impl Options {
    /// The check prefixes, or the default one.
    pub fn prefixes(&self) -> Vec<&str> {
        or_default(&self.check_prefixes, &["CHECK"])
    }

    pub(super) fn comments(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }

    fn switch(&mut self, name: &str) -> Option<&mut bool> {
        Some(match name {
            "strict-whitespace" => &mut self.strict_whitespace,
            "ignore-case" => &mut self.ignore_case,
            "match-full-lines" => &mut self.match_full_lines,
            "enable-var-scope" => &mut self.enable_var_scope,
            "allow-empty" => &mut self.allow_empty,
            "allow-unused-prefixes" => &mut self.allow_unused_prefixes,
            "allow-deprecated-dag-overlap" => &mut self.allow_deprecated_dag_overlap,
            _ => return None,
        })
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Invocation {
    pub options: Options,
    pub check_file: String,
    /// `None` for stdin.
    pub input_file: Option<String>,
}

impl Invocation {
    /// Reads FileCheck's arguments. Flags take one dash or two, and `=` or a space.
    pub fn parse(args: &[String]) -> Result<Invocation, String> {
        let (mut options, mut files, mut input_file) = (Options::default(), Vec::new(), None);
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            if arg == "--" {
                files.extend(args.by_ref().cloned());
                break;
            }
            let Some(flag) = arg.strip_prefix("--").or(arg.strip_prefix('-')).filter(|flag| !flag.is_empty()) else {
                files.push(arg.clone());
                continue;
            };
            if let Some(definition) = flag.strip_prefix('D') {
                options.defines.push(definition.to_owned());
                continue;
            }
            let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let invalid = |value: &str| format!("'{value}' is not a value for --{name}");
            if let Some(switch) = options.switch(name) {
                *switch = match attached {
                    None | Some("true" | "TRUE" | "True" | "1") => true,
                    Some("false" | "FALSE" | "False" | "0") => false,
                    Some(other) => return Err(invalid(other)),
                };
                continue;
            }
            let mut value =
                || attached.or_else(|| args.next().map(String::as_str)).ok_or(format!("--{name} needs a value"));
            match name {
                "v" | "vv" => options.verbosity = options.verbosity.max(name.len() as u8),
                "color" => {}
                "check-prefix" => options.check_prefixes.push(value()?.to_owned()),
                "check-prefixes" => options.check_prefixes.extend(value()?.split(',').map(str::to_owned)),
                "comment-prefixes" => options.comment_prefixes.extend(value()?.split(',').map(str::to_owned)),
                "implicit-check-not" => options.implicit_check_not.push(value()?.to_owned()),
                "input-file" => input_file = Some(value()?.to_owned()).filter(|file| file != "-"),
                "dump-input" => {
                    options.dump_input = options.dump_input.max(Some(match value()? {
                        "never" => DumpInput::Never,
                        "fail" => DumpInput::Fail,
                        "always" => DumpInput::Always,
                        other => return Err(invalid(other)),
                    }));
                }
                "dump-input-filter" => {
                    options.dump_input_filter = options.dump_input_filter.max(Some(match value()? {
                        "error" => DumpFilter::Error,
                        "annotation" => DumpFilter::Annotation,
                        "annotation-full" => DumpFilter::AnnotationFull,
                        "all" => DumpFilter::All,
                        other => return Err(invalid(other)),
                    }));
                }
                "dump-input-context" => {
                    let lines = value()?;
                    let lines = lines.parse::<u32>().map_err(|_| invalid(lines))?;
                    options.dump_input_context = options.dump_input_context.max(Some(lines as usize));
                }
                _ => return Err(format!("unknown FileCheck option '{arg}'")),
            }
        }
        match <[String; 1]>::try_from(files) {
            Ok([check_file]) => Ok(Invocation { options, check_file, input_file }),
            Err(_) => Err("FileCheck needs exactly one check file".to_owned()),
        }
    }
}
