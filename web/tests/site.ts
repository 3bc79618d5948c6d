// A plain static server on a free port of this machine, which notes what it sends.

import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

const mediaTypes: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export class Site {
  url = "";
  /** The paths whose contents were sent in full. */
  readonly sent: string[] = [];
  /** Paths whose connection breaks, and paths that get no answer. */
  broken: RegExp | undefined;
  stalled: RegExp | undefined;
  private halt: { paths: RegExp; until: Promise<void> } | undefined;
  private readonly server = createServer((request, response) => {
    const path = new URL(request.url ?? "", this.url).pathname.replace(/\/$/, "/index.html");
    if (this.broken?.test(path)) response.destroy();
    if (this.broken?.test(path) || this.stalled?.test(path)) return;
    const answer = (body: Buffer) => {
      const etag = `"${createHash("sha1").update(body).digest("hex")}"`;
      const headers = { etag, "content-type": mediaTypes[extname(path)] ?? "", "access-control-allow-origin": "*" };
      if (request.headers["if-none-match"] === etag) return response.writeHead(304, headers).end();
      this.sent.push(path);
      if (!this.halt?.paths.test(path)) return response.writeHead(200, headers).end(body);
      response.writeHead(200, headers).write(body.subarray(0, body.length >> 1));
      return this.halt.until.then(() => response.end(body.subarray(body.length >> 1)));
    };
    const file = join(this.folder, path.startsWith(this.prefix) ? path.slice(this.prefix.length) : "missing");
    readFile(file).then(answer, () => response.writeHead(404).end());
  });

  private constructor(
    public folder: string,
    private readonly prefix: string,
  ) {}

  /** `name` is one of this machine's two, which the browser takes for different sites. */
  static async serve(folder: string, prefix = "/", name: "127.0.0.1" | "localhost" = "127.0.0.1"): Promise<Site> {
    const site = new Site(folder, prefix);
    await new Promise<void>((resolve) => site.server.listen(0, "127.0.0.1", resolve));
    site.url = `http://${name}:${String((site.server.address() as AddressInfo).port)}${prefix}`;
    return site;
  }

  /** Sends half of each of these files, and the rest once the result is called. */
  haltHalfway(paths: RegExp): () => void {
    let resume = (): void => undefined;
    this.halt = { paths, until: new Promise((resolve) => (resume = resolve)) };
    return resume;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }
}
