// The source over a payload that holds all its data.
import { EmbeddedReport } from "./embedded-report";
import { type Columns, type Difference, type DiffPayload, type Packed, readStacks, readUnit, unpack } from "./payload";
import type { Change, DiffOverview, DiffSource, Sides, Source, Verdict } from "./source";

const verdicts: Verdict[] = ["noise", "more", "less"];

function changeOf([before, after, verdict]: Difference = [0, 0, 0]): Change {
  return { before, after, verdict: verdicts[verdict] };
}

function operationsOf({ operations }: DiffPayload): DiffOverview["operations"] {
  return typeof operations !== "object"
    ? operations
    : {
        ...operations,
        largest: operations.largest.map((one) => ({ ...one, calls: changeOf(one.calls), time: changeOf(one.time) })),
      };
}

function embeddedDiff(payload: DiffPayload, columns: Columns): DiffSource {
  const { types, functions, divisors, before, after, perRequest, filters, coarsened, bySelf, byTotal } = payload;
  const type = { ...types[0], unit: readUnit(types[0]) };
  const whole = changeOf(payload.whole);
  const sides: Sides = {
    overview: {
      type,
      before,
      after,
      perRequest,
      filters,
      coarsened,
      bySelf,
      byTotal,
      whole,
      lines: payload.overview,
      operations: operationsOf(payload),
    },
    stacks: readStacks(payload, columns),
    before: columns.get("cost.before").map((value) => value / divisors[0]),
    after: columns.get("cost.after").map((value) => value / divisors[1]),
    verdicts: Array.from(columns.get("cost.verdict"), (verdict) => verdicts[verdict]),
    self: functions.map(({ self }) => changeOf(self)),
    total: functions.map(({ total }, fn) => (fn > 0 ? changeOf(total) : whole)),
  };
  return { mode: "diff", sides: () => Promise.resolve(sides) };
}

export async function embeddedSource(packed: Packed): Promise<Source> {
  const { payload } = packed;
  const columns = await unpack(packed);
  return payload.mode === "diff" ? embeddedDiff(payload, columns) : new EmbeddedReport(payload, columns);
}
