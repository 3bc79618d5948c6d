//! The compiler as the page's worker sees it: each function takes and gives one of the types of `mirscope`.
//!
//! It is built twice. `mirscope-worker` is for MIR alone, and `mirscope-selector`, with the feature `ir`, is the whole.

use std::cell::RefCell;

use mirscope::lit::{LlcCall, LlcStatus};
use mirscope::{ReduceRequest, Reducer, Request};
use serde::Serialize;
use serde_wasm_bindgen::{Error, from_value};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = reportPanic)]
    fn report_panic(message: &str);
    #[wasm_bindgen(js_name = isProgressDue)]
    fn is_progress_due() -> bool;
    #[wasm_bindgen(js_name = reportProgress)]
    fn send_progress(pass: &str);
}

/// Asks first, since handing a string over costs more than many a pass.
fn report_progress(pass: &str) {
    if is_progress_due() {
        send_progress(pass);
    }
}

#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

thread_local! {
    static SESSION: mirscope::Session = mirscope::Session::default();
    static REDUCER: RefCell<Option<Reducer>> = const { RefCell::new(None) };
}

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        report_panic(&panic.to_string());
    }));
}

/// As JSON, since one string goes to the page far quicker than a report's many small objects.
fn answer(value: impl Serialize) -> Result<JsValue, Error> {
    serde_json::to_string(&value).map(JsValue::from).map_err(Error::new)
}

/// Without the selector, a call that needs it throws the words that `glue/worker.ts` looks for.
fn admit(request: &Request) -> Result<(), Error> {
    if !cfg!(feature = "ir") && mirscope::needs_selector(request) {
        return Err(JsValue::from_str("needs the selector").into());
    }
    Ok(())
}

fn admitted(request: JsValue) -> Result<Request, Error> {
    let request = from_value(request)?;
    admit(&request)?;
    Ok(request)
}

#[wasm_bindgen]
pub fn catalog() -> Result<JsValue, Error> {
    answer(mirscope::catalog())
}

#[wasm_bindgen]
pub fn run(request: JsValue) -> Result<JsValue, Error> {
    let request = admitted(request)?;
    answer(SESSION.with(|session| session.run(&request, &report_progress)))
}

#[wasm_bindgen]
pub fn update_checks(request: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::update_checks(&admitted(request)?))
}

#[wasm_bindgen]
pub fn export_test(request: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::export_test(&admitted(request)?))
}

#[wasm_bindgen]
pub fn continue_as_mir(request: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::continue_as_mir(&admitted(request)?))
}

#[wasm_bindgen]
pub fn log_timeline(request: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::log_timeline(&admitted(request)?, &report_progress))
}

#[wasm_bindgen]
pub fn open_dump(wish: JsValue) -> Result<JsValue, Error> {
    let (request, dump): (Request, u32) = from_value(wish)?;
    admit(&request)?;
    answer(mirscope::open_dump(&request, dump))
}

/// Begins a reduction, in place of any other. Gives its state, or the reason why there is none.
#[wasm_bindgen]
pub fn reduce(wish: JsValue) -> Result<JsValue, Error> {
    let wish: ReduceRequest = from_value(wish)?;
    admit(&wish.request)?;
    let started = Reducer::with_progress(&wish, report_progress);
    let state = answer(started.as_ref().map(Reducer::state));
    REDUCER.set(started.ok());
    state
}

/// Tries this many candidates. A worker that has been restarted has no reduction, and gives nothing.
#[wasm_bindgen]
pub fn reduce_further(candidates: JsValue) -> Result<JsValue, Error> {
    let candidates = from_value(candidates)?;
    REDUCER.with_borrow_mut(|reducer| answer(reducer.as_mut().map(|reducer| reducer.step(candidates))))
}

#[wasm_bindgen]
pub fn explain(cursor: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::explain(&from_value(cursor)?))
}

#[wasm_bindgen]
pub fn complete(cursor: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::complete(&from_value(cursor)?))
}

/// One llc command, from its arguments and its standard input to what it prints, for the benchmark and the tests.
#[wasm_bindgen]
pub fn llc(command: JsValue) -> Result<JsValue, Error> {
    let (arguments, input): (Vec<String>, String) = from_value(command)?;
    // Unlike `mirscope::llc::run`, this holds the selector only with the feature.
    let done = mirscope::lit::llc(LlcCall { args: &arguments, input: &input, input_name: None });
    Ok(if done.status == LlcStatus::Done { done.output } else { done.stderr }.into())
}
