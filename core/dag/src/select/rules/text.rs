//! From the text of rules to terms: paragraphs, the tables that multiply them, and abbreviations.

use rustc_hash::FxHashMap;

pub(super) type Parsed<T> = Result<T, String>;

/// `word`, or `prefix(word terms…)`, where the prefix is empty or ends in `@` or `=`.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub prefix: String,
    pub word: String,
    pub terms: Option<Vec<Term>>,
}

#[derive(Default)]
struct Table {
    columns: Vec<&'static str>,
    /// Row after row.
    cells: Vec<&'static str>,
}

impl Table {
    fn rows(&self) -> usize {
        self.cells.len() / self.columns.len().max(1)
    }
}

struct Abbreviation {
    /// It holds from this one on, in later files too.
    paragraph: usize,
    parameters: Vec<Term>,
    body: Term,
}

#[derive(Default)]
struct Paragraph {
    file: &'static str,
    rules: Vec<String>,
    conditions: String,
    /// Places in [`Book::tables`].
    tables: Vec<usize>,
}

/// One rule of a paragraph, for one row of each of its tables.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Line {
    paragraph: usize,
    rule: usize,
    /// The first table changes slowest.
    rows: usize,
}

/// All the files. A rule is written out only when it is asked for.
#[derive(Default)]
pub(super) struct Book {
    paragraphs: Vec<Paragraph>,
    tables: Vec<Table>,
    table_names: FxHashMap<&'static str, usize>,
    abbreviations: FxHashMap<String, Abbreviation>,
}

impl Book {
    pub fn add_file(&mut self, file: &'static str, text: &'static str) -> Parsed<()> {
        let mut paragraph = Paragraph { file, ..Paragraph::default() };
        for line in text.lines().chain([""]) {
            if line.is_empty() {
                self.add_paragraph(std::mem::replace(&mut paragraph, Paragraph { file, ..Paragraph::default() }))?;
            } else if !line.starts_with(';') {
                let line = line.split(';').next().unwrap_or(line);
                self.read_line(&mut paragraph, line).map_err(|fault| format!("{fault}, in `{line}`"))?;
            }
        }
        Ok(())
    }

    fn read_line(&mut self, paragraph: &mut Paragraph, line: &'static str) -> Parsed<()> {
        let (keyword, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        let cells = if matches!(keyword, "|" | "table" | "for") { cells(rest) } else { Vec::new() };
        let mut new_table = None;
        match (keyword, &cells[..]) {
            ("", _) => {}
            ("|", row) => match paragraph.tables.last().map(|&table| &mut self.tables[table]) {
                Some(table) if table.columns.len() == row.len() => table.cells.extend(row),
                _ => return Err("the row does not fit a table".into()),
            },
            _ if line.starts_with(' ') => paragraph.rules.last_mut().ok_or("no rule goes on here")?.push_str(line),
            ("when", _) => paragraph.conditions.extend([" ", rest]),
            ("table", [name, columns @ ..]) => {
                self.table_names.insert(name, self.tables.len());
                new_table = Some(Table { columns: columns.to_vec(), cells: Vec::new() });
            }
            ("for", [name]) if let Some(&table) = self.table_names.get(name) => paragraph.tables.push(table),
            ("for", [column, "in", rows @ ..]) => {
                new_table = Some(Table { columns: vec![column], cells: rows.to_vec() })
            }
            ("for", columns) if !rest.bytes().any(|it| it.is_ascii_lowercase()) => {
                new_table = Some(Table { columns: columns.to_vec(), cells: Vec::new() });
            }
            ("for", _) => return Err("there is no such table".into()),
            _ => paragraph.rules.push(line.to_owned()),
        }
        if let Some(table) = new_table {
            paragraph.tables.push(self.tables.len());
            self.tables.push(table);
        }
        Ok(())
    }

    fn add_paragraph(&mut self, mut paragraph: Paragraph) -> Parsed<()> {
        for text in paragraph.rules.extract_if(.., |rule| rule.starts_with("let ")) {
            let Ok([_, Term { word, terms: Some(parameters), .. }, body]) = <[Term; 3]>::try_from(read_terms(&text)?)
            else {
                return Err(format!("`{text}` needs a name with parameters, and one term"));
            };
            let new = Abbreviation { paragraph: self.paragraphs.len(), parameters, body };
            if self.abbreviations.insert(word, new).is_some() {
                return Err(format!("the name in `{text}` is taken"));
            }
        }
        self.paragraphs.push(paragraph);
        Ok(())
    }

    /// In the order in which they are tried.
    pub fn lines(&self) -> impl Iterator<Item = Line> {
        self.paragraphs.iter().enumerate().flat_map(|(paragraph, Paragraph { rules, tables, .. })| {
            let count = rules.len() * tables.iter().map(|&table| self.tables[table].rows()).product::<usize>();
            (0..count).map(move |number| Line { paragraph, rule: number % rules.len(), rows: number / rules.len() })
        })
    }

    pub fn file(&self, line: Line) -> &'static str {
        self.paragraphs[line.paragraph].file
    }

