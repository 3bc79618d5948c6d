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

#[derive(Clone, Default)]
struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// Tables and abbreviations hold from their place on, in later files too.
#[derive(Default)]
pub(super) struct Reader {
    tables: FxHashMap<String, Table>,
    abbreviations: FxHashMap<String, (Vec<Term>, Term)>,
}

#[derive(Default)]
struct Paragraph {
    rules: Vec<String>,
    conditions: String,
    tables: Vec<Table>,
    /// It only defines the table of this name.
    defines: Option<String>,
}

impl Reader {
    /// Each rule of a file on one line, for each row of its tables.
    pub fn lines(&mut self, text: &str) -> Parsed<Vec<String>> {
        let mut all = Vec::new();
        for text in text.split("\n\n") {
            let mut paragraph = Paragraph::default();
            for line in text.lines().map(|line| line.split(';').next().unwrap_or(line)) {
                self.read_line(&mut paragraph, line).map_err(|fault| format!("{fault}, in `{line}`"))?;
            }
            match (paragraph.defines.take(), paragraph.tables.first()) {
                (Some(name), Some(table)) => drop(self.tables.insert(name, table.clone())),
                _ => all.extend(paragraph.multiply()),
            }
        }
        Ok(all)
    }

    fn read_line(&mut self, paragraph: &mut Paragraph, line: &str) -> Parsed<()> {
        let (keyword, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        match (keyword, &cells(rest)[..]) {
            ("", _) => {}
            ("|", row) => match paragraph.tables.last_mut() {
                Some(table) if table.columns.len() == row.len() => table.rows.push(row.to_vec()),
                _ => return Err("the row does not fit a table".into()),
            },
            _ if line.starts_with(' ') => paragraph.rules.last_mut().ok_or("no rule goes on here")?.push_str(line),
            ("when", _) => paragraph.conditions = format!("{} {rest}", paragraph.conditions),
            ("table", [name, columns @ ..]) => {
                paragraph.defines = Some(name.clone());
                paragraph.tables.push(Table { columns: columns.to_vec(), rows: Vec::new() });
            }
            ("for", [name]) if let Some(table) = self.tables.get(name) => paragraph.tables.push(table.clone()),
            ("for", [column, word, rows @ ..]) if word == "in" => {
                let rows = rows.iter().map(|cell| vec![cell.clone()]).collect();
                paragraph.tables.push(Table { columns: vec![column.clone()], rows });
            }
            ("for", columns) if columns.iter().all(|name| *name == name.to_uppercase()) => {
                paragraph.tables.push(Table { columns: columns.to_vec(), rows: Vec::new() });
            }
            ("for", _) => return Err("there is no such table".into()),
            _ => paragraph.rules.push(line.to_owned()),
        }
        Ok(())
    }

    /// The terms of a rule. A definition is noted, and has none.
    pub fn parse(&mut self, line: &str) -> Parsed<Option<Vec<Term>>> {
        let mut terms = read_terms(line)?;
        if let [keyword, Term { word, terms: Some(parameters), .. }, body] = &terms[..]
            && keyword.word == "let"
        {
            self.abbreviations.insert(word.clone(), (parameters.clone(), body.clone()));
            return Ok(None);
        }
        terms.iter_mut().for_each(|term| self.spell_out(term));
        Ok(Some(terms))
    }

    fn spell_out(&self, term: &mut Term) {
        let Some(arguments) = &mut term.terms else { return };
        let (name, notes) = term.word.split_at(term.word.find([':', '?']).unwrap_or(term.word.len()));
        let Some((parameters, body)) = self.abbreviations.get(name) else {
            return arguments.iter_mut().for_each(|argument| self.spell_out(argument));
        };
        let mut body = body.clone();
        substitute(&mut body, parameters, arguments);
        body.word.push_str(notes);
        body.prefix.insert_str(0, &term.prefix);
        *term = body;
        self.spell_out(term);
    }
}

impl Paragraph {
    /// The first table changes slowest.
    fn multiply(self) -> Vec<String> {
        let with_conditions = |rule: &String| rule.replacen(" => ", &format!(" if {} => ", self.conditions), 1);
        let mut texts = vec![self.rules.iter().map(with_conditions).collect::<Vec<_>>().join("\n")];
        for table in &self.tables {
            let marks: Vec<[String; 2]> =
                table.columns.iter().map(|column| [format!("{{{column}}}"), format!("{{^{column}}}")]).collect();
            let fill = |text: &String, row: &Vec<String>| {
                marks.iter().zip(row).fold(text.clone(), |text, ([plain, raised], cell)| {
                    text.replace(plain, cell).replace(raised, &cell.to_uppercase().replace('.', "_"))
                })
            };
            texts = texts.iter().flat_map(|text| table.rows.iter().map(|row| fill(text, row))).collect();
        }
        texts.iter().flat_map(|text| text.lines()).map(str::to_owned).collect()
    }
}

/// Quotes keep words together, and `-` is an empty cell.
fn cells(text: &str) -> Vec<String> {
    let mut cells = Vec::new();
    for (place, piece) in text.split('"').enumerate() {
        match place % 2 {
            0 => cells.extend(piece.split_whitespace().map(|cell| if cell == "-" { "" } else { cell }.to_owned())),
            _ => cells.push(piece.to_owned()),
        }
    }
    cells
}

fn read_terms(line: &str) -> Parsed<Vec<Term>> {
    let spaced = line.replace('(', "( ").replace(')', " ) ");
    let (mut words, mut open) = (spaced.split_whitespace(), Vec::<(Term, Vec<Term>)>::new());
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
