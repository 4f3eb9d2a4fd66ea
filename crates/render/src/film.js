const [screen, button, slider, rate, counter] = ["screen", "play", "slider", "rate", "counter"].map((id) =>
  document.getElementById(id),
);
let timer = null;
function show(number) {
  slider.value = (number + pictures.length) % pictures.length;
  screen.src = pictures[slider.value];
  counter.textContent = `${Number(slider.value) + 1} / ${pictures.length}`;
}
function play(plays) {
  clearInterval(timer);
  timer = plays ? setInterval(() => show(Number(slider.value) + 1), 1000 / rate.value) : null;
  button.textContent = plays ? "Pause" : "Play";
}
button.onclick = () => play(timer === null);
rate.onchange = () => play(timer !== null);
slider.oninput = () => {
  play(false);
  show(Number(slider.value));
};
slider.max = pictures.length - 1;
show(0);
play(true);
