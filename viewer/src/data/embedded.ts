// The source of a page that holds its own data.
import { EmbeddedReport } from "./embedded-report";
import { type Columns, type DiffPayload, readPayload, readStacks } from "./payload";
import type { DiffSource, Source } from "./source";

function embeddedDiff(payload: DiffPayload, columns: Columns): DiffSource {
  const [before, after, deviation] = ["before", "after", "deviation"].map((name) =>
    columns.get(`cost.${name}`).map((value) => value * payload.quantum),
  );
  const sides = { overview: payload, stacks: readStacks(payload, columns), before, after, deviation };
  return { mode: "diff", sides: () => Promise.resolve(sides) };
}

export async function embeddedSource(): Promise<Source> {
  const { payload, columns } = await readPayload();
  return payload.mode === "diff" ? embeddedDiff(payload, columns) : new EmbeddedReport(payload, columns);
}
