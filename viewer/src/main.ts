import { showFailure, start } from "./app";
import { embeddedSource } from "./data/embedded";
import { readPage } from "./data/payload";
import { startLive } from "./live/live-page";

try {
  const page = readPage();
  if (page === "live") {
    startLive();
  } else {
    start(embeddedSource(page));
  }
} catch (error) {
  showFailure(error);
}