    fn template(&self, line: Line) -> &str {
        &self.paragraphs[line.paragraph].rules[line.rule]
    }

    fn cell(&self, line: Line, column: &str) -> Option<&'static str> {
        let (mut rows, mut found) = (line.rows, None);
        for table in self.paragraphs[line.paragraph].tables.iter().rev().map(|&table| &self.tables[table]) {
            if let Some(place) = table.columns.iter().position(|&name| name == column) {
                found = Some(table.cells[rows % table.rows() * table.columns.len() + place]);
            }
            rows /= table.rows();
        }
        found
    }

    /// Appends `text` with the line's cells in the place of `{COLUMN}` and `{^COLUMN}`.
    fn fill(&self, line: Line, mut text: &str, out: &mut String) {
        while let Some((before, rest)) = split_at(text, b'{')
            && let Some((column, after)) = split_at(rest, b'}')
            && let Some(cell) = self.cell(line, column.trim_start_matches('^'))
        {
            out.push_str(before);
            if column.starts_with('^') {
                out.push_str(&cell.to_uppercase().replace('.', "_"));
            } else {
                self.fill(line, cell, out);
            }
            text = after;
        }
        out.push_str(text);
    }

    /// Appends all that stands before the arrow, with the conditions of the paragraph, and gives the rest of the template.
    pub fn left_side(&self, line: Line, out: &mut String) -> &str {
        let template = self.template(line);
        let arrow = template.as_bytes().windows(4).position(|it| it == b" => ").unwrap_or(template.len());
        self.fill(line, &template[..arrow], out);
        out.push_str(" if ");
        self.fill(line, &self.paragraphs[line.paragraph].conditions, out);
        &template[arrow..]
    }

    pub fn text(&self, line: Line) -> String {
        let mut text = String::new();
        let rest = self.left_side(line, &mut text);
        self.fill(line, rest, &mut text);
        text
    }

    pub fn terms(&self, line: Line) -> Parsed<Vec<Term>> {
        let mut terms = read_terms(&self.text(line))?;
        terms.iter_mut().for_each(|term| self.spell_out(line, term));
        Ok(terms)
    }

    /// Calls `tell` with each line, in order, and with what `lookup` makes of the names of the operations that its root may
    /// be, as in `add|ptradd`.
    pub fn for_each_root<T>(&self, lookup: &mut dyn FnMut(&str, &mut Vec<T>), tell: &mut dyn FnMut(Line, &[T])) {
        // For each rule of the paragraph: its root as written, then as filled in for the last row, and what that names.
        let (mut roots, mut filled) = (Vec::<(&str, String, Vec<T>)>::new(), String::new());
        for line in self.lines() {
            if line.rows == 0 {
                roots.truncate(line.rule);
                roots.push((split_notes(first_head(self.template(line))).0, String::new(), Vec::new()));
            }
            let (written, last, named) = &mut roots[line.rule];
            if line.rows == 0 || last != written {
                filled.clear();
                self.fill(line, written, &mut filled);
                if filled != *last {
                    std::mem::swap(last, &mut filled);
                    named.clear();
                    self.names_of(line, split_notes(last).0, &[], &mut |names| lookup(names, named));
                }
            }
            tell(line, named);
        }
    }

    fn names_of(&self, line: Line, head: &str, operands: &[Term], tell: &mut dyn FnMut(&str)) {
        let inner = match self.abbreviation(line, head) {
            Some(abbreviation) => std::slice::from_ref(&abbreviation.body),
            None if head == "either" => operands,
            None => return tell(head.trim_start_matches(['~', '<'])),
        };
        for term in inner {
            self.names_of(line, split_notes(&term.word).0, term.terms.as_deref().unwrap_or(&[]), tell);
        }
    }

    fn abbreviation(&self, line: Line, name: &str) -> Option<&Abbreviation> {
        self.abbreviations.get(name).filter(|it| it.paragraph <= line.paragraph)
    }

    fn spell_out(&self, line: Line, term: &mut Term) {
        let Some(arguments) = &mut term.terms else { return };
        let (name, notes) = split_notes(&term.word);
        let Some(Abbreviation { parameters, body, .. }) = self.abbreviation(line, name) else {
            return arguments.iter_mut().for_each(|argument| self.spell_out(line, argument));
        };
        let mut body = body.clone();
        substitute(&mut body, parameters, arguments);
        body.word.push_str(notes);
        body.prefix.insert_str(0, &term.prefix);
        *term = body;
        self.spell_out(line, term);
    }
}

