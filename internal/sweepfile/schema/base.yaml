# The written part of configs/sweep.schema.json. generate_test.go adds the definitions
# that are referred to here but absent, and a rule for each built-in kernel.
# The descriptions are also the table of keys in docs/reference.md.
$schema: "http://json-schema.org/draft-07/schema#"
title: warpsweep sweep file
description: A kernel, the targets to run it on, and a space of configurations. `warpsweep plan FILE` checks more than a schema can.
type: object
additionalProperties: false
properties:
  $schema: {type: string, description: "Where an editor finds this schema. warpsweep ignores it."}
  name: {$ref: "#/definitions/text", description: "The sweep's name. The default is the file's."}
  constants: {$ref: "#/definitions/constants"}
  kernel: {$ref: "#/definitions/kernel"}
  layers:
    description: In place of kernel, the named kernels of a whole model.
    type: array
    minItems: 1
    items: {$ref: "#/definitions/layer"}
  model: {$ref: "#/definitions/modelInfo"}
  targets:
    description: Where each configuration runs.
    anyOf: [{$ref: "#/definitions/target"}, {type: [array, "null"], uniqueItems: true, items: {$ref: "#/definitions/target"}}]
  space: {$ref: "#/definitions/space"}
  constraints:
    description: Python expressions that a configuration must satisfy.
    $ref: "#/definitions/texts"
  workload:
    description: The axes that change the amount of work, whose values never compete. The default is to infer them.
    type: [array, string, "null"]
    uniqueItems: true
    items: {type: string}
  objectives:
    description: Columns to maximise or minimise. The default is [max:occupancy, max:ilp].
    anyOf: [{$ref: "#/definitions/objective"}, {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/definitions/objective"}}]
  search: {$ref: "#/definitions/search"}
  measure: {$ref: "#/definitions/measure"}

definitions:
  text: {type: [string, number, boolean]}
  texts: {type: [array, string, number, boolean, "null"], items: {$ref: "#/definitions/text"}}
  templates: {type: [object, "null"], additionalProperties: {$ref: "#/definitions/text"}}
  # A number that may be written as an expression.
  count: {type: [integer, string], minimum: 1}
  countOrZero: {type: [integer, string], minimum: 0}
  number: {type: [number, string, boolean]}
  share: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  duration: {type: string, pattern: '^([0-9.]+(ns|us|µs|ms|s|m|h))+$', examples: [30s, 2m]}
  extent: {type: [array, integer, string], minimum: 1, minItems: 1, maxItems: 3, items: {$ref: "#/definitions/count"}}
  bounds: {type: array, minItems: 2, maxItems: 2, items: {$ref: "#/definitions/number"}}

  constants:
    description: Names for expressions. Each is a value, a list, or an expression over earlier constants.
    type: [object, "null"]
    additionalProperties: {type: [array, string, number, boolean, "null"]}

  axis:
    type: [array, string, number, boolean, "null"]
    minItems: 1
    uniqueItems: true
    items: {type: [string, number, boolean, "null"]}

  space:
    description: The axes, each a list, a value or an expression.
    type: [object, "null"]
    additionalProperties: {$ref: "#/definitions/axis"}

  kernel:
    description: A built-in kernel, a source file, a command or an ONNX model.
    type: object
    oneOf:
      - $ref: "#/definitions/builtinKernel"
      - $ref: "#/definitions/sourceKernel"
      - $ref: "#/definitions/commandKernel"
      - $ref: "#/definitions/modelKernel"

  builtinKernel:
    title: A built-in kernel
    type: object
    required: [builtin]
    additionalProperties: false
    properties:
      builtin: {$ref: "#/definitions/builtinName"}
      size: {$ref: "#/definitions/size"}
      weights: {$ref: "#/definitions/weights"}
      compiler: {enum: [nvrtc], description: "With nvrtc, NVIDIA profiles simulate the real compiler's machine code."}

  size:
    description: The problem's sizes, as whole numbers or expressions over the constants.
    type: [object, "null"]
    additionalProperties: {$ref: "#/definitions/count"}

  weights:
    description: A .npy file, or a tensor of a GGUF file or safetensors checkpoint. The default is seeded data.
    type: [string, object]
    required: [file]
    additionalProperties: false
    properties:
      file: {type: string, description: "A .npy, .gguf or .safetensors file, or the .safetensors.index.json of one in shards."}
      tensor: {type: string, description: "The matrix's name. It may be left out if the file has only one."}
      transpose: {type: boolean, description: "Whether the matrix has a row for each input, not for each output."}
      expert: {type: integer, minimum: 0, description: "Which matrix of a tensor of three dimensions. The default is 0."}
      sample: {type: integer, minimum: 1, description: "Keep only so many rows, evenly spaced, and repeat them. The default is all."}

  sourceKernel:
    title: Your own kernel
    type: object
    required: [source, grid]
    additionalProperties: false
    properties:
      source: {type: string, description: "A .cu, .ptx, .cubin, .cl, .wgsl or .frag file, in which each axis is a macro. Or a .py file with Triton kernels."}
      entry: {type: string, description: "The kernel's name with any template arguments, or an axis of such names. The default is the file's only kernel."}
      compiler: {type: string, examples: [nvrtc, nvcc], description: "For CUDA, nvrtc (the default) or nvcc."}
      compile_commands: {type: string, description: "A compile_commands.json, which gives include directories and definitions."}
      options: {$ref: "#/definitions/texts", description: "A list of compiler options."}
      include: {$ref: "#/definitions/texts", description: "Include directories, or folders of Python modules."}
      block: {$ref: "#/definitions/extent", description: "Threads, in up to three dimensions. The default is [block_x, block_y, block_z]."}
      grid: {$ref: "#/definitions/extent", description: "Blocks, in up to three dimensions."}
      cluster: {$ref: "#/definitions/extent", description: "Blocks in a cluster, for a CUDA kernel that has no __cluster_dims__."}
      shared_bytes: {$ref: "#/definitions/countOrZero", description: "Dynamic shared memory per block."}
      args: {$ref: "#/definitions/arguments", description: "The kernel's arguments, in order."}
      constant_memory: {$ref: "#/definitions/arguments", description: "Contents of __constant__ variables, written as arguments."}
      reference:
        description: The axis values of the point whose output is correct, or none. Axes left out take their first value.
        anyOf: [{type: [object, "null"], additionalProperties: {type: [string, number, boolean, "null"]}}, {enum: [none]}]
      tolerance: {$ref: "#/definitions/share", description: "The same as measure.tolerance."}

  arguments:
    anyOf: [{type: [array, "null"], items: {$ref: "#/definitions/argument"}}, {$ref: "#/definitions/argument"}]

  argument:
    type: object
    required: [name]
    anyOf: [{required: [type]}, {required: [file]}, {required: [expected]}, {required: [scales_of]}, {required: [zeros_of]}, {required: [members]}, {required: [tensor_map]}, {required: [value], properties: {value: {const: none}}}]
    additionalProperties: false
    properties:
      name: {$ref: "#/definitions/text", description: "Its name in messages."}
      type:
        description: The scalar or element type, or an expression that gives one. A quant array is packed in the point's scheme.
        anyOf: [{$ref: "#/definitions/elementType"}, {type: string, not: {pattern: "^(float|double|half|int)[0-9]*$"}}]
      value:
        description: A scalar's value, a list for a vector such as float4, or none for a null pointer or Python's None.
        type: [number, string, boolean, array]
        minItems: 1
        items: {$ref: "#/definitions/number"}
      count: {$ref: "#/definitions/count", description: "An array's length, in elements."}
      fill:
        description: One of zero, random, index or a number. The default is random for float and quant inputs, otherwise zero.
        anyOf: [{enum: [zero, random, index]}, {$ref: "#/definitions/number"}]
      range: {$ref: "#/definitions/bounds", description: "[low, high) of random values. The default is [-1, 1) for floats, [0, count) for integers."}
      file: {type: string, description: "A .npy file, or raw little-endian values. It gives the count, and a .npy file the type. A quant array takes a .gguf or .safetensors file too."}
      tensor: {type: string, description: "The matrix's name in such a file."}
      transpose: {type: boolean, description: "Whether that matrix has a row for each input."}
      expert: {type: integer, minimum: 0, description: "Which matrix of a tensor of three dimensions. The default is 0."}
      sample: {type: integer, minimum: 1, description: "Keep only so many rows, evenly spaced, and repeat them. The default is all."}
      cols: {$ref: "#/definitions/count", description: "The row length of a quant array. The default is the file's, or the whole array."}
      scales_of: {type: string, description: "The quant argument whose separate scales this array holds: fp32, or fp16 in awq and gptq."}
      zeros_of: {type: string, description: "The quant argument whose zero points this array holds, in awq and gptq."}
      output: {type: boolean, description: "Whether the array is checked."}
      expected: {type: string, description: "A file with an output's correct values."}
      partial: {type: boolean, description: "Whether an output may stay partly unwritten."}
      members:
        description: The members of a struct passed by value, each aligned to its own size.
        type: array
        minItems: 1
        items: {$ref: "#/definitions/argument"}
      tensor_map: {$ref: "#/definitions/tensorMap", description: "Passes the array as a CUtensorMap, for TMA."}
      descriptor: {$ref: "#/definitions/descriptor", description: "Passes the array to a Triton kernel as a TensorDescriptor."}
      texture: {$ref: "#/definitions/texture", description: "How a fragment shader samples the array."}

  texture:
    type: object
    additionalProperties: false
    properties:
      size: {$ref: "#/definitions/sides", description: "The width, height and any depth in texels. The default is the grid. The count gives the channels."}
      filter: {enum: [nearest, linear], default: nearest, description: "What a sample between texels gives."}
      wrap: {enum: [clamp, repeat, mirror], default: clamp, description: "What a sample beyond an edge gives."}

  descriptor:
    type: object
    required: [shape, block_shape]
    additionalProperties: false
    properties:
      shape: {$ref: "#/definitions/sides", description: "The tensor's 1 to 5 sizes in elements, outermost first."}
      strides: {$ref: "#/definitions/sides", description: "In elements, ending with 1. The default is a dense tensor."}
      block_shape: {$ref: "#/definitions/sides", description: "The sizes of the tile that one load or store moves."}

  elementType:
    enum: [f32, f16, bf16, f64, i8, u8, i16, u16, i32, u32, i64, u64, quant]

  tensorMap:
    type: object
    required: [dims, box]
    additionalProperties: false
    properties:
      of: {type: string, description: "The array, if it is another argument. This one then has only a name."}
      dims: {$ref: "#/definitions/sides", description: "The tensor's 1 to 5 sizes in elements, innermost first."}
      box: {$ref: "#/definitions/sides", description: "The sizes of the tile that one copy moves."}
      strides: {$ref: "#/definitions/sides", description: "In bytes, of each dimension but the first. The default is a dense tensor."}
      element_strides: {$ref: "#/definitions/sides", description: "The step along each dimension. The default is 1."}
      swizzle: {$ref: "#/definitions/number", description: "In bytes: 0 (the default), 32, 64 or 128."}
      l2_promotion: {$ref: "#/definitions/number", description: "In bytes: 0 (the default), 64, 128 or 256. The simulator ignores it."}
      oob_fill: {enum: [zero, nan], description: "What a load gives outside the tensor. The default is zero."}
      by_pointer: {type: boolean, description: "Whether the kernel takes a pointer to the map, and not the map itself."}

  sides:
    anyOf: [{type: array, maxItems: 5, items: {$ref: "#/definitions/number"}}, {$ref: "#/definitions/number"}]

  commandKernel:
    title: A command
    type: object
    required: [command]
    additionalProperties: false
    properties:
      command: {$ref: "#/definitions/texts", description: "The program and its arguments, run without a shell."}
      files: {$ref: "#/definitions/texts", description: "Further files and folders that the program needs."}
      env: {$ref: "#/definitions/templates", description: "Extra environment variables."}
      identify: {$ref: "#/definitions/texts", description: "A command that prints the device's name, and anything else that changes results."}
      warm: {type: boolean, description: "Whether the program stays running between points."}
      slots: {$ref: "#/definitions/count", description: "How many points a worker measures at once. The default is 1."}

  modelKernel:
    title: An ONNX model
    type: object
    required: [model]
    additionalProperties: false
    properties:
      model: {type: string, description: "The reference ONNX model. The axis model names its variants."}
      inputs:
        description: The data of each input, by name.
        type: [object, "null"]
        additionalProperties: {$ref: "#/definitions/modelInput"}
      dimensions:
        description: The size of a dynamic dimension, by name, as an expression.
        type: [object, "null"]
        additionalProperties: {$ref: "#/definitions/countOrZero"}
      session: {$ref: "#/definitions/templates", description: "Session configuration entries, in which \"{name}\" is an axis or constant."}
      providers:
        description: Options by execution provider, likewise.
        type: [object, "null"]
        additionalProperties: {$ref: "#/definitions/templates"}
      cpu_fallback: {type: boolean, description: "Whether a provider may leave more than shape arithmetic to the CPU."}
      tolerance: {type: number, exclusiveMinimum: 0, description: "The error allowed against the same file, run unoptimised on the CPU. The default is 0.02."}
      max_error: {type: number, exclusiveMinimum: 0, description: "The error allowed against the reference model. The default is 0.25."}

  modelInput:
    type: object
    minProperties: 1
    maxProperties: 1
    additionalProperties: false
    properties:
      file: {type: string, description: "A .npy file, whose rows are repeated or cut to fill the batch."}
      range: {$ref: "#/definitions/bounds", description: "[low, high) of random values. The default is [-1, 1) for floats, and 0 or 1 for integers."}

  layer:
    type: object
    required: [name, kernel]
    additionalProperties: false
    properties:
      name: {$ref: "#/definitions/text", description: "The value of the column layer."}
      kernel:
        description: A built-in kernel's name, or a kernel section with builtin or source.
        oneOf: [{$ref: "#/definitions/builtinName"}, {$ref: "#/definitions/builtinKernel"}, {$ref: "#/definitions/sourceKernel"}]
      size: {$ref: "#/definitions/size"}
      weights: {$ref: "#/definitions/weights"}
      count: {$ref: "#/definitions/count", description: "How many times the model launches the layer. The default is 1."}
      space: {$ref: "#/definitions/space", description: "Axes that override or add to the top-level ones."}
      constants: {$ref: "#/definitions/constants", description: "Constants that override or add to the top-level ones."}
      mixes: {$ref: "#/definitions/mixes", description: "The layer's schemes under each mix, where they differ from the model's."}
      experts: {$ref: "#/definitions/experts"}
      batch_per_token: {$ref: "#/definitions/count", description: "The rows of input that each token brings. The default is 1."}
      last_token: {type: boolean, description: "Run the layer for a step's last token alone."}
      stored: {$ref: "#/definitions/countOrZero", description: "How many of count have weights of their own. The default is all."}

  experts:
    description: Each of count is so many experts, of which a token uses some.
    type: object
    required: [total, active]
    additionalProperties: false
    properties:
      total: {$ref: "#/definitions/count", description: "The experts that take memory."}
      active: {$ref: "#/definitions/count", description: "The experts that one token goes through."}

  tensor:
    type: object
    required: [name, cols]
    additionalProperties: false
    properties:
      name: {$ref: "#/definitions/text", description: "What they are."}
      rows: {$ref: "#/definitions/count", description: "The rows of each. The default is 1."}
      cols: {$ref: "#/definitions/count", description: "The columns of each."}
      count: {$ref: "#/definitions/count", description: "How many there are. The default is 1."}
      quant: {type: string, description: "Their scheme, if it does not follow the axis quant."}
      mixes: {$ref: "#/definitions/mixes", description: "As for a layer."}

  mixes:
    type: object
    additionalProperties: {type: [string, object], additionalProperties: {$ref: "#/definitions/count"}}

  modelInfo:
    description: What the layers do not say of their model.
    type: object
    additionalProperties: false
    properties:
      name: {$ref: "#/definitions/text", description: "The model's name."}
      context: {$ref: "#/definitions/count", description: "The tokens that the KV cache holds."}
      mixes: {$ref: "#/definitions/mixes", description: "Names that the axis quant may hold, each with the scheme of the layers that say no other."}
      tensors:
        description: Weights that take memory and belong to no layer, such as embeddings.
        type: array
        items: {$ref: "#/definitions/tensor"}
      unmapped: {$ref: "#/definitions/texts", description: "Operations that no layer times. They are shown beside every total."}

  target:
    anyOf:
      - $ref: "#/definitions/simulator"
      - {enum: [cuda, opencl, webgpu], description: "A real device. Add :NAME to choose among several."}
      - {enum: ["browser:webgpu", "browser:webgl"], description: "The GPU of a web page that has joined. Add /NAME to choose among several."}
      - {enum: [command], description: "Runs kernel.command. Add :LABEL for one of several machines."}
      - $ref: "#/definitions/onnxTarget"
      - {type: string, pattern: '^((cuda|opencl|webgpu|command|replay):|browser:(webgpu|webgl)/).+$'}

  simulator:
    anyOf:
      - $ref: "#/definitions/shippedSimulator"
      - {type: string, pattern: '^sim:(.*[.\\].*|.*/.*/.*)$', description: "A simulator of your own profile file."}

  objective:
    anyOf:
      - $ref: "#/definitions/resultObjective"
      - {type: string, pattern: '^(max|min):.+$', description: "An axis, or a metric that a program reports."}

  search:
    description: Which configurations to evaluate. The default is all of them.
    type: [object, "null"]
    additionalProperties: false
    properties:
      strategy: {$ref: "#/definitions/strategy"}
      budget: {$ref: "#/definitions/count", description: "Evaluations per target. An adaptive strategy also takes a time, such as 30m."}
      seed: {type: [integer, string], description: "Seeds the order of points and every random choice. The default is 1."}
      batch: {$ref: "#/definitions/count", description: "How many points an adaptive strategy proposes at once. The default is 4."}
      prior: {$ref: "#/definitions/prior"}
      points_of: {type: string, description: "A stored sweep, as SWEEP or SWEEP/TARGET. Only the configurations that have a time in it are evaluated."}

  prior:
    description: Predictions that guide an adaptive strategy, or none. A real device's default is its own simulator.
    type: [string, object]
    required: [from]
    additionalProperties: false
    properties:
      from:
        description: A simulator, or an earlier sweep as SWEEP or SWEEP/TARGET.
        anyOf: [{$ref: "#/definitions/simulator"}, {type: string}]
      kernel: {$ref: "#/definitions/builtinKernel", description: "A built-in kernel to simulate in place of the sweep's."}
      map: {$ref: "#/definitions/templates", description: "For each parameter of the prior, an expression over this sweep's axes."}
      points: {$ref: "#/definitions/count", description: "A sample of so many points to simulate in advance, in place of simulating on demand."}

  measure:
    description: How each point is evaluated.
    type: [object, "null"]
    additionalProperties: false
    properties:
      timeout: {$ref: "#/definitions/duration", description: "The time limit for one point. On the simulator it bounds only compiling. The default is 5m."}
      cache: {enum: [cold, warm], description: "Either cold (the default), which flushes caches before each sample, or warm."}
      warmup:
        description: The minimum untimed runs, or their minimum time. The default is 1 run and 25ms; 0 disables it.
        anyOf: [{$ref: "#/definitions/countOrZero"}, {$ref: "#/definitions/duration"}]
      samples:
        description: A count, or [min, max]. The default is [10, 1000].
        type: [integer, string, array]
        minimum: 1
        minItems: 1
        maxItems: 2
        items: {$ref: "#/definitions/count"}
      noise: {$ref: "#/definitions/share", description: "The relative standard deviation at which sampling stops. The default is 0.005."}
      sampling_time: {$ref: "#/definitions/duration", description: "How long to sample one point. The default is 500ms, or 2s on a coarse timer."}
      tolerance: {$ref: "#/definitions/share", description: "The relative error allowed in a float output."}
      control:
        description: The interval between measurements of the control point, or none. The default is 1m.
        anyOf: [{$ref: "#/definitions/duration"}, {enum: [none]}]
      leaders: {$ref: "#/definitions/countOrZero", description: "How many of each group's fastest points are measured again. The default is 5."}
      energy: {type: boolean, description: "Whether to measure energy_uj, which adds 0.2 to 3 s per CUDA point. The default is true."}
