//! The field for llc's flags, which completes their names and values and says what they do.

use api::FlagInfo;
use leptos::html::Input;
use leptos::prelude::*;

use crate::session::Session;

#[derive(Clone, PartialEq)]
struct Suggestion {
    word: String,
    sentence: String,
    /// Whether a value may still follow.
    is_open: bool,
}

#[derive(Clone, Copy)]
struct Field {
    session: Session,
    node: NodeRef<Input>,
    /// The word that ends at the caret, while suggestions are on show.
    word: RwSignal<Option<String>>,
    suggestions: Memo<Vec<Suggestion>>,
    active: RwSignal<Option<usize>>,
}

/// The name in `-name=value`.
fn name_in(word: &str) -> &str {
    word.trim_start_matches('-').split('=').next().unwrap_or_default()
}

/// The values of the flag that `word` names, and then the flags that it is a part of, or that speak of it.
fn suggest(flags: &[FlagInfo], word: &str) -> Vec<Suggestion> {
    let name = name_in(word).to_ascii_lowercase();
    let mut suggestions = Vec::new();
    if let Some(flag) = flags.iter().find(|flag| flag.name == name) {
        let typed = word.split_once('=').map_or("", |(_, value)| value);
        let suggestion = |word| Suggestion { word, sentence: flag.sentence.clone(), is_open: false };
        let values = flag.values.iter().filter(|value| value.starts_with(typed));
        suggestions.extend(values.map(|value| suggestion(format!("-{name}={value}"))));
        if flag.values.is_empty() {
            suggestions.push(Suggestion { is_open: typed.is_empty(), ..suggestion(format!("-{name}={typed}")) });
        }
    }
    if word.contains('=') {
        return suggestions;
    }
    let rank = |flag: &FlagInfo| {
        let ways = [
            flag.name.starts_with(&name),
            flag.name.contains(&name),
            flag.sentence.to_ascii_lowercase().contains(&name),
        ];
        ways.iter().position(|&matches| matches)
    };
    for wanted in 0..3 {
        for flag in flags.iter().filter(|flag| flag.name != name && rank(flag) == Some(wanted)) {
            let word = format!("-{}{}", flag.name, if flag.needs_value { "=" } else { "" });
            suggestions.push(Suggestion { word, sentence: flag.sentence.clone(), is_open: true });
        }
    }
    suggestions
}

pub fn field(session: Session) -> AnyView {
    let word = RwSignal::new(None::<String>);
    let suggestions =
        Memo::new(move |_| word.get().map(|word| suggest(&session.catalog.read().flags, &word)).unwrap_or_default());
    let field = Field { session, node: NodeRef::new(), word, suggestions, active: RwSignal::new(None) };
    let value = Memo::new(move |_| session.options.read().flags.clone().unwrap_or_default());
    let is_open = move || !suggestions.read().is_empty();
    let option = move |(at, suggestion): (usize, Suggestion)| {
        // The field keeps the focus.
        let press = move |event: web_sys::MouseEvent| {
            event.prevent_default();
            field.accept(at);
        };
        view! {
            <li id=format!("flag-{at}") role="option" aria-selected=move || (field.active.get() == Some(at)).to_string() on:mousedown=press>
                <code>{suggestion.word}</code> " " <span class="help">{suggestion.sentence}</span>
            </li>
        }
    };
    view! {
        <span class="field flags">
            <label for="flags">"Flags"</label>
            <input
                id="flags"
                type="text"
                role="combobox"
                spellcheck="false"
                autocapitalize="off"
                autocomplete="off"
                placeholder="for llc"
                aria-autocomplete="list"
                aria-controls="flag-suggestions"
                aria-expanded=move || is_open().to_string()
                aria-activedescendant=move || field.active.get().map(|at| format!("flag-{at}"))
                node_ref=field.node
                prop:value=value
                on:input=move |_| field.offer()
                on:click=move |_| field.offer()
                on:keydown=move |event| field.press(&event)
                on:blur=move |_| field.commit()
            />
        </span>
        <ul id="flag-suggestions" role="listbox" aria-label="Suggestions" tabindex="-1" hidden=move || !is_open() on:mousedown=|event| event.prevent_default()>
            {move || suggestions.get().into_iter().enumerate().map(option).collect_view()}
        </ul>
    }
    .into_any()
}

