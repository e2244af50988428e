import {
  API_ROOT,
  type ErrorBody,
  errorBody,
  type Operation,
  type OperationName,
  operations,
  type ReplyOf,
  type RequestOf,
} from "@/lib/protocol";

export class ApiError extends Error {
  constructor(
    /** `unreachable` means that no answer came, so the request may or may not have taken effect. */
    readonly code: ErrorBody["error"]["code"] | "unreachable",
    message: string,
  ) {
    super(message);
    this.name = "ApiError";
  }

  /** Whether the same request might succeed later. */
  get isPassing(): boolean {
    return this.code === "unreachable" || this.code === "busy";
  }
}

export interface Extras {
  /** The body of an operation that takes bytes. */
  bytes?: Blob | AsyncIterable<Uint8Array>;
  signal?: AbortSignal;
}

/** A browser leaves both out: it calls its own portal, with its session's cookie. */
export interface Connection {
  url?: string;
  token?: string;
}

/** Sorts a request's fields into the path, the query and the body. */
function encode(operation: Operation, request: unknown): { path: string; json: string | undefined } {
  const fields = Object.entries(request ?? {}).filter(([, value]) => value !== undefined);
  const isIn = (part: "params" | "query", name: string): boolean => name in (operation[part]?.shape ?? {});
  const path = operation.path.replace(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(String(Object.fromEntries(fields)[name])),
  );
  const query = new URLSearchParams(
    fields.filter(([name]) => isIn("query", name)).map(([name, value]) => [name, String(value)]),
  ).toString();
  const body = Object.fromEntries(fields.filter(([name]) => !isIn("params", name) && !isIn("query", name)));
  return {
    path: API_ROOT + path + (query && `?${query}`),
    json: typeof operation.body === "object" ? JSON.stringify(body) : undefined,
  };
}

export class Client {
  readonly url: string;
  private readonly token: string | undefined;

  constructor({ url = "", token }: Connection = {}) {
    this.url = url.replace(/\/+$/, "");
    this.token = token;
  }

  /** For a link to a download. */
  urlOf<Name extends OperationName>(name: Name, request: RequestOf<Name>): string {
    return this.url + encode(operations[name], request).path;
  }

  async call<Name extends OperationName>(
    name: Name,
    request: RequestOf<Name>,
    extras?: Extras,
  ): Promise<ReplyOf<Name>> {
    return this.jsonOf(await this.open(name, request, extras));
  }

  /** The raw response, for an operation that answers with bytes. */
  open<Name extends OperationName>(
    name: Name,
    request: RequestOf<Name>,
    { bytes, signal }: Extras = {},
  ): Promise<Response> {
    const { path, json } = encode(operations[name], request);
    return this.send(path, { method: operations[name].method, body: json ?? (bytes as BodyInit | undefined), signal });
  }

  /** For the public routes, which are not among the operations. */
  async post<Reply>(path: string, body: object): Promise<Reply> {
    return this.jsonOf(await this.send(path, { method: "POST", body: JSON.stringify(body) }));
  }

  private async send(path: string, init: RequestInit): Promise<Response> {
    const headers = new Headers(this.token ? { authorization: `Bearer ${this.token}` } : {});
    if (init.body)
      headers.set("content-type", typeof init.body === "string" ? "application/json" : "application/octet-stream");
    // If it might have to follow a redirect, Node keeps a copy of the whole upload in memory.
    const options = { ...init, headers, duplex: "half", redirect: "error", window: null } as const;
    const response = await fetch(this.url + path, options).catch((error: unknown) => this.unreachable(error));
    if (response.ok) return response;
    const refusal = errorBody.safeParse(await response.json().catch(() => undefined)).data?.error;
    if (refusal) throw new ApiError(refusal.code, refusal.message);
    throw new ApiError(
      response.status >= 500 ? "unreachable" : "internal",
      `${this.url || "The portal"} answered ${response.status}, and not as a Gleaner portal does.`,
    );
  }

  private jsonOf<Reply>(response: Response): Promise<Reply> {
    return response.json().catch((error: unknown) => this.unreachable(error)) as Promise<Reply>;
  }

  private unreachable(error: unknown): never {
    const cause = error instanceof Error && error.cause instanceof Error && error.cause.message;
    throw new ApiError(
      "unreachable",
      `Cannot reach the portal${this.url && ` at ${this.url}`}${cause ? ` (${cause})` : ""}.`,
    );
  }
}
