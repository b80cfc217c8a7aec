// Conveniences only: every page works without this file.

for (const button of document.querySelectorAll(".command button")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const code = button.nextElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    const announce = document.getElementById("announce");
    announce.textContent = button.textContent;
    setTimeout(() => {
      button.textContent = "Copy";
      announce.textContent = "";
    }, 1500);
  });
}

const switcher = document.querySelector(".switcher");
if (switcher) {
  addEventListener("click", (event) => {
    if (!switcher.contains(event.target)) switcher.open = false;
  });
  switcher.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    switcher.open = false;
    switcher.querySelector("summary").focus();
  });
}

// A form cannot add the fragment that scrolls to its event.
if (!location.hash) document.querySelector(".timeline [aria-current]")?.focus();
