// Copying. Safari allows it only during the click, so each function asks the browser before it awaits anything.

/** The clipboard API needs https and, in a frame, the host's leave. The older way needs neither. */
function copyBySelection(text: string): boolean {
  const focused = document.activeElement;
  const area = Object.assign(document.createElement("textarea"), { className: "unseen", value: text });
  document.body.append(area);
  area.select();
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Nothing else copies on a plain http host.
  const copied = document.execCommand("copy");
  area.remove();
  if (focused instanceof HTMLElement) focused.focus();
  return copied;
}

/** Whether the text reached the clipboard. */
export async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyBySelection(text);
  }
}

/** Copies a text that is not ready yet. If there turns out to be none, the clipboard stays as it is. */
export async function copyLater(coming: Promise<string | undefined>): Promise<boolean> {
  const blob = coming.then((text) => {
    if (text === undefined) throw new Error("there is nothing to copy");
    return new Blob([text], { type: "text/plain" });
  });
  blob.catch(() => undefined);
  try {
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    return true;
  } catch {
    const text = await coming;
    return text !== undefined && copy(text);
  }
}
