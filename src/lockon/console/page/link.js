// The connection to the server: commands go out, and status and pictures come in.

const RETRY_MS = 1000;
const SILENCE_MS = 2000; // four of the server's signs of life
const GIVE_UP_MS = 6000; // longer, so that a picture may still be on its way over a slow line
const SERVER_DOWN = "The server is not answering. Trying again…";
const NEW_TOKEN = "The server has a new token. Open the link that it printed.";

// `onDown` gets the words for a banner.
export function connect({ onStatus, onShot, onNotice, onDown }) {
  let socket;
  let timers = [];
  let missed = false; // whether `onDown` has wiped the status
  const latest = new Map(); // each kind of report, by its first key
  const send = (command) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(command));

  function expectMore() {
    timers.forEach(clearTimeout);
    timers = [setTimeout(() => ((missed = true), onDown(SERVER_DOWN)), SILENCE_MS), setTimeout(reopen, GIVE_UP_MS)];
  }

  async function receive({ data }) {
    expectMore();
    if (missed) latest.forEach((report) => onStatus(report));
    missed = false;
    if (typeof data === "string") {
      const message = JSON.parse(data);
      if (message.notice) return onNotice(message.notice);
      if (message.pulse) return;
      latest.set(Object.keys(message)[0], message);
      return onStatus(message);
    }
    try {
      onShot(await unpack(data));
    } finally {
      send({ do: "next" }); // nothing is sent unasked, so pictures never queue up
    }
  }

  // A socket that is refused does not say why.
  async function explainClosing() {
    timers.forEach(clearTimeout);
    const answer = await fetch("icon.svg", { signal: AbortSignal.timeout(RETRY_MS) }).catch(() => null);
    onDown(answer?.status === 403 ? NEW_TOKEN : SERVER_DOWN);
    setTimeout(reopen, RETRY_MS);
  }

  function reopen() {
    if (socket) Object.assign(socket, { onmessage: null, onclose: null }).close();
    latest.clear();
    socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
    Object.assign(socket, { binaryType: "arraybuffer", onmessage: receive, onclose: explainClosing });
    expectMore();
  }

  history.replaceState(null, "", location.pathname); // the token is in a cookie now
  reopen();
  return send;
}

// The layout is that of `Shot.packet` in shot.py.
async function unpack(packet) {
  const heatStart = 4 + new DataView(packet).getUint32(0);
  const result = JSON.parse(new TextDecoder().decode(packet.slice(4, heatStart)));
  const jpegStart = heatStart + result.grid[0] * result.grid[1];
  const picture = await createImageBitmap(new Blob([packet.slice(jpegStart)], { type: "image/jpeg" }));
  return { ...result, picture, heat: new Uint8Array(packet.slice(heatStart, jpegStart)) };
}
