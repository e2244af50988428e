export type Bytes = Blob | AsyncIterable<Uint8Array>;

export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  body?: string | Bytes;
  signal?: AbortSignal;
}

/** Its body may be read once, in either way. */
export interface Answer {
  status: number;
  json(): Promise<unknown>;
  response(): Response;
}

/** Sends one request, and follows no redirect. */
export type Transport = (url: string, request: Outgoing) => Promise<Answer>;

export const overFetch: Transport = async (url, { body, ...request }) => {
  // If it might have to follow a redirect, Node keeps a copy of the whole upload in memory.
  const options = { ...request, body: body as BodyInit, duplex: "half", redirect: "error", window: null } as const;
  const response = await fetch(url, options);
  return { status: response.status, json: () => response.json(), response: () => response };
};
