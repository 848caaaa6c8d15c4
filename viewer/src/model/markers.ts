/** The frames that are no function, and what each stands for. */
export const markers = new Map([
  ["[gc]", "PHP's collector was looking for cycles of garbage."],
  ["[compile]", "PHP was compiling a file or eval'd code."],
  ["[truncated]", "Frames were cut from the middle of a stack that was deeper than sonde.max_depth."],
  ["[fiber]", "The frames under this one ran in a fiber, which those above it resumed."],
  ["[php]", "The engine was working with no PHP code running, as when a request starts or ends."],
  ["[unsampled]", "This was measured, but no sample saw where it went."],
  ["[untracked]", "This memory was allocated before the heap was watched, so it has no stack."],
  ["[code]", "Compiled code and classes."],
  ["[call stack]", "The frames of running functions."],
  ["[engine]", "PHP's own tables."],
  ["[cycles]", "Garbage that awaits the collector."],
  ["[unexplained]", "Memory that no path leads to."],
  ["[other paths]", "Paths that are each too small to record."],
  ["[hidden]", "--hide matched every frame of these stacks."],
]);
