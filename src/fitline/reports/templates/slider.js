// The degree slider: every degree is already on the page, and one is shown.
(() => {
  "use strict";
  const slider = document.getElementById("degree");
  function update() {
    for (const element of document.querySelectorAll("[data-degree]")) {
      element.classList.toggle("chosen", element.dataset.degree === slider.value);
    }
    document.getElementById("degree-shown").textContent = slider.value;
  }
  slider.addEventListener("input", update);
  window.addEventListener("pageshow", update);
})();
