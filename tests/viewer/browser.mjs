// Starts the browser that VIEWER_BROWSER names: chromium or firefox. CHROMIUM and FIREFOX give their paths.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createServer } from "node:net";

const { chromium, firefox } = createRequire(new URL("../../viewer/package.json", import.meta.url))("playwright-core");

export const browserName = process.env.VIEWER_BROWSER ?? "chromium";

function onPath(...names) {
  return execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join(" || ")], {
    encoding: "utf8",
  }).trim();
}

function launchChromium(port) {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      `--proxy-server=127.0.0.1:${port}`,
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

/**
 * A stock Firefox, over WebDriver BiDi. Playwright's profile already turns updates and most services off.
 * Playwright 1.65 and later send emulation.setMediaFeaturesOverride, which Firefox 153 ESR refuses.
 */
function launchFirefox(port, systemTheme) {
  const nowhere = `http://127.0.0.1:${port}/`;
  const off = [
    "app.normandy.enabled",
    "app.shield.optoutstudies.enabled",
    "app.update.auto",
    "browser.region.update.enabled",
    "browser.safebrowsing.update.enabled",
    "browser.topsites.contile.enabled",
    "dom.push.connection.enabled",
    "extensions.blocklist.enabled",
    "extensions.systemAddon.update.enabled",
    "network.captive-portal-service.enabled",
    "network.proxy.allow_bypass",
    "network.proxy.failover_direct",
    "toolkit.telemetry.enabled",
    "toolkit.telemetry.unified",
    // These only save time: one process serves every page, and scrolling ends at once.
    "dom.ipc.processPrelaunch.enabled",
    "fission.autostart",
    "general.smoothScroll",
  ];
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: process.env.FIREFOX ?? onPath("firefox-esr", "firefox"),
    // Without this, a release build ignores services.settings.server.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
    firefoxUserPrefs: {
      ...Object.fromEntries(off.map((name) => [name, false])),
      "browser.region.network.url": "",
      "datareporting.healthreport.documentServerURI": nowhere,
      "extensions.webservice.discoverURL": nowhere,
      "services.settings.server": "data:,#remote-settings-dummy/v1",
      "toolkit.telemetry.server": nowhere,
      "network.sntp.pools": "127.0.0.1",
      "network.dns.disabled": true,
      "network.trr.mode": 5,
      "network.proxy.type": 1,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": port,
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": port,
      // Firefox cannot emulate a theme for one page.
      "layout.css.prefers-color-scheme.content-override": systemTheme === "dark" ? 0 : 1,
      "ui.prefersReducedMotion": 1,
      "dom.ipc.keepProcessesAlive.file": 1,
    },
  });
}

/** Returns the browser's one page. What the browser still asks for by itself goes to a proxy that hangs up. */
export async function launch(systemTheme) {
  const launcher = { chromium: launchChromium, firefox: launchFirefox }[browserName];
  if (!launcher) {
    throw new Error(`VIEWER_BROWSER is chromium or firefox, not ${browserName}`);
  }
  const proxy = createServer((socket) => socket.destroy());
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  const browser = await launcher(proxy.address().port, systemTheme);
  const context = await browser.newContext({ offline: true, timezoneId: "UTC", colorScheme: systemTheme });
  return context.newPage();
}
