// What the extension and the graph's page say to each other.

export interface Drawing {
  /** The spec's URI. The page keeps it, so that the panel can be restored. */
  spec: string;
  /** Left out, the last picture stays. */
  svg?: string;
  /** The nodes that can be jumped to. */
  nodes?: string[];
  /** Why there is no new picture. */
  notice?: string;
}

export type PageMessage = { kind: "ready" } | { kind: "jump"; node: string };
