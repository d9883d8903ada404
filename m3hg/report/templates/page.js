// Playing a turn, and picking out its causes.
const byId = id => document.getElementById(id);
const sources = JSON.parse(byId("sources").textContent);
const video = document.querySelector("#player video");

function play(button) {
  video.src = sources[button.dataset.source];
  video.classList.toggle("sound", video.src.startsWith("data:audio"));
  byId("playing").textContent = `Turn ${button.closest(".turn").dataset.turn}`;
  byId("player").hidden = false;
  video.play().catch(() => {}); // a failure is told by the error event
}

video.addEventListener("error", () => {
  byId("playing").textContent = "This browser cannot play the turn.";
});

document.addEventListener("click", ({ target }) => {
  if (target.matches(".play")) play(target);
  if (target.id === "close") {
    video.pause();
    byId("player").hidden = true;
  }
});

// Pointing at a turn picks out its arrows and the turns that caused it.
let pointed = null;
let lit = [];
document.addEventListener("pointerover", ({ target }) => {
  const turn = target.closest(".turn");
  if (turn === pointed) return;
  pointed = turn;
  for (const element of lit) element.classList.remove("lit");
  lit = turn ? [...turn.parentNode.querySelectorAll(`.arrow[data-turn="${turn.dataset.turn}"]`)] : [];
  for (const cause of turn?.querySelectorAll(".said .cause") ?? []) {
    lit.push(turn.parentNode.children[cause.dataset.cause - 1]);
  }
  for (const element of lit) element.classList.add("lit");
});
