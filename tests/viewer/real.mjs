// Recordings of real runs, each made once.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { build, scratch, sonde } from "./support.mjs";

const worker = resolve("tests/viewer/worker.php");

function once(make) {
  let made;
  return () => (made ??= make());
}

/** Eight processes, of which one leaks. */
export const workers = once(() => {
  const script = 'for i in 1 2 3 4 5 6 7 8; do CLAIM=claim php "$0" & done; wait';
  const { status, stdout, stderr } = sonde("run", "-o", "workers.sonde", "--", "sh", "-c", script, worker);
  assert.equal(status, 0, stderr);
  return { path: "workers.sonde", leaker: stdout };
});

/** Jobs that query SQLite, and mark the calls of another client. */
export const queries = once(() => {
  const { status, stderr } = sonde("run", "-o", "queries.sonde", "--", "php", resolve("tests/viewer/queries.php"));
  assert.equal(status, 0, stderr);
  return "queries.sonde";
});

/** The workers in three threads of one process. `make test-viewer` builds these extensions. */
export const threads = once(() => {
  const output = (command, ...args) => execFileSync(command, args, { encoding: "utf8" }).trim();
  const php = output(output("scripts/get-php", "8.4-zts"), "--php-binary");
  const path = join(scratch, "threads");
  const extensions = ["sonde.so", "tests/host.so"].map((name) => `-dextension=${join(build, "viewer-zts", name)}`);
  const pid = execFileSync(
    php,
    ["-n", ...extensions, `-dsonde.dir=${path}`, "-r", "host_threads($argv[1], 3);", worker],
    {
      env: { ...process.env, CLAIM: join(scratch, "thread-claim") },
      encoding: "utf8",
    },
  );
  return { path, pid };
});
