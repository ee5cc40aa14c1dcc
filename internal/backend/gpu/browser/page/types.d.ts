/** One API. Add its runner to the list in main.js. */
interface Runner {
  /** As in the target browser:NAME, and in the Go half's Driver. */
  name: string;
  title: string;
  /** Finds the GPU, and waits for a trivial launch on it, so that a GPU that hangs does not join. Throws if there is none. */
  about(): Promise<About>;
  /** A page may have several devices open, but calls only one method at a time. */
  open(): Promise<Device>;
}

/** Go's browser.About explains these. */
interface About {
  name: string;
  vendor: string;
  masked: boolean;
  software: boolean;
  timestamps: boolean;
  errorNs: number;
  limits: Record<string, number>;
  features: string[];
}

/**
 * The methods that Go's browser.Conn reaches. They throw a Failure for what is the point's own.
 * The page may call close while another method is still waiting, and then ignores how that ends.
 */
interface Device {
  close(): void;
  [method: string]: (args: any, payload: Uint8Array<ArrayBuffer>) => Returned | void | Promise<Returned | void>;
}

interface Returned {
  value?: unknown;
  bytes?: Uint8Array<ArrayBuffer>;
}

interface Call {
  device: string;
  method: string;
  args?: any;
  reply?: boolean;
}
