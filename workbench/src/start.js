// Loads the workbench, or says why it can't. This file alone is ES5, so that any browser runs it.

(function () {
  /** @param {string} id */
  function show(id) {
    var notice = document.getElementById(id);
    if (notice) notice.removeAttribute("hidden");
  }

  // Chromium has had the first since 86. Firefox lacked the second until 91.
  if (!("replaceChildren" in Element.prototype && "visualViewport" in window)) {
    show("old-browser");
    return;
  }
  // A module is fetched with an Origin, which the server refuses for a name that it doesn't know.
  var script = document.createElement("script");
  script.type = "module";
  script.src = "workbench/main.js";
  script.onerror = function () {
    show("not-loaded");
  };
  document.head.appendChild(script);
})();
