//! The compiler as the page's worker sees it: each function takes and gives one of the types of `mirscope`.

use serde::Serialize;
use serde_wasm_bindgen::{Error, from_value, to_value};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = reportPanic)]
    fn report_panic(message: &str);
    #[wasm_bindgen(js_name = reportProgress)]
    fn report_progress(pass: &str);
}

#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        report_panic(&panic.to_string());
    }));
}

fn answer(value: impl Serialize) -> Result<JsValue, Error> {
    to_value(&value)
}

#[wasm_bindgen]
pub fn catalog() -> Result<JsValue, Error> {
    answer(mirscope::catalog())
}

#[wasm_bindgen]
pub fn run(request: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::run_with_progress(&from_value(request)?, &report_progress))
}

#[wasm_bindgen]
pub fn update_checks(request: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::update_checks(&from_value(request)?))
}

#[wasm_bindgen]
pub fn export_test(request: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::export_test(&from_value(request)?))
}

#[wasm_bindgen]
pub fn explain(cursor: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::explain(&from_value(cursor)?))
}

#[wasm_bindgen]
pub fn complete(cursor: JsValue) -> Result<JsValue, Error> {
    answer(mirscope::complete(&from_value(cursor)?))
}

/// One llc command, from its arguments and its input to what it prints. The benchmark times this.
#[wasm_bindgen]
pub fn llc(command: JsValue) -> Result<JsValue, Error> {
    let (arguments, input): (Vec<String>, String) = from_value(command)?;
    let output = mirscope::llc::run(&arguments, &input, "input.mir");
    Ok(if output.status == 0 { output.stdout } else { output.stderr }.into())
}
