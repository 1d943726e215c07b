// The tick slider.

function showTimeline() {
  const slider = byId("slider");
  const button = byId("play");
  let timer = null;

  function setPlaying(isPlaying) {
    clearInterval(timer);
    timer = isPlaying ? setInterval(advance, 120) : null;
    button.textContent = isPlaying ? "Pause" : "Play";
  }

  function advance() {
    shownFrame.set((shownFrame.get() + 1) % frames.length);
    if (shownFrame.get() === frames.length - 1) setPlaying(false);
  }

  slider.max = frames.length - 1;
  slider.addEventListener("input", () => shownFrame.set(Number(slider.value)));
  button.addEventListener("click", () => setPlaying(timer === null));
  shownFrame.follow((index) => {
    const text = [tickName(frames[index]), frames[index].caption].filter(Boolean).join(", ");
    slider.value = index;
    slider.setAttribute("aria-valuetext", text);
    byId("now").textContent = text;
  });
}
