// CodeMirror measures its lines only while it is in view, and overlooks a resize that closely follows an update. Its
// line numbers then stand beside the wrong lines.

import { Compartment } from "@codemirror/state";
import { EditorView, ViewPlugin } from "@codemirror/view";

const theme = new Compartment();
const emptyTheme = EditorView.theme({});

const watcher = ViewPlugin.define((view) => {
  let frame = 0;
  const measure = (): void => {
    view.requestMeasure();
    // Reading a height carries out what is pending, such as a scroll to a change.
    view.lineBlockAtHeight(0);
    if (view.inView) return;
    // A view whose theme changes and that has to scroll is measured wherever it is.
    const other = theme.reconfigure(theme.get(view.state) === emptyTheme ? [] : emptyTheme);
    view.dispatch({ effects: [other, view.scrollSnapshot()] });
  };
  const sizes = new ResizeObserver(() => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(measure);
  });
  sizes.observe(view.contentDOM);
  return {
    destroy: () => {
      cancelAnimationFrame(frame);
      sizes.disconnect();
    },
  };
});

export const measureOnResize = [theme.of([]), watcher];
