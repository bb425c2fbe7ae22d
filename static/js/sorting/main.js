import { likenessMap } from "./likeness.js";
import { review } from "./review.js";

document.querySelectorAll("[data-review]").forEach(review);
document.querySelectorAll("[data-likeness]").forEach(likenessMap);
for (const slider of document.querySelectorAll("[data-shows-value]")) {
  const show = () => (slider.nextElementSibling.value = slider.value);
  slider.addEventListener("input", show);
  addEventListener("pageshow", () => {
    slider.form.reset();
    show();
  });
}
