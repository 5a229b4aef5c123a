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
  for (const card of root.querySelectorAll<SVGGElement>("g.node")) {
    const node = card.dataset["id"];
    if (node === undefined || !nodes.includes(node)) continue;
    const jump = () => editor.postMessage({ kind: "jump", node });
    card.tabIndex = 0;
    card.setAttribute("role", "link");
    card.addEventListener("click", jump);
    card.addEventListener("keydown", ({ key }) => key === "Enter" && jump());
  }
  picture.replaceChildren(root);
}
