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
  for (const type of ["click", "focusin"]) {
    addEventListener(type, (event) => {
      if (!switcher.contains(event.target)) switcher.open = false;
    });
  }
  addEventListener("pageshow", (event) => {
    if (event.persisted) switcher.open = false;
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !switcher.open) return;
    switcher.open = false;
    switcher.querySelector("summary").focus();
  });
}

// No page is cached, so Back loads it anew. Its entry in the history says what was unfolded, focused and in view.
const folds = [...document.querySelectorAll("details:not(.switcher)")];
const links = [...document.querySelectorAll("main a[href]")];

function remember() {
  const open = folds.map((each) => each.open);
  history.replaceState({ open, focused: links.indexOf(document.activeElement), top: scrollY }, "");
}

function restore({ open, focused, top }) {
  if (open.length === folds.length) folds.forEach((each, place) => (each.open = open[place]));
  links[focused]?.focus({ preventScroll: true });
  scrollTo(0, top);
}

addEventListener("beforeunload", remember);
const left = history.state;
if (left) {
  addEventListener("pageshow", () => restore(left), { once: true });
} else if (!location.hash.startsWith("#event-")) {
  // A form cannot add the fragment that scrolls to its event.
  document.querySelector(".timeline [aria-current]")?.focus();
}

// A long output scrolls by itself, and its match may be far down.
function showMatch(fold) {
  const mark = fold.open && fold.querySelector("pre mark");
  if (mark) mark.closest("pre").scrollTop = mark.offsetTop - 40;
}
for (const fold of folds) fold.addEventListener("toggle", () => showMatch(fold));
folds.forEach(showMatch);

// So may the match in a long message, below the top of the event that the address scrolls to.
if (!left) {
  addEventListener("load", () => {
    const event = document.querySelector(".timeline [aria-current]");
    const mark = event?.querySelector(":is(.text, pre) mark");
    if (mark && mark.getBoundingClientRect().top > innerHeight - 80) mark.scrollIntoView({ block: "center" });
  });
}
