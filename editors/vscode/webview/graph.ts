// The graph's page: shows the server's picture, and reports which node was chosen.

import type { Drawing, PageMessage } from "../src/messages";

declare function acquireVsCodeApi(): { postMessage(message: PageMessage): void; setState(spec: string): void };

const editor = acquireVsCodeApi();
const picture = document.getElementById("picture")!;
const notice = document.getElementById("notice")!;
let drawn: string | undefined;

window.addEventListener("message", ({ data }: MessageEvent<Drawing>) => {
  editor.setState(data.spec);
  notice.textContent = data.notice && drawn ? `Out of date. ${data.notice}` : (data.notice ?? "");
  picture.inert = data.svg === undefined;
  if (data.svg !== undefined && data.svg !== drawn) draw(data.svg, data.nodes ?? []);
});
editor.postMessage({ kind: "ready" });

function draw(svg: string, nodes: string[]): void {
  drawn = svg;
  const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  // An image hides its parts from screen readers.
  root.setAttribute("role", "group");
  // Where a trigger and a node share an id, the server gives the node's place.
  const all = ["g.trigger", "g.node"].flatMap((kind) => [...root.querySelectorAll<SVGGElement>(kind)]);
  const cards = new Map(all.map((card) => [card.dataset["id"], card]));
  for (const node of nodes) {
    const card = cards.get(node);
    if (!card) continue;
    const jump = () => editor.postMessage({ kind: "jump", node });
    card.tabIndex = 0;
    card.setAttribute("role", "link");
    card.addEventListener("click", jump);
    card.addEventListener("keydown", ({ key }) => key === "Enter" && jump());
  }
  picture.replaceChildren(root);
}
