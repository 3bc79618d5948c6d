//! The TypeScript in `web/glue`, as Rust sees it.

use js_sys::{Array, Promise};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = callCompiler)]
    async fn call_compiler(method: &str, argument: JsValue) -> Result<JsValue, JsValue>;
    /// Ends the calls of this method, which then give nothing.
    pub fn interrupt(method: &str);
    #[wasm_bindgen(js_name = onProgress)]
    pub fn on_progress(listener: JsValue);
    #[wasm_bindgen(js_name = onDownload)]
    pub fn on_download(listener: JsValue);
    #[wasm_bindgen(js_name = joinHost)]
    pub fn join_host(on_handover: JsValue);
    #[wasm_bindgen(js_name = tellAnswered)]
    pub fn tell_answered();
    #[wasm_bindgen(js_name = openPage)]
    pub fn open_page(link: &str);
    #[wasm_bindgen(js_name = listenForKeys)]
    pub fn listen_for_keys();
    #[wasm_bindgen(js_name = goToRegion)]
    pub fn go_to_region(selector: &str, is_tap: bool);
    #[wasm_bindgen(js_name = oneTabStop)]
    pub fn one_tab_stop(group: &HtmlElement);
    /// Both give the position of the hunk that the panes then show.
    #[wasm_bindgen(js_name = openAtFirstChange)]
    pub fn open_at_first_change(panes: &Array, hunks: JsValue, may_stay: bool) -> usize;
    #[wasm_bindgen(js_name = stepToChange)]
    pub fn step_to_change(panes: &Array, hunks: JsValue, current: usize, forward: bool) -> usize;
    #[wasm_bindgen(js_name = drawGraph)]
    pub fn draw_graph(parent: &HtmlElement, graph: JsValue, on_pick: JsValue);

    /// Both give whether the text reached the clipboard.
    pub fn copy(text: &str) -> Promise;
    #[wasm_bindgen(js_name = copyLater)]
    pub fn copy_later(text: &Promise) -> Promise;

    #[derive(Clone)]
    pub type Editor;
    #[wasm_bindgen(constructor)]
    pub fn new(
        parent: &HtmlElement,
        read_only: bool,
        on_change: JsValue,
        on_select: JsValue,
        read_controls: JsValue,
    ) -> Editor;
    #[wasm_bindgen(method, js_name = setText)]
    pub fn set_text(this: &Editor, text: &str);
    #[wasm_bindgen(method)]
    pub fn amend(this: &Editor, range: JsValue, text: &str, with_controls: bool) -> String;
    #[wasm_bindgen(method, js_name = selectedLines)]
    pub fn selected_lines(this: &Editor) -> JsValue;
    #[wasm_bindgen(method, js_name = selectLines)]
    pub fn select_lines(this: &Editor, first: u32, last: u32);
    #[wasm_bindgen(method, js_name = goTo)]
    pub fn go_to(this: &Editor, range: JsValue);
    #[wasm_bindgen(method)]
    pub fn annotate(
        this: &Editor,
        cpu: &str,
        notation: JsValue,
        marks: JsValue,
        underlines: JsValue,
        left_out: JsValue,
    );

    #[derive(Clone, PartialEq)]
    pub type Listing;
    #[wasm_bindgen(constructor)]
    pub fn new(parent: &HtmlElement, label: &str) -> Listing;
    #[wasm_bindgen(method)]
    pub fn show(this: &Listing, content: JsValue);
    #[wasm_bindgen(method, js_name = goTo)]
    pub fn go_to(this: &Listing, line: u32);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Listing);
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).expect_throw("our types have only strings for keys")
}

/// `None` for `undefined`.
pub fn from_js<Value: DeserializeOwned>(value: JsValue) -> Option<Value> {
    serde_wasm_bindgen::from_value(value).expect_throw("the glue gives the types that it declares")
}

/// Calls the worker. `None` means that a newer run overtook this one, and an error is a sentence for the user.
pub async fn call<Answer: DeserializeOwned>(method: &str, argument: JsValue) -> Result<Option<Answer>, String> {
    let answer = call_compiler(method, argument).await.map_err(|reason| reason.as_string().unwrap_or_default())?;
    let Some(json) = answer.as_string() else { return Ok(None) };
    serde_json::from_str(&json).map_err(|error| format!("The compiler's answer makes no sense: {error}"))
}
