import { start } from "./app";
import { embeddedSource } from "./data/embedded";

start(embeddedSource());
