// The part of WebGPU that the runner uses, which TypeScript's own library lacks.

interface Navigator {
  gpu?: { requestAdapter(options: { powerPreference: string }): Promise<GPUAdapter | null> };
}

interface GPUAdapter {
  info: { vendor: string; architecture: string; description: string; isFallbackAdapter?: boolean };
  features: ReadonlySet<string>;
  limits: Record<string, number>;
  requestDevice(wanted: { requiredFeatures: string[]; requiredLimits: Record<string, number> }): Promise<GPUDevice>;
}

interface GPUDevice {
  features: ReadonlySet<string>;
  limits: Record<string, number>;
  lost: Promise<{ message: string }>;
  queue: {
    submit(commands: unknown[]): void;
    writeBuffer(buffer: GPUBuffer, offset: number, data: ArrayBufferView): void;
    onSubmittedWorkDone(): Promise<undefined>;
  };
  addEventListener(type: "uncapturederror", listener: (event: { error: GPUError }) => void): void;
  pushErrorScope(filter: "validation" | "out-of-memory"): void;
  popErrorScope(): Promise<GPUError | null>;
  createBuffer(descriptor: { size: number; usage: number }): GPUBuffer;
  createQuerySet(descriptor: { type: "timestamp"; count: number }): object;
  createShaderModule(descriptor: { code: string; label?: string }): GPUShaderModule;
  createBindGroupLayout(descriptor: { entries: object[] }): unknown;
  createPipelineLayout(descriptor: { bindGroupLayouts: unknown[] }): unknown;
  createComputePipelineAsync(descriptor: {
    layout: unknown;
    compute: { module: GPUShaderModule; entryPoint?: string };
  }): Promise<unknown>;
  createBindGroup(descriptor: { layout: unknown; entries: object[] }): unknown;
  createCommandEncoder(): GPUCommandEncoder;
  destroy(): void;
}

interface GPUBuffer {
  mapAsync(mode: number, offset: number, bytes: number): Promise<undefined>;
  getMappedRange(offset: number, bytes: number): ArrayBuffer;
  unmap(): void;
  destroy(): void;
}

interface GPUShaderModule {
  getCompilationInfo(): Promise<{ messages: { type: string; message: string; lineNum: number; linePos: number }[] }>;
}

interface GPUCommandEncoder {
  beginComputePass(descriptor: { timestampWrites?: object }): GPUComputePassEncoder;
  resolveQuerySet(querySet: object, first: number, count: number, into: GPUBuffer, offset: number): void;
  copyBufferToBuffer(from: GPUBuffer, fromOffset: number, to: GPUBuffer, toOffset: number, bytes: number): void;
  clearBuffer(buffer: GPUBuffer, offset: number, bytes: number): void;
  finish(): unknown;
}

interface GPUComputePassEncoder {
  setPipeline(pipeline: unknown): void;
  setBindGroup(index: number, group: unknown): void;
  dispatchWorkgroups(x: number, y?: number, z?: number): void;
  end(): void;
}

declare const GPUBufferUsage: Record<
  "MAP_READ" | "COPY_SRC" | "COPY_DST" | "UNIFORM" | "STORAGE" | "QUERY_RESOLVE",
  number
>;
declare const GPUMapMode: { READ: number };
declare const GPUShaderStage: { COMPUTE: number };
