// The CLI's build puts this table's value in place of this module, so that no command waits for the schemas to load.

import { API_ROOT, type Operation, type OperationName, type Subject, SUBJECTS } from "@/lib/protocol";

/** Where each of a request's fields goes. Those that are in neither list are the body. */
export interface Route {
  method: Operation["method"];
  path: string;
  params: string[];
  query: string[];
  takesJson: boolean;
  subject: Subject;
}

const routeOf = ({ method, path, params, query, body }: Operation, subject: Subject): Route => ({
  method,
  path: API_ROOT + path,
  params: Object.keys(params?.shape ?? {}),
  query: Object.keys(query?.shape ?? {}),
  takesJson: typeof body === "object",
  subject,
});

export const ROUTES = Object.fromEntries(
  Object.entries(SUBJECTS).flatMap(([subject, { operations }]) =>
    Object.entries<Operation>(operations).map(([name, operation]) => [name, routeOf(operation, subject as Subject)]),
  ),
) as Record<OperationName, Route>;
