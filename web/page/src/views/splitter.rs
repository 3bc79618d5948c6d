//! A bar between two panels that shares out their space, by pointer or by arrow keys.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

/// No panel gets less than this part of the pair's space.
const LEAST: f64 = 0.08;
const KEY_STEP: f64 = 0.04;

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Width,
    Height,
}

impl Axis {
    fn extent(self, element: &HtmlElement) -> (f64, f64) {
        let rect = element.get_bounding_client_rect();
        if self == Axis::Width { (rect.left(), rect.width()) } else { (rect.top(), rect.height()) }
    }
}

fn growth(element: &HtmlElement) -> Option<f64> {
    let text = window().get_computed_style(element).ok()??.get_property_value("flex-grow").ok()?;
    // Rust's own parser would add a table of 10 KB to the download.
    Some(js_sys::parse_float(&text)).filter(|growth| !growth.is_nan())
}

/// Gives the panel before `bar` the part of the pair that `share` makes of its start, its size and the pair's size.
fn resize(bar: &HtmlElement, axis: Axis, share: impl Fn(f64, f64, f64) -> f64) -> Option<f64> {
    let first: HtmlElement = bar.previous_element_sibling()?.unchecked_into();
    let second: HtmlElement = bar.next_element_sibling()?.unchecked_into();
    let (start, size) = axis.extent(&first);
    let share = share(start, size, size + axis.extent(&second).1).clamp(LEAST, 1.0 - LEAST);
    let total = growth(&first)? + growth(&second)?;
    for (panel, part) in [(first, share), (second, 1.0 - share)] {
        HtmlElement::style(&panel).set_property("flex-grow", &((total * part) as u32).to_string()).ok()?;
    }
    Some(share)
}

pub fn splitter(axis: Axis, label: &'static str) -> AnyView {
    let percent = RwSignal::new(50_u32);
    let update = move |share: Option<f64>| _ = share.map(|share| percent.set((share * 100.0) as u32));
    let grab = move |event: web_sys::PointerEvent| {
        event.prevent_default();
        let _ = event_target::<HtmlElement>(&event).set_pointer_capture(event.pointer_id());
    };
    let drag = move |event: web_sys::PointerEvent| {
        let bar = event_target::<HtmlElement>(&event);
        if bar.has_pointer_capture(event.pointer_id()) {
            let at = f64::from(if axis == Axis::Width { event.client_x() } else { event.client_y() });
            update(resize(&bar, axis, |start, _, total| (at - start) / total));
        }
    };
    let nudge = move |event: web_sys::Event, by: f64| {
        update(resize(&event_target(&event), axis, |_, size, total| size / total + by));
    };
    let key = move |event: web_sys::KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" | "ArrowUp" => nudge(event.into(), -KEY_STEP),
        "ArrowRight" | "ArrowDown" => nudge(event.into(), KEY_STEP),
        _ => {}
    };
    view! {
        <div
            class="splitter"
            role="separator"
            tabindex="0"
            aria-label=label
            aria-orientation=if axis == Axis::Width { "vertical" } else { "horizontal" }
            aria-valuenow=move || percent.get().to_string()
            on:pointerdown=grab
            on:pointermove=drag
            on:keydown=key
            on:focus=move |event| nudge(event.into(), 0.0)
        ></div>
    }
    .into_any()
}
