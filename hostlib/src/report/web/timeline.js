// The tick slider.

function showTimeline() {
  const slider = byId("slider");
  const button = byId("play");
  const speed = byId("speed");
  let timer = null;

  function setPlaying(isPlaying) {
    clearInterval(timer);
    timer = isPlaying ? setInterval(advance, 1000 / speed.value) : null;
    button.textContent = isPlaying ? "Pause" : "Play";
  }

  function advance() {
    shownFrame.set((shownFrame.get() + 1) % frames.length);
    if (shownFrame.get() === frames.length - 1) setPlaying(false);
  }

  slider.max = frames.length - 1;
  slider.addEventListener("input", () => shownFrame.set(Number(slider.value)));
  button.addEventListener("click", () => setPlaying(timer === null));
  speed.addEventListener("change", () => setPlaying(timer !== null));
  shownFrame.follow((index) => {
    const step = frames[index].time - (frames[index - 1]?.time ?? 0);
    const text = [tickName(frames[index]) + (step > 1 ? ` (+${grouped(step)})` : ""), frames[index].caption].filter(Boolean).join(", ");
    slider.value = index;
    slider.setAttribute("aria-valuetext", text);
    byId("now").textContent = text;
  });
}
