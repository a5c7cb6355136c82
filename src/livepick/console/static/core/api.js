// The daemon's commands, as the console's server relays them.

export const ROOT = new URL("..", import.meta.url); // holds the token

/** The request was understood and declined: sending it again will not help. */
export class Refusal extends Error {}

/** No answer for now. `denied`: the server is there but does not know our token. */
export class Unreachable extends Error {
  constructor(message = "the daemon does not answer", denied = false) {
    super(message);
    this.denied = denied;
  }
}

async function post(command, fields, read, signal) {
  let response;
  try {
    const request = { method: "POST", body: JSON.stringify(fields), signal };
    response = await fetch(new URL(`api/${command}`, ROOT), request);
    if (response.ok) return await read(response);
  } catch {
    throw new Unreachable();
  }
  const message = await response.text();
  if ([400, 409, 413].includes(response.status)) throw new Refusal(message);
  throw new Unreachable(message, response.status === 403);
}

export const ask = (command, fields = {}, signal) =>
  post(command, fields, (response) => response.json(), signal);

export const askPreview = (fields) =>
  post("preview", fields, async (response) => createImageBitmap(await response.blob()));

/** For `.catch` on reads that are repeated anyway once the daemon is back. */
export function unlessUnreachable(error) {
  if (!(error instanceof Unreachable)) throw error;
}
