// An arrow from each cause to the turn whose emotion it explains.

const REACH = 60; // turns either side of the current one: more than a screen holds

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export const arrowLayer = () => shape("svg", { class: "arrows", "aria-hidden": true });

export function drawArrows(layer, rows, turns, current) {
  const edge = layer.clientWidth;
  const middle = (turn) => rows[turn - 1].offsetTop + rows[turn - 1].offsetHeight / 2;
  const arrows = [];
  for (let turn = Math.max(1, current - REACH); turn <= Math.min(turns.length, current + REACH); turn++) {
    const { emotion, causes } = turns[turn - 1].label;
    for (const cause of Object.keys(causes).map(Number)) {
      const [from, to] = [middle(cause) + 9, middle(turn) - 7];
      const bend = edge - Math.min(edge + 12, 34 + 16 * Math.abs(turn - cause));
      const arrow = shape("g", { class: `${emotion} ${turn === current ? "current" : ""}` });
      arrow.append(
        shape("path", { d: `M${edge - 2},${from} C${bend},${from} ${bend},${to} ${edge - 9},${to}` }),
        shape("polygon", { points: `${edge - 1},${to} ${edge - 10},${to - 4.5} ${edge - 10},${to + 4.5}` }),
      );
      arrows.push(arrow);
    }
  }
  layer.replaceChildren(...arrows);
}
