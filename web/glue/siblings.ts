// Embeds on one page hand a download to each other. A private window gives a frame from another site no storage, and
// the host must not supply code, so it goes over a channel that only our own origin can reach.

const PATIENCE_MS = 10_000;
const query = new URLSearchParams(location.search);

export function lend(url: string, bytes: ArrayBuffer): void {
  if (!query.has("embed") || query.has("later") || window.origin === "null") return;
  const [channel, blob] = [new BroadcastChannel(url), new Blob([bytes])];
  channel.onmessage = ({ data }: MessageEvent<unknown>) => {
    if (data === "wanted") channel.postMessage(blob);
  };
}

/** Only a frame that `<mir-scope>` has loaded after another one asks. */
export function borrow(url: string): Promise<Response | undefined> {
  if (!query.has("later") || window.origin === "null") return Promise.resolve(undefined);
  const channel = new BroadcastChannel(url);
  return new Promise<Response | undefined>((resolve) => {
    channel.onmessage = ({ data }: MessageEvent<unknown>) => {
      if (data instanceof Blob) resolve(new Response(data));
    };
    setTimeout(resolve, PATIENCE_MS);
    channel.postMessage("wanted");
  }).finally(() => {
    channel.close();
  });
}
