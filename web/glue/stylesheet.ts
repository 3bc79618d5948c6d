// CodeMirror writes its styles into a <style> element, which the content security policy forbids. Given a root
// without a head, it uses a constructed sheet instead, so this passes the document off as one.

import { StyleModule } from "style-mod";

const headless = {
  ownerDocument: document,
  get adoptedStyleSheets(): CSSStyleSheet[] {
    return document.adoptedStyleSheets;
  },
  set adoptedStyleSheets(sheets: CSSStyleSheet[]) {
    document.adoptedStyleSheets = sheets;
  },
};

const mount = StyleModule.mount.bind(StyleModule);
StyleModule.mount = (_root, modules) => {
  mount(headless as unknown as ShadowRoot, modules);
};
