// The public routes with which a caller gets credentials. They are not in the OpenAPI document.

import * as z from "zod";
import { text } from "../common";

export const SIGN_IN_PATHS = { token: "/api/sign-in/token", password: "/api/sign-in/password" } as const;
export const SHORTEST_PASSWORD = 10;

export const signInRequest = z.object({ name: text(200), password: text(1_024) });

/** Swaps a password for an API token. */
export const tokenRequest = signInRequest.extend({ label: text(100).min(1) });

/** Uses up a one-time link. */
export const passwordRequest = z.object({
  secret: text(200),
  password: text(1_024).min(SHORTEST_PASSWORD, `use at least ${SHORTEST_PASSWORD} characters`),
});
