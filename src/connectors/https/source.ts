// An https:// connection. A user and password in its URL are sent as Basic, and its query with each request.

import { createWorkPath } from "../../formats/content.ts";
import { AssayError } from "../../lib/errors.ts";
import type { FileSource } from "../connector.ts";
import { createStatusError, downloadBody, isUnframed, sendRequest } from "../files/http.ts";

const MAX_REDIRECTS = 5;

export function openHttpsSource(connectionUrl: string): FileSource {
  const base = new URL(connectionUrl);
  base.pathname = base.pathname.replace(/\/?$/, "/");

  function resolveLocation(location: string, from: URL, path: string): URL {
    const target = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
    // Some servers decode a separator before they resolve `..`.
    const hasParentSegment = /(^|\/|%2f|%5c)(\.|%2e){2}(\/|;|%2f|%5c|$)/i.test(target?.pathname ?? "");
    if (target?.origin !== base.origin || !target.pathname.startsWith(base.pathname) || hasParentSegment) {
      throw new AssayError("forbidden", `"${path}" leads out of its connection's base address.`);
    }
    target.username = base.username;
    target.password = base.password;
    target.search ||= base.search;
    return target;
  }

  return {
    async fetchFile(path, context) {
      let url = resolveLocation(`./${path.split("/").map(encodeURIComponent).join("/")}`, base, path);
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
        const response = await sendRequest(url, { method: "GET", headers: { "user-agent": "Assay" } }, context);
        const { statusCode = 0, headers } = response;
        if (statusCode === 200) {
          const localPath = createWorkPath(context);
          await downloadBody(response, localPath, context);
          return {
            kind: "file",
            path: localPath,
            contentType: headers["content-type"],
            contentEncoding: headers["content-encoding"],
            isUnframed: isUnframed(response),
          };
        }
        response.destroy();
        if (statusCode < 300 || statusCode >= 400 || !headers.location) throw createStatusError(statusCode, path);
        url = resolveLocation(headers.location, url, path);
      }
      throw new AssayError("source_refused", `"${path}" redirects more than ${MAX_REDIRECTS} times.`);
    },
  };
}
