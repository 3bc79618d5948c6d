// Under a finger, only the page scrolls up and down. The style sheet cuts long code off there, and this button unfolds it.

import { element } from "./element";

/** `box` gets the button, and the class `unfolded`. `scroller` is what cuts `content` off. */
export function fold(box: HTMLElement, scroller: HTMLElement, content: HTMLElement): void {
  const button = element("button", "fold");
  const isUnfolded = (): boolean => box.classList.contains("unfolded");
  const update = (): void => {
    button.hidden = !isUnfolded() && scroller.scrollHeight <= scroller.clientHeight + 1;
    button.textContent = isUnfolded() ? "Show less" : "Show all";
  };
  button.addEventListener("click", () => {
    // The lines in view stay where they are on the screen.
    const scrolled = scroller.scrollTop;
    const middle = innerHeight / 2 - scroller.getBoundingClientRect().top;
    if (box.classList.toggle("unfolded")) {
      scrollBy({ top: scrolled, behavior: "instant" });
    } else {
      scroller.scrollTop = middle - scroller.clientHeight / 2;
      box.scrollIntoView({ block: "center", behavior: "instant" });
    }
    update();
  });
  button.hidden = true;
  box.append(button);
  const sizes = new ResizeObserver(update);
  sizes.observe(scroller);
  sizes.observe(content);
}
