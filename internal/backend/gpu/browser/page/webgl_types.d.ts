// What Go's package webgl sends, and explains.

interface GLShape {
  id: number;
  kind: "2D" | "3D" | "2D_ARRAY";
  width: number;
  height: number;
  depth: number;
  channels: number;
  suffix: string;
}

interface GLStrip {
  texture: number;
  layer: number;
  row: number;
  rows: number;
}

interface GLDraw {
  program: number;
  targets: number[];
  clears?: number[];
  clear: number;
  samplers?: { name: string; texture: number; filter: string; wrap: string }[];
  uniforms?: { name: string; type: string; words: number[] }[];
  blocks?: { name: string; bytes: number }[];
  launches: number;
}

interface GLSource {
  id: number;
  vertex: string;
  fragment: string;
  corner: string;
  outputs: string[];
}
