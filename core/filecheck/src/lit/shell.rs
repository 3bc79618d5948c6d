//! Splits a RUN line into commands, words and redirections, by the grammar of lit's own shell.

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Stream {
    /// To the next command.
    #[default]
    Pipe,
    Log,
    File {
        name: String,
        append: bool,
    },
}

/// What `not` in front of a command asks of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Expectation {
    #[default]
    Success,
    Failure,
    Crash,
}

/// Its words still have `%s`, `%t` and `%%` in them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Command {
    pub expects: Expectation,
    pub tool: String,
    pub args: Vec<String>,
    pub stdin: Option<String>,
    pub stdout: Stream,
    pub stderr: Stream,
    /// A redirection that lit's shell reads, but fails on.
    pub refused: Option<String>,
}

/// How a pipeline follows what stands before it. All have the same precedence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Link {
    /// `;`, or the start of the line.
    Always,
    And,
    Or,
    Background,
}

/// Commands joined by `|`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pipeline {
    pub link: Link,
    pub commands: Vec<Command>,
}

#[derive(Debug, PartialEq)]
enum Token {
    Word(String),
    Pipe,
    Link(Link),
    /// With the number of its stream, if it has one: `2>`.
    Redirection(String),
}

fn tokens(line: &str) -> Result<Vec<Token>, String> {
    const LINKS: [(&str, Link); 4] =
        [("&&", Link::And), ("||", Link::Or), (";", Link::Always), ("&", Link::Background)];
    let mut tokens = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() {
        if let Some(length) = redirection_length(rest) {
            tokens.push(Token::Redirection(rest[..length].to_owned()));
            rest = &rest[length..];
        } else if let Some((spelling, link)) = LINKS.into_iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            tokens.push(Token::Link(link));
            rest = &rest[spelling.len()..];
        } else if let Some(after) = rest.strip_prefix('|') {
            tokens.push(Token::Pipe);
            rest = after;
        } else {
            tokens.push(Token::Word(word(&mut rest)?));
        }
        rest = rest.trim_start();
    }
    Ok(tokens)
}

fn redirection_length(text: &str) -> Option<usize> {
    if text.starts_with("&>") {
        return Some(2);
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let operator = [">&", ">>", "<&", ">", "<"].into_iter().find(|operator| text[digits..].starts_with(operator))?;
    Some(digits + operator.len())
}

fn word(rest: &mut &str) -> Result<String, String> {
    let mut word = String::new();
    let mut quote = None;
    let mut characters = rest.chars();
    loop {
        *rest = characters.as_str();
        match (characters.next(), quote) {
            (None, Some(_)) => return Err("a quote is never closed".to_owned()),
            (None | Some('|' | '<' | '>' | ';' | '&'), None) => return Ok(word),
            (Some(c), None) if c.is_whitespace() => return Ok(word),
            (Some(c @ ('\'' | '"')), None) => quote = Some(c),
            (Some(c), Some(open)) if c == open => quote = None,
            (Some('\\'), None) => word.extend(characters.next()),
            (Some('\\'), Some('"')) if characters.as_str().starts_with(['"', '\\', '$']) => {
                word.extend(characters.next());
            }
            (Some(c), _) => word.push(c),
        }
    }
}

fn command(tokens: &[Token]) -> Result<Command, String> {
    if !matches!(tokens.first(), Some(Token::Word(_))) {
        return Err("an operator lacks its command".to_owned());
    }
    let mut command = Command { stderr: Stream::Log, ..Command::default() };
    let mut words = Vec::new();
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        match token {
            Token::Word(word) => words.push(word.as_str()),
            Token::Redirection(operator) => match tokens.next() {
                Some(Token::Word(target)) => command.redirect(operator, target),
                _ => return Err(format!("`{operator}` lacks its file")),
            },
            Token::Pipe | Token::Link(_) => {}
        }
    }
    let (expects, tool) = match words[..] {
        ["not", "--crash", _, ..] => (Expectation::Crash, 2),
        ["not", "not", next, ..] if next != "--crash" => (Expectation::Success, 2),
        ["not", _, ..] => (Expectation::Failure, 1),
        _ => (Expectation::Success, 0),
    };
    let args = words[tool + 1..].iter().map(|&word| word.to_owned()).collect();
    Ok(Command { expects, tool: words[tool].to_owned(), args, ..command })
}

impl Command {
    fn redirect(&mut self, operator: &str, target: &str) {
        let file = Stream::File { name: target.to_owned(), append: operator.ends_with(">>") };
        match operator {
            "<" => self.stdin = Some(target.to_owned()),
            ">" | ">>" => self.stdout = file,
            "2>" | "2>>" => self.stderr = file,
            "2>&" if target == "1" => self.stderr = self.stdout.clone(),
            "2>&" if target == "2" => {}
            "&>" | ">&" => {
                self.stdout = file.clone();
                self.stderr = file;
            }
            _ => self.refused = Some(format!("{operator}{target}")),
        }
    }

    /// The files that its output is redirected to, each with whether it is appended to.
    pub fn redirected_files(&self) -> impl Iterator<Item = (&str, bool)> {
        [&self.stdout, &self.stderr].into_iter().filter_map(|stream| match stream {
            Stream::File { name, append } => Some((name.as_str(), *append)),
            Stream::Pipe | Stream::Log => None,
        })
    }
}

/// The pipelines of a line. An error is one of syntax.
pub(super) fn parse(line: &str) -> Result<Vec<Pipeline>, String> {
    let tokens = tokens(line)?;
    if tokens.is_empty() {
        return Ok(Vec::new());
    }
    let links = tokens.iter().filter_map(|token| if let Token::Link(link) = token { Some(*link) } else { None });
    let pipeline = |(link, tokens): (Link, &[Token])| {
        let commands = tokens.split(|token| *token == Token::Pipe).map(command).collect::<Result<_, _>>()?;
        Ok(Pipeline { link, commands })
    };
    let links = std::iter::once(Link::Always).chain(links);
    links.zip(tokens.split(|token| matches!(token, Token::Link(_)))).map(pipeline).collect()
}
