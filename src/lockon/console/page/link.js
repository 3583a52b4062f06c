// The connection to the server: commands go out, and status and pictures come in.

const RETRY_MS = 1000;

export function connect({ onStatus, onShot, onNotice, onDown }) {
  let socket;
  const send = (command) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(command));

  async function receive({ data }) {
    if (typeof data === "string") {
      const message = JSON.parse(data);
      return message.notice ? onNotice(message.notice) : onStatus(message);
    }
    try {
      onShot(await unpack(data));
    } finally {
      send({ do: "next" }); // nothing is sent unasked, so pictures never queue up
    }
  }

  function open() {
    socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
    socket.binaryType = "arraybuffer";
    socket.onmessage = receive;
    socket.onclose = () => {
      onDown();
      setTimeout(open, RETRY_MS);
    };
  }

  history.replaceState(null, "", location.pathname); // the token is in a cookie now
  open();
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
