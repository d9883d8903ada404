const sources = JSON.parse(document.getElementById("sources").textContent);
const player = document.getElementById("player");
const caption = document.getElementById("playing");
const video = player.querySelector("video");
let loaded = null;
let stopAt = Infinity;

function play(button) {
  const { source, start, end } = button.dataset;
  if (source !== loaded || video.error) video.src = sources[(loaded = source)];
  caption.textContent = `Turn ${button.closest(".turn").dataset.turn}`;
  player.hidden = false;
  stopAt = end ? Number(end) : Infinity;
  video.currentTime = Number(start);
  video.play().catch(() => {}); // a failure is told by the error event
}

// Every frame, as timeupdate comes a quarter of a second apart; a hidden tab has only that.
function stopAtTheEnd() {
  if (video.currentTime < stopAt) return;
  stopAt = Infinity;
  video.pause();
}
video.addEventListener("timeupdate", stopAtTheEnd);
video.addEventListener("play", function watch() {
  stopAtTheEnd();
  if (!video.paused) requestAnimationFrame(watch);
});
video.addEventListener("loadedmetadata", () => video.classList.toggle("sound", !video.videoWidth));
video.addEventListener("error", () => {
  caption.textContent = "This file has moved, or the browser cannot play its format.";
});

document.addEventListener("click", ({ target }) => {
  if (target.matches(".play")) play(target);
  if (target.id === "close") {
    video.pause();
    player.hidden = true;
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
