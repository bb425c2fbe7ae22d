// The bar of actions that appears once results are marked or selected.

export function tray(element) {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const [refine, selection] = [element.querySelector("[data-refine]"), element.querySelector("form")];
  const marks = "[name=like], [name=dislike]";

  const show = () => {
    const count = all("[name=chosen]:checked").length;
    refine.hidden = all(marks).every((box) => box.checked === box.defaultChecked);
    selection.hidden = !count;
    selection.querySelector("[role=status]").textContent = `${count} selected`;
    element.hidden = refine.hidden && selection.hidden;
  };
  document.addEventListener("change", ({ target }) => {
    if (target.matches(marks)) {
      // A result may be marked in the panel too, and is never both liked and disliked.
      for (const box of all(marks).filter(({ value }) => value === target.value)) {
        box.checked = box.name === target.name && target.checked;
      }
    }
    show();
  });
  for (const button of element.querySelectorAll("[data-select]")) {
    button.addEventListener("click", () => {
      for (const box of all("[name=chosen]")) box.checked = button.dataset.select === "all";
      show();
    });
  }
  addEventListener("pageshow", () => setTimeout(show));
}
