// What the parts of a type's stacks are called: a path's steps are no functions, and nothing calls them.
import type { SampleType } from "../data/source";

const ofCalls = {
  one: "function",
  many: "functions",
  column: "Function",
  tab: "Functions",
  down: "From entry points to what they call",
  up: "From the functions that do the work to their callers",
  around: "Callers and callees",
  above: "Callers",
  below: "Callees",
  aroundInWords: "what calls it and what it calls",
  from: "Called from",
  matches: "Matches, with what they call",
  invitation: "Select a function to see its lines, callers and callees.",
  unchanged: "No function's cost changed.",
};

export type Words = typeof ofCalls;

const ofPaths: Words = {
  one: "step",
  many: "steps",
  column: "Step or class",
  tab: "Steps",
  down: "From the roots to what they keep",
  up: "From the values to what keeps them",
  around: "Keepers and kept",
  above: "Kept by",
  below: "Keeps",
  aroundInWords: "what keeps it and what it keeps",
  from: "Reached through",
  matches: "Matches, with what they keep",
  invitation: "Select a step or a class to see what keeps it and what it keeps.",
  unchanged: "No step's size changed.",
};

export function wordsOf({ paths }: Pick<SampleType, "paths">): Words {
  return paths ? ofPaths : ofCalls;
}
