//! The files that RUN lines read and write, which are kept in memory.

use std::collections::BTreeMap;

use super::interpret::Stop;
use super::substitute::Paths;

const NULL: &str = "/dev/null";
/// Commands can double a file's length at each step.
const MAX_FILE: usize = 256 << 20;

/// What a pipe or a file holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Content {
    pub text: String,
    /// Whether some of it comes from a failure that is not in the real tool's words.
    pub is_paraphrase: bool,
}

impl Content {
    pub fn exact(text: impl Into<String>) -> Content {
        Content { text: text.into(), is_paraphrase: false }
    }

    pub fn push(&mut self, more: &Content) -> Result<(), Stop> {
        if self.text.len() + more.text.len() > MAX_FILE {
            return Err(Stop::Unsupported("the line writes more than 256 MiB".to_owned()));
        }
        self.text.push_str(&more.text);
        self.is_paraphrase |= more.is_paraphrase;
        Ok(())
    }

    /// The text, for a command whose result depends on it.
    pub fn into_exact(self) -> Result<String, Stop> {
        if self.is_paraphrase {
            return Err(Stop::Unsupported("llc fails here, but the line depends on its own words for that".to_owned()));
        }
        Ok(self.text)
    }
}

/// Files are named by words of a command, with `%s` and `%t` in them.
pub(super) struct Files<'a> {
    test: &'a str,
    paths: Paths,
    /// By path. `None` if a command that could not be run may have written it.
    written: BTreeMap<String, Option<Content>>,
    /// Whether a command could not be run, so that there may be files that nothing here knows of.
    may_have_more: bool,
}

impl<'a> Files<'a> {
    pub fn new(test: &'a str, name: &str) -> Files<'a> {
        Files { test, paths: Paths::new(name), written: BTreeMap::new(), may_have_more: false }
    }

    pub fn expand(&self, word: &str) -> Result<String, Stop> {
        self.paths.expand(word).ok_or_else(|| Stop::Unsupported(format!("the line uses {word}")))
    }

    pub fn read(&self, word: &str) -> Result<Content, Stop> {
        let path = self.expand(word)?;
        let is_temporary = path.starts_with(&self.paths.temporary);
        let unknown = || Stop::Unsupported(format!("{word} comes from a line that is unsupported"));
        match self.written.get(&path) {
            Some(content) => content.clone().ok_or_else(unknown),
            None if path == self.paths.test => Ok(Content::exact(self.test)),
            None if path == NULL => Ok(Content::default()),
            None if is_temporary && self.may_have_more => Err(unknown()),
            None if is_temporary => Err(Stop::Failed(format!("no line has written {word}"))),
            None => Err(Stop::Unsupported(format!("the line reads {word}, another file than the test"))),
        }
    }

    /// Makes sure that the file exists, and empties it unless it is to be appended to.
    pub fn open(&mut self, word: &str, append: bool) -> Result<(), Stop> {
        let path = self.expand(word)?;
        if path == NULL {
            return Ok(());
        }
        if path.strip_prefix(&self.paths.temporary).unwrap_or(&path).contains('/') || path == self.paths.test {
            return Err(Stop::Unsupported(format!("the line writes {word}, which is not a temporary file")));
        }
        if !append {
            self.create(path, Content::default());
        } else if !self.written.contains_key(&path) {
            let content = if self.may_have_more { None } else { Some(Content::default()) };
            self.written.insert(path, content);
        }
        Ok(())
    }

    pub fn create(&mut self, path: String, content: Content) {
        self.written.insert(path, Some(content));
    }

    /// Adds to a file that is open.
    pub fn append(&mut self, word: &str, more: &Content) -> Result<(), Stop> {
        let path = self.expand(word)?;
        match self.written.get_mut(&path) {
            Some(Some(content)) => content.push(more),
            _ => Ok(()),
        }
    }

    pub fn remove(&mut self, path: &str) {
        self.written.remove(path);
    }

    /// Takes note of a command that could not be run, and that may have written the files that `words` mention.
    pub fn forget<'w>(&mut self, words: impl Iterator<Item = &'w str>) {
        self.may_have_more = true;
        for word in words.filter_map(|word| self.paths.expand(word)) {
            let mentioned = self.written.iter_mut().filter(|(path, _)| word.ends_with(path.as_str()));
            mentioned.for_each(|(_, content)| *content = None);
        }
    }
}
