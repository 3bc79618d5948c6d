// Embeds on one page hand a download to each other. A private window gives a frame from another site no storage, and
// the host must not supply code, so it goes over a channel that only our own origin can reach.
//
// A frame that wants a file says so again and again. One that has the file answers with it, and one that is fetching it
// with its progress. Of several that want it, the first hears from nobody ahead of it, and fetches it for all.

const ASK_EVERY_MS = 100;
/** Counted in questions and not in time, since a busy page can neither ask nor answer. */
const PATIENCE = 10;
/** The place of a frame that no longer asks, ahead of all that do. */
const FETCHING = 0;

interface Standing {
  /** When the frame began to ask, or `FETCHING`. */
  place: number;
  share: number;
}

const query = new URLSearchParams(location.search);

export class Siblings {
  /** How much of the file has arrived, from 0 to 1. */
  share = 0;
  private place = FETCHING;
  private file: Blob | undefined;
  private readonly channel: BroadcastChannel | undefined;

  constructor(url: string) {
    if (!query.has("embed") || window.origin === "null") return;
    this.channel = new BroadcastChannel(url);
    this.channel.onmessage = ({ data }: MessageEvent<Blob | Standing>) => {
      if (data instanceof Blob || data.place === FETCHING || this.place !== FETCHING) return;
      this.speak();
    };
  }

  private speak(): void {
    this.channel?.postMessage(this.file ?? ({ place: this.place, share: this.share } satisfies Standing));
  }

  /** A frame that `<mir-scope>` has loaded after another one asks. The first asks only for a file that it needs late. */
  async borrow(progress: (share: number) => void, isLate: boolean): Promise<Blob | undefined> {
    const { channel } = this;
    if (!channel || !(query.has("later") || isLate)) return undefined;
    this.place = Date.now() + Math.random();
    const done = new AbortController();
    let asking: number | undefined;
    const file = await new Promise<Blob | undefined>((resolve) => {
      let unanswered = 0;
      const hear = ({ data }: MessageEvent<Blob | Standing>): void => {
        if (data instanceof Blob) {
          resolve(data);
        } else if (data.place < this.place) {
          unanswered = 0;
          progress(data.share);
        }
      };
      channel.addEventListener("message", hear, { signal: done.signal });
      asking = window.setInterval(() => {
        if (++unanswered > PATIENCE) resolve(undefined);
        else this.speak();
      }, ASK_EVERY_MS);
      this.speak();
    });
    clearInterval(asking);
    done.abort();
    this.place = FETCHING;
    return file;
  }

  lend(bytes: ArrayBuffer): void {
    if (this.channel) this.file = new Blob([bytes]);
  }

  /** After a failure, so that the others stop waiting. */
  leave(): void {
    this.channel?.close();
  }
}
