// The CLI's build puts this table's value in place of this module, so that no command waits for the schemas to load.

import { API_ROOT, type Operation, type OperationName, operations } from "@/lib/protocol";

/** Where each of a request's fields goes. Those that are in neither list are the body. */
export interface Route {
  method: Operation["method"];
  path: string;
  params: string[];
  query: string[];
  takesJson: boolean;
}

const routeOf = ({ method, path, params, query, body }: Operation): Route => ({
  method,
  path: API_ROOT + path,
  params: Object.keys(params?.shape ?? {}),
  query: Object.keys(query?.shape ?? {}),
  takesJson: typeof body === "object",
});

export const ROUTES = Object.fromEntries(
  Object.entries(operations).map(([name, operation]) => [name, routeOf(operation)]),
) as Record<OperationName, Route>;
