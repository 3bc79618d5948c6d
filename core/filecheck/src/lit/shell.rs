//! Splits a RUN line into commands, words and redirections.

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Stream {
    /// To the next command, or to the log.
    #[default]
    Stdout,
    Stderr,
    File {
        name: String,
        append: bool,
    },
}

/// What `not` in front of a command asks of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Expectation {
    #[default]
    Success,
    Failure,
    Crash,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub expects: Expectation,
    pub tool: String,
    /// With `%s` and `%t` still in them.
    pub args: Vec<String>,
    pub stdin: Option<String>,
    pub stdout: Stream,
    pub stderr: Stream,
}

/// Commands joined by `|`.
pub type Pipeline = Vec<Command>;

#[derive(Debug, PartialEq)]
enum Token {
    Word(String),
    Operator(&'static str),
}

fn tokens(line: &str) -> Result<Vec<Token>, String> {
    const OPERATORS: [&str; 13] = ["2>&1", "1>&2", ">&2", "2>>", "2>", "&>", ">>", "&&", "||", ">", "<", "|", ";"];
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() {
        if let Some(operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) {
            tokens.push(Token::Operator(operator));
            rest = rest[operator.len()..].trim_start();
            continue;
        }
        let (mut word, mut quote, mut characters) = (String::new(), None, rest.chars());
        loop {
            rest = characters.as_str();
            match (characters.next(), quote) {
                (None, Some(_)) => return Err("a quote that is never closed".to_owned()),
                (Some('&'), None) if word.is_empty() => return Err("running a command in the background".to_owned()),
                (None | Some('|' | '<' | '>' | ';' | '&'), None) => break,
                (Some(c), None) if c.is_whitespace() => break,
                (Some(c @ ('\'' | '"')), None) => quote = Some(c),
                (Some(c), Some(open)) if c == open => quote = None,
                (Some('\\'), None) => word.extend(characters.next()),
                (Some('\\'), Some('"')) if characters.as_str().starts_with(['"', '\\']) => {
                    word.extend(characters.next())
                }
                (Some(c), _) => word.push(c),
            }
        }
        tokens.push(Token::Word(word));
        rest = rest.trim_start();
    }
    Ok(tokens)
}

fn command(tokens: &[Token]) -> Result<Command, String> {
    let (mut words, mut stdin, mut stdout, mut stderr) = (Vec::new(), None, Stream::Stdout, Stream::Stderr);
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        match *token {
            Token::Word(ref word) => words.push(word.clone()),
            Token::Operator("||") => return Err("the operator ||".to_owned()),
            Token::Operator("2>&1") => stderr = stdout.clone(),
            Token::Operator("1>&2" | ">&2") => stdout = stderr.clone(),
            Token::Operator(operator) => {
                let Some(Token::Word(name)) = tokens.next() else { return Err(format!("{operator} without a file")) };
                let file = Stream::File { name: name.clone(), append: operator.ends_with(">>") };
                match operator {
                    "<" => stdin = Some(name.clone()),
                    ">" | ">>" => stdout = file,
                    "&>" => (stdout, stderr) = (file.clone(), file),
                    _ => stderr = file,
                }
            }
        }
    }
    let (expects, words) = match &words[..] {
        [not, crash, rest @ ..] if not == "not" && crash == "--crash" => (Expectation::Crash, rest),
        [not, rest @ ..] if not == "not" => (Expectation::Failure, rest),
        all => (Expectation::Success, all),
    };
    let (tool, args) = words.split_first().ok_or("an empty command")?;
    Ok(Command { expects, tool: tool.clone(), args: args.to_vec(), stdin, stdout, stderr })
}

/// The pipelines of a line, which `&&` or `;` join. The error names what cannot be interpreted.
pub fn parse(line: &str) -> Result<Vec<Pipeline>, String> {
    let tokens = tokens(line)?;
    let pipelines = tokens.split(|token| matches!(token, Token::Operator("&&" | ";")));
    pipelines.map(|pipeline| pipeline.split(|token| *token == Token::Operator("|")).map(command).collect()).collect()
}
