// The whole way: PHP-FPM with the extension, `sonde serve` under a path of nginx, and a page that is never reloaded.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { becomes, launch, newDirectory, serve, soon, visit } from "./servers.mjs";
import { build, eventually, press, rows, shows, type } from "./support.mjs";

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };

async function freePort() {
  const listener = createServer();
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

/** Returns a function that deploys a version by a reload. */
function startFpm(t, directory, spool) {
  const minor = execFileSync("php", ["-r", 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;'], { encoding: "utf8" });
  const configure = (version) =>
    writeFileSync(
      join(directory, "php.ini"),
      `extension = ${build}/sonde.so\nsonde.dir = ${spool}\nsonde.service = shop\nsonde.version = ${version}\n`,
    );
  configure(1);
  writeFileSync(
    join(directory, "fpm.conf"),
    `[global]\nerror_log = ${directory}/fpm.log\nprocess_control_timeout = 10\n` +
      `[www]\nlisten = ${directory}/fpm.sock\npm = static\npm.max_children = 3\n`,
  );
  const fpm = launch(t, `php-fpm${minor}`, ["-FR", "-y", `${directory}/fpm.conf`, "-c", `${directory}/php.ini`], {
    env,
  });
  return (version) => {
    configure(version);
    fpm.kill("SIGUSR2");
  };
}

async function startNginx(t, directory, server) {
  const port = await freePort();
  const temporary = ["client_body", "fastcgi", "proxy", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${directory}/${kind};`,
  );
  writeFileSync(
    join(directory, "nginx.conf"),
    `daemon off; master_process off; pid ${directory}/nginx.pid; events {}
    http {
      access_log off; ${temporary.join(" ")}
      server {
        listen 127.0.0.1:${port};
        location /sonde/ { proxy_pass ${server.base}; }
        location / {
          fastcgi_pass unix:${directory}/fpm.sock;
          fastcgi_param SCRIPT_FILENAME ${resolve("tests/viewer/site.php")};
          fastcgi_param REQUEST_METHOD $request_method;
          fastcgi_param REQUEST_URI $request_uri;
          fastcgi_param LOCK ${directory}/lock;
        }
      }
    }`,
  );
  launch(t, "nginx", ["-e", `${directory}/nginx.log`, "-c", `${directory}/nginx.conf`], { env });
  return `http://127.0.0.1:${port}`;
}

test("the page follows an FPM site through a deploy and a restart of the server", async (t) => {
  const [directory, spool] = [newDirectory(), newDirectory()];
  const options = ["--token-file", join(directory, "token")];
  const server = await serve(t, spool, { options });
  const deploy = startFpm(t, directory, spool);
  const site = await startNginx(t, directory, server);
  const get = (path) => fetch(site + path).then((response) => response.text(), String);
  const browse = async (version, times) => {
    for (let i = 0; i < times; i++) {
      assert.deepEqual(await Promise.all([get("/cart"), get("/home")]), [version, version]);
    }
  };
  await eventually(() => get("/ready"), "1");
  const page = await visit(t, `${site}/sonde/?token=${server.token}`);
  const carts = async () => (await rows(page)).find(([name]) => name === "GET /cart")?.[1];
  await browse("1", 60);
  await soon(page, carts, "60");

  writeFileSync(join(directory, "lock"), "");
  const exporting = get("/export");
  await type(page, "8");
  await shows(page, "main tbody tr", /^GET \/export [\d.]+ m?s Waiting (export|usleep)/);
  await shows(page, ".tabs [aria-pressed=true]", "Running (1)");
  await page.locator("main tbody tr").click();
  await shows(page, "aside section:has(h3:text('Heaviest functions')) li:first-child", /^usleep/);
  rmSync(join(directory, "lock"));
  assert.equal(await exporting, "1");
  await type(page, "Escape 8");
  await shows(page, "main h2", "No request is running now");
  await press(page, "15 min");
  await type(page, "1");

  deploy(2);
  await eventually(() => get("/ready"), "2");
  await browse("2", 60);
  await soon(page, carts, "120");
  await shows(page, ".marks", "2");
  await soon(
    page,
    () => page.locator(".deploy").innerText(),
    /GET \/cart\s+slower\s+more queries[^]*SELECT slow\(price\) FROM prices/,
  );

  await server.stop();
  await soon(page, () => page.locator(".trouble p").textContent(), /^The server cannot be reached/);
  assert.equal(await carts(), "120");
  await browse("2", 5);
  await serve(t, spool, { port: server.port, options });
  await soon(page, carts, "125");
  await becomes(page, "current");
  await press(page, "Show the whole comparison");
  await shows(page, "aside .changes", /SELECT slow\(price\) FROM prices/);
});