fn split_at(text: &str, mark: u8) -> Option<(&str, &str)> {
    let (before, rest) = text.split_at(text.bytes().position(|it| it == mark)?);
    Some((before, &rest[1..]))
}

/// The word that follows the first `(`, with its notes.
pub(super) fn first_head(text: &str) -> &str {
    let rest = split_at(text, b'(').map_or("", |(_, rest)| rest);
    &rest[..rest.bytes().position(|it| it == b' ' || it == b')').unwrap_or(rest.len())]
}

/// `add:i32?lone` is `add` and `:i32?lone`.
pub(super) fn split_notes(word: &str) -> (&str, &str) {
    word.split_at(word.bytes().position(|it| it == b':' || it == b'?').unwrap_or(word.len()))
}

/// Quotes keep words together, and `-` is an empty cell.
fn cells(text: &str) -> Vec<&str> {
    let mut cells = Vec::new();
    for (place, piece) in text.split('"').enumerate() {
        match place % 2 {
            0 => cells.extend(piece.split_ascii_whitespace().map(|cell| if cell == "-" { "" } else { cell })),
            _ => cells.push(piece),
        }
    }
    cells
}

fn read_terms(line: &str) -> Parsed<Vec<Term>> {
    let spaced = line.replace('(', "( ").replace(')', " ) ");
    let (mut words, mut open) = (spaced.split_ascii_whitespace(), Vec::<(Term, Vec<Term>)>::new());
    let mut terms = Vec::new();
    while let Some(word) = words.next() {
        if let Some(prefix) = word.strip_suffix('(') {
            let head = Term { prefix: prefix.to_owned(), word: words.next().unwrap_or("").to_owned(), terms: None };
            open.push((head, std::mem::take(&mut terms)));
        } else if word == ")" {
            let (head, outer) = open.pop().ok_or("a `)` too many")?;
            let list = Term { terms: Some(std::mem::replace(&mut terms, outer)), ..head };
            terms.push(list);
        } else {
            let is_plain = word == "=>" || word.contains('?') && !word.contains('@');
            let split = word.find(['@', '=']).filter(|_| !is_plain).map_or(0, |place| place + 1);
            terms.push(Term { prefix: word[..split].to_owned(), word: word[split..].to_owned(), terms: None });
        }
    }
    if open.is_empty() { Ok(terms) } else { Err("a `)` is missing".into()) }
}

fn substitute(term: &mut Term, parameters: &[Term], arguments: &[Term]) {
    match (&mut term.terms, parameters.iter().zip(arguments).find(|(parameter, _)| parameter.word == term.word)) {
        (Some(terms), _) => terms.iter_mut().for_each(|term| substitute(term, parameters, arguments)),
        (None, Some((_, argument))) => {
            *term = Term { prefix: format!("{}{}", term.prefix, argument.prefix), ..argument.clone() };
        }
        (None, None) => {}
    }
}