impl Field {
    /// The text before the word at the caret, that word up to the caret, and what follows the word.
    fn split(self) -> Option<[String; 3]> {
        let input = self.node.get_untracked()?;
        let units: Vec<u16> = input.value().encode_utf16().collect();
        let caret = input.selection_end().ok()?.map_or(units.len(), |caret| units.len().min(caret as usize));
        let [head, tail] = [&units[..caret], &units[caret..]].map(String::from_utf16_lossy);
        let (before, word) = head.split_at(head.rfind(' ').map_or(0, |space| space + 1));
        Some([before, word, tail.trim_start_matches(|c| c != ' ')].map(str::to_owned))
    }

    fn offer(self) {
        self.active.set(None);
        self.word.set(self.split().map(|[_, word, _]| word));
    }

    fn close(self) {
        self.active.set(None);
        self.word.set(None);
    }

    fn accept(self, at: usize) {
        let suggestion = self.suggestions.read_untracked().get(at).cloned();
        let (Some(suggestion), Some([before, _, after]), Some(input)) =
            (suggestion, self.split(), self.node.get_untracked())
        else {
            return;
        };
        let head = before + &suggestion.word;
        let caret = head.encode_utf16().count() as u32;
        input.set_value(&(head + &after));
        let _ = input.set_selection_range(caret, caret);
        if suggestion.is_open { self.offer() } else { self.commit() }
    }

    fn commit(self) {
        self.close();
        let Some(text) = self.node.get_untracked().map(|input| input.value().trim().to_owned()) else { return };
        let flags = (!text.is_empty()).then_some(text);
        if flags != self.session.options.read_untracked().flags {
            self.session.choose(|options| options.flags = flags);
        }
    }

    fn press(self, event: &web_sys::KeyboardEvent) {
        let (count, active) = (self.suggestions.read_untracked().len(), self.active.get_untracked());
        match (event.key().as_str(), active) {
            ("ArrowDown" | "ArrowUp", _) if count == 0 => self.offer(),
            ("ArrowDown", _) => self.activate(active.map_or(0, |at| (at + 1) % count)),
            ("ArrowUp", _) => self.activate(active.and_then(|at| at.checked_sub(1)).unwrap_or(count - 1)),
            ("Enter", Some(at)) => self.accept(at),
            ("Enter", None) => self.commit(),
            ("Escape", _) => self.close(),
            _ => return,
        }
        event.prevent_default();
    }

    fn activate(self, at: usize) {
        self.active.set(Some(at));
        let Some(option) = document().get_element_by_id(&format!("flag-{at}")) else { return };
        if let Some(list) = option.parent_element() {
            let (inner, outer) = (option.get_bounding_client_rect(), list.get_bounding_client_rect());
            let beyond = (inner.bottom() - outer.bottom()).max(0.0) + (inner.top() - outer.top()).min(0.0);
            list.scroll_by_with_x_and_y(0.0, beyond);
        }
    }
}

/// What each flag that is set does.
pub fn sentences(session: Session) -> AnyView {
    let rows = move || {
        let (text, catalog) = (session.options.read().flags.clone()?, session.catalog.get());
        let names = text.split_whitespace().filter(|word| word.starts_with('-')).map(name_in);
        let flags = names.filter_map(|name| catalog.flags.iter().find(|flag| flag.name == name));
        let row = |flag: &FlagInfo| view! { <p><code>"-" {flag.name.clone()}</code> " " {flag.sentence.clone()}</p> };
        let rows: Vec<_> = flags.map(row).collect();
        (!rows.is_empty()).then(|| view! { <div class="flag-sentences">{rows}</div> })
    };
    rows.into_any()
}
