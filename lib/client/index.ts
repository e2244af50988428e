import { isUnknownAuthority, messageOf } from "@/lib/model";
import type { ErrorBody, OperationName, ReplyOf, RequestOf, Subject } from "@/lib/protocol";
import { helpWithRefusal } from "./manual-links";
import { type Route, ROUTES } from "./routes";
import { type Answer, type Bytes, type Outgoing, overFetch, type Transport } from "./transport";

export class ApiError extends Error {
  constructor(
    /** `unreachable` means that no answer came, so the request may or may not have taken effect. */
    readonly code: ErrorBody["error"]["code"] | "unreachable",
    message: string,
    /** The address of a page of the manual. */
    readonly help?: string,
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
  bytes?: Bytes;
  signal?: AbortSignal;
}

/** A browser leaves both out: it calls its own portal, with its session's cookie. */
export interface Connection {
  url?: string;
  token?: string;
}

/** Sorts a request's fields into the path, the query and the body. */
function encode(route: Route, request: unknown): { path: string; json: string | undefined } {
  const fields = Object.entries(request ?? {}).filter(([, value]) => value !== undefined);
  const path = route.path.replace(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(String(Object.fromEntries(fields)[name])),
  );
  const query = new URLSearchParams(
    fields.filter(([name]) => route.query.includes(name)).map(([name, value]) => [name, String(value)]),
  ).toString();
  const body = fields.filter(([name]) => !route.params.includes(name) && !route.query.includes(name));
  return {
    path: path + (query && `?${query}`),
    json: route.takesJson ? JSON.stringify(Object.fromEntries(body)) : undefined,
  };
}

export class Client {
  readonly url: string;
  /** Whether any call has succeeded yet. */
  hasAnswered = false;
  readonly token: string | undefined;

  constructor(
    { url = "", token }: Connection = {},
    private readonly transport: Transport = overFetch,
  ) {
    this.url = url.replace(/\/+$/, "");
    this.token = token;
  }

  /** For a link to a download. */
  urlOf<Name extends OperationName>(name: Name, request: RequestOf<Name>): string {
    return this.url + encode(ROUTES[name], request).path;
  }

  async call<Name extends OperationName>(
    name: Name,
    request: RequestOf<Name>,
    extras?: Extras,
  ): Promise<ReplyOf<Name>> {
    return this.jsonOf(await this.ask(ROUTES[name], request, extras));
  }

  /** The raw response, for an operation that answers with bytes. */
  async open<Name extends OperationName>(name: Name, request: RequestOf<Name>, extras?: Extras): Promise<Response> {
    return (await this.ask(ROUTES[name], request, extras)).response();
  }

  /** For the public routes, which are not among the operations. */
  async post<Reply>(path: string, body: object): Promise<Reply> {
    return this.jsonOf(await this.send(path, { method: "POST", body: JSON.stringify(body) }));
  }

  /** For the public files. */
  async get(path: string): Promise<Response> {
    return (await this.send(path, { method: "GET" })).response();
  }

  private ask(route: Route, request: unknown, { bytes, signal }: Extras = {}): Promise<Answer> {
    const { path, json } = encode(route, request);
    return this.send(path, { method: route.method, body: json ?? bytes, signal }, route.subject);
  }

  private async send(path: string, request: Omit<Outgoing, "headers">, subject?: Subject): Promise<Answer> {
    const headers: Outgoing["headers"] = this.token ? { authorization: `Bearer ${this.token}` } : {};
    if (request.body)
      headers["content-type"] = typeof request.body === "string" ? "application/json" : "application/octet-stream";
    const answer = await this.transport(this.url + path, { ...request, headers }).catch((error: unknown) =>
      this.unreachable(error),
    );
    this.hasAnswered ||= answer.status < 300;
    if (answer.status < 300) return answer;
    const refusal = ((await answer.json().catch(() => undefined)) as Partial<ErrorBody> | null | undefined)?.error;
    if (typeof refusal?.code === "string" && typeof refusal.message === "string") {
      const help = helpWithRefusal(refusal.code, subject);
      throw new ApiError(refusal.code, refusal.message, help && this.url + help);
    }
    throw new ApiError(
      answer.status >= 500 ? "unreachable" : "internal",
      `${this.url || "The portal"} answered ${answer.status}, and not as a Gleaner portal does.`,
    );
  }

  private jsonOf<Reply>(answer: Answer): Promise<Reply> {
    return answer.json().catch((error: unknown) => this.unreachable(error)) as Promise<Reply>;
  }

  private unreachable(error: unknown): never {
    const cause = causeOf(error);
    const advice = isUnknownAuthority(cause)
      ? " Set NODE_EXTRA_CA_CERTS to the PEM file of the authority that signed it."
      : "";
    throw new ApiError("unreachable", `Cannot reach the portal${this.url && ` at ${this.url} (${cause})`}.${advice}`);
  }
}

/** `fetch` wraps the cause, and a name with several addresses fails once for each. */
function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error && error.cause ? causeOf(error.cause) : messageOf(error);
}
