// Serves the console's stylesheets and scripts, and the chart library, from this package.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { packagePath } from "../lib/paths.ts";
import { buildConsolePath } from "../services/links.ts";
import type { ConsoleApp } from "./request.ts";

const resolveAsset = (name: string) => packagePath(`src/console/assets/${name}`);
const resolveChartLibraryFile = (name: string) => createRequire(import.meta.url).resolve(`uplot/dist/${name}`);

function concatenateFiles(type: string, ...paths: string[]) {
  const text = paths.map((path) => readFileSync(path, "utf8")).join("\n");
  return { type: `${type}; charset=utf-8`, text, version: hash("sha256", text).slice(0, 12) };
}

const styles = ["base.css", "controls.css", "frame.css", "parts.css", "tables.css", "pages.css"].map(resolveAsset);

const assets = {
  "console.css": concatenateFiles("text/css", resolveChartLibraryFile("uPlot.min.css"), ...styles),
  "console.js": concatenateFiles("text/javascript", resolveAsset("console.js")),
  "charts.js": concatenateFiles(
    "text/javascript",
    resolveChartLibraryFile("uPlot.iife.min.js"),
    resolveAsset("charts.js"),
    resolveAsset("monitor-charts.js"),
  ),
  "icon.svg": concatenateFiles("image/svg+xml", resolveAsset("icon.svg")),
};

/** The path includes a content hash, so a browser can cache the asset indefinitely. */
export const getAssetPath = (name: keyof typeof assets) =>
  buildConsolePath(`/assets/${name}`, { v: assets[name].version });

export function registerAssetRoutes(app: ConsoleApp): void {
  for (const [name, { type, text, version }] of Object.entries(assets)) {
    app.get(`/assets/${name}`, (c) => {
      const cacheControl = c.req.query("v") === version ? "max-age=31536000, immutable" : "no-cache";
      return c.body(text, 200, { "content-type": type, "cache-control": cacheControl });
    });
  }
}
