// The JSON that package page writes; its Go types say what the fields mean.
// A Row is an index in Page.ids and in each column's values, or -1 for none.
type Row = number;
type Source = "simulated" | "measured" | "imported";

interface Boot {
  page?: Page;
  page_url?: string;
  status_url?: string;
  list_url?: string;
}

interface Tally {
  points: number;
  done: number;
  by_status: Record<string, number>;
  search?: object;
}

interface Page extends Tally {
  id: string;
  name: string;
  kernel: string;
  live: boolean;
  state: string;
  damaged: number;
  where: string;
  objectives: Objective[];
  pareto: string;
  targets: Target[];
  layers: { name: string; lacks: string[] }[];
  model: ModelAnswer[];
  groups: Group[];
  ids: string[];
  group_of: number[];
  columns: Column[];
  thinning: Thinning | null;
  importance: { target: string; column: string; parameters: Effect[] }[];
  agreements: Agreement[];
  failures: { target: string; status: string; reason: string; points: number; example: Row }[];
  details: Record<Row, Detail | undefined>;
  verdicts: Record<Row, Verdict | undefined>;
}

interface Objective {
  column: string;
  maximise: boolean;
}

interface Verdict {
  status: string;
  checked: string;
  reason: string;
  note: string;
}

interface ModelAnswer {
  budget: string;
  command: string;
  baseline: string;
  steps: Step[];
  notes: string[];
}

interface Step {
  target: string;
  label: [string, string][];
  options: ModelLine[];
  mix: ModelLine;
  layers: Choice[];
}

interface ModelLine {
  scheme: string;
  weights: string[] | null;
  tokens: number | null;
  time_us: number | null;
  tokens_per_s: number | null;
  speed_up: number | null;
  memory_bytes: number | null;
  fits: boolean | null;
  quant_error: number | null;
  within_budget: boolean;
  verdict: string;
  caveats: string[];
}

interface Choice {
  layer: string;
  count: number;
  missing?: string;
  point_id?: string;
  scheme?: string;
  time_us: number | null;
  quant_error: number | null;
}

interface Thinning {
  of: number;
  front_ties: number;
  exact: [string, string][];
  fronts: string[];
}

interface Effect {
  name: string;
  alone: number;
  total: number | null;
}

interface Target extends Tally {
  target: string;
  device: string;
  source: string;
  prior: boolean;
  collapsed: string[];
  notes: string[];
  command: [string, string];
  rerun: string;
  roofs: Roofs | null;
}

interface Roofs {
  dram_gbs: number;
  pipes: { name: string; tflops: number }[];
}

interface Group {
  target: number;
  label: [string, string][];
  work: number;
  launches: number;
  points: number;
  best: Row;
  max_occupancy_best: Row;
  knee: Row;
  median_us: number;
  front: Row[];
  tied: Row[];
  ties: number;
  max_occupancy_ties: boolean;
  elsewhere: Row[];
  why: { loss: string; causes: { name: string; a: number; b: number }[] } | null;
}

interface Column {
  name: string;
  unit: string;
  role: string;
  levels: string[] | null;
  bare_levels?: string[];
  nameable: boolean;
  values: (number | null)[];
}

interface Agreement {
  simulated: number;
  measured: number;
  matched: number;
  spearman: number | null;
  mape: number;
  best_of_top_10: number;
  pairs: Row[];
}

interface Detail {
  explanation?: Explanation;
  remark?: string;
  commands?: string[];
}

interface Explanation {
  notes: string[];
  time_us: number | null;
  cycles: { cause: string; time_us: number; share: number }[];
  work: Work | null;
  lines: SourceLine[];
  findings: Finding[];
}

interface SourceLine {
  file: string;
  line: number;
  unit: string;
  share: number;
  text: string;
}

interface Work {
  achieved_warps: number;
  bytes_in_flight: number;
  bytes_needed: number;
  latency_coverage: number;
  from_dram: number;
  saturated?: string;
}

interface Finding {
  title: string;
  evidence: string;
  next_step: string;
}

interface SweepStatus extends Tally {
  id: string;
  name: string;
  state: string;
  created: string;
  reason?: string;
  seconds_left?: number | null;
  targets: { target: string; waiting?: string }[];
}

interface SweepList {
  sweeps: SweepStatus[];
  errors: string[];
}

// What the script passes around.
type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;

/** The least and the most of a column that pass a filter. NaN is no bound. */
interface Bounds {
  column: Column;
  from: number;
  to: number;
}

/** Some rows of one target, which get a plot of their own. */
interface Facet {
  target: Target;
  label: string;
  rows: Row[];
}

/** A view gives the axes to start with. */
interface HeatView {
  id: string;
  title: string;
  x: Column;
  y: Column;
}

/** `scheme` is what to colour by in place of time. */
interface ScatterView {
  id: string;
  title: string;
  lead: string;
  x?: Column;
  y?: Column;
  scheme?: Column;
}

interface Scale {
  at(value: number): number;
  ticks: { at: number; label: string }[];
  log: boolean;
  band?: number;
}

/** The plotting area of an SVG, in pixels. */
interface Frame {
  svg: SVGElement;
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** A place in a plot that can be pointed at. `more` counts the points that it hides. */
interface Mark {
  row: Row;
  x: number;
  y: number;
  more: number;
  front?: boolean;
  remark?: string;
}
